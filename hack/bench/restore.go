package bench

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

// Restore switches DRS off and on, and lasts until the last VM is back in its pool.
const Restore Phase = "restore"

var restoreCase = Case{Tool: Poolwright, Pools: 200, LatencyMS: 20, VMs: 5000}

func (c Config) measureRestore(ctx context.Context, of Case) (results []Result, err error) {
	s, err := newScene(c, of)
	if err != nil {
		return nil, err
	}
	defer s.vcenter.Close()
	s.addHosts()
	tool, err := startContender(ctx, s)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, tool.stop()) }()

	if err := tool.steps()[Create](ctx, &Result{}); err != nil {
		return nil, err
	}
	if err := s.addVMs(); err != nil {
		return nil, err
	}
	if o, isOperator := tool.(*operator); isOperator {
		if err := o.awaitRecorded(ctx); err != nil {
			return nil, err
		}
	}
	return s.measureEach(ctx, tool, Restore)
}

// timeRestore switches DRS off and on, and notes the time from then until vCenter has taken a move of each VM.
func (s *scene) timeRestore(ctx context.Context, r *Result, restore func() error) error {
	var mu sync.Mutex
	moved := map[sim.Ref]bool{}
	defer s.vcenter.Inject(sim.Fault{Method: "MoveIntoResourcePool", After: func(call sim.Call) {
		mu.Lock()
		defer mu.Unlock()
		if !call.Failed {
			moved[call.Target], r.Seconds = true, seconds(time.Since(s.began))
		}
	}}).Release()

	cluster := s.vcenter.MustFind(s.clusterPath(0))
	s.vcenter.SetDRS(cluster, false)
	s.vcenter.SetDRS(cluster, true)
	if err := restore(); err != nil {
		return err
	}
	err := s.await(ctx, s.VMs, func() int {
		mu.Lock()
		defer mu.Unlock()
		return len(moved)
	})
	if err != nil {
		return err
	}
	for i, pool := range s.refs() {
		for _, vm := range s.vms[i] {
			if s.vcenter.PoolOf(vm) != pool {
				return fmt.Errorf("%s is not back in %s", vm, s.path(i))
			}
		}
	}
	return nil
}

func (o *operator) restore(ctx context.Context, r *Result) error {
	return o.timeRestore(ctx, r, byItself)
}

// restore knows where each VM belongs without a record. It creates each pool again, reads each VM as a move must, and moves it.
func (f *floor) restore(ctx context.Context, r *Result) error {
	return f.timeRestore(ctx, r, func() error {
		return each(ctx, f.Pools, f.Pools, func(ctx context.Context, i int) error {
			if err := f.createPool(ctx, i, f.created[i]); err != nil {
				return err
			}
			for _, vm := range f.vms[i] {
				if err := f.reread(ctx, f.created[i]); err != nil {
					return err
				}
				if err := f.move(ctx, vm, f.pools[i]); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func (f *floor) move(ctx context.Context, vm, pool sim.Ref) error {
	return f.request(func() error {
		return f.client.RetrieveOne(ctx, vm, []string{"resourcePool", "config.instanceUuid"}, &mo.VirtualMachine{})
	}, func() error {
		_, err := methods.MoveIntoResourcePool(ctx, f.client, &types.MoveIntoResourcePool{This: pool, List: []sim.Ref{vm}})
		return err
	})
}
