package rehearsal

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/poolwright/poolwright/providers"
)

const assignVM = "Resource.AssignVMToPool"

// vmReader is the part of providers.VMs that does not write.
type vmReader interface {
	ReadVMs(context.Context, []providers.ID) (map[providers.ID]providers.VM, error)
	ReadVMTags(context.Context, providers.ID) ([]string, error)
	WatchVMs(onChange func(before, after *providers.VM)) providers.VMWatch
}

// VMSession is a Session that also rehearses the moves of VMs.
type VMSession struct {
	*Session
	vmReader
	// moved has the pool that each moved VM is now in.
	moved map[providers.ID]providers.ID
}

var _ providers.VMs = (*VMSession)(nil)

// WithVMs says false if the real session cannot read VMs.
func (s *Session) WithVMs() (*VMSession, bool) {
	reader, offered := s.actual.(vmReader)
	return &VMSession{Session: s, vmReader: reader, moved: map[providers.ID]providers.ID{}}, offered
}

// ReadVMs implements providers.VMs.
func (s *VMSession) ReadVMs(ctx context.Context, ids []providers.ID) (map[providers.ID]providers.VM, error) {
	vms, err := s.vmReader.ReadVMs(ctx, ids)
	for id, vm := range vms {
		if pool, moved := s.moved[id]; moved {
			vm.Pool = pool
			vms[id] = vm
		}
	}
	return vms, err
}

// ReadMembers implements providers.VMs. No time passes in a rehearsal, so it proves nothing.
func (s *VMSession) ReadMembers(context.Context, []providers.ID) (map[providers.ID]providers.Members, error) {
	return map[providers.ID]providers.Members{}, nil
}

// RefreshPools implements providers.VMs.
func (s *VMSession) RefreshPools(ctx context.Context, pools ...providers.ID) error {
	for _, id := range pools {
		if _, err := s.Read(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

// MoveVM implements providers.VMs.
func (s *VMSession) MoveVM(ctx context.Context, vm providers.VM, to providers.ID) error {
	if err := s.need(ctx, assignVM, to); err != nil {
		// The refusal is about the pool, even if it is only planned and its parent was asked.
		if denied, ok := errors.AsType[*providers.Error](err); ok && denied.Fault == providers.PermissionDenied {
			denied.Object = to
		}
		return err
	}
	if err := s.need(ctx, assignVM, vm.ID); err != nil {
		return err
	}
	if vm.Running {
		if err := s.admitVM(ctx, vm, to); err != nil {
			return err
		}
	}
	s.moved[vm.ID] = to
	s.edit(vm.Pool, func(pool *providers.Pool) {
		pool.VMs = slices.DeleteFunc(slices.Clone(pool.VMs), func(id providers.ID) bool { return id == vm.ID })
	})
	s.edit(to, func(pool *providers.Pool) {
		pool.VMs = slices.Sorted(slices.Values(append(slices.Clone(pool.VMs), vm.ID)))
	})
	return nil
}

// admitVM books a running VM as what it is to admission control: a pool with a fixed reservation, and nothing inside.
func (s *VMSession) admitVM(ctx context.Context, vm providers.VM, to providers.ID) error {
	old := providers.Pool{ID: providers.ID(fmt.Sprint(newPrefix, vm.ID)), Parent: vm.Pool, Settings: providers.Settings{
		CPU:    providers.Allocation{Reservation: vm.CPUReservationMHz},
		Memory: providers.Allocation{Reservation: vm.MemoryReservationMB + vm.OverheadMB},
	}}
	moved := old
	moved.Parent = to
	return s.admit(ctx, old, moved)
}
