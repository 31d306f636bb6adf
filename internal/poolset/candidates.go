package poolset

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

// standing is a cluster's claim to a place in the set. Where places are short, the higher one stays.
type standing int

const (
	newcomer standing = iota
	// found has an orphan, or a pool with a member's mark.
	found
	// returning has a member that was leaving, and has given up its place.
	returning
	// occupied has a member.
	occupied
	// recorded had a place in the last choice.
	recorded
)

// candidate is a selected cluster, and what the set has there.
type candidate struct {
	providers.Cluster
	weight   int64
	standing standing
	// name is that of the member's Pool. pool is nil if that is still to be created.
	name   string
	pool   *api.Pool
	poolID providers.ID
	// current is the share so far. It is nil for a newcomer.
	current *api.Share
	room    compute.Amount
}

func (c *candidate) setPool(pool *api.Pool, s standing) {
	c.name, c.pool, c.poolID = pool.Name, pool, providers.ID(pool.Status.ID)
	if pool.DeletionTimestamp == nil {
		c.standing, c.current = s, new(pool.Spec.Resource.Share())
	}
}

func (c *candidate) member(share api.Share) api.Member {
	return api.Member{Name: c.name, Cluster: c.Path, ClusterID: string(c.ID), Share: share}
}

// candidates lists the selected clusters that have a member or could get one. On the way it sorts out the members that
// are in none of them, and the orphans.
func (p *chooser) candidates(ctx context.Context) ([]*candidate, error) {
	selection := SelectionOf(p.Set)
	clusters, err := p.view.clusters(ctx, selection)
	if err != nil {
		return nil, err
	}
	p.clusters, p.choice.Missing = clusters, p.view.missing(ctx, clusters, selection)
	weights := weigh(clusters, selection)
	var candidates []*candidate
	byCluster := map[providers.ID]*candidate{}
	for _, c := range clusters {
		if weights[c.ID] > 0 && c.Unreadable == "" {
			byCluster[c.ID] = &candidate{Cluster: c.Cluster, weight: weights[c.ID]}
			candidates = append(candidates, byCluster[c.ID])
		}
	}
	p.matchMembers(ctx, byCluster)
	p.matchOrphans(byCluster)
	p.nameTheRest(candidates)
	for _, c := range candidates {
		if entry := p.recordOf(c); entry != nil {
			c.standing, c.current = recorded, new(entry.Share)
		}
	}
	return slices.DeleteFunc(candidates, func(c *candidate) bool {
		if c.DRS || c.pool != nil {
			return false
		}
		p.choice.withoutDRS = append(p.choice.withoutDRS, c.Path)
		return true
	}), nil
}

func (p *chooser) matchMembers(ctx context.Context, byCluster map[providers.ID]*candidate) {
	// A member whose cluster is gone is looked up by path, which another cluster may have now. It must not push out the
	// member whose pool is really there.
	hasPool := func(pool *api.Pool) bool {
		_, exists := p.view.Inventory().Pool(providers.ID(pool.Status.ID))
		return exists
	}
	members := boundFirst(p.Sorted())
	slices.SortStableFunc(members, func(a, b *api.Pool) int { return firstIf(hasPool(a), hasPool(b)) })
	for _, pool := range members {
		last := p.lastKnown(pool)
		cluster, visible := p.view.clusterOf(pool, last)
		c := byCluster[cluster.ID]
		switch {
		case !visible && !last.Leaving:
			p.choice.Hidden = append(p.choice.Hidden, last)
		case !visible && p.keepsPlace(last):
			p.waiting = append(p.waiting, last)
		case !visible:
		case c == nil:
			p.deselect(ctx, pool, cluster)
		case c.pool != nil: // A second member in one cluster leaves.
		case last.Leaving:
			c.setPool(pool, returning)
		default:
			c.setPool(pool, occupied)
		}
	}
}

