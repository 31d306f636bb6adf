package sim

import (
	"fmt"
	"slices"

	"github.com/google/uuid"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/simulator/esx"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// A host has as many sockets as keep its cores at about this speed, and at least one.
const (
	coresPerSocket = 8
	usualCoreMHz   = 2600
)

// Raw is the hardware behind a capacity that pools can reserve. The hypervisor keeps the
// difference, a ninth of the hardware. On the recorded vCenter 8.0.1 it keeps 10% of CPU and 12% of memory.
func Raw(reservable int64) int64 { return reservable * 9 / 8 }

// capacities is what the simulator must remember to work out a cluster's capacity again when its hosts change.
type capacities struct {
	// reservable is what each host gives to its cluster while it is usable.
	reservable map[Ref]amounts
	clusters   map[Ref]*clusterBooks
	// demand is what VMs ask for, and busyRoots are the root pools that have had such a VM.
	demand    map[Ref]amounts
	busyRoots map[Ref]bool
}

// clusterBooks splits what is reserved in a cluster's root pool.
type clusterBooks struct {
	// failover is what HA holds back, and summed is the rest, as the cluster's usageSummary last had it.
	failover, summed amounts
}

func newCapacities() capacities {
	return capacities{
		reservable: map[Ref]amounts{}, clusters: map[Ref]*clusterBooks{}, demand: map[Ref]amounts{}, busyRoots: map[Ref]bool{},
	}
}

// addHost shares vcsim's recorded host configuration. Copying it, as vcsim does, is most of its start-up time.
func (v *VCenter) addHost(compute *mo.ComputeResource, name string) {
	host := &simulator.HostSystem{HostSystem: esx.HostSystem}
	host.Name, host.Summary.Config.Name, host.Summary.Host = name, name, &host.Self
	host.Summary.Runtime, host.Capability, host.Vm, host.Datastore = &host.Runtime, esx.HostCapability, nil, nil
	host.Runtime.InMaintenanceMode, host.Runtime.PowerState = false, types.HostSystemPowerStatePoweredOn
	host.Network = compute.Network
	v.identifyHost(host, uuid.NewString())
	v.objects.PutEntity(compute, v.objects.NewEntity(host))
	compute.Host = append(compute.Host, host.Self)
}

func (v *VCenter) identifyHost(host *simulator.HostSystem, id string) {
	host.Hardware, host.Summary.Hardware = new(*esx.HostHardwareInfo), new(*host.Summary.Hardware)
	host.Hardware.SystemInfo.Uuid, host.Summary.Hardware.Uuid = id, id
	host.Summary.QuickStats.OverallCpuUsage, host.Summary.QuickStats.OverallMemoryUsage = 0, 0
}

func (v *VCenter) host(ref Ref) *simulator.HostSystem {
	return v.objects.Get(ref).(*simulator.HostSystem)
}

// Hosts lists the hosts of a cluster or standalone host.
func (v *VCenter) Hosts(cluster Ref) []Ref {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.mustCompute(cluster).Host)
}

// AddHost gives a cluster one more host, which adds this much to what its pools can reserve.
func (v *VCenter) AddHost(cluster Ref, cpuMHz, memoryMB int64) Ref {
	v.mu.Lock()
	defer v.mu.Unlock()
	compute := v.mustCompute(cluster)
	v.learnHosts(compute)
	v.addHost(compute, fmt.Sprintf("%s_H%d", compute.Name, len(compute.Host)))
	host := v.host(compute.Host[len(compute.Host)-1])
	host.Datastore = slices.Clone(compute.Datastore)
	v.sizeHost(host, cpuMHz, memoryMB)
	v.changed(cluster, "host")
	v.sumHosts(compute)
	v.catchUp()
	return host.Self
}

// SetCapacity resizes a cluster's hosts, equally, so that with all of them usable its pools
// can reserve this much. It may leave the pools overcommitted.
func (v *VCenter) SetCapacity(cluster Ref, cpuMHz, memoryMB int64) {
	v.locked(func() { v.setCapacity(v.mustCompute(cluster), cpuMHz, memoryMB) })
}

