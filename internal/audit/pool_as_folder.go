package audit

import (
	"fmt"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/capacity"
	"github.com/poolwright/poolwright/internal/text"
	"github.com/poolwright/poolwright/providers"
)

var poolAsFolder = Rule{Name: "pool-as-folder", Title: "A pool is used as a folder", check: eachPool(checkPoolAsFolder)}

func checkPoolAsFolder(p *capacity.Pool) *Finding {
	if p.Kind != providers.KindPool || p.Settings.Scaling == providers.ScalingEnabled {
		return nil
	}
	var lines []string
	for _, r := range capacity.Resources {
		a := p.Allocation(r)
		if a.Reservation != api.DefaultReservation || a.Limit != api.DefaultLimit ||
			a.Expandable != api.DefaultExpandable || a.Level != api.DefaultShareLevel {
			return nil
		}
		if demand := r.RoundUp(float64(p.Demand(r))); demand > 0 {
			lines = append(lines, linesToReserve(p, r, max(demand, p.Reserved(r)))...)
		}
	}
	return &Finding{
		Severity: Info, Edit: p.Edit(lines...),
		Message: fmt.Sprintf("It has only default settings, and holds %s.", text.Count(p.RunningVMs, "running VM")),
		Fix:     "Give the pool a reservation, a limit or shares, or use a VM folder. Even with defaults it changes what its VMs get.",
	}
}
