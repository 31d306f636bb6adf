package bench

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/vmware/govmomi/vim25/types"
	"golang.org/x/sync/errgroup"

	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

const (
	// poolsPerParent stays under the 1,100 children that vCenter allows.
	poolsPerParent = 1000
	// The CPU limits, in MHz, that the pools are created with, updated to, and given by hand.
	firstLimit, updatedLimit, driftedLimit int64 = 1000, 2000, 500

	watchMethod = "WaitForUpdatesEx"
	// stallLimit ends a phase that has stopped making progress.
	stallLimit = 2 * time.Minute
)

// scene is one case's vCenter, and what it should hold.
type scene struct {
	Case
	config  Config
	vcenter *sim.VCenter
	// limit is the CPU limit that every pool should have.
	limit int64
	// began is when the present phase did.
	began time.Time
	// vms has the VMs that each pool began with.
	vms [][]sim.Ref
}

func newScene(c Config, of Case) (*scene, error) {
	s := &scene{Case: of, config: c, limit: firstLimit}
	options := sim.Options{Clusters: max(3, s.parents())}
	if of.VMs > 0 {
		options = sim.Options{Clusters: s.parents(), NoStandaloneHost: true}
	}
	var err error
	if s.vcenter, err = sim.Start(options); err != nil {
		return nil, err
	}
	s.vcenter.SetLatency(time.Duration(of.LatencyMS) * time.Millisecond)
	return s, nil
}

func (s *scene) parents() int { return (s.Pools + poolsPerParent - 1) / poolsPerParent }

func (s *scene) clusterPath(i int) string { return fmt.Sprint("/DC0/host/DC0_C", i%s.parents()) }

func (s *scene) parent(i int) string { return s.clusterPath(i) + "/Resources" }

func (s *scene) path(i int) string { return s.parent(i) + "/" + poolName(i) }

func poolName(i int) string { return fmt.Sprint("pool-", i) }

// measureEach runs those of the phases that the tool has.
func (s *scene) measureEach(ctx context.Context, tool contender, phases ...Phase) (results []Result, err error) {
	for _, phase := range phases {
		run := tool.steps()[phase]
		if run == nil || s.config.repeating && !s.inRatio(phase) {
			continue
		}
		result, err := s.measure(ctx, tool, phase, run)
		if err != nil {
			return results, fmt.Errorf("%s: %w", phase, err)
		}
		s.config.say("    %-17s %7.2f s, %d requests, %.1f s of CPU, %d MiB",
			phase, result.Seconds, total(result.Requests), result.CPUSeconds, result.PeakRSSMiB)
		results = append(results, result)
	}
	return results, nil
}

// measure times a phase, and then checks in vCenter that the tool did the work.
func (s *scene) measure(ctx context.Context, tool contender, phase Phase, run step) (Result, error) {
	result := Result{Case: s.Case, Phase: phase}
	if phase == Update || phase == Select {
		s.limit = updatedLimit
	}
	finish, err := tool.begin(ctx, phase)
	if err != nil {
		return result, err
	}
	s.vcenter.ResetStats()
	start, cpu := time.Now(), ownCPU()
	s.began = start
	if err := run(ctx, &result); err != nil {
		return result, err
	}
	if result.Seconds == 0 {
		result.Seconds = seconds(time.Since(start))
	}
	if err := finish(&result); err != nil {
		return result, err
	}
	result.BenchCPUSeconds = seconds(ownCPU() - cpu)
	result.Requests = s.vcenter.Stats().Requests
	if slices.Contains(auditorPhases, phase) {
		result.Requests = s.vcenter.Stats(auditor).Requests
	}
	// OpenTofu waits for its tasks this way. They are counted apart for it too.
	result.WatchReplies = result.Requests[watchMethod]
	delete(result.Requests, watchMethod)
	return result, s.verify(phase)
}

func (s *scene) verify(after Phase) error {
	pools, want := s.vcenter.Pools(), s.Pools
	if after == Delete {
		want = 0
	}
	delete(pools, s.parent(0)+"/"+newcomerName)
	if len(pools) != want {
		return fmt.Errorf("vCenter holds %d pools, and should hold %d", len(pools), want)
	}
	for path, ref := range pools {
		if pool, _ := s.vcenter.Pool(ref); *pool.Config.CpuAllocation.Limit != s.limit {
			return fmt.Errorf("%s has a CPU limit of %d, and should have %d", path, *pool.Config.CpuAllocation.Limit, s.limit)
		}
	}
	return nil
}

// refs lists the pools in vCenter by their number.
func (s *scene) refs() []sim.Ref {
	pools, refs := s.vcenter.Pools(), make([]sim.Ref, s.Pools)
	for i := range refs {
		refs[i] = pools[s.path(i)]
	}
	return refs
}

// editByHand changes pools as an administrator would, at no cost in time or requests.
func (s *scene) editByHand(refs ...sim.Ref) error {
	for _, ref := range refs {
		if err := s.vcenter.UpdatePool(ref, "", new(specWith(driftedLimit))); err != nil {
			return err
		}
	}
	return nil
}

func specWith(limit int64) types.ResourceConfigSpec {
	spec := types.DefaultResourceConfigSpec()
	spec.CpuAllocation.Limit = &limit
	return spec
}

// timeRepairs edits the pools by hand, and gives the time from then until vCenter has taken an update of each.
func (s *scene) timeRepairs(ctx context.Context, refs []sim.Ref, repair func() error) (time.Duration, error) {
	var mu sync.Mutex
	var last time.Time
	repaired := map[sim.Ref]bool{}
	defer s.vcenter.Inject(sim.Fault{Method: "UpdateConfig", After: func(call sim.Call) {
		mu.Lock()
		defer mu.Unlock()
		if !call.Failed {
			repaired[call.Target], last = true, time.Now()
		}
	}}).Release()

	start := time.Now()
	if err := s.editByHand(refs...); err != nil {
		return 0, err
	}
	if err := repair(); err != nil {
		return 0, err
	}
	err := s.await(ctx, len(refs), func() int {
		mu.Lock()
		defer mu.Unlock()
		return len(repaired)
	})
	mu.Lock()
	defer mu.Unlock()
	return last.Sub(start), err
}

// await returns when the count is reached, and shows it on the way.
func (s *scene) await(ctx context.Context, want int, count func() int) error {
	done, moved, shown := count(), time.Now(), time.Now()
	for done != want {
		if err := sleep(ctx, 5*time.Millisecond); err != nil {
			return err
		}
		if now := count(); now != done {
			done, moved = now, time.Now()
		}
		if time.Since(moved) > stallLimit {
			return fmt.Errorf("stuck at %d of %d for %s", done, want, stallLimit)
		}
		if time.Since(shown) > 10*time.Second {
			s.config.say("      ... %d of %d", done, want)
			shown = time.Now()
		}
	}
	return nil
}

// each does the work for the numbers below n, so many at a time.
func each(ctx context.Context, n, atOnce int, work func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i := 0; i < n && ctx.Err() == nil; i++ {
		group.Go(func() error { return work(ctx, i) })
	}
	return group.Wait()
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}

func seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }
