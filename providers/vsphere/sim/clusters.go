package sim

import (
	"cmp"
	"fmt"
	"path"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

const hostsPerCluster = 3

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

// SetLoad spreads this much use over a cluster's hosts. Like all statistics, it does not notify.
func (v *VCenter) SetLoad(cluster Ref, cpuMHz, memoryMB int64) {
	v.locked(func() { v.setLoad(v.mustCompute(cluster), cpuMHz, memoryMB) })
}

func (v *VCenter) setLoad(compute *mo.ComputeResource, cpuMHz, memoryMB int64) {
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

// drsOff reports whether the pool is in a cluster that runs without DRS.
func (v *VCenter) drsOff(p *pool) bool {
	cluster, ok := v.objects.Get(p.Owner).(*simulator.ClusterComputeResource)
	return ok && !isTrue(cluster.ConfigurationEx.(*types.ClusterConfigInfoEx).DrsConfig.Enabled)
}

// clusterCall acts on the settings that vcsim drops or changes silently, and leaves the rest of the call to vcsim.
func (v *VCenter) clusterCall(r *request) (response, types.BaseMethodFault) {
	body, ok := r.Body.(*types.ReconfigureComputeResource_Task)
	cluster, isCluster := v.objects.Get(r.This).(*simulator.ClusterComputeResource)
	if !ok || !isCluster {
		return nil, nil
	}
	if fault := v.require(r.session.account, "Host.Inventory.EditCluster", r.This); fault != nil {
		return nil, fault
	}
	spec, ok := body.Spec.(*types.ClusterConfigSpecEx)
	if !ok {
		return nil, nil
	}
	if drs := spec.DrsConfig; drs != nil && drs.Enabled != nil {
		v.setDRS(cluster, *drs.Enabled)
	}
	if drs := spec.DrsConfig; drs != nil && drs.ScaleDescendantsShares != "" {
		v.setScalableShares(cluster, drs.ScaleDescendantsShares)
	}
	if spec.DasConfig != nil {
		v.setHA(cluster, *spec.DasConfig)
	}
	return nil, nil
}

// SetScalableShares is the cluster's switch, which scales the shares of all its pools.
func (v *VCenter) SetScalableShares(cluster Ref, on bool) {
	behavior := types.ResourceConfigSpecScaleSharesBehaviorDisabled
	if on {
		behavior = scaleShares
	}
	v.locked(func() { v.setScalableShares(v.mustCluster(cluster), string(behavior)) })
}

// setScalableShares shows the switch on the root pool too, whose descendants it scales.
func (v *VCenter) setScalableShares(cluster *simulator.ClusterComputeResource, behavior string) {
	configOf(cluster).DrsConfig.ScaleDescendantsShares, cluster.Configuration.DrsConfig.ScaleDescendantsShares = behavior, behavior
	v.changed(cluster.Self, "configuration", "configurationEx")
	root := v.pools[*cluster.ResourcePool]
	root.Config.ScaleDescendantsShares = behavior
	v.reconfigured(root)
}

func (v *VCenter) mustCluster(ref Ref) *simulator.ClusterComputeResource {
	cluster, ok := v.objects.Get(ref).(*simulator.ClusterComputeResource)
	if !ok {
		panic(fmt.Sprintf("sim: %s is not a cluster", ref))
	}
	return cluster
}

func configOf(cluster *simulator.ClusterComputeResource) *types.ClusterConfigInfoEx {
	return cluster.ConfigurationEx.(*types.ClusterConfigInfoEx)
}
