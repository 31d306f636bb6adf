package observe

import (
	"context"
	"slices"
	"strings"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

// maxParentRefs is far above vCenter's 8 levels. It ends the walk along a cycle of parentRefs.
const maxParentRefs = 64

// mustMakeWay says that this Pool waits, directly or through others, for a Pool that wants the place which this one's pool
// has. Nothing short of such a cycle is a reason to take a temporary name: a pool would then be left with it for as long
// as something else stayed in its way.
func (ob *observation) mustMakeWay(ctx context.Context, in *plan.Input) (bool, error) {
	own := in.Seen.Recorded
	if own == nil || in.Forbidden != nil || own.Name == plan.TemporaryName(own.ID) {
		return false, nil
	}
	nameTaken := in.Seen.Namesake != nil && in.Seen.Namesake != own
	if !nameTaken && in.Parent.Problem == nil && !slices.Contains(in.Parent.Lineage, own.ID) {
		return false, nil
	}

	queue := []string{ob.pool.Name}
	for i := 0; i < len(queue); i++ {
		p, err := ob.readPeer(ctx, queue[i])
		if err != nil {
			return false, err
		}
		if p == nil {
			continue
		}
		if ob.inTheWayOf(p).ID == own.ID {
			return true, nil
		}
		awaited, err := ob.awaitedForPlace(ctx, p)
		if err != nil {
			return false, err
		}
		for _, name := range awaited {
			if name != "" && !slices.Contains(queue, name) {
				queue = append(queue, name)
			}
		}
	}
	return false, nil
}

// inTheWayOf is the other pool that has the name and parent which a Pool wants, or the zero Pool.
func (ob *observation) inTheWayOf(p *peer) providers.Pool {
	if p.parent.Problem != nil {
		return providers.Pool{}
	}
	namesake, _ := ob.inventory.Child(p.parent.ID, p.Spec.Resource.PoolName())
	if p.own != nil && namesake.ID == p.own.ID {
		return providers.Pool{}
	}
	return namesake
}

// awaitedForPlace names the Pools that may have to act before this one's pool can have its name and parent for good.
func (ob *observation) awaitedForPlace(ctx context.Context, p *peer) ([]string, error) {
	var names []string
	var pools []providers.ID
	if namesake := ob.inTheWayOf(p); namesake.ID != "" {
		pools = append(pools, namesake.ID)
	}
	switch {
	case p.Spec.ParentPath != "":
		// A path leads elsewhere once a pool along it has left its place, or another has come to that place.
		nearest := ob.nearestAlong(p.Spec.ParentPath)
		if nearest == "" {
			return nil, nil
		}
		coming, reaches, err := ob.comingAlong(ctx, p.Spec.ParentPath)
		leadsNowhere := p.parent.Problem != nil && !reaches
		if err != nil || leadsNowhere {
			return nil, err
		}
		above, _ := lineage(ob.inventory, nearest)
		names, pools = coming, append(pools, above...)
	case p.parent.Problem != nil && p.Spec.ParentRef != nil:
		names = append(names, p.Spec.ParentRef.Name)
	case p.own != nil && slices.Contains(p.parent.Lineage, p.own.ID):
		// The parent lies inside the pool, and must be moved out first.
		pools = append(pools, p.parent.Lineage[:slices.Index(p.parent.Lineage, p.own.ID)]...)
	}
	for _, id := range pools {
		pool, _ := ob.inventory.Pool(id)
		name, err := ob.ownerName(ctx, pool)
		if err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, nil
}

// nearestAlong is the last pool along a path that exists, or "" if even its cluster does not.
func (ob *observation) nearestAlong(path string) providers.ID {
	for path = providers.CleanPath(path); path != ""; path = path[:strings.LastIndex(path, "/")] {
		if pool, ok := ob.inventory.Resolve(path); ok {
			return pool.ID
		}
	}
	return ""
}

// comingAlong names the Pools whose manifests put their pools along a path, and says whether one is at its very end.
func (ob *observation) comingAlong(ctx context.Context, path string) (names []string, reaches bool, err error) {
	pools, err := ob.namespacePools(ctx)
	path = providers.CleanPath(path)
	for name, pool := range pools {
		mentioned := strings.Contains(path, providers.EscapeName(pool.Spec.Resource.PoolName()))
		if !mentioned {
			continue
		}
		if wanted := ob.wantedPath(pool, pools); wanted != "" && strings.HasPrefix(path+"/", wanted+"/") {
			names, reaches = append(names, name), reaches || wanted == path
		}
	}
	return names, reaches, err
}

// wantedPath is where a Pool's pool will be once all the manifests are applied, or "" if they do not say.
func (ob *observation) wantedPath(pool *api.Pool, pools map[string]*api.Pool) string {
	below := ""
	for range maxParentRefs {
		spec := &pool.Spec
		below = "/" + providers.EscapeName(spec.Resource.PoolName()) + below
		switch {
		case spec.ParentRef != nil && pools[spec.ParentRef.Name] != nil:
			pool = pools[spec.ParentRef.Name]
		case spec.ParentPath != "":
			// A cluster's path stands for that of its root pool.
			if parent, ok := ob.inventory.Resolve(spec.ParentPath); ok {
				return ob.inventory.Path(parent.ID) + below
			}
			return providers.CleanPath(spec.ParentPath) + below
		case spec.Resource.ParentResourcePoolID != nil:
			return ob.inventory.Path(providers.ID(*spec.Resource.ParentResourcePoolID)) + below
		default:
			// The scheduler or a grant chose the parent, and that choice stands.
			own, ok := ob.inventory.Pool(providers.ID(pool.Status.ID))
			if !ok || spec.ParentRef != nil {
				return ""
			}
			return ob.inventory.Path(own.Parent) + below
		}
	}
	return ""
}