// matchOrphans finds the orphans that lie directly in a selected cluster which has no member. Adoption replaces a
// Pool's spec, so it takes only one that already stands for the template's pool, and not one that just shares a label.
func (p *chooser) matchOrphans(byCluster map[providers.ID]*candidate) {
	template := &p.Set.Spec.Template.Spec
	for _, pool := range boundFirst(p.Orphans) {
		c := byCluster[p.directClusterOf(pool)]
		onlyObserves := pool.Spec.ManagementPolicy == api.ManagementPolicyObserve
		switch {
		case c == nil:
		case pool.Spec.Resource.PoolName() != template.Resource.PoolName():
			p.choice.NotAdopted = append(p.choice.NotAdopted, fmt.Sprintf("Pool %s is left alone, as its pool is named %q and not %q",
				pool.Name, pool.Spec.Resource.PoolName(), template.Resource.PoolName()))
		case onlyObserves && template.ManagementPolicy != api.ManagementPolicyObserve:
			p.choice.NotAdopted = append(p.choice.NotAdopted, fmt.Sprintf("Pool %s is left alone, as it only observes its pool", pool.Name))
		case c.pool == nil:
			c.setPool(pool, found)
			p.choice.Adoptable[pool.Name] = true
		}
	}
}

// directClusterOf gives the cluster of this vCenter that a Pool's parentPath names and that its pool is in, or "".
func (p *chooser) directClusterOf(pool *api.Pool) providers.ID {
	template := &p.Set.Spec.Template.Spec
	sameCredentials := pool.Spec.ProviderRef == template.ProviderRef && plan.AccountOf(&pool.Spec) == plan.AccountOf(template)
	sameVCenter := pool.Status.VCenterUUID == p.view.Server().UUID || (pool.Status.VCenterUUID == "" && sameCredentials)
	if pool.Spec.ParentPath == "" || !sameVCenter {
		return ""
	}
	root, exists := p.view.Inventory().Resolve(pool.Spec.ParentPath)
	cluster, _ := p.view.clusterOf(pool, api.Member{})
	if !exists || root.Kind != providers.KindRoot || cluster.ID != root.Cluster {
		return ""
	}
	return cluster.ID
}

// nameTheRest names the members that are still to be created.
func (p *chooser) nameTheRest(candidates []*candidate) {
	taken := map[string]bool{}
	for name := range p.Members {
		taken[name] = true
	}
	for _, c := range candidates {
		if c.pool != nil {
			continue
		}
		pool, name, ok := p.marked(c.Cluster)
		if ok && !taken[name] {
			c.name, c.poolID, c.standing, c.current = name, pool.ID, found, new(plan.Describe("", "", pool.Settings).Share())
			taken[name] = true
		}
	}
	for _, c := range candidates {
		if c.name != "" {
			continue
		}
		c.name = memberName(p.Set.Name, c.Cluster)
		if taken[c.name] {
			// A member keeps its name when its cluster is renamed, and this cluster now has the old path.
			distinct := c.Cluster
			distinct.Path += "\x00" + string(c.ID)
			c.name = memberName(p.Set.Name, distinct)
		}
	}
}

// recordOf gives the entry by which a candidate had a place in the last choice, or nil. An entry that has a Pool
// counts only for that Pool, since its path may have passed to another cluster.
func (p *chooser) recordOf(c *candidate) *api.Member {
	for i, m := range p.Set.Status.Members {
		same := m.Name == c.name || (m.Cluster == c.Path && p.Members[m.Name] == nil)
		if same && p.keepsPlace(m) {
			return &p.Set.Status.Members[i]
		}
	}
	return nil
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

// lastKnown is a member's entry in the set's status, or else what its own spec says.
func (p *chooser) lastKnown(pool *api.Pool) api.Member {
	for _, m := range p.Set.Status.Members {
		if m.Name == pool.Name {
			return m
		}
	}
	return api.Member{Name: pool.Name, Cluster: pool.Spec.ParentPath, Share: pool.Spec.Resource.Share()}
}
