package audit

import (
	"fmt"
	"strings"

	"github.com/poolwright/poolwright/internal/capacity"
	"github.com/poolwright/poolwright/providers"
)

var idleReservation = Rule{Name: "idle-reservation", Title: "Reserved capacity lies unused", check: eachPool(checkIdleReservation)}

const (
	// farAbove is the multiple of present demand from which a reservation is suspect. Demand is one moment's, so this is generous.
	farAbove = 4
	// keptAbove is the multiple of present demand that a proposed reservation keeps.
	keptAbove = 2
	// largePart is the part of its cluster from which an unused reservation stands in others' way.
	largePart = 0.05
)

func checkIdleReservation(p *capacity.Pool) *Finding {
	if p.Kind != providers.KindPool || p.Partial {
		return nil
	}
	empty := p.RunningVMs == 0
	var large bool
	var reserved, demanded, lines []string
	for _, r := range capacity.Resources {
		reservation := p.Allocation(r).Reservation
		// What the contents reserve is theirs to answer for.
		needed := r.RoundUp(float64(max(p.LeastReservation(r), keptAbove*p.Demand(r))))
		isLarge := float64(reservation-needed) >= largePart*float64(p.Cluster.Effective(r))
		if reservation <= needed || !empty && (!isLarge || reservation < farAbove*p.Demand(r)) {
			continue
		}
		large = large || isLarge
		reserved = append(reserved, fmt.Sprintf("%s (%s of the cluster)",
			r.Format(reservation), percent(reservation, max(p.Cluster.Effective(r), 1))))
		demanded, lines = append(demanded, r.Format(p.Demand(r))), append(lines, r.Line("Reservation", needed))
	}
	if len(lines) == 0 {
		return nil
	}
	f := &Finding{Severity: Info, Message: "It reserves " + strings.Join(reserved, " and "), Edit: p.Edit(lines...)}
	if !empty {
		f.Message += ", while its VMs ask for " + strings.Join(demanded, " and ") + "."
		f.Fix = "Lower the reservation if this is usual. kubectl pool usage --advise judges it by the past weeks."
		return f
	}
	if large {
		f.Severity = Warning
	}
	f.Message += ", and no VM runs in it."
	f.Fix = "Lower the reservation, unless VMs are about to come. Nobody else can reserve that capacity meanwhile."
	return f
}
