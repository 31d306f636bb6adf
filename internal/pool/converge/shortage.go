package converge

import (
	"cmp"
	"context"
	"fmt"

	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

// shortage gives the figures behind a refused reservation, and notes the cluster in which to wait for room.
func (l *Loop) shortage(ctx context.Context, step plan.Step) string {
	const advice = "Lower the reservation in spec.resource, or make room; this goes on by itself when there is some."
	inventory := l.Session.Inventory()
	pool, exists := inventory.Pool(step.ID)
	parent, _ := inventory.Pool(cmp.Or(step.Parent, pool.Parent))
	l.ShortOf = parent.Cluster
	asks := step.Settings
	if step.Action == plan.Move {
		asks = pool.Settings
	}
	facts := fmt.Sprintf("it asks to reserve %d MHz and %d MB", asks.CPU.Reservation, asks.Memory.Reservation)

	ids := []providers.ID{parent.ID}
	if exists {
		ids = append(ids, pool.ID)
	}
	// The figures only enrich the message, so a failed read leaves them out.
	usage, _ := l.Session.Usage(ctx, ids)
	if u, ok := usage[pool.ID]; ok && step.Action == plan.Configure {
		facts += fmt.Sprintf(" in place of %d MHz and %d MB, what is inside it reserves %d MHz and %d MB",
			pool.Settings.CPU.Reservation, pool.Settings.Memory.Reservation, u.CPU.Reserved, u.Memory.Reserved)
	}
	if u, ok := usage[parent.ID]; ok {
		return fmt.Sprintf("%s, and the parent %s has %d MHz and %d MB unreserved. %s",
			facts, l.path(parent.ID), u.CPU.Unreserved, u.Memory.Unreserved, advice)
	}
	return fmt.Sprintf("%s, and the parent %s has too little unreserved. %s", facts, l.path(parent.ID), advice)
}
