package audit

import (
	"fmt"
	"strings"

	"github.com/poolwright/poolwright/internal/capacity"
	"github.com/poolwright/poolwright/internal/text"
	"github.com/poolwright/poolwright/providers"
)

var vmsBesidePools = Rule{
	Name: "vms-beside-pools", Title: "Single VMs compete with whole pools", check: eachPool(checkVMsBesidePools),
}

func checkVMsBesidePools(p *capacity.Pool) *Finding {
	vms := p.Competitors()
	var rivals, rivalVMs int
	var vmShares, allShares float64
	for _, child := range p.Children {
		// A vApp is a workload like the VMs themselves, and an empty pool competes for nothing.
		if child.Kind != providers.KindVApp && child.RunningVMs > 0 {
			rivals, rivalVMs, allShares = rivals+1, rivalVMs+child.RunningVMs, allShares+child.Weight(capacity.CPU)
		}
	}
	if len(vms) == 0 || rivals == 0 {
		return nil
	}
	const named = 3
	var names []string
	for i, vm := range vms {
		vmShares += float64(vm.CPU.Shares)
		if i < named {
			names = append(names, vm.Name)
		}
	}
	if len(vms) > named {
		names = append(names, fmt.Sprintf("and %d more", len(vms)-named))
	}
	severity := Warning
	if p.ScalesChildren() {
		severity = Info // The pools' shares keep up with their VMs, so nobody is starved.
	}
	return &Finding{
		Severity: severity,
		Message: fmt.Sprintf("Holds %s (%s) beside %s with %s. Those outside the pools have %.0f%% of the CPU shares.",
			text.Count(len(vms), "running VM"), strings.Join(names, ", "), text.Count(rivals, "pool"), text.Count(rivalVMs, "VM"),
			100*vmShares/max(vmShares+allShares, 1)),
		Fix: "Move these VMs into a pool. Each now weighs against all the VMs of a pool together.",
	}
}
