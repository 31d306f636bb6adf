package sim

import (
	"cmp"
	"fmt"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

// RecordedOverheadMB is what a vCenter 8.0.1 reserved to run a 2 GB VM that had no reservation of its own.
// A VM that a client creates has this overhead.
const RecordedOverheadMB = 73

// VMKind is what makes a VM special. A vApp's member needs no kind: add it to the vApp.
type VMKind string

// The kinds of VM.
const (
	OrdinaryVM VMKind = ""
	// TemplateVM is stopped, and in no pool.
	TemplateVM VMKind = "template"
	// ManagedVM is a vCLS agent.
	ManagedVM       VMKind = "managed"
	FaultTolerantVM VMKind = "fault-tolerant"
	DisconnectedVM  VMKind = "disconnected"
)

// VMSpec describes a VM. With only a Name it runs with one vCPU and 32 MB, and takes nothing from its pool.
type VMSpec struct {
	Name     string
	CPUs     int32
	MemoryMB int64
	// While it runs, the VM takes both reservations and the overhead from its pool.
	CPUReservationMHz, MemoryReservationMB, OverheadMB int64
	Stopped                                            bool
	// Folder is a path below /DC0/vm, such as "shop/web". The folders are made if need be.
	Folder string
	Kind   VMKind
}

// AddVM puts a running VM, which takes nothing from its pool, in a pool, a vApp or a cluster's root.
func (v *VCenter) AddVM(in Ref, name string) (Ref, error) { return v.AddVMWith(in, VMSpec{Name: name}) }

// AddVMWith puts a VM in a pool, a vApp or a cluster's root. It refuses a running VM that does not fit.
func (v *VCenter) AddVMWith(in Ref, spec VMSpec) (ref Ref, err error) {
	err = v.onPool(in, func(p *pool) (fault types.BaseMethodFault) {
		ref, fault = v.addVMWith(p, spec)
		return fault
	})
	return ref, err
}

func (v *VCenter) addVM(p *pool, name string) (Ref, types.BaseMethodFault) {
	return v.addVMWith(p, VMSpec{Name: name})
}

func (v *VCenter) addVMWith(p *pool, spec VMSpec) (Ref, types.BaseMethodFault) {
	runs := !spec.Stopped && spec.Kind != TemplateVM
	if runs {
		if fault := p.admitAll(amounts{spec.CPUReservationMHz, spec.MemoryReservationMB + spec.OverheadMB}); fault != nil {
			return Ref{}, fault
		}
	}
	folder := v.folderBelow(v.datacenter.VmFolder, spec.Folder).Self
	ref, fault := v.vcsimTask(folder, &types.CreateVM_Task{
		This: folder,
		Pool: p.Self,
		Host: new(v.compute(p.Owner).Host[0]),
		Config: types.VirtualMachineConfigSpec{
			Name: spec.Name, GuestId: "otherGuest", NumCPUs: cmp.Or(spec.CPUs, 1), MemoryMB: cmp.Or(spec.MemoryMB, 32),
			Files: &types.VirtualMachineFileInfo{VmPathName: fmt.Sprintf("[%s] vm%d", defaultDatastore, v.nextSerial())},
		},
	})
	if fault != nil {
		return Ref{}, fault
	}
	vm := v.vm(ref)
	vm.Config.CpuAllocation.Reservation, vm.Config.MemoryAllocation.Reservation = &spec.CPUReservationMHz, &spec.MemoryReservationMB
	vm.Config.MemoryAllocation.OverheadLimit = &spec.OverheadMB
	vm.Summary.Config.CpuReservation = int32(spec.CPUReservationMHz)
	vm.Summary.Config.MemoryReservation = int32(spec.MemoryReservationMB)
	vm.ResourceConfig = &types.ResourceConfigSpec{
		Entity: &ref, CpuAllocation: *vm.Config.CpuAllocation, MemoryAllocation: *vm.Config.MemoryAllocation,
	}
	if runs {
		_, fault = v.vcsimTask(ref, &types.PowerOnVM_Task{This: ref})
	}
	makeSpecial(vm, spec.Kind)
	v.editedVM(ref)
	return ref, fault
}

func makeSpecial(vm *simulator.VirtualMachine, kind VMKind) {
	switch kind {
	case TemplateVM:
		vm.Config.Template, vm.Summary.Config.Template, vm.ResourcePool = true, true, nil
	case ManagedVM:
		vm.Config.ManagedBy = &types.ManagedByInfo{ExtensionKey: "com.vmware.vim.eam", Type: "cluster-agent"}
		vm.Summary.Config.ManagedBy = vm.Config.ManagedBy
	case FaultTolerantVM:
		vm.Config.FtInfo = &types.FaultTolerancePrimaryConfigInfo{FaultToleranceConfigInfo: types.FaultToleranceConfigInfo{Role: 1}}
	case DisconnectedVM:
		vm.Runtime.ConnectionState = types.VirtualMachineConnectionStateDisconnected
		vm.Summary.Runtime.ConnectionState = vm.Runtime.ConnectionState
	case OrdinaryVM:
	}
}

// onVM runs f under the lock, if the VM exists.
func (v *VCenter) onVM(ref Ref, f func(*simulator.VirtualMachine) types.BaseMethodFault) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	vm := v.vm(ref)
	if vm == nil {
		return asError(&types.ManagedObjectNotFound{Obj: ref})
	}
	return asError(f(vm))
}

// SetPower starts or stops a VM. It refuses to start one that its pool has no room for.
func (v *VCenter) SetPower(ref Ref, on bool) error {
	return v.onVM(ref, func(*simulator.VirtualMachine) (fault types.BaseMethodFault) {
		if !on {
			_, fault = v.vcsimTask(ref, &types.PowerOffVM_Task{This: ref})
		} else if fault = v.admitPowerOn(ref); fault == nil {
			_, fault = v.vcsimTask(ref, &types.PowerOnVM_Task{This: ref})
		}
		return fault
	})
}

// SetInstanceUUID makes an id name another VM, as it may after vCenter is restored from a backup.
func (v *VCenter) SetInstanceUUID(ref Ref, uuid string) error {
	return v.onVM(ref, func(vm *simulator.VirtualMachine) types.BaseMethodFault {
		vm.Config.InstanceUuid, vm.Summary.Config.InstanceUuid = uuid, uuid
		v.editedVM(ref)
		return nil
	})
}

// PoolOf gives the pool, vApp or root that a VM is in. It is the zero Ref for a template, and for a VM that is gone.
func (v *VCenter) PoolOf(vm Ref) Ref {
	v.mu.Lock()
	defer v.mu.Unlock()
	if p := v.vms[vm]; p != nil {
		return p.Self
	}
	return Ref{}
}
