package poolset

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/division"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/schedule"
	"github.com/poolwright/poolwright/providers"
)

// choice is which members the set should have.
type choice struct {
	chosen []api.Member
	// hidden are members whose cluster cannot be seen. They keep their place and share, and are not rolled.
	hidden []api.Member
	// adoptable has the orphans that could stand in for a member.
	adoptable  map[string]bool
	withoutDRS []string
	// shortfall says why there are fewer members than the set asks for.
	shortfall *problem.Problem
}

// choose reads only. It picks the clusters, shares the amounts out, and applies minMember.
func (p *pass) choose(ctx context.Context, v view) (choice, error) {
	c := choice{adoptable: map[string]bool{}}
	sites, err := p.survey(ctx, v, &c)
	if err != nil {
		return choice{}, err
	}
	if len(sites)+len(c.hidden) == 0 {
		c.shortfall = noClusters(v, c.withoutDRS)
		return c, nil
	}
	started := len(c.hidden) > 0 || slices.ContainsFunc(sites, func(s *site) bool { return s.standing != newcomer })
	if p.set.Spec.Clusters != nil {
		if sites, err = p.best(ctx, v, sites, &c); err != nil {
			return choice{}, err
		}
	}
	gang := !started && p.set.Spec.MinMember > 0
	shares, err := p.divide(ctx, v, sites, c.hidden, gang)
	if err != nil {
		return choice{}, err
	}
	sites = slices.DeleteFunc(sites, func(s *site) bool { _, ok := shares[s.Path]; return !ok })
	if gang {
		if err := p.fitTogether(v, sites, shares, c.shortfall); err != nil {
			return choice{}, err
		}
	}
	for _, s := range sites {
		c.chosen = append(c.chosen, api.Member{Name: s.name, Cluster: s.Path, Share: shares[s.Path]})
	}
	return c, nil
}

func noClusters(v view, withoutDRS []string) *problem.Problem {
	switch {
	case len(withoutDRS) > 0:
		return problem.New(api.ReasonNotEnoughClusters, "Every selected cluster has DRS off: %s. Turn it on, or select others.", some(withoutDRS))
	case v.scope.Confined():
		return problem.New(api.ReasonNotEnoughClusters,
			"spec.clusterAffinity selects no cluster that the account grants to this namespace. A member lies directly in its cluster, so the grant must name the cluster itself.")
	}
	return problem.New(api.ReasonNotEnoughClusters, "spec.clusterAffinity selects no cluster. Check its names and tags against vCenter.")
}

// best keeps the clusters that the set has, and asks the policy only for those that it lacks.
func (p *pass) best(ctx context.Context, v view, sites []*site, c *choice) ([]*site, error) {
	wanted := max(int(*p.set.Spec.Clusters)-len(c.hidden), 0)
	inUse := func(s *site) bool { pool, ok := v.Inventory().Pool(s.poolID); return ok && !pool.Empty() }
	slices.SortFunc(sites, func(a, b *site) int {
		return cmp.Or(cmp.Compare(b.standing, a.standing), firstIf(inUse(a), inUse(b)), cmp.Compare(a.Path, b.Path))
	})
	kept := slices.IndexFunc(sites, func(s *site) bool { return s.standing == newcomer })
	if kept < 0 {
		kept = len(sites)
	}
	if kept >= wanted {
		return sites[:wanted], nil
	}
	picked, why, err := p.pick(ctx, v, sites[kept:], wanted-kept)
	if err != nil {
		return nil, err
	}
	sites = slices.DeleteFunc(sites, func(s *site) bool { return s.standing == newcomer && !slices.Contains(picked, s.ID) })
	if len(sites) < wanted {
		c.shortfall = problem.New(api.ReasonNotEnoughClusters, "The set asks for %d clusters and can have %d. %s",
			*p.set.Spec.Clusters, len(sites)+len(c.hidden), why)
	}
	return sites, nil
}

