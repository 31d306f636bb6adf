package bench

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

// Churn moves VMs among the pools of one cluster, and meanwhile edits those pools one by one and times each repair.
const Churn Phase = "churn"

const (
	movesPerSecond = 100
	churnTime      = 30 * time.Second
)

func (e estate) churn(ctx context.Context, r *Result) error {
	var pools []sim.Ref
	var vms [][]sim.Ref
	for i, pool := range e.refs() {
		if e.clusterPath(i) == e.clusterPath(0) {
			pools, vms = append(pools, pool), append(vms, slices.Clone(e.vms[i]))
		}
	}
	e.mu.Lock()
	clear(e.updates)
	e.mu.Unlock()

	end := time.Now().Add(churnTime)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		err := e.moveAtRandom(ctx, pools, vms)
		e.mu.Lock()
		defer e.mu.Unlock()
		r.MostWritesToOnePool = slices.Max(append(slices.Collect(maps.Values(e.updates)), 0))
		return err
	})
	group.Go(func() error {
		var times []time.Duration
		for i := 0; i < len(pools) && time.Now().Before(end); i++ {
			took, err := e.timeRepairs(ctx, pools[i:i+1], byItself)
			if err != nil {
				return err
			}
			times = append(times, took)
		}
		r.noteRepairs(times)
		return nil
	})
	if err := group.Wait(); err != nil {
		return err
	}
	r.Seconds = seconds(churnTime)
	return nil
}

// moveAtRandom keeps to its schedule, and catches up if it falls behind. It leaves each pool one VM, because status tells
// at once of a pool that has become empty.
func (s *scene) moveAtRandom(ctx context.Context, pools []sim.Ref, vms [][]sim.Ref) error {
	random, start := rand.New(rand.NewPCG(1, 1)), time.Now()
	for due := time.Duration(0); due < churnTime; {
		from, to := random.IntN(len(pools)), random.IntN(len(pools))
		if len(vms[from]) < 2 {
			continue
		}
		if err := sleep(ctx, time.Until(start.Add(due))); err != nil {
			return err
		}
		vm := vms[from][0]
		if err := s.vcenter.Move(vm, pools[to]); err != nil {
			return err
		}
		vms[from] = vms[from][1:]
		vms[to] = append(vms[to], vm)
		due += time.Second / movesPerSecond
	}
	return nil
}

func (s *scene) putVMsBack() error {
	for i, pool := range s.refs() {
		for _, vm := range s.vms[i] {
			if s.vcenter.PoolOf(vm) == pool {
				continue
			}
			if err := s.vcenter.Move(vm, pool); err != nil {
				return err
			}
		}
	}
	return nil
}
