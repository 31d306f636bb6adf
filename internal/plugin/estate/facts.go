package estate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/poolwright/poolwright/internal/capacity"
	"github.com/poolwright/poolwright/internal/plugin/lookup"
	"github.com/poolwright/poolwright/providers"
)

// Wanted names, for each kind of fact, the clusters to read it in.
type Wanted struct{ Hosts, Statistics, VMs []providers.ID }

// ClustersOf gives the clusters of some pools, each once.
func ClustersOf(pools []providers.Pool) []providers.ID {
	var clusters []providers.ID
	for _, pool := range pools {
		clusters = append(clusters, pool.Cluster)
	}
	slices.Sort(clusters)
	return slices.Compact(clusters)
}

// ReadFacts asks vCenter, in batches, about the objects that the inventory has in the wanted clusters.
func ReadFacts(ctx context.Context, session providers.Session, inventory providers.Inventory, wanted Wanted) (capacity.Facts, error) {
	reader, ok := providers.As[providers.Capacities](session)
	if !ok {
		return capacity.Facts{}, errors.New("the provider cannot read hosts and the sizes of VMs")
	}
	var facts capacity.Facts
	var err error
	if facts.Capacities, err = reader.Capacity(ctx, wanted.Hosts); err != nil {
		return facts, fmt.Errorf("read the hosts: %w", err)
	}
	if len(wanted.Statistics) > 0 {
		if facts.Pools, err = reader.PoolStatistics(ctx, lookup.IDs(poolsIn(inventory, wanted.Statistics))); err != nil {
			return facts, fmt.Errorf("read what the pools use: %w", err)
		}
	}
	var vms []providers.ID
	for _, pool := range poolsIn(inventory, wanted.VMs) {
		vms = append(vms, pool.VMs...)
	}
	if facts.VMs, err = reader.VMSizes(ctx, vms); err != nil {
		return facts, fmt.Errorf("read the sizes of VMs: %w", err)
	}
	return facts, nil
}

// Contested gives those of the clusters in which sibling pools with VMs have unequal shares.
// Only there can shares be inverted, so the VMs of the others need not be read for that.
func Contested(inventory providers.Inventory, clusters []providers.ID) []providers.ID {
	return slices.DeleteFunc(slices.Clone(clusters), func(id providers.ID) bool {
		hasVMs, shares := map[providers.ID]bool{}, map[providers.ID][2]int64{}
		for _, pool := range slices.Backward(poolsIn(inventory, []providers.ID{id})) { // children before their parent
			if len(pool.VMs) == 0 && !hasVMs[pool.ID] {
				continue
			}
			own := [2]int64{capacity.CPU.Shares(pool.Settings), capacity.Memory.Shares(pool.Settings)}
			if hasVMs[pool.Parent] && shares[pool.Parent] != own {
				return false
			}
			hasVMs[pool.Parent], shares[pool.Parent] = true, own
		}
		return true
	})
}

func poolsIn(inventory providers.Inventory, clusters []providers.ID) (pools []providers.Pool) {
	for _, id := range clusters {
		cluster, _ := inventory.Cluster(id)
		if root, ok := inventory.Pool(cluster.Root); ok {
			pools = append(pools, lookup.Subtree(inventory, root)...)
		}
	}
	return pools
}

// Pools builds the clusters, and gives all their pools by id.
func Pools(inventory providers.Inventory, facts capacity.Facts, clusters []providers.ID) map[providers.ID]*capacity.Pool {
	pools := map[providers.ID]*capacity.Pool{}
	for _, id := range clusters {
		cluster, _ := inventory.Cluster(id)
		if built := capacity.Build(inventory, cluster, facts); built != nil {
			for pool := range built.RootPool.All() {
				pools[pool.ID] = pool
			}
		}
	}
	return pools
}
