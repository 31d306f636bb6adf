package audit

import (
	"fmt"
	"strings"

	"github.com/poolwright/poolwright/internal/capacity"
	"github.com/poolwright/poolwright/providers"
)

var overcommitted = Rule{Name: "overcommitted", Title: "More is promised than exists", check: eachPool(checkOvercommitted)}

func checkOvercommitted(p *capacity.Pool) *Finding {
	status := p.Now.Status
	if status == providers.PoolHealthy {
		return nil
	}
	var excess, lines []string
	for _, r := range capacity.Resources {
		a, reserved := p.Allocation(r), p.Room(r).Reserved
		most := a.Reservation
		if a.Expandable && !p.IsRoot() {
			most = a.Limit
		}
		if most != providers.Unlimited && reserved > most {
			excess = append(excess, fmt.Sprintf("%s of %s", r.Format(reserved), r.Format(most)))
			if !p.IsRoot() {
				lines = append(lines, linesToReserve(p, r, r.RoundUp(float64(reserved)))...)
			}
		}
	}
	if len(excess) == 0 && !p.IsRoot() && p.Parent.Now.Status == status {
		return nil // It only has its parent's color.
	}
	f := &Finding{
		Severity: Critical, Message: fmt.Sprintf("vCenter shows it as %s.", status), Edit: p.Edit(lines...),
		Fix: "Bring hosts back, or lower reservations. Until then vCenter cannot keep them all.",
	}
	if len(excess) > 0 {
		f.Message = fmt.Sprintf("vCenter shows it as %s: its contents reserve %s.", status, strings.Join(excess, " and "))
	}
	if status == providers.PoolInconsistent {
		f.Fix = "Raise the pool's reservation, or lower those inside it. DRS does not balance a red cluster."
	}
	return f
}
