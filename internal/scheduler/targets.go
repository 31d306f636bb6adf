package scheduler

import (
	"context"
	"slices"
	"time"

	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/scheduler/framework"
	"github.com/poolwright/poolwright/providers"
)

// outline is a target before any reading: where it is, and what it is called.
type outline struct {
	framework.Target
	cluster providers.Cluster
	// owner is the Pool of a target that parentSelector picked.
	owner *api.Pool
}

// outlines lists every cluster and, under parentSelector, the Pools that it picks. Those that are no candidates are hidden.
func (c *Cycle) outlines(ctx context.Context, r *Request) ([]outline, error) {
	clusters, byParents := c.inventory.Clusters(), r.Policy.Spec.ParentSelector != nil
	names := framework.ClusterNames(clusters)
	var outlines []outline
	for _, cluster := range clusters {
		outlines = append(outlines, outline{cluster: cluster, Target: framework.Target{
			Name: names[cluster.ID], ID: cluster.Root, Path: cluster.Path, Cluster: cluster.ID,
			Hidden: byParents || cluster.Standalone || !r.allows(cluster.Root),
		}})
	}
	if !byParents {
		return outlines, nil
	}
	selector, err := metav1.LabelSelectorAsSelector(r.Policy.Spec.ParentSelector)
	if err != nil {
		return nil, err
	}
	pools, err := c.pools(ctx)
	if err != nil {
		return nil, err
	}
	for _, owner := range pools {
		isNeighbour := owner.Namespace == r.Pool.Namespace && owner.Name != r.Pool.Name && owner.Status.VCenterUUID == c.uuid
		if !isNeighbour || !selector.Matches(labels.Set(owner.Labels)) {
			continue
		}
		pool, exists := c.inventory.Pool(providers.ID(owner.Status.ID))
		cluster, _ := c.inventory.Cluster(pool.Cluster)
		// Two Pools can observe one pool, which is still one target.
		listed := slices.ContainsFunc(outlines, func(o outline) bool { return o.ID == pool.ID && !o.Hidden })
		if exists && r.allows(pool.ID) && !listed {
			outlines = append(outlines, outline{cluster: cluster, owner: owner, Target: framework.Target{
				Name: owner.Name, ID: pool.ID, Path: c.inventory.Path(pool.ID), Cluster: cluster.ID,
			}})
		}
	}
	return outlines, nil
}

func candidateIDs(outlines []outline) (pools, clusters []providers.ID) {
	for _, o := range outlines {
		if !o.Hidden {
			pools, clusters = append(pools, o.ID), append(clusters, o.Cluster)
		}
	}
	return pools, clusters
}

// describe fills in what does not depend on promises: labels, load, and which are candidates.
func (c *Cycle) describe(ctx context.Context, r *Request, outlines []outline, needs framework.Needs) error {
	if _, clusters := candidateIDs(outlines); needs.Load {
		if err := c.readLoads(ctx, clusters); err != nil {
			return err
		}
	}
	if err := c.freshenTags(ctx, outlines, needs); err != nil {
		return err
	}
	for i := range outlines {
		o := &outlines[i]
		var err error
		if o.Labels, err = LabelsOf(ctx, c.session, o.cluster, needs.Tags); err != nil {
			return err
		}
		switch {
		case o.Hidden:
		case o.cluster.Standalone:
			o.Excluded = framework.Rejection{Filter: "ClusterAffinity", Reason: "on a standalone host"}
		case !framework.Selects(&r.Policy.Spec.ClusterAffinity, o.cluster, o.Labels):
			o.Excluded = framework.Rejection{Filter: "ClusterAffinity", Reason: "not selected by the policy's clusterAffinity"}
		case !o.cluster.DRS:
			o.Excluded = framework.Rejection{Filter: parentFilter, Reason: "DRS is off"}
		case o.owner != nil && o.owner.DeletionTimestamp != nil:
			o.Excluded = framework.Rejection{Filter: parentFilter, Reason: "its Pool is being deleted"}
		case needs.Load:
			if o.Load, err = c.loadOf(ctx, o.Cluster, needs.Datastores); err != nil {
				return err
			}
		}
		if o.owner != nil {
			for key, value := range o.owner.Labels {
				o.Labels[key] = []string{value}
			}
		}
		o.Labels[core.LabelHostname] = []string{o.Name}
	}
	return nil
}

// parentFilter names the checks that vCenter itself would make.
const parentFilter = "Parent"

// targets completes the outlines from the snapshot. It does no I/O.
func (c *Cycle) targets(r *Request, outlines []outline) []*framework.Target {
	targets, byID := make([]*framework.Target, len(outlines)), map[providers.ID]*framework.Target{}
	for i, o := range outlines {
		t, info := o.Target, c.snapshot.parent(o.ID)
		t.Room, t.Assumed, t.Releasing = info.room, info.assumed, info.releasing
		if why := c.unfit(r.Pool, o.ID, info); why != "" {
			t.Unfit = framework.Rejection{Filter: parentFilter, Reason: why}
		}
		targets[i], byID[t.ID] = &t, &t
	}
	// Each Pool counts, for affinity and spreading, in the nearest target at or above its parent.
	for id, info := range c.snapshot.parents {
		for pool, ok := c.inventory.Pool(id); ok; pool, ok = c.inventory.Pool(pool.Parent) {
			if nearest := byID[pool.ID]; nearest != nil {
				nearest.Pools = append(nearest.Pools, info.pools...)
				break
			}
		}
	}
	return targets
}

// unfit says why a candidate cannot take this Pool for now, or gives "".
func (c *Cycle) unfit(pool *api.Pool, id providers.ID, info *parentInfo) string {
	name := pool.Spec.Resource.PoolName()
	parent, _ := c.inventory.Pool(id)
	cluster, _ := c.inventory.Cluster(parent.Cluster)
	room, wasRead := c.readings[id]
	namesake, taken := info.byName[name]
	takenByAnother := taken && string(namesake) != pool.Status.ID
	switch {
	case parent.Kind != providers.KindPool && parent.Kind != providers.KindRoot:
		return "not an ordinary resource pool"
	case parent.Unreadable != "" || cluster.Unreadable != "":
		return "vCenter cannot describe it"
	case !wasRead:
		return "no reading of its capacity"
	case room.Overcommitted:
		return "overcommitted"
	case takenByAnother || info.promisedNames[name]:
		return "another pool of this name"
	}
	for above, ok := parent, true; ok; above, ok = c.inventory.Pool(above.Parent) {
		if above.Paused {
			return "paused by the attribute " + providers.PausedAttribute
		}
	}
	for _, refusal := range placementOf(pool).RefusedBy {
		if refusal.ParentID == string(id) && refusal.Generation == pool.Generation && time.Now().Before(refusal.RetryAt.Time) {
			return "a recent refusal: " + refusal.Message
		}
	}
	return ""
}
