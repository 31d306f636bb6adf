package sim

import (
	"fmt"
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

// AddVM puts a running VM, which reserves nothing, in a pool, a vApp or a cluster's root.
func (v *VCenter) AddVM(in Ref, name string) (Ref, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	p, fault := v.poolAt(in)
	if fault != nil {
		return Ref{}, asError(fault)
	}
	ref, fault := v.addVM(p, name)
	return ref, asError(fault)
}

func (v *VCenter) addVM(p *pool, name string) (Ref, types.BaseMethodFault) {
	ref, fault := v.vcsimTask(v.datacenter.VmFolder, &types.CreateVM_Task{
		This: v.datacenter.VmFolder,
		Pool: p.Self,
		Host: new(v.compute(p.Owner).Host[0]),
		Config: types.VirtualMachineConfigSpec{
			Name: name, GuestId: "otherGuest", NumCPUs: 1, MemoryMB: 32,
			Files: &types.VirtualMachineFileInfo{VmPathName: fmt.Sprintf("[%s] vm%d", defaultDatastore, v.nextSerial())},
		},
	})
	if fault == nil {
		_, fault = v.vcsimTask(ref, &types.PowerOnVM_Task{This: ref})
	}
	return ref, fault
}

// vm returns nil for what is not a VM.
func (v *VCenter) vm(ref Ref) *simulator.VirtualMachine {
	vm, _ := v.objects.Get(ref).(*simulator.VirtualMachine)
	return vm
}

func (v *VCenter) destroyVM(ref Ref) types.BaseMethodFault {
	if v.vm(ref).Runtime.PowerState == types.VirtualMachinePowerStatePoweredOn {
		if _, fault := v.vcsimTask(ref, &types.PowerOffVM_Task{This: ref}); fault != nil {
			return fault
		}
	}
	_, fault := v.vcsimTask(ref, &types.Destroy_Task{This: ref})
	return fault
}

func (v *VCenter) moveVM(ref Ref, to *pool) {
	v.vm(ref).ResourcePool = new(to.Self)
	v.changed(ref, "resourcePool")
	v.fileVM(ref)
}

// fileVM makes the pools' lists agree with where a VM says that it is. vcsim leaves them stale.
func (v *VCenter) fileVM(ref Ref) {
	var to *pool
	if vm := v.vm(ref); vm != nil && vm.ResourcePool != nil {
		to = v.pools[*vm.ResourcePool]
	}
	from := v.vms[ref]
	if from == to {
		return
	}
	delete(v.vms, ref)
	for _, p := range []*pool{from, to} {
		if p != nil {
			p.Vm = without(p.Vm, ref)
			v.changed(p.Self, "vm")
		}
	}
	if to != nil {
		to.Vm, v.vms[ref] = append(to.Vm, ref), to
	}
	v.relocated(ref)
}

// vmCall takes the change of pool out of a relocation, which vcsim cannot do into a vApp,
// and keeps from vcsim the missing pools that would make it panic.
func (v *VCenter) vmCall(r *request) (response, types.BaseMethodFault) {
	switch body := r.Body.(type) {
	case *types.CreateVM_Task:
		if v.pools[body.Pool] == nil {
			return nil, &types.ManagedObjectNotFound{Obj: body.Pool}
		}
	case *types.RelocateVM_Task:
		if body.Spec.Pool == nil || v.vm(r.This) == nil {
			break
		}
		to := v.pools[*body.Spec.Pool]
		if to == nil {
			return nil, &types.ManagedObjectNotFound{Obj: *body.Spec.Pool}
		}
		if fault := v.require(r.session.account, "Resource.AssignVMToPool", to.Self); fault != nil {
			return nil, fault
		}
		v.moveVM(r.This, to)
		rest := *body
		rest.Spec.Pool = nil
		return v.vcsimCall(r.session.Session, &simulator.Method{Name: r.Name, This: r.This, Body: &rest})
	}
	return nil, nil
}

func without(refs []Ref, ref Ref) []Ref {
	return slices.DeleteFunc(refs, func(other Ref) bool { return other == ref })
}
