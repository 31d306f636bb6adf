// Package audit finds settings of resource pools that do not do what their author meant.
// Each rule is a pure function, in a file of its own.
package audit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/poolwright/poolwright/internal/capacity"
)

// Severity says how soon a finding needs someone.
type Severity string

// The severities.
const (
	// Info is untidy or wasteful, and harms nobody now.
	Info Severity = "info"
	// Warning will harm VMs once the cluster is busy, or stands in someone's way.
	Warning Severity = "warning"
	// Critical harms VMs now, or breaks a guarantee.
	Critical Severity = "critical"
)

// Severities lists them, the mildest first.
var Severities = []Severity{Info, Warning, Critical}

// Compare is negative if s is milder than other.
func (s Severity) Compare(other Severity) int {
	return cmp.Compare(slices.Index(Severities, s), slices.Index(Severities, other))
}

// Finding is one thing that is wrong with one object.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Server   string   `json:"server,omitempty"`
	Path     string   `json:"path"`
	// Pool is the namespace/name of the Pool that owns or observes the object.
	Pool string `json:"pool,omitempty"`
	// Message has the numbers. Fix has none, so that like findings can share it.
	Message string         `json:"message"`
	Fix     string         `json:"fix"`
	Edit    *capacity.Edit `json:"edit,omitempty"`
}

// Input is all that the rules see.
type Input struct {
	// Pools are those to judge. The rules about a whole cluster apply where its root pool is among them.
	Pools []*capacity.Pool
	// HostsDown and GrowthPercent are what each cluster must withstand.
	HostsDown     int
	GrowthPercent float64
	// Kubernetes is nil unless the Pools of all namespaces could be listed.
	Kubernetes *Kubernetes
}

// Kubernetes is what only the list of all Pools can tell.
type Kubernetes struct {
	// StaleMarks gives, for each pool that has this instance's mark and no Pool, the namespace/name in the mark.
	StaleMarks map[*capacity.Pool]string
	Displaced  []Displaced
}

// Rule is one kind of finding.
type Rule struct {
	Name string
	// Title says what is wrong, for a reader who does not know vSphere.
	Title string
	// NeedsKubernetes says that the rule is skipped without Input.Kubernetes.
	NeedsKubernetes bool
	check           func(Input) []Finding
}

// Rules lists every rule, those that matter most first.
var Rules = []Rule{
	overcommitted, vmsDisplaced, memoryLimitSwaps, cpuLimitThrottles, noFailoverRoom, invertedShares,
	budgetNearlyFull, vmsBesidePools, idleReservation, staleMark, limitAboveParent, poolAsFolder,
}

// Run gives the findings of all rules but those to skip, the most severe first.
func Run(in Input, skip ...string) []Finding {
	findings := []Finding{}
	for _, rule := range Rules {
		if slices.Contains(skip, rule.Name) || rule.NeedsKubernetes && in.Kubernetes == nil {
			continue
		}
		for _, finding := range rule.check(in) {
			finding.Rule = rule.Name
			findings = append(findings, finding)
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return b.Severity.Compare(a.Severity) })
	return findings
}

// Group is findings of one rule and severity that have the same fix.
type Group struct {
	Rule     Rule
	Severity Severity
	Fix      string
	Findings []Finding
}

// Grouped puts like findings together, and keeps their order.
func Grouped(findings []Finding) []Group {
	var groups []Group
	for _, f := range findings {
		// There are only so many fixes, so this search stays short.
		at := slices.IndexFunc(groups, func(g Group) bool { return g.Rule.Name == f.Rule && g.Severity == f.Severity && g.Fix == f.Fix })
		if at < 0 {
			rule := Rules[slices.IndexFunc(Rules, func(r Rule) bool { return r.Name == f.Rule })]
			at, groups = len(groups), append(groups, Group{Rule: rule, Severity: f.Severity, Fix: f.Fix})
		}
		groups[at].Findings = append(groups[at].Findings, f)
	}
	return groups
}

// eachPool makes a rule's check from one that judges a single pool, and gives nil if all is well.
func eachPool(check func(*capacity.Pool) *Finding) func(Input) []Finding {
	return func(in Input) (findings []Finding) {
		for _, pool := range in.Pools {
			if finding := check(pool); finding != nil {
				findings = append(findings, about(pool, *finding))
			}
		}
		return findings
	}
}

// about names the object of a finding.
func about(pool *capacity.Pool, f Finding) Finding {
	f.Server, f.Path, f.Pool = pool.Cluster.Server, pool.Path, pool.Manifest.String()
	return f
}

func percent(part, whole int64) string {
	return fmt.Sprintf("%.0f%%", 100*float64(part)/float64(whole))
}
