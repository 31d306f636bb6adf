package sim

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/google/uuid"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/simulator/esx"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

const (
	hostsPerCluster = 3
	coresPerHost    = 8
)

// AddCluster adds /DC0/host/<name>, with DRS on and LocalDS_0 mounted. The name may
// lead through host folders, which are made. A capacity of 0 is that of the other clusters.
func (v *VCenter) AddCluster(name string, cpuMHz, memoryMB int64) Ref {
	v.mu.Lock()
	defer v.mu.Unlock()
	cluster := v.addCluster(name, cmp.Or(cpuMHz, v.options.CPUMHz), cmp.Or(memoryMB, v.options.MemoryMB))
	if ref, ok := v.child(v.datacenter.DatastoreFolder, defaultDatastore); ok {
		v.mount(v.objects.Get(ref).(*simulator.Datastore), cluster)
	}
	v.catchUp()
	return cluster.Self
}

func (v *VCenter) addCluster(name string, cpuMHz, memoryMB int64) *mo.ComputeResource {
	folder, name := path.Split(name)
	cluster, fault := simulator.CreateClusterComputeResource(v.vcsimContext(nil), v.hostFolder(folder), name, types.ClusterConfigSpecEx{})
	if fault != nil {
		panic(fmt.Sprintf("sim: add the cluster %s: %v", name, asError(fault)))
	}
	cluster.Configuration.DrsConfig.Enabled = types.NewBool(true)
	for i := range hostsPerCluster {
		v.addHost(&cluster.ComputeResource, fmt.Sprintf("%s_H%d", name, i))
	}
	v.adoptRoot(&cluster.ComputeResource, cpuMHz, memoryMB)
	return &cluster.ComputeResource
}

// RemoveCluster takes a cluster out of the inventory, with its hosts, pools and VMs.
func (v *VCenter) RemoveCluster(cluster Ref) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	compute := v.mustCompute(cluster)
	for _, vm := range v.descendants(*compute.ResourcePool, "VirtualMachine") {
		if fault := v.destroyVM(vm); fault != nil {
			return asError(fault)
		}
	}
	v.relocated(cluster)
	v.forget(v.pools[*compute.ResourcePool], nil)
	folder := v.folder(*compute.Parent)
	folder.ChildEntity = without(folder.ChildEntity, cluster)
	for _, ref := range with(compute.Host, cluster) {
		v.objects.Remove(v.model.Service.Context, ref)
	}
	v.catchUp()
	return nil
}

func (v *VCenter) addStandaloneHost(name string) *mo.ComputeResource {
	compute := &mo.ComputeResource{
		Summary:            &types.ComputeResourceSummary{},
		ConfigurationEx:    &types.ComputeResourceConfigInfo{VmSwapPlacement: "vmDirectory"},
		EnvironmentBrowser: new(v.objects.Put(&simulator.EnvironmentBrowser{}).Reference()),
	}
	v.addToFolder(v.hostFolder(""), name, compute)
	v.addHost(compute, name)
	root := simulator.NewResourcePool(v.vcsimContext(nil))
	v.objects.PutEntity(compute, v.objects.NewEntity(root))
	root.Owner, compute.ResourcePool = compute.Self, &root.Self
	v.adoptRoot(compute, v.options.CPUMHz, v.options.MemoryMB)
	return compute
}

