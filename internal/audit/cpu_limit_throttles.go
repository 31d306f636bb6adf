package audit

import (
	"fmt"

	"github.com/poolwright/poolwright/internal/capacity"
)

var cpuLimitThrottles = Rule{Name: "cpu-limit-throttles", Title: "A limit slows VMs down", check: eachPool(checkCPULimit)}

const (
	// starved is the demand, as a multiple of the limit, from which the VMs get half of what they ask for.
	starved = 2
	// spare is what a proposed setting leaves above present need.
	spare = 1.25
)

func checkCPULimit(p *capacity.Pool) *Finding {
	const r = capacity.CPU
	limit, limited := p.Limit(r)
	demand := p.Demand(r)
	if !limited || demand <= limit {
		return nil
	}
	severity := Warning
	if demand >= starved*limit {
		severity = Critical
	}
	return &Finding{
		Severity: severity,
		Message: fmt.Sprintf("Its VMs ask for %s, and its CPU limit allows %s: %s of that.",
			r.Format(demand), r.Format(limit), percent(limit, demand)),
		Fix:  "Raise or remove the CPU limit, unless it is meant to hold these VMs back. It applies even while the hosts are idle.",
		Edit: p.Edit(r.Line("Limit", r.RoundUp(float64(demand)*spare))),
	}
}
