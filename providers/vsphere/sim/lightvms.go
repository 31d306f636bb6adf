package sim

import (
	"github.com/google/uuid"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

// The size and the use of every light VM.
const (
	LightVMMemoryMB  = 2048
	LightVMDemandMHz = 100
)

// AddLightVMs puts running VMs that have no files and no devices in a pool, spread over its cluster's hosts. vcsim needs
// milliseconds and a folder on disk for each of its own VMs, which is too much for the 45,000 that a vCenter can hold.
// Like a VM from a dump, a light one can be read, powered on and off, moved between pools and destroyed.
// The folder is a path below /DC0/vm, and is made if need be.
func (v *VCenter) AddLightVMs(in Ref, folder string, names ...string) (refs []Ref, err error) {
	err = v.onPool(in, func(p *pool) types.BaseMethodFault {
		if fault := p.admit(memory, int64(len(names))*RecordedOverheadMB); fault != nil {
			return fault
		}
		parent, hosts := v.folderBelow(v.datacenter.VmFolder, folder), v.compute(p.Owner).Host
		for _, name := range names {
			host := v.host(hosts[len(v.vms)%len(hosts)])
			vm := newLightVM(p.Self, host.Self, name)
			ref := v.addToFolder(parent, name, vm)
			vm.Summary.Vm, vm.ResourceConfig.Entity = &ref, &ref
			host.Vm, refs = append(host.Vm, ref), append(refs, ref)
			v.changed(host.Self, "vm")
			v.fileVM(ref)
		}
		// Watchers have been told of everything. Catching up with vcsim would go through every folder to tell them again.
		v.observer.discard()
		return nil
	})
	return refs, err
}

func newLightVM(pool, host Ref, name string) *simulator.VirtualMachine {
	const cpus, storageBytes = 1, 20 << 30
	vm, resources := &simulator.VirtualMachine{}, types.DefaultResourceConfigSpec()
	resources.MemoryAllocation.OverheadLimit = new(int64(RecordedOverheadMB))
	vm.ResourcePool, vm.ResourceConfig = &pool, &resources
	vm.Runtime = types.VirtualMachineRuntimeInfo{
		Host: &host, PowerState: types.VirtualMachinePowerStatePoweredOn, ConnectionState: types.VirtualMachineConnectionStateConnected,
	}
	vm.Config = &types.VirtualMachineConfigInfo{
		Name: name, InstanceUuid: uuid.NewString(), Hardware: types.VirtualHardware{NumCPU: cpus, MemoryMB: LightVMMemoryMB},
		CpuAllocation: &resources.CpuAllocation, MemoryAllocation: &resources.MemoryAllocation,
	}
	vm.Summary = types.VirtualMachineSummary{
		Runtime: vm.Runtime,
		Config: types.VirtualMachineConfigSummary{
			Name: name, InstanceUuid: vm.Config.InstanceUuid, NumCpu: cpus, MemorySizeMB: LightVMMemoryMB,
		},
		Storage: &types.VirtualMachineStorageSummary{Committed: storageBytes, Unshared: storageBytes},
		QuickStats: types.VirtualMachineQuickStats{
			OverallCpuDemand: LightVMDemandMHz, OverallCpuUsage: LightVMDemandMHz, HostMemoryUsage: LightVMMemoryMB,
		},
	}
	return vm
}
