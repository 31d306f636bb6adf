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

// AssumeCache lists Pools as they will be once the scheduler's own writes have come back through the informer.
// Every promise of room ends up in some Pool's status, so a restart loses none.
type AssumeCache struct {
	reader client.Reader
	scope  []client.ListOption

	mu      sync.Mutex
	assumed map[types.UID]assumedPool
	// versions counts, for each vCenter, the changes to what is assumed. It tells a cycle that its snapshot is old.
	versions map[string]int
}

type assumedPool struct {
	pool *api.Pool
	// stored says that the API server has pool, at its resourceVersion. Until then the write is under way.
	stored bool
}

// NewAssumeCache reads Pools from the reader, which should be an informer's cache.
func NewAssumeCache(reader client.Reader, scope ...client.ListOption) *AssumeCache {
	return &AssumeCache{
		reader: reader, scope: append(scope, client.UnsafeDisableDeepCopy),
		assumed: map[types.UID]assumedPool{}, versions: map[string]int{},
	}
}

// Latest gives the newer of the informer's Pool and the assumed one, and says whether a write of it is under way.
func (a *AssumeCache) Latest(cached *api.Pool) (pool *api.Pool, writing bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	entry, isAssumed := a.assumed[cached.UID]
	return a.newer(cached), isAssumed && !entry.stored
}

// Stored says that a Pool's status was written, and is now this.
func (a *AssumeCache) Stored(pool *api.Pool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.assumed[pool.UID] = assumedPool{pool: pool, stored: true}
}

// Forget drops what was assumed of a Pool, because the write failed or the Pool is gone.
func (a *AssumeCache) Forget(uid types.UID) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if entry, ok := a.assumed[uid]; ok {
		delete(a.assumed, uid)
		a.versions[vcenterOf(entry.pool)]++
	}
}

func vcenterOf(pool *api.Pool) string {
	if placed := pool.Status.Placement; placed != nil && placed.VCenterUUID != "" {
		return placed.VCenterUUID
	}
	return pool.Status.VCenterUUID
}

// The callers of the methods below hold mu.

func (a *AssumeCache) newer(cached *api.Pool) *api.Pool {
	entry, isAssumed := a.assumed[cached.UID]
	if !isAssumed {
		return cached
	}
	order, err := resourceversion.CompareResourceVersion(cached.ResourceVersion, entry.pool.ResourceVersion)
	informerCaughtUp := err != nil || order >= 0
	if entry.stored && informerCaughtUp {
		return cached
	}
	return entry.pool
}

// list gives all Pools, and drops the entries that the informer has caught up with. An entry may be dropped only
// here, under the lock: a cycle that had listed the informer earlier would otherwise see neither version.
func (a *AssumeCache) list(ctx context.Context) ([]*api.Pool, error) {
	var list api.PoolList
	if err := a.reader.List(ctx, &list, a.scope...); err != nil {
		return nil, fmt.Errorf("list Pools: %w", err)
	}
	pools := make([]*api.Pool, len(list.Items))
	for i := range list.Items {
		cached := &list.Items[i]
		pools[i] = a.newer(cached)
		if pools[i] == cached {
			delete(a.assumed, cached.UID)
		}
	}
	return pools, nil
}

// assume counts a status that is about to be written. It keeps a copy, as the caller goes on to add conditions to the
// Pool while other queues read what is assumed.
func (a *AssumeCache) assume(pool *api.Pool) {
	a.assumed[pool.UID] = assumedPool{pool: pool.DeepCopy()}
	a.versions[vcenterOf(pool)]++
}
