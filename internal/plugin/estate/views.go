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
func (e *Estate) viewsOf(vcenters []lookup.VCenter, paths []string) ([]view, error) {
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
		} else if err != nil {
			e.leaveOut("What one login to %s covers: %v.", vcenter.Address, err)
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
	var unseen []string
	for i, v := range views {
		views[i].roots = nil
		for _, root := range v.roots {
			if chosen := reader[clusterKey{v.Server().UUID, root.Cluster}]; chosen == i {
				views[i].roots = append(views[i].roots, root)
			} else {
				unseen = append(unseen, pathsMissingIn(vcenters[chosen].Inventory(), v.Inventory(), root)...)
			}
		}
	}
	if len(unseen) > 0 {
		slices.Sort(unseen)
		e.leaveOut("%s: each cluster is read through one login, and only another sees that. Give --secret for an account that sees all.",
			some(slices.Compact(unseen)))
	}
	if len(reader) == 0 {
		return nil, errors.New("no account sees a cluster or host; give one the Read-only role on a cluster, and on the path above it")
	}
	return slices.DeleteFunc(views, func(v view) bool { return len(v.roots) == 0 }), nil
}

// pathsMissingIn names the pools at and below a root that one login sees, and the one that reads their cluster does not.
func pathsMissingIn(read, seen providers.Inventory, root providers.Pool) (paths []string) {
	for _, pool := range lookup.Subtree(seen, root) {
		if _, ok := read.Pool(pool.ID); !ok {
			paths = append(paths, seen.Path(pool.ID))
		}
	}
	return paths
}