func (v *VCenter) setCapacity(compute *mo.ComputeResource, cpuMHz, memoryMB int64) {
	for i, ref := range compute.Host {
		left := int64(len(compute.Host) - i)
		v.sizeHost(v.host(ref), cpuMHz/left, memoryMB/left)
		cpuMHz, memoryMB = cpuMHz-cpuMHz/left, memoryMB-memoryMB/left
	}
	v.sumHosts(compute)
}

func (v *VCenter) sizeHost(host *simulator.HostSystem, cpuMHz, memoryMB int64) {
	v.capacities.reservable[host.Self] = amounts{cpuMHz, memoryMB}
	hardware := host.Summary.Hardware
	cores := coresPerSocket * max(Raw(cpuMHz)/usualCoreMHz/coresPerSocket, 1)
	hardware.NumCpuCores, hardware.NumCpuThreads = int16(cores), int16(cores)
	hardware.CpuMhz, hardware.MemorySize = int32(Raw(cpuMHz)/cores), Raw(memoryMB)*megabyte
}

// SetMaintenance puts a host in maintenance mode, or takes it out. Such a host stays connected,
// but gives nothing to its cluster, and DRS has moved its running VMs to the others.
func (v *VCenter) SetMaintenance(host Ref, on bool) {
	v.locked(func() { v.setMaintenance(v.host(host), on) })
}

func (v *VCenter) setMaintenance(host *simulator.HostSystem, on bool) {
	v.changeHost(host, func() { host.Runtime.InMaintenanceMode = on })
	if on {
		v.evacuate(host)
	}
}

// SetConnected is a host that stops answering vCenter, or answers again.
func (v *VCenter) SetConnected(host Ref, connected bool) {
	state := types.HostSystemConnectionStateNotResponding
	if connected {
		state = types.HostSystemConnectionStateConnected
	}
	v.locked(func() { v.setConnection(v.host(host), state) })
}

func (v *VCenter) setConnection(host *simulator.HostSystem, state types.HostSystemConnectionState) {
	v.changeHost(host, func() { host.Runtime.ConnectionState = state })
}

func (v *VCenter) changeHost(host *simulator.HostSystem, change func()) {
	compute := v.mustCompute(*host.Parent)
	v.learnHosts(compute)
	change()
	v.changed(host.Self, "runtime", "summary")
	v.sumHosts(compute)
}

func (v *VCenter) evacuate(from *simulator.HostSystem) {
	others := v.usableHosts(v.mustCompute(*from.Parent))
	var stay []Ref
	for i, ref := range from.Vm {
		vm := v.vm(ref)
		if len(others) == 0 || vm == nil || vm.Runtime.PowerState != types.VirtualMachinePowerStatePoweredOn {
			stay = append(stay, ref)
			continue
		}
		to := others[i%len(others)]
		vm.Runtime.Host, vm.Summary.Runtime.Host, to.Vm = new(to.Self), new(to.Self), append(to.Vm, ref)
		v.changed(ref, "runtime", "summary")
		v.changed(to.Self, "vm")
	}
	from.Vm = stay
	v.changed(from.Self, "vm")
}

// usableHosts are those that count toward a cluster's effective capacity.
func (v *VCenter) usableHosts(compute *mo.ComputeResource) (usable []*simulator.HostSystem) {
	for _, ref := range compute.Host {
		host, ok := v.objects.Get(ref).(*simulator.HostSystem)
		if ok && host.Runtime.ConnectionState == types.HostSystemConnectionStateConnected &&
			host.Runtime.PowerState == types.HostSystemPowerStatePoweredOn && !host.Runtime.InMaintenanceMode {
			usable = append(usable, host)
		}
	}
	return usable
}

func rawCapacity(host *simulator.HostSystem) amounts {
	hardware := host.Summary.Hardware
	if hardware == nil {
		return amounts{}
	}
	return amounts{int64(hardware.CpuMhz) * int64(hardware.NumCpuCores), hardware.MemorySize / megabyte}
}

