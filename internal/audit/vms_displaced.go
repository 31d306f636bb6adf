package audit

import (
	"fmt"

	"github.com/poolwright/poolwright/internal/capacity"
	"github.com/poolwright/poolwright/internal/text"
)

var vmsDisplaced = Rule{Name: "vms-displaced", Title: "VMs have fallen out of their pool", NeedsKubernetes: true, check: checkDisplaced}

// Displaced is a Pool whose VMs fell out when its pool was lost. It may have no pool now.
type Displaced struct {
	Server, Path string
	Manifest     capacity.Manifest
	VMs          int
	// Restores says that its spec.vms.restore is Automatic already.
	Restores bool
}

func checkDisplaced(in Input) (findings []Finding) {
	for _, d := range in.Kubernetes.Displaced {
		if d.VMs == 0 {
			continue
		}
		f := Finding{
			Severity: Critical, Server: d.Server, Path: d.Path, Pool: d.Manifest.String(),
			Message: fmt.Sprintf("Since its pool was lost, it is without %s that it guaranteed resources to.", text.Count(d.VMs, "VM")),
			Fix:     "Move the VMs back. kubectl pool vms NAME lists them, and with -o govc prints the moves.",
		}
		if d.Manifest.Decides && !d.Restores {
			f.Edit = &capacity.Edit{Pool: f.Pool, Under: "spec.vms", Lines: []string{"restore: Automatic"}}
		}
		findings = append(findings, f)
	}
	return findings
}
