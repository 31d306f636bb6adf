package rehearsal

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

// vCenter's admission control: what a pool's contents reserve must fit its own reservation or, if
// that is expandable, its limit and what its ancestors have left.

// resource is CPU or memory.
type resource struct {
	name, unit string
	of         func(providers.Settings) providers.Allocation
	room       func(*providers.Usage) *providers.Room
}

var resources = []resource{
	{
		name: "CPU", unit: "MHz",
		of:   func(s providers.Settings) providers.Allocation { return s.CPU },
		room: func(u *providers.Usage) *providers.Room { return &u.CPU },
	},
	{
		name: "memory", unit: "MB",
		of:   func(s providers.Settings) providers.Allocation { return s.Memory },
		room: func(u *providers.Usage) *providers.Room { return &u.Memory },
	},
}

// reservations does the sums for one resource.
type reservations struct {
	resource
	inventory inventory
}

// admit books the change from one state of a pool to another, or refuses it and books nothing.
func (s *Session) admit(ctx context.Context, old, pool providers.Pool) error {
	if err := s.load(ctx, old.ID, old.Parent, pool.Parent); err != nil {
		return err
	}
	for _, r := range resources {
		if err := (reservations{r, s.inventory}).check(old, pool); err != nil {
			return &providers.Error{Fault: providers.InsufficientResources, Err: err}
		}
	}
	for _, r := range resources {
		l := reservations{r, s.inventory}
		l.book(old.Parent, -l.demand(old))
		l.book(pool.Parent, l.demand(pool))
	}
	return nil
}

// load reads the usage of pools and their ancestors, unless it is known.
func (s *Session) load(ctx context.Context, ids ...providers.ID) error {
	unknown := map[providers.ID]bool{}
	for _, id := range ids {
		for pool, ok := s.inventory.Pool(id); ok; pool, ok = s.inventory.Pool(pool.Parent) {
			if _, known := s.inventory.usage[pool.ID]; !known && !Planned(pool.ID) {
				unknown[pool.ID] = true
			}
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	usage, err := s.actual.Usage(ctx, slices.Sorted(maps.Keys(unknown)))
	maps.Copy(s.inventory.usage, usage)
	return err
}

// Usage implements providers.actual.
func (s *Session) Usage(ctx context.Context, ids []providers.ID) (map[providers.ID]providers.Usage, error) {
	if err := s.load(ctx, ids...); err != nil {
		return nil, err
	}
	all := map[providers.ID]providers.Usage{}
	for _, id := range ids {
		if _, ok := s.inventory.Pool(id); ok {
			usage := s.inventory.usage[id]
			for _, r := range resources {
				r.room(&usage).Unreserved = reservations{r, s.inventory}.unreserved(id)
			}
			all[id] = usage
		}
	}
	return all, nil
}

func (l reservations) check(old, pool providers.Pool) error {
	if pool.ID == "" {
		return nil
	}
	if used := l.roomOf(pool.ID).Reserved; used > plan.Ceiling(l.of(pool.Settings)) &&
		plan.Ceiling(l.of(pool.Settings)) < plan.Ceiling(l.of(old.Settings)) {
		return fmt.Errorf("what is inside %s reserves %d %s of %s, and the pool would allow %d %[3]s",
			l.inventory.Path(pool.ID), used, l.unit, l.name, plan.Ceiling(l.of(pool.Settings)))
	}
	had, asks := l.demand(old), l.demand(pool)
	shrinksInPlace := asks <= had && old.Parent == pool.Parent
	if asks == 0 || shrinksInPlace {
		return nil
	}
	l.book(old.Parent, -had)
	defer l.book(old.Parent, had)
	if free := l.unreserved(pool.Parent); asks > free {
		return fmt.Errorf("%s has room for %d %s of %s, and this pool asks for %d %[3]s", l.inventory.Path(pool.Parent), free, l.unit,
			l.name, asks)
	}
	return nil
}

// demand is what a pool takes from its parent.
func (l reservations) demand(pool providers.Pool) int64 {
	a := l.of(pool.Settings)
	if !a.Expandable {
		return a.Reservation
	}
	return max(a.Reservation, l.roomOf(pool.ID).Reserved)
}

// unreserved is what a new child could reserve.
func (l reservations) unreserved(id providers.ID) int64 {
	pool, _ := l.inventory.Pool(id)
	a, room := l.of(pool.Settings), l.roomOf(id)
	if _, ok := l.inventory.Pool(pool.Parent); !ok {
		return max(room.Unreserved, 0)
	}
	return max(min(plan.Ceiling(a)-room.Reserved, max(a.Reservation-room.Reserved, 0)+l.unreserved(pool.Parent)), 0)
}

// book adds to what a pool's contents reserve, and passes on what the pool must borrow for that.
func (l reservations) book(id providers.ID, amount int64) {
	for pool, ok := l.inventory.Pool(id); ok && amount != 0; pool, ok = l.inventory.Pool(pool.Parent) {
		before, usage := l.demand(pool), l.inventory.usage[pool.ID]
		l.room(&usage).Reserved += amount
		l.room(&usage).Unreserved -= amount
		l.inventory.usage[pool.ID] = usage
		amount = l.demand(pool) - before
	}
}

func (l reservations) roomOf(id providers.ID) providers.Room {
	usage := l.inventory.usage[id]
	return *l.room(&usage)
}
