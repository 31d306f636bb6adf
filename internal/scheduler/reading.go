package scheduler

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/providers"
)

// reading is what vCenter said of one pool's room, and what the inventory says was in that figure.
type reading struct {
	providers.Usage
	// children has what each child pool reserved throughout the request, and counted is the sum.
	children map[providers.ID]compute.Amount
	counted  compute.Amount
	// moved says that a child came, went or changed meanwhile.
	moved bool
}

// family is a pool's children at one moment.
type family struct {
	byID     map[providers.ID]providers.Pool
	byName   map[string]providers.ID
	reserved compute.Amount
}

func familyOf(inventory providers.Inventory, id providers.ID) family {
	parent, _ := inventory.Pool(id)
	f := family{
		byID: make(map[providers.ID]providers.Pool, len(parent.Children)), byName: make(map[string]providers.ID, len(parent.Children)),
	}
	for _, child := range parent.Children {
		if pool, ok := inventory.Pool(child); ok {
			f.byID[child], f.byName[pool.Name], f.reserved = pool, child, f.reserved.Plus(compute.Reservation(pool.Settings))
		}
	}
	return f
}

// read takes, in one request, the readings of those pools and their ancestors that it does not have.
func (s *Survey) read(ctx context.Context, ids []providers.ID) (fresh bool, err error) {
	before := map[providers.ID]family{}
	for _, id := range ids {
		for pool, ok := s.inventory.Pool(id); ok && !s.asked[pool.ID]; pool, ok = s.inventory.Pool(pool.Parent) {
			if _, listed := before[pool.ID]; listed {
				break
			}
			before[pool.ID] = familyOf(s.inventory, pool.ID)
		}
	}
	if len(before) == 0 {
		return false, nil
	}
	usage, err := s.session.Usage(ctx, slices.Sorted(maps.Keys(before)))
	if err != nil {
		return false, fmt.Errorf("read the unreserved capacity: %w", err)
	}
	for id, was := range before {
		s.asked[id] = true
		u, ok := usage[id]
		if !ok {
			continue
		}
		r, is := reading{Usage: u, children: map[providers.ID]compute.Amount{}}, familyOf(s.inventory, id)
		for child, pool := range was.byID {
			r.children[child] = compute.Reservation(pool.Settings).AtMost(compute.Reservation(is.byID[child].Settings))
			r.counted = r.counted.Plus(r.children[child])
		}
		r.moved = r.counted != was.reserved || r.counted != is.reserved
		s.readings[id] = r
	}
	return true, nil
}
