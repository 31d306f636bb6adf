package converge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

// namedChildren is how many of a pool's children a message names.
const namedChildren = 5

// resource is CPU or memory.
type resource struct {
	// prefix is that of its fields in a manifest.
	prefix, unit string
	allocation   func(providers.Settings) providers.Allocation
	of           func(compute.Amount) int64
}

var resources = []resource{
	{"cpu", "MHz", func(s providers.Settings) providers.Allocation { return s.CPU }, func(a compute.Amount) int64 { return a.CPU }},
	{"memory", "MB", func(s providers.Settings) providers.Allocation { return s.Memory }, func(a compute.Amount) int64 { return a.Memory }},
}

// shortage gives the figures behind a refused reservation, and the next move.
func (l *Loop) shortage(ctx context.Context, step plan.Step, refusal error) string {
	room := l.noteShortage(ctx, step, refusal)
	facts, advice := l.tooMuchInside(step, room)
	if facts == "" {
		facts = l.tooLittleAbove(step, room)
		advice = "Lower the reservation in spec.resource, or make room; this goes on by itself when there is some."
	}
	if step.Action != plan.Create {
		advice = cmp.Or(l.wayOutOfCycle(ctx), advice)
	}
	return facts + " " + advice
}

func (l *Loop) tooLittleAbove(step plan.Step, room figures) string {
	pool, _ := l.Session.Inventory().Pool(step.ID)
	facts := fmt.Sprintf("it asks to reserve %s", compute.Reservation(step.Settings))
	switch step.Action { //nolint:exhaustive // No other step reserves.
	case plan.Move:
		facts = fmt.Sprintf("it asks to reserve %s", compute.Reservation(pool.Settings).AtLeast(room.inside))
	case plan.Configure:
		facts += fmt.Sprintf(" in place of %s", compute.Reservation(pool.Settings))
	}
	left := "too little"
	if room.known {
		left = room.unreserved.String()
	}
	return fmt.Sprintf("%s, and the parent %s has %s unreserved.", facts, l.path(l.parentOf(step).ID), left)
}

// tooMuchInside words a pool that would be cut below what its contents reserve. For any other refusal it gives "".
func (l *Loop) tooMuchInside(step plan.Step, room figures) (facts, advice string) {
	if step.Action != plan.Configure {
		return "", ""
	}
	for _, r := range resources {
		asks, inside := r.allocation(step.Settings), r.of(room.inside)
		if inside <= plan.Ceiling(asks) {
			continue
		}
		field := r.prefix + "Reservation"
		if asks.Expandable {
			field = r.prefix + "Limit"
		}
		facts = fmt.Sprintf("it would allow %d %s, and what is inside it reserves %d %[2]s.", plan.Ceiling(asks), r.unit, inside)
		return facts, fmt.Sprintf("Raise spec.resource.%s to %d, or lower the reservations of %s.", field, inside, l.reservers(step.ID, r))
	}
	return "", ""
}

// reservers names what is inside a pool, the children that reserve the most first.
func (l *Loop) reservers(id providers.ID, r resource) string {
	pool, _ := l.Session.Inventory().Pool(id)
	reserved := func(child providers.Pool) int64 { return r.allocation(child.Settings).Reservation }
	var children []providers.Pool
	for _, id := range pool.Children {
		child, _ := l.Session.Inventory().Pool(id)
		if reserved(child) > 0 || !child.Empty() {
			children = append(children, child)
		}
	}
	slices.SortFunc(children, func(a, b providers.Pool) int {
		return cmp.Or(cmp.Compare(reserved(b), reserved(a)), cmp.Compare(a.Name, b.Name))
	})

	var names []string
	for _, child := range children[:min(len(children), namedChildren)] {
		if reserved(child) > 0 {
			names = append(names, fmt.Sprintf("the %s %q (%d %s)", child.Kind, child.Name, reserved(child), r.unit))
		} else {
			names = append(names, fmt.Sprintf("what is inside %q", child.Name))
		}
	}
	if more := len(children) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	if len(pool.VMs) > 0 || len(names) == 0 {
		names = append(names, "its VMs")
	}
	return listed(names)
}

// wayOutOfCycle is the advice for Pools that wait for each other's room, and "" for a Pool that is in no such cycle.
func (l *Loop) wayOutOfCycle(ctx context.Context) string {
	cycle, err := l.Observer.RoomCycle(ctx, l.Pool, l.Access, l.Session)
	if err != nil {
		l.noteError("look for Pools that wait for each other", err)
	}
	if cycle == nil {
		return ""
	}
	l.WaitsWith = cycle.Pools
	return fmt.Sprintf("The Pools %s wait for each other, and no guarantee is dropped to get through. "+
		"First apply %[2]s with no reservation, in it or inside it, so that it can move. Then put its reservation back. "+
		"Or, to keep the guarantee throughout: first make that much more room in %[3]s, raising its parents if need be; "+
		"then take that back once %[2]s has moved.", listed(cycle.Pools), cycle.Mover, cycle.Target)
}

// listed joins one or more names as a sentence does.
func listed(names []string) string {
	last := len(names) - 1
	if last == 0 {
		return names[0]
	}
	return strings.Join(names[:last], ", ") + " and " + names[last]
}
