package scheduler

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/providers"
)

// reading is what vCenter said of one pool's room, and which children that figure can be trusted to include.
type reading struct {
	providers.Usage
	// children has the least that each child pool reserved while the request ran, and childrenTotal is their sum.
	children      map[providers.ID]compute.Amount
	childrenTotal compute.Amount
	// changedMeanwhile says that a child came, went or was resized while the request ran.
	changedMeanwhile bool
}

// children is a pool's child pools at one moment.
type children struct {
	byID     map[providers.ID]providers.Pool
	byName   map[string]providers.ID
	reserved compute.Amount
}

func childrenOf(inventory providers.Inventory, id providers.ID) children {
	parent, _ := inventory.Pool(id)
	found := children{
		byID:   make(map[providers.ID]providers.Pool, len(parent.Children)),
		byName: make(map[string]providers.ID, len(parent.Children)),
	}
	for _, child := range parent.Children {
		if pool, ok := inventory.Pool(child); ok {
			found.byID[child], found.byName[pool.Name] = pool, child
			found.reserved = found.reserved.Plus(compute.Reservation(pool.Settings))
		}
	}
	return found
}

// readRoom reads, in one request, those pools and their ancestors that this cycle has not asked about.
// It drops the snapshot if it read anything.
func (c *Cycle) readRoom(ctx context.Context, ids []providers.ID) error {
	before := map[providers.ID]children{}
	for _, id := range ids {
		for pool, ok := c.inventory.Pool(id); ok && !c.asked[pool.ID]; pool, ok = c.inventory.Pool(pool.Parent) {
			if _, listed := before[pool.ID]; listed {
				break
			}
			before[pool.ID] = childrenOf(c.inventory, pool.ID)
		}
	}
	if len(before) == 0 {
		return nil
	}
	usage, err := c.session.Usage(ctx, slices.Sorted(maps.Keys(before)))
	if err != nil {
		return fmt.Errorf("read the unreserved capacity: %w", err)
	}
	c.snapshot = nil
	for id, was := range before {
		c.asked[id] = true
		if u, ok := usage[id]; ok {
			c.readings[id] = newReading(u, was, childrenOf(c.inventory, id))
		}
	}
	return nil
}

// newReading takes a pool's children from before and from after the request.
func newReading(usage providers.Usage, before, after children) reading {
	r := reading{Usage: usage, children: map[providers.ID]compute.Amount{}}
	for id, child := range before.byID {
		r.children[id] = compute.Reservation(child.Settings).AtMost(compute.Reservation(after.byID[id].Settings))
		r.childrenTotal = r.childrenTotal.Plus(r.children[id])
	}
	r.changedMeanwhile = r.childrenTotal != before.reserved || r.childrenTotal != after.reserved
	return r
}