// learnHosts sizes the hosts that came from a dump or through vcsim, by the overhead that their cluster reports.
func (v *VCenter) learnHosts(compute *mo.ComputeResource) {
	var raw amounts
	for _, host := range v.usableHosts(compute) {
		raw[cpu], raw[memory] = raw[cpu]+rawCapacity(host)[cpu], raw[memory]+rawCapacity(host)[memory]
	}
	summary := compute.Summary.GetComputeResourceSummary()
	effective := amounts{int64(summary.EffectiveCpu), summary.EffectiveMemory}
	for _, ref := range compute.Host {
		host, exists := v.objects.Get(ref).(*simulator.HostSystem)
		if _, known := v.capacities.reservable[ref]; known || !exists {
			continue
		}
		reservable := rawCapacity(host)
		for r := range resources {
			if raw[r] > 0 {
				reservable[r] = reservable[r] * effective[r] / raw[r]
			}
		}
		v.capacities.reservable[ref] = reservable
	}
}

// sumHosts gives a cluster's summary and its root pool the capacity of its hosts as they now are.
func (v *VCenter) sumHosts(compute *mo.ComputeResource) {
	sum := types.ComputeResourceSummary{NumHosts: int32(len(compute.Host)), OverallStatus: types.ManagedEntityStatusGreen}
	for _, ref := range compute.Host {
		if host, ok := v.objects.Get(ref).(*simulator.HostSystem); ok && host.Summary.Hardware != nil {
			sum.TotalCpu += int32(rawCapacity(host)[cpu])
			sum.TotalMemory += host.Summary.Hardware.MemorySize
			sum.NumCpuCores += host.Summary.Hardware.NumCpuCores
			sum.NumCpuThreads += host.Summary.Hardware.NumCpuThreads
		}
	}
	for _, host := range v.usableHosts(compute) {
		sum.NumEffectiveHosts++
		sum.EffectiveCpu += int32(v.capacities.reservable[host.Self][cpu])
		sum.EffectiveMemory += v.capacities.reservable[host.Self][memory]
	}
	*compute.Summary.GetComputeResourceSummary() = sum
	v.changed(compute.Self, "summary")
	root := v.pools[*compute.ResourcePool]
	for r, capacity := range (amounts{int64(sum.EffectiveCpu), sum.EffectiveMemory}) {
		a := allocation(&root.Config, r)
		a.Reservation, a.Limit = new(capacity), new(capacity)
	}
	v.reconfigured(root)
	if cluster, ok := v.objects.Get(compute.Self).(*simulator.ClusterComputeResource); ok {
		usage := usageSummaryOf(cluster)
		usage.TotalCpuCapacityMhz, usage.TotalMemCapacityMB = sum.EffectiveCpu, int32(sum.EffectiveMemory)
		v.holdFailoverReserve(cluster)
	}
}

func usageSummaryOf(cluster *simulator.ClusterComputeResource) *types.ClusterUsageSummary {
	summary := cluster.Summary.(*types.ClusterComputeResourceSummary)
	if summary.UsageSummary == nil {
		summary.UsageSummary = &types.ClusterUsageSummary{}
	}
	return summary.UsageSummary
}

// hostCall gives a host's change of state its effect on the cluster, and leaves the task to vcsim.
func (v *VCenter) hostCall(r *request) (response, types.BaseMethodFault) {
	host, ok := v.objects.Get(r.This).(*simulator.HostSystem)
	if !ok {
		return nil, nil
	}
	var privilege string
	var change func()
	switch r.Body.(type) {
	case *types.EnterMaintenanceMode_Task:
		privilege, change = "Host.Config.Maintenance", func() { v.setMaintenance(host, true) }
	case *types.ExitMaintenanceMode_Task:
		privilege, change = "Host.Config.Maintenance", func() { v.setMaintenance(host, false) }
	case *types.DisconnectHost_Task:
		privilege, change = "Host.Config.Connection", func() { v.setConnection(host, types.HostSystemConnectionStateDisconnected) }
	case *types.ReconnectHost_Task:
		privilege, change = "Host.Config.Connection", func() { v.setConnection(host, types.HostSystemConnectionStateConnected) }
	default:
		return nil, nil
	}
	if fault := v.require(r.session.account, privilege, r.This); fault != nil {
		return nil, fault
	}
	change()
	return nil, nil
}
