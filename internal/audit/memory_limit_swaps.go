package audit

import (
	"fmt"

	"github.com/poolwright/poolwright/internal/capacity"
)

var memoryLimitSwaps = Rule{Name: "memory-limit-swaps", Title: "VMs are denied their memory", check: eachPool(checkMemoryLimit)}

// leftoverSwap is the part of a pool's memory that may be swapped without a finding. Pages stay
// swapped until a guest touches them, which can be long after the shortage that sent them there.
const leftoverSwap = 0.01

func checkMemoryLimit(p *capacity.Pool) *Finding {
	const r = capacity.Memory
	limit, _ := p.Limit(r)
	if limitsMemory(p) {
		f := &Finding{
			Severity: Warning,
			Message: fmt.Sprintf("Its memory limit is %s, but its running VMs are given %s. They will swap once they use it.",
				r.Format(limit), r.Format(p.Size(r))),
			Fix:  "Raise or remove the memory limit, or give the VMs less. A guest cannot see the limit, so it uses all that it is given.",
			Edit: p.Edit(r.Line("Limit", r.RoundUp(float64(p.Size(r))*withOverhead))),
		}
		if p.Now.BalloonedMB+p.Now.SwappedMB > 0 {
			f.Severity = Critical
			f.Message = fmt.Sprintf("Its memory limit is %s, but its running VMs are given %s. %s",
				r.Format(limit), r.Format(p.Size(r)), reclaimed(p.Now.BalloonedMB, p.Now.SwappedMB))
		}
		return f
	}
	for above := p.Parent; above != nil; above = above.Parent {
		if limitsMemory(above) {
			return nil // That pool's finding explains whatever happens here.
		}
	}
	ballooned, swapped, size := p.Now.BalloonedMB, p.Now.SwappedMB, p.Size(r)
	for _, child := range p.Children {
		ballooned, swapped, size = ballooned-child.Now.BalloonedMB, swapped-child.Now.SwappedMB, size-child.Size(r)
	}
	ballooned, swapped = max(ballooned, 0), max(swapped, 0)
	// A pool's figures and its children's are sampled apart, so one with no VMs of its own can seem to have a remainder.
	onlyHoldsPools := len(p.VMs) == 0 && len(p.Children) > 0
	if onlyHoldsPools || float64(ballooned+swapped) <= leftoverSwap*float64(size) {
		return nil
	}
	return &Finding{
		Severity: Warning, Message: reclaimed(ballooned, swapped),
		Fix: "No pool's limit explains this. Look for a memory limit on the VMs themselves, or a host that is short of memory.",
	}
}

// withOverhead leaves room for what the hypervisor needs to run each VM, which counts against the limit too.
const withOverhead = 1.05

func limitsMemory(p *capacity.Pool) bool {
	limit, limited := p.Limit(capacity.Memory)
	return limited && limit < p.Size(capacity.Memory)
}

func reclaimed(balloonedMB, swappedMB int64) string {
	return fmt.Sprintf("Right now %s is ballooned and %s is swapped.",
		capacity.Memory.Format(balloonedMB), capacity.Memory.Format(swappedMB))
}
