package poolset

import (
	"cmp"
	"context"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/scheduler"
	"github.com/poolwright/poolwright/internal/text"
	"github.com/poolwright/poolwright/providers"
)

// best applies spec.clusters. It keeps the clusters that the set has, and asks the policy only for those that it lacks.
func (p *chooser) best(ctx context.Context, candidates []*candidate) ([]*candidate, error) {
	inUse := func(c *candidate) bool {
		pool, exists := p.view.Inventory().Pool(c.poolID)
		return exists && !pool.Empty()
	}
	slices.SortFunc(candidates, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(b.standing, a.standing), firstIf(inUse(a), inUse(b)), cmp.Compare(a.Path, b.Path))
	})
	wanted, known := p.places(countFrom(occupied, candidates)), countFrom(found, candidates)
	if known >= wanted {
		return candidates[:wanted], nil
	}
	picked, why, err := p.pick(ctx, candidates[known:], wanted-known)
	if err != nil {
		return nil, err
	}
	candidates = slices.DeleteFunc(candidates, func(c *candidate) bool { return c.standing == newcomer && !slices.Contains(picked, c.ID) })
	if len(candidates) < wanted {
		p.choice.Shortfall = problem.New(api.ReasonNotEnoughClusters, "The set asks for %s and can have %d. %s",
			text.Count(int(*p.Set.Spec.Clusters), "cluster"), len(candidates)+p.outsiders(), why)
	}
	return candidates, nil
}

// places is how many candidates get a member, given how many have one already.
func (p *chooser) places(members int) int {
	places := max(int(*p.Set.Spec.Clusters)-len(p.choice.Hidden)-len(p.kept), 0)
	if len(p.choice.Missing) > 0 && members > places {
		p.choice.KeptByMissing = true
		return members
	}
	// A member that waits for leaveAfter keeps its place from a newcomer, but pushes no other member out.
	return max(places-len(p.waiting), min(members, places))
}

func countFrom(least standing, candidates []*candidate) (n int) {
	for _, c := range candidates {
		if c.standing >= least {
			n++
		}
	}
	return n
}

func (p *chooser) pick(ctx context.Context, from []*candidate, n int) (picked []providers.ID, why string, err error) {
	const widen = "Widen spec.clusterAffinity, or lower spec.clusters."
	if len(from) == 0 {
		return nil, widen, nil
	}
	policy, err := scheduler.Policy(ctx, p.Policies, p.Set.Namespace, p.Set.Spec.PolicyRef)
	if err != nil {
		return nil, "", err
	}
	pool := New(p.Set, api.Member{Name: p.Set.Name, Share: p.expectedShare()})
	request := scheduler.Request{Pool: pool, Policy: policy, Allows: p.Scope.AllowsParent, Extenders: p.Extenders}
	ids := make([]providers.ID, len(from))
	for i, c := range from {
		ids[i] = c.ID
	}
	picked, why, err = scheduler.Pick(ctx, p.Reader, p.Session, request, ids, n)
	if len(picked) == len(from) {
		why = widen
	}
	return picked, why, err
}

// expectedShare is what a cluster must have room for to be picked, before the real shares can be known.
func (p *chooser) expectedShare() api.Share {
	spec := &p.Set.Spec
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
