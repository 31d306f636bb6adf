package poolset

import (
	"context"
	"fmt"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/pool/owner"
	"github.com/poolwright/poolwright/internal/scheduler"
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

// selected fails if a tag cannot be read.
func (v view) selected(ctx context.Context, affinity *api.ClusterAffinity) ([]providers.Cluster, error) {
	clusters, err := scheduler.Clusters(ctx, v.Session, affinity)
	return slices.DeleteFunc(clusters, func(c providers.Cluster) bool { return !v.scope.AllowsParent(c.Root) }), err
}

// clusterOf follows the pool's id before any path, as a cluster may have been renamed.
// It is false if the cluster cannot be seen.
func (v view) clusterOf(pool *api.Pool, paths ...string) (providers.Cluster, bool) {
	found, ok := v.Inventory().Pool(providers.ID(pool.Status.ID))
	for i := 0; !ok && i < len(paths); i++ {
		if paths[i] != "" {
			found, ok = v.Inventory().Resolve(paths[i])
		}
	}
	cluster, known := v.Inventory().Cluster(found.Cluster)
	return cluster, ok && known && v.scope.AllowsParent(cluster.Root)
}

// marked finds the pool that a member had in a cluster before Kubernetes was rebuilt, and that member's name.
func (p *chooser) marked(v view, cluster providers.Cluster) (pool providers.Pool, name string, ok bool) {
	member := New(p.Set, api.Member{Name: memberName(p.Set.Name, cluster)})
	for _, pool := range v.Inventory().Marked(owner.Of(p.Instance, member)) {
		if pool.Cluster == cluster.ID {
			return pool, member.Name, true
		}
	}
	// A member keeps its name when its cluster gets another.
	pool, ok = v.Inventory().Child(cluster.Root, member.Spec.Resource.PoolName())
	mark, _ := owner.Parse(pool.Owner)
	ours := mark.Instance == p.Instance && mark.Namespace == member.Namespace
	return pool, mark.Name, ok && ours && looksLikeMember(p.Set.Name, mark.Name)
}

// measure gives each site its room, in one request.
func (v view) measure(ctx context.Context, sites []*site) error {
	roots := make([]providers.ID, len(sites))
	for i, s := range sites {
		roots[i] = s.Root
	}
	usage, err := v.Usage(ctx, roots)
	if err != nil {
		return fmt.Errorf("read the clusters' free capacity: %w", err)
	}
	for _, s := range sites {
		free := usage[s.Root]
		held, _ := v.Inventory().Pool(s.poolID)
		s.room = compute.Unreserved(free).Plus(compute.Reservation(held.Settings))
	}
	return nil
}
