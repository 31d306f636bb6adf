package vsphere

import (
	"cmp"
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
	// fetch asks vCenter about these objects.
	fetch func(context.Context, []providers.ID) (fetched[T], error)
	equal func(a, b T) bool

	// used is set by the first call. Until then there is no poll.
	used    atomic.Bool
	loading *semaphore.Weighted
	health  pollHealth

	mu      sync.Mutex
	entries map[providers.ID]entry[T]
	// others are the objects asked about that the inventory does not hold, such as datastores.
	others map[providers.ID]struct{}
	// uuid is the vCenter that the entries came from.
	uuid string
}

// fetched is vCenter's answer about many objects.
type fetched[T any] struct {
	// items leaves out the objects that have nothing.
	items map[providers.ID][]T
	// refusals has the objects that vCenter would not answer for.
	refusals map[providers.ID]error
}

type entry[T any] struct {
	items []T
	// refusal is why the last request brought nothing for this object. The items are then those from before it.
	refusal error
	// read is when the request that brought the items was sent.
	read time.Time
	// wrote is the time of our last write, which a poll that began earlier must not undo.
	wrote time.Time
}

func newPolled[T any](s *session, equal func(a, b T) bool,
	fetch func(context.Context, []providers.ID) (fetched[T], error),
) *polled[T] {
	return &polled[T]{session: s, fetch: fetch, equal: equal, loading: semaphore.NewWeighted(1)}
}

// get gives an object's list. It fails, and gives none, while the polls keep failing or vCenter refuses this object.
func (p *polled[T]) get(ctx context.Context, id providers.ID) ([]T, error) {
	e, err := p.lastRead(ctx, id)
	if err == nil {
		err = cmp.Or(e.refusal, p.health.doubt(e.read))
	}
	if err != nil {
		return nil, err
	}
	return e.items, nil
}

// lastRead gives an object's entry, however old. If there is none it loads every object
// that lacks one, so that a restart costs a batch and not a request for each pool.
func (p *polled[T]) lastRead(ctx context.Context, id providers.ID) (entry[T], error) {
	p.used.Store(true)
	if e, ok := p.cached(id); ok {
		return e, nil
	}
	if err := p.loading.Acquire(ctx, 1); err != nil {
		return entry[T]{}, classify(err, false)
	}
	defer p.loading.Release(1)
	if e, ok := p.cached(id); ok {
		return e, nil
	}
	ids := p.session.inventory.ids()
	p.mu.Lock()
	if !slices.Contains(ids, id) {
		ids = append(ids, id)
		p.keepPolling(id)
	}
	ids = slices.DeleteFunc(ids, func(id providers.ID) bool { _, known := p.entries[id]; return known })
	p.mu.Unlock()
	if err := p.load(ctx, ids); err != nil {
		return entry[T]{}, err
	}
	e, _ := p.cached(id)
	return e, nil
}

// keepPolling adds an object to the polls if it is neither a pool nor a cluster, which are always in them. The caller holds mu.
func (p *polled[T]) keepPolling(id providers.ID) {
	if _, isCluster := p.session.inventory.Cluster(id); !isCluster && !isPool(p.session.referenceTo(id)) {
		p.others[id] = struct{}{}
	}
}

// refresh reads those of these objects that have not been read since that time.
func (p *polled[T]) refresh(ctx context.Context, ids []providers.ID, since time.Time) error {
	p.used.Store(true)
	if err := p.loading.Acquire(ctx, 1); err != nil {
		return classify(err, false)
	}
	defer p.loading.Release(1)
	p.resetForNewServer()
	p.mu.Lock()
	ids = slices.DeleteFunc(slices.Clone(ids), func(id providers.ID) bool { return p.entries[id].read.After(since) })
	for _, id := range ids {
		p.keepPolling(id)
	}
	p.mu.Unlock()
	return p.load(ctx, ids)
}

// resetForNewServer empties the cache when another vCenter answers, since ids repeat between them.
func (p *polled[T]) resetForNewServer() {
	uuid := p.session.Server().UUID
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.uuid != uuid || p.entries == nil {
		p.uuid, p.entries, p.others = uuid, map[providers.ID]entry[T]{}, map[providers.ID]struct{}{}
	}
}

// cached needs no request for a pool that we have just created, as that starts with an empty list.
func (p *polled[T]) cached(id providers.ID) (entry[T], bool) {
	p.resetForNewServer()
	isNew := p.session.inventory.bornWithin(id, p.session.options.Poll)
	p.mu.Lock()
	defer p.mu.Unlock()
	e, known := p.entries[id]
	if !known && isNew {
		p.entries[id] = e
	}
	return e, known || isNew
}

// holding gives the objects whose last list has such an item.
func (p *polled[T]) holding(match func(T) bool) (ids []providers.ID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for id, e := range p.entries {
		if slices.ContainsFunc(e.items, match) {
			ids = append(ids, id)
		}
	}
	return ids
}

// wrote shows the effect of a write on an object's list, which must have been read before.
func (p *polled[T]) wrote(id providers.ID, effect func([]T) []T) {
	p.mu.Lock()
	before := p.entries[id]
	after := effect(slices.Clone(before.items))
	p.entries[id] = entry[T]{items: after, refusal: before.refusal, read: before.read, wrote: time.Now()}
	p.mu.Unlock()
	if !slices.EqualFunc(before.items, after, p.equal) {
		p.session.inventory.touch(id)
	}
}

// poll reads every pool and cluster again, and drops the entries of those that are gone.
func (p *polled[T]) poll(ctx context.Context) error {
	if err := p.loading.Acquire(ctx, 1); err != nil {
		return err
	}
	defer p.loading.Release(1)
	p.resetForNewServer()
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
		fresh := entry[T]{items: found.items[id], refusal: found.refusals[id], read: started}
		if fresh.refusal != nil {
			fresh.items = old.items
		}
		p.entries[id] = fresh
		same := slices.EqualFunc(old.items, fresh.items, p.equal) && (old.refusal == nil) == (fresh.refusal == nil)
		if known && !same {
			changed = append(changed, id)
		}
	}
	p.mu.Unlock()
	for _, id := range changed {
		p.session.inventory.touch(id)
	}
	return nil
}
