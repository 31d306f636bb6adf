package audit

// StaleMark is the name of the one rule that must know this instance's name.
const StaleMark = "stale-mark"

var staleMark = Rule{Name: StaleMark, Title: "A pool has lost its manifest", NeedsKubernetes: true, check: checkStaleMarks}

func checkStaleMarks(in Input) (findings []Finding) {
	for _, pool := range in.Pools {
		if gone, stale := in.Kubernetes.StaleMarks[pool]; stale {
			findings = append(findings, about(pool, Finding{
				Severity: Warning,
				Message:  "It is marked as the pool of " + gone + ", and there is no such Pool. Nothing keeps its settings.",
				Fix:      "Apply that Pool again, which takes the pool back, or clear the pool's attribute poolwright.owner.",
			}))
		}
	}
	return findings
}
