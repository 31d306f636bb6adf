package sim

import (
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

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

// editedVM tells of an edit that vcsim does not know of.
func (v *VCenter) editedVM(ref Ref) {
	v.changed(ref, "config", "runtime", "summary", "resourcePool")
	v.fileVM(ref)
}

// fileVM makes the pools' lists and sums agree with what a VM says of itself. vcsim leaves them stale.
func (v *VCenter) fileVM(ref Ref) {
	var to *pool
	vm := v.vm(ref)
	if vm != nil && vm.ResourcePool != nil {
		to = v.pools[*vm.ResourcePool]
	}
	from := v.vms[ref]
	if from != nil {
		from.charge(ref, amounts{})
	}
	if to != nil && vm.Runtime.PowerState == types.VirtualMachinePowerStatePoweredOn {
		to.charge(ref, needs(vm))
	}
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
		if vm.ParentVApp = nil; to.isVApp() {
			vm.ParentVApp = new(to.Self)
		}
		v.changed(ref, "parent", "parentVApp")
	}
	v.relocated(ref)
}

// inVApp says that a VM has no parent folder to show. vcsim cannot do without one, so it is only hidden.
func (v *VCenter) inVApp(ref Ref) bool { return v.vms[ref] != nil && v.vms[ref].isVApp() }

// requestedMove is a move that someone asked for, which is admitted and logged, unlike the fall from a pool that goes.
func (v *VCenter) requestedMove(ref Ref, to *pool) types.BaseMethodFault {
	from := v.vms[ref]
	if from == nil {
		return &types.NotSupported{} // a template
	}
	if fault := from.admitVMMove(ref, to); fault != nil {
		return fault
	}
	v.moveVM(ref, to)
	v.logVMMoved(ref, from, to)
	return nil
}

func (v *VCenter) admitPowerOn(ref Ref) types.BaseMethodFault {
	if v.vms[ref] == nil || v.vm(ref).Runtime.PowerState == types.VirtualMachinePowerStatePoweredOn {
		return nil // vcsim has the answer.
	}
	return v.vms[ref].admitAll(needs(v.vm(ref)))
}

// vmCall takes the change of pool out of a relocation, which vcsim cannot do into a vApp,
// keeps from vcsim the missing pools that would make it panic, and admits a power-on.
func (v *VCenter) vmCall(r *request) (response, types.BaseMethodFault) {
	switch body := r.Body.(type) {
	case *types.CreateVM_Task:
		if v.pools[body.Pool] == nil {
			return nil, &types.ManagedObjectNotFound{Obj: body.Pool}
		}
	case *types.PowerOnVM_Task:
		if fault := v.admitPowerOn(r.This); fault != nil {
			return &types.PowerOnVM_TaskResponse{Returnval: v.runTask(r, v.vms[r.This], func() types.BaseMethodFault { return fault })}, nil
		}
	case *types.MarkAsTemplate, *types.MarkAsVirtualMachine:
		defer v.editedVM(r.This)
		return v.vcsimCall(r.session.Session, r.Method)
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
		if fault := v.requestedMove(r.This, to); fault != nil {
			return nil, fault
		}
		rest := *body
		rest.Spec.Pool = nil
		return v.vcsimCall(r.session.Session, &simulator.Method{Name: r.Name, This: r.This, Body: &rest})
	}
	return nil, nil
}

func without(refs []Ref, ref Ref) []Ref {
	return slices.DeleteFunc(refs, func(other Ref) bool { return other == ref })
}
