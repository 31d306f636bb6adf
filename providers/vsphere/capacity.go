package vsphere

import (
	"cmp"
	"context"

	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers"
)

var _ providers.Capacities = (*session)(nil)

func (s *session) Capacity(ctx context.Context, clusters []providers.ID) (map[providers.ID]providers.Capacity, error) {
	objects := map[providers.ID]types.ObjectContent{}
	if err := s.retrieveEach(ctx, clusters, capacityQuery, func(o types.ObjectContent) { objects[idOf(o.Obj)] = o }); err != nil {
		return nil, err
	}
	capacities := make(map[providers.ID]providers.Capacity, len(clusters))
	for _, id := range clusters {
		if cluster, ok := objects[id]; ok {
			capacities[id] = capacityOf(cluster, objects)
		}
	}
	return capacities, nil
}

func capacityQuery(clusters ...reference) types.PropertyFilterSpec {
	spec := query(computeType, []string{"host", "summary", "configurationEx"}, clusters...)
	spec.PropSet = append(spec.PropSet, types.PropertySpec{
		Type:    "HostSystem",
		PathSet: []string{"summary.hardware", "runtime.connectionState", "runtime.powerState", "runtime.inMaintenanceMode"},
	})
	for i := range spec.ObjectSet {
		spec.ObjectSet[i].SelectSet = []types.BaseSelectionSpec{follow(computeType, "host")}
	}
	return spec
}

func capacityOf(cluster types.ObjectContent, objects map[providers.ID]types.ObjectContent) providers.Capacity {
	// A cluster's summary is of a subtype, so only one of these two has anything in it.
	clusterSummary := valueOf[types.ClusterComputeResourceSummary](cluster, "summary")
	summary := cmp.Or(clusterSummary.ComputeResourceSummary, valueOf[types.ComputeResourceSummary](cluster, "summary"))
	config := valueOf[types.ClusterConfigInfoEx](cluster, "configurationEx")
	isOn := func(b *bool) bool { return b != nil && *b }
	capacity := providers.Capacity{
		HostCount: int(summary.NumHosts), UsableHostCount: int(summary.NumEffectiveHosts),
		CoreMHz:     int64(summary.TotalCpu) / int64(max(summary.NumCpuCores, 1)),
		TotalCPUMHz: int64(summary.TotalCpu), TotalMemoryMB: summary.TotalMemory / bytesPerMB,
		EffectiveCPUMHz: int64(summary.EffectiveCpu), EffectiveMemoryMB: summary.EffectiveMemory,
		Scaling: cmp.Or(providers.Scaling(config.DrsConfig.ScaleDescendantsShares), providers.ScalingDisabled),
		HA:      isOn(config.DasConfig.Enabled),
		// Real clusters have either switch without the other.
		AdmissionControl: isOn(config.DasConfig.Enabled) && isOn(config.DasConfig.AdmissionControlEnabled),
	}
	if usage := clusterSummary.UsageSummary; usage != nil {
		capacity.Reserved = &providers.Reservations{CPUMHz: int64(usage.CpuReservationMhz), MemoryMB: int64(usage.MemReservationMB)}
	}
	for _, ref := range valueOf[types.ArrayOfManagedObjectReference](cluster, "host").ManagedObjectReference {
		if host, ok := objects[idOf(ref)]; ok {
			capacity.Hosts = append(capacity.Hosts, hostOf(host))
		}
	}
	return capacity
}

func hostOf(host types.ObjectContent) providers.Host {
	hardware := valueOf[types.HostHardwareSummary](host, "summary.hardware")
	connected := valueOf[types.HostSystemConnectionState](host, "runtime.connectionState") == types.HostSystemConnectionStateConnected
	poweredOn := valueOf[types.HostSystemPowerState](host, "runtime.powerState") == types.HostSystemPowerStatePoweredOn
	return providers.Host{
		ID: idOf(host.Obj), CoreMHz: int64(hardware.CpuMhz),
		CPUMHz: int64(hardware.CpuMhz) * int64(hardware.NumCpuCores), MemoryMB: hardware.MemorySize / bytesPerMB,
		Usable: connected && poweredOn && !valueOf[bool](host, "runtime.inMaintenanceMode"),
	}
}

