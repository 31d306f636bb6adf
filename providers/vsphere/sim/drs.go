package sim

import (
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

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
	v.logDRSDisabled(cluster.Self)
	root := v.pools[*cluster.ResourcePool]
	for _, ref := range slices.Clone(root.ResourcePool.ResourcePool) {
		v.forget(v.pools[ref], root)
	}
}

// DRSOrder is the order in which a watcher learns that DRS has gone off. VMware documents none.
type DRSOrder string

// The orders.
const (
	// VMsFirst empties the pools into the root, while they still exist and DRS still reads as on.
	VMsFirst DRSOrder = "VMs first"
	// PoolsFirst removes the pools, while their VMs still name them and the root does not list them.
	PoolsFirst DRSOrder = "pools first"
)

// BeginDRSOff does the first half of switching DRS off, and gives the function that does the rest.
func (v *VCenter) BeginDRSOff(ref Ref, order DRSOrder) (finish func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	cluster := v.objects.Get(ref).(*simulator.ClusterComputeResource)
	root := v.pools[*cluster.ResourcePool]
	vms := slices.DeleteFunc(v.descendants(root.Self, "VirtualMachine"), func(vm Ref) bool { return v.vms[vm] == root })
	fall := func() {
		for _, vm := range vms {
			if v.vm(vm) != nil {
				v.moveVM(vm, root)
			}
		}
	}
	if order == VMsFirst {
		fall()
		return func() { v.SetDRS(ref, false) }
	}
	var homes []Ref
	for _, vm := range vms {
		homes = append(homes, v.vms[vm].Self)
	}
	v.setDRS(cluster, false)
	for i, vm := range vms {
		v.vm(vm).ResourcePool = &homes[i]
		v.fileVM(vm)
	}
	return func() { v.locked(fall) }
}
