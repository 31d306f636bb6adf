package poolset

import (
	"cmp"
	"context"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

// standing is a cluster's claim to a place in the set. The higher one stays.
type standing int

const (
	newcomer standing = iota
	// found has an orphan, or a pool with our mark.
	found
	// occupied has a member.
	occupied
	// recorded was chosen in the last pass.
	recorded
)

// site is a selected cluster, and what the set has there.
type site struct {
	providers.Cluster
	weight   int64
	standing standing
	// name is that of the Pool, which pool is if there is one.
	name   string
	pool   *api.Pool
	poolID providers.ID
	// current is the share so far. It is nil for a newcomer.
	current *api.Share
	room    compute.Amount
}

func (s *site) hold(pool *api.Pool, st standing) {
	s.name, s.pool, s.poolID = pool.Name, pool, providers.ID(pool.Status.ID)
	if pool.DeletionTimestamp == nil {
		s.standing, s.current = st, new(pool.Spec.Resource.Share())
	}
}

// survey lists the selected clusters that have a member or could get one. It fills
// in c with the members that are hidden, and the orphans that could be adopted.
func (p *chooser) survey(ctx context.Context, v view, c *Choice) ([]*site, error) {
	sites, err := p.weigh(ctx, v)
	if err != nil {
		return nil, err
	}
	byID := map[providers.ID]*site{}
	for _, s := range sites {
		byID[s.ID] = s
	}
	p.seatMembers(v, byID, c)
	p.seatOrphans(v, byID, c)
	for _, s := range sites {
		if s.pool == nil {
			s.name = memberName(p.Set.Name, s.Cluster)
			if pool, name, ok := p.marked(v, s.Cluster); ok {
				s.name, s.poolID, s.standing, s.current = name, pool.ID, found, new(plan.Describe("", "", pool.Settings).Share())
			}
		}
		if i := slices.IndexFunc(p.Set.Status.Members, func(m api.Member) bool {
			return !m.Leaving && (m.Cluster == s.Path || m.Name == s.name)
		}); i >= 0 {
			s.standing, s.current = recorded, new(p.Set.Status.Members[i].Share)
		}
	}
	return slices.DeleteFunc(sites, func(s *site) bool {
		if s.DRS || s.pool != nil {
			return false
		}
		c.withoutDRS = append(c.withoutDRS, s.Path)
		return true
	}), nil
}

// weigh leaves out the clusters that weights give nothing.
func (p *chooser) weigh(ctx context.Context, v view) ([]*site, error) {
	clusters, err := v.selected(ctx, p.Set.Spec.ClusterAffinity)
	if err != nil {
		return nil, err
	}
	weights := map[providers.ID]int64{}
	for _, rule := range p.Set.Spec.Weights {
		matched, err := v.selected(ctx, &rule.ClusterAffinity)
		if err != nil {
			return nil, err
		}
		for _, c := range matched {
			weights[c.ID] = max(weights[c.ID], int64(rule.Weight))
		}
	}
	equal := !slices.ContainsFunc(clusters, func(c providers.Cluster) bool { return weights[c.ID] > 0 })
	var sites []*site
	for _, c := range clusters {
		if equal || weights[c.ID] > 0 {
			sites = append(sites, &site{Cluster: c, weight: max(weights[c.ID], 1)})
		}
	}
	return sites, nil
}

func (p *chooser) seatMembers(v view, sites map[providers.ID]*site, c *Choice) {
	for _, pool := range boundFirst(p.Sorted()) {
		last := p.lastKnown(pool)
		cluster, visible := v.clusterOf(pool, last.Cluster, pool.Spec.ParentPath)
		switch s := sites[cluster.ID]; {
		case !visible && !last.Leaving:
			c.Hidden = append(c.Hidden, last)
		case visible && s != nil && s.pool == nil:
			s.hold(pool, occupied)
		}
	}
}

// seatOrphans takes those that lie directly in a cluster of this vCenter, as members do.
func (p *chooser) seatOrphans(v view, sites map[providers.ID]*site, c *Choice) {
	template := &p.Set.Spec.Template.Spec
	for _, pool := range boundFirst(p.Orphans) {
		sameVCenter := pool.Status.VCenterUUID == v.Server().UUID ||
			pool.Status.VCenterUUID == "" && pool.Spec.ProviderRef == template.ProviderRef &&
				accountName(&pool.Spec) == accountName(template)
		root, ok := v.Inventory().Resolve(pool.Spec.ParentPath)
		if pool.Spec.ParentPath == "" || !ok || root.Kind != providers.KindRoot || !sameVCenter {
			continue
		}
		if cluster, _ := v.clusterOf(pool, pool.Spec.ParentPath); cluster.ID == root.Cluster && sites[cluster.ID] != nil &&
			sites[cluster.ID].pool == nil {
			sites[cluster.ID].hold(pool, found)
			c.Adoptable[pool.Name] = true
		}
	}
}

// boundFirst decides between two Pools in one cluster: the one that has the resource pool.
func boundFirst(pools []*api.Pool) []*api.Pool {
	return slices.SortedFunc(slices.Values(pools), func(a, b *api.Pool) int {
		return cmp.Or(firstIf(a.Status.Binding != nil, b.Status.Binding != nil), cmp.Compare(a.Name, b.Name))
	})
}

// firstIf orders what has a quality before what lacks it.
func firstIf(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// lastKnown is a member's entry in the record, or else what its own spec says.
func (p *chooser) lastKnown(pool *api.Pool) api.Member {
	for _, m := range p.Set.Status.Members {
		if m.Name == pool.Name {
			return m
		}
	}
	return api.Member{Name: pool.Name, Cluster: pool.Spec.ParentPath, Share: pool.Spec.Resource.Share()}
}

func accountName(spec *api.PoolSpec) string {
	if spec.AccountRef == nil {
		return ""
	}
	return spec.AccountRef.Name
}