func (p *pass) pick(ctx context.Context, v view, sites []*site, n int) (picked []providers.ID, why string, err error) {
	const widen = "Widen spec.clusterAffinity, or lower spec.clusters."
	if len(sites) == 0 {
		return nil, widen, nil
	}
	policy, err := schedule.Policy(ctx, p.client, p.set.Namespace, p.set.Spec.PolicyRef)
	if err != nil {
		return nil, "", err
	}
	pool := p.newMember(api.Member{Name: p.set.Name, Share: p.expectedShare()})
	chain, err := p.extenders.Open(ctx, policy, pool)
	if err != nil {
		return nil, "", err
	}
	defer chain.Close()
	candidates := make([]providers.ID, len(sites))
	for i, s := range sites {
		candidates[i] = s.ID
	}
	picked, why, err = schedule.Pick(ctx, p.client, v.Session, schedule.Request{Pool: pool, Policy: policy, Allows: v.scope.AllowsParent, Extenders: chain}, candidates, n)
	if len(picked) == len(sites) {
		why = widen
	}
	return picked, why, err
}

// expectedShare is what a cluster must have room for to be picked, before the real shares can be known.
func (p *pass) expectedShare() api.Share {
	spec := &p.set.Spec
	share := spec.Template.Spec.Resource.Share()
	switch {
	case spec.Division != api.DivisionDivided:
	case cmp.Or(spec.DivideBy, api.DivideByWeights) == api.DivideByWeights:
		share.CpuReservation /= int64(*spec.Clusters)
		share.MemoryReservation /= int64(*spec.Clusters)
	default:
		share.CpuReservation, share.MemoryReservation = 0, 0
	}
	return share
}

// divide gives the shares by cluster path. It measures the sites if it must, or is told to.
func (p *pass) divide(ctx context.Context, v view, sites []*site, hidden []api.Member, measure bool) (map[string]api.Share, error) {
	if len(sites) == 0 {
		return nil, nil
	}
	spec := &p.set.Spec
	whole := spec.Template.Spec.Resource.Share()
	for _, m := range hidden {
		var enough bool
		if whole, enough = division.Without(whole, m.Share); !enough && spec.Division == api.DivisionDivided {
			return nil, problem.New(api.ReasonClusterNotVisible,
				"The member %s keeps its share while %s cannot be seen, and the whole no longer covers it. Restore access, or delete that Pool.", m.Name, m.Cluster)
		}
	}
	if spec.Division != api.DivisionDivided {
		whole = spec.Template.Spec.Resource.Share()
	}
	request := func() division.Request {
		r := division.Request{Division: spec.Division, By: spec.DivideBy, Whole: whole, AtLeast: int(spec.MinMember) - len(hidden)}
		for _, s := range sites {
			r.Clusters = append(r.Clusters, division.Cluster{Name: s.Path, Weight: s.weight, Room: s.room, Current: s.current})
		}
		return r
	}
	if measure || request().NeedsRoom() {
		if err := v.measure(ctx, sites); err != nil {
			return nil, err
		}
	}
	shares, err := division.Divide(request())
	if err != nil {
		return nil, problem.New(api.ReasonInsufficientResources, "Nothing is changed, because %v. Lower the reservation, or select more clusters.", err)
	}
	return shares, nil
}

// fitTogether is minMember's test.
func (p *pass) fitTogether(v view, sites []*site, shares map[string]api.Share, shortfall *problem.Problem) error {
	template := &p.set.Spec.Template.Spec
	reuses := template.TakeoverPolicy == api.TakeoverPolicyByName || template.ManagementPolicy == api.ManagementPolicyObserve
	var misfits []string
	for _, s := range sites {
		_, namesake := v.Inventory().Child(s.Root, template.Resource.PoolName())
		switch share := shares[s.Path]; {
		case namesake && !reuses:
			misfits = append(misfits, s.Path+" has a pool of that name")
		case !namesake && !s.room.Holds(share):
			misfits = append(misfits, fmt.Sprintf("%s lacks room for %d MHz and %d MB", s.Path, share.CpuReservation, share.MemoryReservation))
		}
	}
	fit, needed := len(sites)-len(misfits), int(p.set.Spec.MinMember)
	if fit >= needed {
		return nil
	}
	why := "Select more clusters, or lower it."
	if len(misfits) > 0 {
		why = some(misfits) + ". Make room, or lower it."
	} else if shortfall != nil {
		why = shortfall.Message
	}
	return problem.New(api.ReasonNotEnoughClusters, "Nothing is created, because spec.minMember is %d and only %d can be made. %s", needed, fit, why)
}
