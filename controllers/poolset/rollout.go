package poolset

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/poolset"
)

// generations are those that our writes gave some members.
type generations map[types.UID]int64

func (p *pass) rollOut(ctx context.Context) error {
	if p.cacheLagsRollout() {
		return errStale
	}
	written := generations{}
	p.written.Store(p.key(), written)
	for _, m := range nextToUpdate(p.set, p.Chosen, p.Members) {
		if err := p.verify(ctx); err != nil {
			return err
		}
		pool := p.Members[m.Name].DeepCopy()
		pool.Spec = poolset.UpdatedSpec(p.set, m, pool)
		if !p.wrote(p.client.Patch(ctx, pool, lockedFrom(p.Members[m.Name])), api.ReasonFailedUpdatePool, "update", pool) {
			break
		}
		p.Members[m.Name], written[pool.UID] = pool, pool.Generation
		p.env.Events.Normal(p.set, api.ReasonSuccessfulUpdatePool,
			fmt.Sprintf("Updated the Pool %s to generation %d of the set.", m.Name, p.set.Generation))
	}
	return nil
}

// cacheLagsRollout says that a member which is taking the change would not be counted.
func (p *pass) cacheLagsRollout() bool {
	stored, _ := p.written.Load(p.key())
	written, _ := stored.(generations)
	for _, pool := range p.Members {
		if pool.Generation < written[pool.UID] {
			return true
		}
	}
	return false
}

// nextToUpdate gives the members that may take their new spec now. Those that are in trouble
// already go first: a fix should reach them, and another mistake should reach no one else.
func nextToUpdate(set *api.PoolSet, chosen []api.Member, pools map[string]*api.Pool) []api.Member {
	budget := maxUnavailable(set, len(chosen))
	var outdated []api.Member
	for _, m := range chosen {
		switch pool := pools[m.Name]; {
		case pool == nil || pool.DeletionTimestamp != nil:
		case !updated(set, m, pool):
			outdated = append(outdated, m)
		case phaseOf(pool) == status.FailedStatus:
			return nil
		case phaseOf(pool) != status.CurrentStatus:
			budget--
		}
	}
	var troubled, healthy []api.Member
	for _, m := range outdated {
		if pools[m.Name].Status.Phase == status.CurrentStatus {
			healthy = append(healthy, m)
		} else {
			troubled = append(troubled, m)
		}
	}
	outdated = slices.Concat(troubled, healthy)
	return outdated[:min(max(budget, 0), len(outdated))]
}

func maxUnavailable(set *api.PoolSet, total int) int {
	n, _ := intstr.GetScaledValueFromIntOrPercent(set.Spec.MaxUnavailable, total, false) // 0 if it is unset
	return max(n, 1)
}

func updated(set *api.PoolSet, m api.Member, pool *api.Pool) bool {
	return equality.Semantic.DeepEqual(pool.Spec, poolset.UpdatedSpec(set, m, pool))
}

// phaseOf does not believe a status that speaks of an earlier spec.
func phaseOf(pool *api.Pool) status.Status {
	switch {
	case pool.DeletionTimestamp != nil:
		return status.TerminatingStatus
	case pool.Status.ObservedGeneration != pool.Generation:
		return status.InProgressStatus
	}
	return pool.Status.Phase
}