func (s *session) PoolStatistics(ctx context.Context, pools []providers.ID) (map[providers.ID]providers.PoolStatistics, error) {
	all := make(map[providers.ID]providers.PoolStatistics, len(pools))
	err := s.retrieveMany(ctx, pools, func(refs ...reference) types.PropertyFilterSpec {
		return query(poolType, []string{"runtime", "summary.quickStats"}, refs...)
	}, func(pool types.ObjectContent) {
		if len(pool.MissingSet) > 0 {
			return // What is missing would read as no use at all.
		}
		runtime := valueOf[types.ResourcePoolRuntimeInfo](pool, "runtime")
		stats := valueOf[types.ResourcePoolQuickStats](pool, "summary.quickStats")
		statistics := providers.PoolStatistics{
			Usage: providers.Usage{
				CPU: roomOf(runtime.Cpu, 1), Memory: roomOf(runtime.Memory, bytesPerMB),
				CPUUsedMHz: stats.OverallCpuUsage, MemoryUsedMB: stats.HostMemoryUsage,
				BalloonedMB: stats.BalloonedMemory, SwappedMB: stats.SwappedMemory,
			},
			// The two are sampled apart, so demand can read a little below use.
			CPUDemandMHz: max(stats.OverallCpuDemand, stats.OverallCpuUsage),
		}
		// The pool's own overallStatus would mix in its alarms.
		switch runtime.OverallStatus {
		case types.ManagedEntityStatusYellow:
			statistics.Status = providers.PoolOvercommitted
		case types.ManagedEntityStatusRed:
			statistics.Status = providers.PoolInconsistent
		}
		all[idOf(pool.Obj)] = statistics
	})
	return all, err
}

// vmSizeProperties come from the summary, which a VM keeps while its host is out of touch. Its config may then be absent.
var vmSizeProperties = []string{
	"name", "runtime.host", "runtime.powerState", "runtime.connectionState", "resourceConfig", "summary.storage.committed",
	"summary.config.numCpu", "summary.config.memorySizeMB", "summary.config.template", "summary.config.managedBy",
}

func (s *session) VMSizes(ctx context.Context, vms []providers.ID) (map[providers.ID]providers.VMSize, error) {
	sizes := make(map[providers.ID]providers.VMSize, len(vms))
	err := s.retrieveMany(ctx, vms, func(refs ...reference) types.PropertyFilterSpec {
		for i := range refs {
			refs[i].Type = vmType
		}
		return query(vmType, vmSizeProperties, refs...)
	}, func(vm types.ObjectContent) {
		if len(vm.MissingSet) == 0 { // What is missing would read as a stopped VM of no size.
			sizes[idOf(vm.Obj)] = vmSizeOf(vm)
		}
	})
	return sizes, err
}

// The shares of a VM at the level normal.
const (
	sharesPerVCPU = 1000
	sharesPerMB   = 10
)

func vmSizeOf(vm types.ObjectContent) providers.VMSize {
	poweredOn := valueOf[types.VirtualMachinePowerState](vm, "runtime.powerState") == types.VirtualMachinePowerStatePoweredOn
	connection := valueOf[types.VirtualMachineConnectionState](vm, "runtime.connectionState")
	vCPUs, memoryMB := valueOf[int32](vm, "summary.config.numCpu"), valueOf[int32](vm, "summary.config.memorySizeMB")
	config := valueOf[types.ResourceConfigSpec](vm, "resourceConfig")
	return providers.VMSize{
		Name:           providers.UnescapeName(valueOf[string](vm, "name")),
		Host:           idOf(valueOf[reference](vm, "runtime.host")),
		Running:        poweredOn && connection == types.VirtualMachineConnectionStateConnected,
		Template:       valueOf[bool](vm, "summary.config.template"),
		ClusterService: isClusterService(valueOf[types.ManagedByInfo](vm, "summary.config.managedBy")),
		VCPUs:          int64(vCPUs), MemoryMB: int64(memoryMB),
		StorageBytes: valueOf[int64](vm, "summary.storage.committed"),
		CPU:          vmAllocationOf(config.CpuAllocation, vCPUs*sharesPerVCPU),
		Memory:       vmAllocationOf(config.MemoryAllocation, memoryMB*sharesPerMB),
	}
}

// isClusterService knows vCLS as it was before vSphere 8.0 U3, and as it is since.
func isClusterService(by types.ManagedByInfo) bool {
	return by.ExtensionKey == "com.vmware.vim.eam" && by.Type == "cluster-agent" ||
		by.ExtensionKey == "VirtualCenter" && by.Type == "vcls-entity"
}

// vmAllocationOf gives vCenter's defaults for what is unset.
func vmAllocationOf(info types.ResourceAllocationInfo, normalShares int32) providers.Allocation {
	a := providers.Allocation{Limit: providers.Unlimited, Level: providers.SharesNormal, Shares: normalShares}
	if info.Reservation != nil {
		a.Reservation = *info.Reservation
	}
	if info.Limit != nil {
		a.Limit = *info.Limit
	}
	if shares := info.Shares; shares != nil && (shares.Shares > 0 || shares.Level == types.SharesLevelCustom) {
		a.Level, a.Shares = providers.ShareLevel(shares.Level), shares.Shares
	}
	return a
}
