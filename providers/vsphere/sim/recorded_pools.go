package sim

import (
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// recordedPool holds the figures that vCenter worked out for a pool. The simulator's own sums differ from
// vCenter's in small ways, so it serves the recorded figures, moved by as much as its own have moved since.
type recordedPool struct {
	recorded, atLoad poolFigures
}

type poolFigures struct {
	status             types.ManagedEntityStatus
	runtime            types.ResourcePoolRuntimeInfo
	configuredMemoryMB int32
}

func figuresOf(p *mo.ResourcePool) poolFigures {
	figures := poolFigures{status: p.OverallStatus, runtime: p.Runtime}
	if p.Summary != nil {
		figures.configuredMemoryMB = p.Summary.GetResourcePoolSummary().ConfiguredMemoryMB
	}
	return figures
}

// loadPools builds the tree below a recorded root pool.
func (v *VCenter) loadPools(root Ref) {
	children := map[Ref][]Ref{}
	for _, e := range slices.Concat(v.objects.All("ResourcePool"), v.objects.All("VirtualApp")) {
		children[*e.Entity().Parent] = append(children[*e.Entity().Parent], e.Reference())
	}
	v.loadPool(root, nil, children)
}

func (v *VCenter) loadPool(ref Ref, parent *pool, children map[Ref][]Ref) {
	p := &pool{named: map[string]*pool{}}
	switch object := v.objects.Get(ref).(type) {
	case *simulator.ResourcePool:
		p.ResourcePool = &object.ResourcePool
	case *simulator.VirtualApp:
		p.ResourcePool, object.VAppConfig = &object.ResourcePool, &types.VAppConfigInfo{}
	}
	p.recorded = &recordedPool{recorded: figuresOf(p.ResourcePool)}
	if !hasSettings(p.ResourcePool) {
		// govc drops what it could not read. Admission needs some settings, but no client must take them for the real ones.
		p.Config = types.DefaultResourceConfigSpec()
		v.quirks.unreadable[edge{ref, "config"}] = &types.SystemError{Reason: "the dump lacks this property"}
		v.noteGap("%s %q cannot be read: the dump lacks its settings.", ref, p.Name)
	}
	if p.Summary != nil && p.Summary.GetResourcePoolSummary().QuickStats != nil {
		p.stats = *p.Summary.GetResourcePoolSummary().QuickStats
	}
	listedPools, listedVMs := p.ResourcePool.ResourcePool, p.Vm
	p.ResourcePool.ResourcePool, p.Vm = nil, nil
	v.pools[ref] = p
	if p.Owner = *p.Parent; parent != nil {
		p.Owner = parent.Owner
		v.attach(p, parent)
	}

	for _, child := range listedPools {
		if !slices.Contains(children[ref], child) {
			v.noteGap("%s %q lists %s, which is left out.", ref, p.Name, child)
		}
	}
	slices.SortFunc(children[ref], func(a, b Ref) int { return slices.Index(listedPools, a) - slices.Index(listedPools, b) })
	for _, child := range children[ref] {
		v.loadPool(child, p, children)
	}
	for _, vm := range listedVMs {
		v.loadMember(p, vm)
	}
}

func hasSettings(p *mo.ResourcePool) bool {
	for r := range resources {
		if a := allocation(&p.Config, r); a.Reservation == nil || a.Limit == nil || a.ExpandableReservation == nil || a.Shares == nil {
			return false
		}
	}
	return true
}

// loadMember files a VM that a pool lists. One that the dump lacks gets a stand-in,
// or its pool would seem empty, and a rehearsal would destroy what the real run must refuse to.
func (v *VCenter) loadMember(p *pool, ref Ref) {
	if ref.Type != "VirtualMachine" {
		return
	}
	vm := v.vm(ref)
	if vm == nil {
		vm = &simulator.VirtualMachine{}
		vm.Self, vm.Name = ref, ref.Value
		vm.Runtime.ConnectionState = types.VirtualMachineConnectionStateInaccessible
		vm.Runtime.PowerState = types.VirtualMachinePowerStatePoweredOff
		vm.Summary.Vm, vm.Summary.Runtime = new(ref), vm.Runtime
		v.register(vm)
		v.noteGap("%s %q lists %s, which the dump lacks. An inaccessible VM stands in for it.", p.Self, p.Name, ref)
	}
	if vm.ResourcePool == nil {
		vm.ResourcePool = new(p.Self)
	}
	v.fileVM(ref)
}

// recordPools makes each pool as full as it was recorded, and notes where the simulator's own sums start.
func (v *VCenter) recordPools() {
	for _, p := range v.pools {
		if p.parent == nil {
			v.fillAsRecorded(p)
			v.openRecordedBooks(p)
		}
	}
	for _, p := range v.pools {
		recorded := p.recorded
		p.recorded = nil
		p.compute("summary")
		recorded.atLoad, p.recorded = figuresOf(p.ResourcePool), recorded
	}
}

// fillAsRecorded has admission count what vCenter counted and the dump does not explain, such as the reserve for HA.
func (v *VCenter) fillAsRecorded(p *pool) {
	for _, child := range p.ResourcePool.ResourcePool {
		v.fillAsRecorded(v.pools[child])
	}
	runtime := p.recorded.recorded.runtime
	for r, used := range [resources]int64{runtime.Cpu.ReservationUsed, runtime.Memory.ReservationUsed / megabyte} {
		p.take(r, max(0, used-p.used[r]))
	}
}

// overlay replaces the figures that the simulator has just computed. It does nothing for a pool that was not recorded.
func (r *recordedPool) overlay(p *mo.ResourcePool) {
	if r == nil {
		return
	}
	now := figuresOf(p)
	if now.status == r.atLoad.status && r.recorded.status != "" {
		p.OverallStatus, p.Runtime.OverallStatus = r.recorded.status, r.recorded.runtime.OverallStatus
	}
	if now.runtime.SharesScalable == r.atLoad.runtime.SharesScalable {
		p.Runtime.SharesScalable = r.recorded.runtime.SharesScalable
	}
	p.Runtime.Cpu = movedUsage(r.recorded.runtime.Cpu, r.atLoad.runtime.Cpu, now.runtime.Cpu)
	p.Runtime.Memory = movedUsage(r.recorded.runtime.Memory, r.atLoad.runtime.Memory, now.runtime.Memory)
	summary := p.Summary.GetResourcePoolSummary()
	summary.Runtime = p.Runtime
	summary.ConfiguredMemoryMB = moved(r.recorded.configuredMemoryMB, r.atLoad.configuredMemoryMB, now.configuredMemoryMB)
}

func movedUsage(recorded, atLoad, now types.ResourcePoolResourceUsage) types.ResourcePoolResourceUsage {
	return types.ResourcePoolResourceUsage{
		ReservationUsed:      moved(recorded.ReservationUsed, atLoad.ReservationUsed, now.ReservationUsed),
		ReservationUsedForVm: moved(recorded.ReservationUsedForVm, atLoad.ReservationUsedForVm, now.ReservationUsedForVm),
		UnreservedForPool:    moved(recorded.UnreservedForPool, atLoad.UnreservedForPool, now.UnreservedForPool),
		UnreservedForVm:      moved(recorded.UnreservedForVm, atLoad.UnreservedForVm, now.UnreservedForVm),
		OverallUsage:         moved(recorded.OverallUsage, atLoad.OverallUsage, now.OverallUsage),
		MaxUsage:             moved(recorded.MaxUsage, atLoad.MaxUsage, now.MaxUsage),
	}
}

// moved keeps a recorded figure as it is until something changes it, even a negative one, which ESXi does report.
func moved[T int32 | int64](recorded, atLoad, now T) T {
	if now == atLoad {
		return recorded
	}
	return max(0, recorded+now-atLoad)
}
