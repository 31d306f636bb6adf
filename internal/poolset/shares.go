package poolset

import (
	"context"
	"fmt"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/poolset/division"
	"github.com/poolwright/poolwright/internal/problem"
)

// divide gives the shares by cluster path. It measures the sites if it must, or is told to.
func (p *chooser) divide(ctx context.Context, v view, sites []*site, hidden []api.Member, measure bool) (map[string]api.Share, error) {
	if len(sites) == 0 {
		return nil, nil
	}
	spec := &p.Set.Spec
	whole := spec.Template.Spec.Resource.Share()
	for _, m := range hidden {
		var enough bool
		if whole, enough = division.Without(whole, m.Share); !enough && spec.Division == api.DivisionDivided {
			return nil, problem.New(api.ReasonClusterNotVisible,
				"The member %s keeps its share while %s cannot be seen, and the whole no longer covers it. "+
					"Restore access, or delete that Pool.", m.Name, m.Cluster)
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
		return nil, problem.New(api.ReasonInsufficientResources,
			"Nothing is changed, because %v. Lower the reservation, or select more clusters.", err)
	}
	return shares, nil
}

// fitTogether is minMember's test.
func (p *chooser) fitTogether(v view, sites []*site, shares map[string]api.Share, shortfall *problem.Problem) error {
	template := &p.Set.Spec.Template.Spec
	reuses := template.TakeoverPolicy == api.TakeoverPolicyByName || template.ManagementPolicy == api.ManagementPolicyObserve
	var misfits []string
	for _, s := range sites {
		_, namesake := v.Inventory().Child(s.Root, template.Resource.PoolName())
		switch share := shares[s.Path]; {
		case s.pool != nil: // an orphan, which is there already
		case namesake && !reuses:
			misfits = append(misfits, s.Path+" has a pool of that name")
		case !namesake && !(compute.Amount{CPU: share.CpuReservation, Memory: share.MemoryReservation}).FitsIn(s.room):
			misfits = append(misfits,
				fmt.Sprintf("%s lacks room for %d MHz and %d MB", s.Path, share.CpuReservation, share.MemoryReservation))
		}
	}
	fit, needed := len(sites)-len(misfits), int(p.Set.Spec.MinMember)
	if fit >= needed {
		return nil
	}
	why := "Select more clusters, or lower it."
	if len(misfits) > 0 {
		why = some(misfits) + ". Make room, or lower it."
	} else if shortfall != nil {
		why = shortfall.Message
	}
	return problem.New(api.ReasonNotEnoughClusters, "Nothing is created, because spec.minMember is %d and only %d can be made. %s", needed,
		fit, why)
}
