package vsphere

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/poolwright/poolwright/providers"
)

// polled caches, for each object, a sorted list of something that vCenter never announces.
type polled[T any] struct {
	session *session
	// fetch asks vCenter about these objects, and leaves out those that have nothing.
	fetch func(context.Context, []providers.ID) (map[providers.ID][]T, error)
	equal func(a, b T) bool

	// used is set by the first call. Until then there is no poll.
	used    atomic.Bool
	loading *semaphore.Weighted

	mu      sync.Mutex
	entries map[providers.ID]entry[T]
	// others are the objects asked about that the inventory does not hold, such as datastores.
	others map[providers.ID]struct{}
	// uuid is the vCenter that the entries came from.
	uuid string
}

type entry[T any] struct {
	items []T
	// wrote is the time of our last write, which a poll that began earlier must not undo.
	wrote time.Time
}

func newPolled[T any](s *session, equal func(a, b T) bool,
	fetch func(context.Context, []providers.ID) (map[providers.ID][]T, error),
) *polled[T] {
	return &polled[T]{session: s, fetch: fetch, equal: equal, loading: semaphore.NewWeighted(1)}
}

// get loads every object that it lacks at once, so that a restart costs a batch and not a request a pool.
func (p *polled[T]) get(ctx context.Context, id providers.ID) ([]T, error) {
	p.used.Store(true)
	if items, ok := p.cached(id); ok {
		return items, nil
	}
	if err := p.loading.Acquire(ctx, 1); err != nil {
		return nil, classify(err, false)
	}
	defer p.loading.Release(1)
	if items, ok := p.cached(id); ok {
		return items, nil
	}
	ids := p.session.inventory.ids()
	p.mu.Lock()
	if !slices.Contains(ids, id) {
		ids = append(ids, id)
		if !isPool(p.session.referenceTo(id)) {
			p.others[id] = struct{}{}
		}
	}
	ids = slices.DeleteFunc(ids, func(id providers.ID) bool { _, known := p.entries[id]; return known })
	p.mu.Unlock()
	if err := p.load(ctx, ids); err != nil {
		return nil, err
	}
	items, _ := p.cached(id)
	return items, nil
}

func (p *polled[T]) cached(id providers.ID) ([]T, bool) {
	uuid, isNew := p.session.Server().UUID, p.session.inventory.bornWithin(id, p.session.options.Poll)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.uuid != uuid || p.entries == nil {
		p.uuid, p.entries, p.others = uuid, map[providers.ID]entry[T]{}, map[providers.ID]struct{}{}
	}
	e, known := p.entries[id]
	if !known && isNew {
		p.entries[id] = e
	}
	return e.items, known || isNew
}

// write sends a request, and then shows its effect on the list.
func (p *polled[T]) write(ctx context.Context, id providers.ID, request func() error, effect func([]T) []T) error {
	if _, err := p.session.writable(ctx, id); err != nil {
		return err
	}
	if _, err := p.get(ctx, id); err != nil {
		return err
	}
	if err := request(); err != nil {
		return err
	}
	p.mu.Lock()
	before := p.entries[id].items
	after := effect(slices.Clone(before))
	p.entries[id] = entry[T]{after, time.Now()}
	p.mu.Unlock()
	if !slices.EqualFunc(before, after, p.equal) {
		p.session.inventory.touch(id)
	}
	return nil
}

// poll reads every pool and cluster again, and drops the entries of those that are gone.
func (p *polled[T]) poll(ctx context.Context) error {
	if err := p.loading.Acquire(ctx, 1); err != nil {
		return err
	}
	defer p.loading.Release(1)
	p.cached("")
	ids := p.session.inventory.ids()
	p.mu.Lock()
	for id := range p.entries {
		if _, other := p.others[id]; other {
			ids = append(ids, id)
		} else if p.session.inventory.typeOf(id) == "" {
			delete(p.entries, id)
		}
	}
	p.mu.Unlock()
	return p.load(ctx, ids)
}

func (p *polled[T]) load(ctx context.Context, ids []providers.ID) error {
	started := time.Now()
	found, err := p.fetch(ctx, ids)
	if err != nil {
		return err
	}
	var changed []providers.ID
	p.mu.Lock()
	for _, id := range ids {
		old, known := p.entries[id]
		if !old.wrote.Before(started) {
			continue
		}
		p.entries[id] = entry[T]{items: found[id]}
		if known && !slices.EqualFunc(old.items, found[id], p.equal) {
			changed = append(changed, id)
		}
	}
	p.mu.Unlock()
	for _, id := range changed {
		p.session.inventory.touch(id)
	}
	return nil
}
