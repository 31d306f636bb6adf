package poolset

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/poolset/division"
	"github.com/poolwright/poolwright/internal/scheduler/framework"
	"github.com/poolwright/poolwright/providers"
)

// weightLost says that a weight has stopped matching because what it lists is missing, as after a rename. Dividing by the
// weights that are left would cut a member's reservation and limit, though no manifest asked for that.
//
// A weight may also list a cluster that is still to come, and that must hold nothing up. The members' shares tell the two
// apart: they still follow from the weights unless one was lost.
func (p *chooser) weightLost(ctx context.Context, candidates []*candidate) bool {
	weights := p.Set.Spec.Weights
	edited := !equality.Semantic.DeepEqual(p.Set.Status.Selection, SelectionOf(p.Set))
	if edited || len(p.view.missing(ctx, p.clusters, &api.ClusterSelection{Weights: weights})) == 0 {
		return false
	}
	whole, err := p.toDivide()
	request, has := division.Request{Division: api.DivisionDivided, Whole: whole}, map[string]api.Share{}
	for _, c := range candidates {
		if c.standing == recorded {
			request.Clusters, has[c.Path] = append(request.Clusters, division.Cluster{Name: c.Path, Weight: c.weight}), *c.current
		}
	}
	amountsEdited := err != nil || total(has) != whole
	if amountsEdited || len(has) == 0 {
		return false
	}
	// With no match at all, every cluster of spec.clusterAffinity would join with an equal part.
	noneMatches := !slices.ContainsFunc(p.clusters, func(c cluster) bool {
		return slices.ContainsFunc(weights, func(w api.ClusterWeight) bool {
			return framework.Selects(&w.ClusterAffinity, c.Cluster, c.labels)
		})
	})
	wouldGet, err := division.Divide(request)
	allWouldJoin := noneMatches && len(candidates) > len(has)
	return err == nil && (allWouldJoin || !maps.Equal(wouldGet, has))
}

// total adds up the parts of one whole. Either all of them have a limit or none has, and then neither has the total.
func total(parts map[string]api.Share) (sum api.Share) {
	for _, part := range parts {
		sum.CpuReservation += part.CpuReservation
		sum.MemoryReservation += part.MemoryReservation
		sum.CpuLimit = max(sum.CpuLimit+part.CpuLimit, providers.Unlimited)
		sum.MemoryLimit = max(sum.MemoryLimit+part.MemoryLimit, providers.Unlimited)
	}
	return sum
}

// keepShares chooses the members of the last choice, with the shares that they had.
func (p *chooser) keepShares(candidates []*candidate) {
	p.choice.KeptByMissing = true
	for _, c := range candidates {
		if c.standing == recorded {
			p.choice.Chosen = append(p.choice.Chosen, c.member(*c.current))
		}
	}
}
