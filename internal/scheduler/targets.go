package scheduler

import (
	"cmp"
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
func (s *Survey) outlines(ctx context.Context, r *Request) ([]outline, error) {
	clusters, byParents := s.inventory.Clusters(), r.Policy.Spec.ParentSelector != nil
	names := framework.ClusterNames(clusters)
	var outlines []outline
	for _, c := range clusters {
		outlines = append(outlines, outline{cluster: c, Target: framework.Target{
			Name: names[c.ID], ID: c.Root, Path: c.Path, Cluster: c.ID, Hidden: byParents || c.Standalone || !r.allows(c.Root),
		}})
	}
	if !byParents {
		return outlines, nil
	}
	selector, err := metav1.LabelSelectorAsSelector(r.Policy.Spec.ParentSelector)
	if err != nil {
		return nil, err
	}
	pools, err := s.Pools(ctx)
	if err != nil {
		return nil, err
	}
	for _, owner := range pools {
		if owner.Namespace != r.Pool.Namespace || owner.Name == r.Pool.Name || owner.Status.VCenterUUID != s.uuid ||
			!selector.Matches(labels.Set(owner.Labels)) {
			continue
		}
		pool, exists := s.inventory.Pool(providers.ID(owner.Status.ID))
		cluster, _ := s.inventory.Cluster(pool.Cluster)
		// Two Pools can observe one pool.
		if exists && r.allows(pool.ID) && !slices.ContainsFunc(outlines, func(o outline) bool { return o.ID == pool.ID && !o.Hidden }) {
			outlines = append(outlines, outline{cluster: cluster, owner: owner, Target: framework.Target{
				Name: owner.Name, ID: pool.ID, Path: s.inventory.Path(pool.ID), Cluster: cluster.ID,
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

// describe fills in what does not depend on the ledger: labels, load, and which are candidates.
func (s *Survey) describe(ctx context.Context, r *Request, outlines []outline, needs framework.Needs) error {
	if _, clusters := candidateIDs(outlines); needs.Load {
		if err := s.readLoads(ctx, clusters); err != nil {
			return err
		}
	}
	for i := range outlines {
		o := &outlines[i]
		var err error
		if o.Labels, err = labelsOf(ctx, s.session, o.cluster, needs.Tags); err != nil {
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
			if o.Load, err = s.loadOf(ctx, o.Cluster, needs.Datastores); err != nil {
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

// targets completes the outlines from the tally. It does no I/O.
func (s *Survey) targets(r *Request, outlines []outline) []*framework.Target {
	targets, byID := make([]*framework.Target, len(outlines)), map[providers.ID]*framework.Target{}
	for i, o := range outlines {
		t, site := o.Target, s.tally.site(o.ID)
		t.Room, t.Assumed, t.Releasing = site.room, site.assumed, site.releasing
		if why := s.unfit(r.Pool, o.ID, site); why != "" {
			t.Unfit = framework.Rejection{Filter: parentFilter, Reason: why}
		}
		targets[i], byID[t.ID] = &t, &t
	}
	for id, site := range s.tally.sites {
		for pool, ok := s.inventory.Pool(id); ok; pool, ok = s.inventory.Pool(pool.Parent) {
			if nearest := byID[pool.ID]; nearest != nil {
				nearest.Pools = append(nearest.Pools, site.pools...)
				break
			}
		}
	}
	return targets
}

func (s *Survey) unfit(pool *api.Pool, id providers.ID, site *site) string {
	name := pool.Spec.Resource.PoolName()
	parent, _ := s.inventory.Pool(id)
	_, wasRead := s.readings[id]
	switch namesake, taken := site.byName[name]; {
	case parent.Kind != providers.KindPool && parent.Kind != providers.KindRoot:
		return "not an ordinary resource pool"
	case !wasRead:
		return "no reading of its capacity"
	case (taken && string(namesake) != pool.Status.ID) || site.promisedNames[name]:
		return "another pool of this name"
	}
	for above, ok := parent, true; ok; above, ok = s.inventory.Pool(above.Parent) {
		if above.Paused {
			return "paused by the attribute " + providers.PausedAttribute
		}
	}
	for _, refusal := range cmp.Or(pool.Status.Placement, &api.PlacementStatus{}).RefusedBy {
		if refusal.ParentID == string(id) && refusal.Generation == pool.Generation && time.Now().Before(refusal.RetryAt.Time) {
			return "a recent refusal: " + refusal.Message
		}
	}
	return ""
}
