package plan

import (
	"context"
	"fmt"

	"github.com/poolwright/poolwright/internal/plugin/lookup"
	"github.com/poolwright/poolwright/internal/plugin/term"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

// warn compares the pool as it is with the pool as it would be, for changes that go through and hurt.
func (s *subject) warn(ctx context.Context) error {
	if reshaped := s.did(plan.Configure) || s.did(plan.Move); !reshaped {
		return nil
	}
	id, actual := providers.ID(s.pool.Status.ID), s.session.Before()
	was, existed := actual.Pool(id)
	will, exists := s.session.Inventory().Pool(id)
	if !existed || !exists {
		return nil
	}
	if was.Name != will.Name || was.Parent != will.Parent {
		vms := 0
		for _, pool := range lookup.Subtree(actual, was) {
			vms += len(pool.VMs)
		}
		s.warnOfPath(actual.Path(id), vms)
	}
	usage, err := s.session.Usage(ctx, []providers.ID{id})
	if err != nil {
		return fmt.Errorf("read what %s uses: %w", s.item.Path, err)
	}
	if limit, used := will.Settings.CPU.Limit, usage[id].CPUUsedMHz; tightens(was.Settings.CPU.Limit, limit, used) {
		s.item.Warnings = append(s.item.Warnings,
			fmt.Sprintf("cpuLimit %d MHz is below the %d MHz in use: the pool's VMs will be throttled.", limit, used))
	}
	if limit, used := will.Settings.Memory.Limit, usage[id].MemoryUsedMB; tightens(was.Settings.Memory.Limit, limit, used) {
		s.item.Warnings = append(s.item.Warnings,
			fmt.Sprintf("memoryLimit %d MB is below the %d MB in use: the pool's VMs will balloon and swap.", limit, used))
	}
	return nil
}

func tightens(old, limit, used int64) bool {
	return limit != old && limit != providers.Unlimited && limit < used
}

func (s *subject) warnOfPath(old string, vms int) {
	s.oldPath = old
	if vms > 0 {
		s.item.Warnings = append(s.item.Warnings, fmt.Sprintf(
			"The path %s will no longer work, and the pool holds %s. Update the tools that place VMs by that path.", old, term.Count(vms,
				"VM")))
	}
}