// addHost shares vcsim's recorded host configuration. Copying it, as vcsim does, is most of its start-up time.
func (v *VCenter) addHost(compute *mo.ComputeResource, name string) {
	host := &simulator.HostSystem{HostSystem: esx.HostSystem}
	host.Name, host.Summary.Config.Name, host.Summary.Host = name, name, &host.Self
	host.Summary.Runtime, host.Capability, host.Vm, host.Datastore = &host.Runtime, esx.HostCapability, nil, nil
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

// compute returns nil for what is not a cluster or standalone host.
func (v *VCenter) compute(ref Ref) *mo.ComputeResource {
	switch c := v.objects.Get(ref).(type) {
	case *simulator.ClusterComputeResource:
		return &c.ComputeResource
	case *mo.ComputeResource:
		return c
	}
	return nil
}

func (v *VCenter) mustCompute(ref Ref) *mo.ComputeResource {
	compute := v.compute(ref)
	if compute == nil {
		panic(fmt.Sprintf("sim: %s is not a cluster or standalone host", ref))
	}
	return compute
}

// SetCapacity is hosts coming or going. It may leave the pools overcommitted.
func (v *VCenter) SetCapacity(cluster Ref, cpuMHz, memoryMB int64) {
	v.locked(func() { v.setCapacity(v.mustCompute(cluster), cpuMHz, memoryMB) })
}

func (v *VCenter) setCapacity(compute *mo.ComputeResource, cpuMHz, memoryMB int64) {
	hosts := int64(len(compute.Host))
	for _, ref := range compute.Host {
		hardware := v.host(ref).Summary.Hardware
		hardware.NumCpuCores, hardware.NumCpuThreads = coresPerHost, coresPerHost
		hardware.CpuMhz, hardware.MemorySize = int32(cpuMHz/hosts/coresPerHost), memoryMB*megabyte/hosts
	}
	*compute.Summary.GetComputeResourceSummary() = types.ComputeResourceSummary{
		TotalCpu: int32(cpuMHz), EffectiveCpu: int32(cpuMHz),
		TotalMemory: memoryMB * megabyte, EffectiveMemory: memoryMB,
		NumCpuCores: int16(hosts * coresPerHost), NumCpuThreads: int16(hosts * coresPerHost),
		NumHosts: int32(hosts), NumEffectiveHosts: int32(hosts),
		OverallStatus: types.ManagedEntityStatusGreen,
	}
	if summary, ok := compute.Summary.(*types.ClusterComputeResourceSummary); ok {
		summary.UsageSummary.TotalCpuCapacityMhz, summary.UsageSummary.TotalMemCapacityMB = int32(cpuMHz), int32(memoryMB)
	}
	root := v.pools[*compute.ResourcePool]
	for r, capacity := range [resources]int64{cpuMHz, memoryMB} {
		a := allocation(&root.Config, r)
		a.Reservation, a.Limit = new(capacity), new(capacity)
	}
	v.reconfigured(root)
}

// SetLoad spreads this much use over a cluster's hosts. Like all statistics, it does not notify.
func (v *VCenter) SetLoad(cluster Ref, cpuMHz, memoryMB int64) {
	v.mu.Lock()
	defer v.mu.Unlock()
	compute := v.mustCompute(cluster)
	if summary, ok := compute.Summary.(*types.ClusterComputeResourceSummary); ok {
		summary.UsageSummary.CpuDemandMhz, summary.UsageSummary.MemDemandMB = int32(cpuMHz), int32(memoryMB)
	}
	for i, ref := range compute.Host {
		left := int64(len(compute.Host) - i)
		stats := &v.host(ref).Summary.QuickStats
		stats.OverallCpuUsage, stats.OverallMemoryUsage = int32(cpuMHz/left), int32(memoryMB/left)
		cpuMHz, memoryMB = cpuMHz-cpuMHz/left, memoryMB-memoryMB/left
	}
}

// SetDRS switches DRS. Off removes the cluster's pools and vApps, and their VMs fall to the root.
func (v *VCenter) SetDRS(cluster Ref, on bool) {
	v.locked(func() { v.setDRS(v.objects.Get(cluster).(*simulator.ClusterComputeResource), on) })
}

func (v *VCenter) setDRS(cluster *simulator.ClusterComputeResource, on bool) {
	cluster.Configuration.DrsConfig.Enabled = &on
	cluster.ConfigurationEx.(*types.ClusterConfigInfoEx).DrsConfig.Enabled = &on
	v.changed(cluster.Self, "configuration", "configurationEx")
	if on {
		return
	}
	root := v.pools[*cluster.ResourcePool]
	for _, ref := range slices.Clone(root.ResourcePool.ResourcePool) {
		v.forget(v.pools[ref], root)
	}
}

// drsOff reports whether the pool is in a cluster that runs without DRS.
func (v *VCenter) drsOff(p *pool) bool {
	cluster, ok := v.objects.Get(p.Owner).(*simulator.ClusterComputeResource)
	return ok && !isTrue(cluster.ConfigurationEx.(*types.ClusterConfigInfoEx).DrsConfig.Enabled)
}

// clusterCall acts on the DRS switch, and leaves the rest of the call to vcsim.
func (v *VCenter) clusterCall(r *request) (response, types.BaseMethodFault) {
	body, ok := r.Body.(*types.ReconfigureComputeResource_Task)
	cluster, isCluster := v.objects.Get(r.This).(*simulator.ClusterComputeResource)
	if !ok || !isCluster {
		return nil, nil
	}
	if fault := v.require(r.session.account, "Host.Inventory.EditCluster", r.This); fault != nil {
		return nil, fault
	}
	if spec, ok := body.Spec.(*types.ClusterConfigSpecEx); ok && spec.DrsConfig != nil && spec.DrsConfig.Enabled != nil {
		v.setDRS(cluster, *spec.DrsConfig.Enabled)
	}
	return nil, nil
}
