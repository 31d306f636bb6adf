package poolset

import (
	"context"
	"fmt"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/poolset/division"
	"github.com/poolwright/poolwright/internal/problem"
)

// divide gives the shares by cluster path. It reads the candidates' room if the division needs it, or if needRoom is set.
func (p *chooser) divide(ctx context.Context, candidates []*candidate, needRoom bool) (map[string]api.Share, error) {
	if len(candidates) == 0 {
		return nil, nil
	}
	whole, err := p.toDivide()
	if err != nil {
		return nil, err
	}
	spec := &p.Set.Spec
	request := func() division.Request {
		r := division.Request{Division: spec.Division, By: spec.DivideBy, Whole: whole, AtLeast: int(spec.MinMember) - p.outsiders()}
		for _, c := range candidates {
			r.Clusters = append(r.Clusters, division.Cluster{Name: c.Path, Weight: c.weight, Room: c.room, Current: c.current})
		}
		return r
	}
	if needRoom || request().NeedsRoom() {
		if err := p.view.measure(ctx, candidates); err != nil {
			return nil, err
		}
	}
	shares, err := division.Divide(request())
	if err != nil {
		return nil, problem.New(api.ReasonInsufficientResources,
			"Nothing is changed, because %v. Lower the reservation, or select more clusters.", err)
	}
	return shares, nil
}

// toDivide is the template's amounts, less the shares of the members that keep theirs.
func (p *chooser) toDivide() (api.Share, error) {
	whole := p.Set.Spec.Template.Spec.Resource.Share()
	if p.Set.Spec.Division != api.DivisionDivided {
		return whole, nil
	}
	var enough bool
	for _, m := range p.choice.Hidden {
		if whole, enough = division.Without(whole, m.Share); !enough {
			return whole, problem.New(api.ReasonClusterNotVisible,
				"The member %s keeps its share while %s cannot be seen, and the whole no longer covers it. "+
					"Restore access, or delete that Pool.", m.Name, m.Cluster)
		}
	}
	for _, m := range p.kept {
		if whole, enough = division.Without(whole, m.Share); !enough {
			return whole, problem.New(api.ReasonSelectionNotFound, "The member %s keeps its share, and the whole no longer covers it. %s",
				m.Name, p.choice.SelectionNotFound().Message)
		}
	}
	for _, m := range p.waiting {
		// It is on its way out, so if the whole no longer covers its share, that is no reason to stop the others.
		if rest, covered := division.Without(whole, m.Share); covered {
			whole = rest
		}
	}
	return whole, nil
}

// newcomersWait says that no cluster may join now, because the share that it should get is still with a member whose cluster
// is no candidate. Its share would otherwise be taken from the other members, or be a limit of 0.
func (p *chooser) newcomersWait() bool {
	spec := &p.Set.Spec
	switch {
	case spec.Division != api.DivisionDivided:
		return false
	case spec.DivideBy != api.DivideByAggregated:
		return len(p.kept)+len(p.waiting) > 0
	}
	// Aggregated takes nothing from a member. It adds a cluster for what is left over, or to have enough of them.
	rest, err := p.toDivide()
	nothingLeft := err == nil && max(rest.CpuReservation, rest.CpuLimit, rest.MemoryReservation, rest.MemoryLimit) <= 0
	return nothingLeft && p.outsiders() >= max(int(spec.MinMember), 1)
}

// fitTogether is minMember's test.
func (p *chooser) fitTogether(candidates []*candidate, shares map[string]api.Share) error {
	template := &p.Set.Spec.Template.Spec
	takesNamesake := template.TakeoverPolicy == api.TakeoverPolicyByName || template.ManagementPolicy == api.ManagementPolicyObserve
	var misfits []string
	for _, c := range candidates {
		_, hasNamesake := p.view.Inventory().Child(c.Root, template.Resource.PoolName())
		reservation := compute.Amount{CPU: shares[c.Path].CpuReservation, Memory: shares[c.Path].MemoryReservation}
		switch {
		case c.pool != nil: // an orphan, which is there already
		case hasNamesake && !takesNamesake:
			misfits = append(misfits, c.Path+" has a pool of that name")
		case !hasNamesake && !reservation.FitsIn(c.room):
			misfits = append(misfits, fmt.Sprintf("%s lacks room for %s", c.Path, reservation))
		}
	}
	fit, needed := len(candidates)-len(misfits), int(p.Set.Spec.MinMember)
	if fit >= needed {
		return nil
	}
	why := "Select more clusters, or lower it."
	if len(misfits) > 0 {
		why = some(misfits) + ". Make room, or lower it."
	} else if p.choice.Shortfall != nil {
		why = p.choice.Shortfall.Message
	}
	return problem.New(api.ReasonNotEnoughClusters,
		"Nothing is created, because spec.minMember is %d and only %d can be made. %s", needed, fit, why)
}
