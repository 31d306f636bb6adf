package sim

import (
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

// recordedVMCall stands in for vcsim on a VM from a dump, or a light one. vcsim would panic for want of its files and devices.
// Such a VM can be powered on and off, moved between pools and destroyed.
func (v *VCenter) recordedVMCall(ctx *simulator.Context, vm *simulator.VirtualMachine, method *simulator.Method,
) (response, types.BaseMethodFault) {
	var work func()
	switch method.Body.(type) {
	case *types.PowerOnVM_Task:
		work = func() { setPowerState(ctx, vm, types.VirtualMachinePowerStatePoweredOn) }
	case *types.PowerOffVM_Task:
		work = func() { setPowerState(ctx, vm, types.VirtualMachinePowerStatePoweredOff) }
	case *types.RelocateVM_Task:
		work = func() {} // vmCall has already changed its pool.
	case *types.Destroy_Task:
		work = func() { v.unlistVM(ctx, vm.Self) }
	default:
		return nil, &types.NotSupported{}
	}
	task := simulator.CreateTask(vm, method.Name, func(*simulator.Task) (types.AnyType, types.BaseMethodFault) {
		work()
		return nil, nil
	}).Run(ctx)
	v.catchUp()
	return &taskResponse{Returnval: task}, nil
}

// taskResponse has the form of the reply to every call that starts a task.
type taskResponse struct {
	Returnval Ref `xml:"returnval"`
}

func setPowerState(ctx *simulator.Context, vm *simulator.VirtualMachine, state types.VirtualMachinePowerState) {
	ctx.Update(vm, []types.PropertyChange{{Name: "runtime.powerState", Val: state}, {Name: "summary.runtime.powerState", Val: state}})
}

func (v *VCenter) unlistVM(ctx *simulator.Context, vm Ref) {
	for _, e := range v.objects.All("") {
		switch e := e.(type) {
		case *simulator.Folder:
			e.ChildEntity = without(e.ChildEntity, vm)
		case *simulator.HostSystem:
			e.Vm = without(e.Vm, vm)
		case *simulator.Datastore:
			e.Vm = without(e.Vm, vm)
		}
	}
	v.objects.Remove(ctx, vm)
}

// isRecorded tells a VM from a dump, or a light one, by its lack of the files that every VM made by vcsim has.
func isRecorded(vm *simulator.VirtualMachine) bool {
	return vm.Config == nil || vm.Config.Files.VmPathName == ""
}
