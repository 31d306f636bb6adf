package poolset

import (
	"context"
	"fmt"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/pool/owner"
	"github.com/poolwright/poolwright/providers"
)

// view is vCenter as far as the set's namespace may see it.
type view struct {
	providers.Session
	scope access.Scope
}

func (v view) elsewhere(pool *api.Pool) bool {
	return pool.Status.VCenterUUID != "" && pool.Status.VCenterUUID != v.Server().UUID
}

// clusterOf finds a Pool's cluster, by id before any path, as a cluster may have been renamed. The entry may be empty.
// It is false if the cluster cannot be seen, is not granted, or cannot be read now.
func (v view) clusterOf(pool *api.Pool, entry api.Member) (providers.Cluster, bool) {
	inventory := v.Inventory()
	live, _ := inventory.Pool(providers.ID(pool.Status.ID))
	ids := []providers.ID{live.Cluster, providers.ID(entry.ClusterID)}
	for _, path := range []string{entry.Cluster, pool.Spec.ParentPath} {
		if path != "" {
			parent, _ := inventory.Resolve(path)
			ids = append(ids, parent.Cluster)
		}
	}
	for _, id := range ids {
		if cluster, known := inventory.Cluster(id); known {
			return cluster, cluster.Unreadable == "" && v.scope.AllowsParent(cluster.Root)
		}
	}
	return providers.Cluster{}, false
}

// marked finds the pool that a member had in a cluster before Kubernetes was rebuilt, and that member's name.
func (p *chooser) marked(cluster providers.Cluster) (pool providers.Pool, name string, ok bool) {
	member := New(p.Set, api.Member{Name: memberName(p.Set.Name, cluster)})
	for _, pool := range p.view.Inventory().Marked(owner.Of(p.Instance, member)) {
		if pool.Cluster == cluster.ID {
			return pool, member.Name, true
		}
	}
	// A member keeps its name when its cluster gets another.
	pool, ok = p.view.Inventory().Child(cluster.Root, member.Spec.Resource.PoolName())
	mark, _ := owner.Parse(pool.Owner)
	ours := mark.Instance == p.Instance && mark.Namespace == member.Namespace
	return pool, mark.Name, ok && ours && looksLikeMember(p.Set.Name, mark.Name)
}

// measure gives each candidate its room, in one request.
func (v view) measure(ctx context.Context, candidates []*candidate) error {
	roots := make([]providers.ID, len(candidates))
	for i, c := range candidates {
		roots[i] = c.Root
	}
	usage, err := v.Usage(ctx, roots)
	if err != nil {
		return fmt.Errorf("read the clusters' free capacity: %w", err)
	}
	for _, c := range candidates {
		free := usage[c.Root]
		if free.Overcommitted {
			free = providers.Usage{} // vCenter might accept a new reservation here, but could not honour it.
		}
		own, _ := v.Inventory().Pool(c.poolID)
		c.room = compute.Unreserved(free).Plus(compute.Reservation(own.Settings))
	}
	return nil
}
