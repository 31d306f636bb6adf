package lookup

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/poolwright/poolwright/internal/suggest"
	"github.com/poolwright/poolwright/providers"
)

// Roots gives the pools that paths name, none inside another. A cluster stands for its root pool,
// and a folder or a datacenter for those of all its clusters and hosts. No path means all of them.
func Roots(inventory providers.Inventory, paths ...string) ([]providers.Pool, error) {
	if len(paths) == 0 {
		paths = []string{"/"}
	}
	found := map[providers.ID]providers.Pool{}
	for _, path := range paths {
		pools := resolve(inventory, path)
		if len(pools) == 0 {
			return nil, notFound(inventory, path)
		}
		for _, pool := range pools {
			found[pool.ID] = pool
		}
	}
	var roots []providers.Pool
	for _, pool := range found {
		if !slices.ContainsFunc(Ancestors(inventory, pool), func(above providers.Pool) bool { return found[above.ID].ID != "" }) {
			roots = append(roots, pool)
		}
	}
	slices.SortFunc(roots, func(a, b providers.Pool) int { return cmp.Compare(inventory.Path(a.ID), inventory.Path(b.ID)) })
	return roots, nil
}

func resolve(inventory providers.Inventory, path string) []providers.Pool {
	if pool, ok := inventory.Resolve(path); ok {
		return []providers.Pool{pool}
	}
	var pools []providers.Pool
	for _, cluster := range inventory.Clusters() {
		root, ok := inventory.Pool(cluster.Root)
		if ok && strings.HasPrefix(cluster.Path, providers.CleanPath(path)+"/") {
			pools = append(pools, root)
		}
	}
	return pools
}

func notFound(inventory providers.Inventory, path string) error {
	clusters := inventory.Clusters()
	if len(clusters) == 0 {
		return fmt.Errorf("the account sees no cluster or host; give it the Read-only role on one, and on the path above it")
	}
	if meant, ok := suggest.Among(inventory).ByPath(path); ok {
		return fmt.Errorf("vCenter has nothing at %s; did you mean %s?", path, meant)
	}
	return fmt.Errorf("vCenter has nothing at %s; give a cluster such as %s, or a pool below its Resources", path, clusters[0].Path)
}

// Children gives the pools and vApps directly in a pool, by name.
func Children(inventory providers.Inventory, pool providers.Pool) []providers.Pool {
	var children []providers.Pool
	for _, id := range pool.Children {
		if child, ok := inventory.Pool(id); ok {
			children = append(children, child)
		}
	}
	slices.SortFunc(children, func(a, b providers.Pool) int { return cmp.Compare(a.Name, b.Name) })
	return children
}

// Subtree gives the roots and all below them, each parent before its children.
func Subtree(inventory providers.Inventory, roots ...providers.Pool) []providers.Pool {
	var pools []providers.Pool
	for _, root := range roots {
		pools = append(append(pools, root), Subtree(inventory, Children(inventory, root)...)...)
	}
	return pools
}

// Ancestors gives the pools above one, the nearest first.
func Ancestors(inventory providers.Inventory, pool providers.Pool) []providers.Pool {
	var above []providers.Pool
	for parent, ok := inventory.Pool(pool.Parent); ok; parent, ok = inventory.Pool(parent.Parent) {
		above = append(above, parent)
	}
	return above
}

// IDs gives the ids of pools.
func IDs(pools []providers.Pool) []providers.ID {
	ids := make([]providers.ID, len(pools))
	for i, pool := range pools {
		ids[i] = pool.ID
	}
	return ids
}

// ShortPath is a pool's path, and the cluster's for a root pool.
func ShortPath(inventory providers.Inventory, pool providers.Pool) string {
	return suggest.Among(inventory).PathOf(pool)
}
