package controllerenv

import (
	"sync"

	toolscache "k8s.io/client-go/tools/cache"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

// CachedPools lists the Pools in the manager's cache without copying them. A list through the client copies each one even
// when told not to make a deep copy, which for 10,000 Pools is 10 MB each time.
type CachedPools struct {
	mu sync.Mutex
	// stores has one for each namespace that the operator is limited to, or else just one.
	stores []toolscache.Store
}

// Add notes a store in which the cache keeps Pools.
func (c *CachedPools) Add(store toolscache.Store) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stores = append(c.stores, store)
}

// All gives the Pools of every shard, in no order. They must not be changed. It does not wait for the cache to fill,
// so it is for what runs once the manager has started.
func (c *CachedPools) All() []*api.Pool {
	c.mu.Lock()
	defer c.mu.Unlock()
	var pools []*api.Pool
	for _, store := range c.stores {
		for _, pool := range store.List() {
			pools = append(pools, pool.(*api.Pool)) //nolint:forcetypeassert // Only stores of Pools are noted.
		}
	}
	return pools
}
