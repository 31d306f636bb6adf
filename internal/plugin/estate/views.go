package estate

import (
	"errors"
	"slices"

	"github.com/poolwright/poolwright/internal/plugin/lookup"
	"github.com/poolwright/poolwright/providers"
)

// view is the trees that are read through one login.
type view struct {
	lookup.VCenter
	roots []providers.Pool
}

// viewsOf reads each cluster once. Of several logins to one vCenter, it takes the one that sees most of the cluster.
func viewsOf(vcenters []lookup.VCenter, paths []string) ([]view, error) {
	type clusterKey struct {
		vcenter string
		cluster providers.ID
	}
	views, missing := make([]view, len(vcenters)), map[string]error{}
	found, reader, most := map[string]bool{}, map[clusterKey]int{}, map[clusterKey]int{}
	for i, vcenter := range vcenters {
		views[i].VCenter = vcenter
		inventory := vcenter.Inventory()
		// A path need only be on one of the vCenters.
		here := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
			_, missing[path] = lookup.Roots(inventory, path)
			found[path] = found[path] || missing[path] == nil
			return missing[path] != nil
		})
		if len(paths) > 0 && len(here) == 0 {
			continue
		}
		var err error
		if views[i].roots, err = lookup.Roots(inventory, here...); err != nil && len(vcenters) == 1 {
			return nil, err
		}
		seen := map[clusterKey]int{}
		for _, pool := range lookup.Subtree(inventory, views[i].roots...) {
			seen[clusterKey{vcenter.Server().UUID, pool.Cluster}] += 1 + len(pool.VMs)
		}
		for key, n := range seen {
			if n > most[key] {
				reader[key], most[key] = i, n
			}
		}
	}
	for _, path := range paths {
		if !found[path] {
			return nil, missing[path]
		}
	}
	for i := range views {
		views[i].roots = slices.DeleteFunc(views[i].roots, func(root providers.Pool) bool {
			return reader[clusterKey{views[i].Server().UUID, root.Cluster}] != i
		})
	}
	if len(reader) == 0 {
		return nil, errors.New("no account sees a cluster or host; give one the Read-only role on a cluster, and on the path above it")
	}
	return slices.DeleteFunc(views, func(v view) bool { return len(v.roots) == 0 }), nil
}
