package vmsync

import (
	"context"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/converge"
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
		if s.target.Pool == "" {
			outcome.Stays = stays // Under Manual the pool may never fit, so that is the cause to name.
		}
		s.Displaced = append(s.Displaced, outcome)
		s.NeedsOthers = s.NeedsOthers || outcome.Obstacle != ""
		if err != nil {
			return err
		}
	}
	return nil
}

// Reword gives what to report in place of the loop's failure, which it changes if displaced VMs hold the room that is lacking.
func (s *Sync) Reword(ctx context.Context, loop *converge.Loop) (*problem.Problem, error) {
	failure, binding, spec := loop.Failure, s.Pool.Status.Binding, &s.Pool.Spec
	switch {
	case failure == nil || failure.Reason != api.ReasonInsufficientResources || !s.Recorded:
	case binding != nil && binding.AppliedGeneration == 0 && spec.RestoresVMs():
		return s.whileGrowing(ctx, failure)
	case binding == nil && !spec.RestoresVMs():
		outside, err := s.VMsOutside(ctx, loop.Input.Parent.Path+"/"+providers.EscapeName(spec.Resource.PoolName()))
		if !outside {
			return failure, err
		}
		return problem.New(failure.Reason, "%s Displaced VMs that belong in or below this pool may hold that room. With spec.vms.restore "+
			"set to Automatic, the pool is created with what fits and grows as they return.", failure.Message), nil
	}
	return failure, nil
}

// whileGrowing is for a pool that was created with less than its reservation, and has no room for the rest.
// While VMs that hold room are on their way back, that clears by itself.
func (s *Sync) whileGrowing(ctx context.Context, failure *problem.Problem) (*problem.Problem, error) {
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
