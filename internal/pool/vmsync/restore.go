package vmsync

import (
	"context"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/vms"
	"github.com/poolwright/poolwright/providers"
)

const restoreIsManual = "spec.vms.restore is not Automatic"

// restore finds the outcome of each displaced VM, and moves those back that it may.
func (s *Sync) restore(ctx context.Context) error {
	entries, list := s.record.Displaced, s.lastRead(s.record.Displaced)
	if len(entries) == 0 {
		return nil
	}
	stays := s.closed()
	if !s.Pool.Spec.RestoresVMs() {
		stays = restoreIsManual
	}
	if stays != "" && !s.Explain {
		for _, vm := range list {
			s.Displaced = append(s.Displaced, vms.Outcome{Verdict: vms.Verdict{VM: vm, Displaced: true}, Stays: stays})
		}
		return nil
	}
	if err := s.survey(ctx); err != nil {
		return err
	}
	for i, entry := range entries {
		vm := list[i]
		if !s.Explain {
			// What an old read said of the VM itself may no longer be true. The fresh one before the move decides on that.
			vm = providers.VM{ID: vm.ID, Name: vm.Name, Pool: providers.ID(entry.FellTo), InstanceUUID: entry.InstanceUUID}
		}
		outcome, err := s.attempt(ctx, s.world.JudgeDisplaced(s.me, entry, vm), stays, func(fresh providers.VM) (vms.Verdict, bool, error) {
			return s.world.JudgeDisplaced(s.me, entry, fresh), true, nil
		})
		s.Displaced = append(s.Displaced, outcome)
		s.NeedsOthers = s.NeedsOthers || outcome.Obstacle != ""
		if err != nil {
			return err
		}
	}
	return nil
}

// WhileGrowing gives what to report of a pool that was created with less than its reservation, and has no room for the rest.
// While VMs that hold room are on their way back, that clears by itself.
func (s *Sync) WhileGrowing(ctx context.Context, failure *problem.Problem) (*problem.Problem, error) {
	binding := s.Pool.Status.Binding
	neverMatched := binding != nil && binding.AppliedGeneration == 0
	if failure == nil || failure.Reason != api.ReasonInsufficientResources || !s.Recorded || !neverMatched || !s.Pool.Spec.RestoresVMs() {
		return failure, nil
	}
	outside, err := s.anyOutside(ctx, func(pool *api.Pool) bool {
		return pool.Spec.RestoresVMs() && pool.Status.VMRecord.ClusterID == string(s.target.Cluster)
	})
	if !outside && !slices.ContainsFunc(s.Displaced, func(o vms.Outcome) bool { return o.Moved }) {
		return failure, err
	}
	s.NeedsOthers = true
	return problem.New(api.ReasonRestoringVMs,
		"The pool has less than its reservation, as displaced VMs hold theirs above it. It grows as they are moved back. "+
			"If this lasts, see the condition VMsDisplaced of the Pools in this cluster."), nil
}
