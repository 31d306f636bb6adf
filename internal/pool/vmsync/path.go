package vmsync

import (
	"cmp"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers"
)

// maxParentRefs ends a walk along parentRefs that form a ring.
const maxParentRefs = 16

// PathOf is where a Pool's pool is, or else where its manifest would put it on this vCenter, or else where it was.
// It is empty if none of these is known. The Pools are those that a parentRef may name.
func PathOf(session providers.Session, pool *api.Pool, pools []*api.Pool) string {
	return pathOf(session, pool, pools, maxParentRefs)
}

func pathOf(session providers.Session, pool *api.Pool, pools []*api.Pool, depth int) string {
	inventory, here, status := session.Inventory(), session.Server().UUID, &pool.Status
	if path := inventory.Path(providers.ID(status.ID)); path != "" && status.VCenterUUID == here {
		return path
	}
	var parent string
	switch spec := &pool.Spec; {
	case spec.ParentPath != "":
		found, _ := inventory.Resolve(spec.ParentPath)
		parent = cmp.Or(inventory.Path(found.ID), providers.CleanPath(spec.ParentPath))
	case spec.Resource.ParentResourcePoolID != nil:
		parent = inventory.Path(providers.ID(*spec.Resource.ParentResourcePoolID))
	case status.Placement != nil && status.Placement.VCenterUUID == here:
		parent = inventory.Path(providers.ID(status.Placement.ParentID))
	case spec.ParentRef != nil && depth > 0:
		at := slices.IndexFunc(pools, func(p *api.Pool) bool { return p.Namespace == pool.Namespace && p.Name == spec.ParentRef.Name })
		if at >= 0 {
			parent = pathOf(session, pools[at], pools, depth-1)
		}
	}
	if parent != "" {
		return parent + "/" + providers.EscapeName(pool.Spec.Resource.PoolName())
	}
	if record := status.VMRecord; record != nil && record.VCenterUUID == here {
		return record.Path
	}
	return status.Path
}
