package scheduler

import (
	"context"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

// Ledger knows every promise of room. Each is in some Pool's status, so a restart loses
// none; the ledger adds those that are on their way there, or that the cache does not show yet.
type Ledger struct {
	reader client.Reader
	scope  []client.ListOption

	mu      sync.Mutex
	entries map[types.UID]entry
	// versions counts the changes to entries on each vCenter.
	versions map[string]int
}

type entry struct {
	pool *api.Pool
	// stored says that the API server has pool, at its resourceVersion.
	stored bool
}

// NewLedger reads Pools from the reader, which should be a cache.
func NewLedger(reader client.Reader, scope ...client.ListOption) *Ledger {
	return &Ledger{
		reader: reader, scope: append(scope, client.UnsafeDisableDeepCopy), entries: map[types.UID]entry{}, versions: map[string]int{},
	}
}

// Latest gives a cached Pool as the ledger knows it, and says whether a write of it is under way.
func (l *Ledger) Latest(cached *api.Pool) (pool *api.Pool, busy bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	pool = l.latest(cached)
	e, ok := l.entries[cached.UID]
	return pool, ok && !e.stored
}

// Stored says that a Pool's status was written, and is now this.
func (l *Ledger) Stored(pool *api.Pool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries[pool.UID] = entry{pool: pool, stored: true}
}

// Forget gives up what was to be written to a Pool's status, or a Pool that is gone.
func (l *Ledger) Forget(uid types.UID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if e, ok := l.entries[uid]; ok {
		delete(l.entries, uid)
		l.versions[vcenterOf(e.pool)]++
	}
}

func vcenterOf(pool *api.Pool) string {
	if placed := pool.Status.Placement; placed != nil && placed.VCenterUUID != "" {
		return placed.VCenterUUID
	}
	return pool.Status.VCenterUUID
}

// latest and the methods below need mu.
func (l *Ledger) latest(cached *api.Pool) *api.Pool {
	e, ok := l.entries[cached.UID]
	if !ok {
		return cached
	}
	if order, err := resourceversion.CompareResourceVersion(cached.ResourceVersion, e.pool.ResourceVersion); e.stored &&
		(err != nil || order >= 0) {
		return cached
	}
	return e.pool
}

// pools lists all Pools, and drops the entries that the cache has caught up with. Only here is
// that safe: the lock keeps anyone from holding an older list while an entry goes.
func (l *Ledger) pools(ctx context.Context) ([]*api.Pool, error) {
	var list api.PoolList
	if err := l.reader.List(ctx, &list, l.scope...); err != nil {
		return nil, fmt.Errorf("list Pools: %w", err)
	}
	pools := make([]*api.Pool, len(list.Items))
	for i := range list.Items {
		if pools[i] = l.latest(&list.Items[i]); pools[i] == &list.Items[i] {
			delete(l.entries, pools[i].UID)
		}
	}
	return pools, nil
}

func (l *Ledger) promise(pool *api.Pool) {
	l.entries[pool.UID] = entry{pool: pool}
	l.versions[vcenterOf(pool)]++
}
