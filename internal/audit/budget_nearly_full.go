package audit

import (
	"fmt"
	"strings"

	"github.com/poolwright/poolwright/internal/capacity"
	"github.com/poolwright/poolwright/providers"
)

var budgetNearlyFull = Rule{Name: "budget-nearly-full", Title: "A budget is nearly used up", check: eachPool(checkBudget)}

const nearlyFull = 0.9

func checkBudget(p *capacity.Pool) *Finding {
	if p.IsRoot() || p.Now.Status == providers.PoolInconsistent {
		return nil // The rule overcommitted has those.
	}
	var taken, lines []string
	for _, r := range capacity.Resources {
		a, reserved := p.Allocation(r), p.Room(r).Reserved
		if a.Expandable || a.Reservation == 0 || float64(reserved) <= nearlyFull*float64(a.Reservation) {
			continue
		}
		taken = append(taken, fmt.Sprintf("%s of its %s (%s)",
			r.Format(reserved), r.Format(a.Reservation), percent(reserved, a.Reservation)))
		lines = append(lines, linesToReserve(p, r, r.RoundUp(float64(reserved)*spare))...)
	}
	if len(taken) == 0 {
		return nil
	}
	return &Finding{
		Severity: Warning,
		Message:  "It cannot expand, and its contents reserve " + strings.Join(taken, " and ") + ".",
		Fix:      "Raise the pool's reservation, or lower those inside it. Once it is full, VMs in it cannot be powered on.",
		Edit:     p.Edit(lines...),
	}
}

// linesToReserve raise a reservation, and the limit if that is in the way. There are none if the parent lacks the room.
func linesToReserve(p *capacity.Pool, r capacity.Resource, amount int64) []string {
	if amount-p.Reserved(r) > p.Parent.Room(r).Unreserved {
		return nil
	}
	lines := []string{r.Line("Reservation", amount)}
	if limit, limited := p.Limit(r); limited && limit < amount {
		lines = append(lines, r.Line("Limit", amount))
	}
	return lines
}
