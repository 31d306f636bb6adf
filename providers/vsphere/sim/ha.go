package sim

import (
	"cmp"
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

// SetHA changes a cluster's HA settings. Those left unset stay as they are.
//
// Only a policy of percentages takes anything from the root pool, and only while both HA and its
// admission control are on. What the other policies do to the root pool is not documented.
func (v *VCenter) SetHA(cluster Ref, config types.ClusterDasConfigInfo) {
	v.locked(func() { v.setHA(v.mustCluster(cluster), config) })
}

// FailoverPercent is HA with admission control, holding back this much of CPU and of memory.
func FailoverPercent(percent int32) types.ClusterDasConfigInfo {
	return types.ClusterDasConfigInfo{
		Enabled: new(true), AdmissionControlEnabled: new(true),
		AdmissionControlPolicy: &types.ClusterFailoverResourcesAdmissionControlPolicy{
			CpuFailoverResourcesPercent: percent, MemoryFailoverResourcesPercent: percent, FailoverLevel: 1,
		},
	}
}

func (v *VCenter) setHA(cluster *simulator.ClusterComputeResource, change types.ClusterDasConfigInfo) {
	ha := &configOf(cluster).DasConfig
	ha.Enabled = cmp.Or(change.Enabled, ha.Enabled)
	ha.AdmissionControlEnabled = cmp.Or(change.AdmissionControlEnabled, ha.AdmissionControlEnabled)
	ha.AdmissionControlPolicy = cmp.Or(change.AdmissionControlPolicy, ha.AdmissionControlPolicy)
	v.holdFailoverReserve(cluster)
	cluster.Configuration.DasConfig = *ha
	v.changed(cluster.Self, "configuration", "configurationEx")
}

// holdFailoverReserve counts HA's reserve as reserved in the root pool, in place of the one that was held before.
func (v *VCenter) holdFailoverReserve(cluster *simulator.ClusterComputeResource) {
	policy, byPercent := configOf(cluster).DasConfig.AdmissionControlPolicy.(*types.ClusterFailoverResourcesAdmissionControlPolicy)
	if byPercent && isTrue(policy.AutoComputePercentages) {
		policy.CpuFailoverResourcesPercent = v.percentInLargestHosts(cluster, cpu, int(policy.FailoverLevel))
		policy.MemoryFailoverResourcesPercent = v.percentInLargestHosts(cluster, memory, int(policy.FailoverLevel))
	}
	if v.capacities.clusters[cluster.Self] == nil {
		v.capacities.clusters[cluster.Self] = &clusterBooks{}
	}
	books, reserve := v.capacities.clusters[cluster.Self], failoverReserve(cluster)
	for r := range resources {
		v.pools[*cluster.ResourcePool].take(r, reserve[r]-books.failover[r])
	}
	books.failover = reserve
}

func failoverReserve(cluster *simulator.ClusterComputeResource) amounts {
	ha, summary := configOf(cluster).DasConfig, cluster.Summary.GetComputeResourceSummary()
	policy, byPercent := ha.AdmissionControlPolicy.(*types.ClusterFailoverResourcesAdmissionControlPolicy)
	if !byPercent || !isTrue(ha.Enabled) || !isTrue(ha.AdmissionControlEnabled) {
		return amounts{}
	}
	return amounts{
		int64(summary.EffectiveCpu) * int64(policy.CpuFailoverResourcesPercent) / 100,
		summary.EffectiveMemory * int64(policy.MemoryFailoverResourcesPercent) / 100,
	}
}

// openRecordedBooks takes a recorded root pool to hold HA's reserve already, and its cluster's usageSummary to be right.
func (v *VCenter) openRecordedBooks(root *pool) {
	if cluster, ok := v.objects.Get(root.Owner).(*simulator.ClusterComputeResource); ok {
		reserve := failoverReserve(cluster)
		v.capacities.clusters[cluster.Self] = &clusterBooks{
			failover: reserve, summed: amounts{root.used[cpu] - reserve[cpu], root.used[memory] - reserve[memory]},
		}
	}
}

func (v *VCenter) percentInLargestHosts(cluster *simulator.ClusterComputeResource, resource, hosts int) int32 {
	var sizes []int64
	for _, host := range v.usableHosts(&cluster.ComputeResource) {
		sizes = append(sizes, rawCapacity(host)[resource])
	}
	slices.Sort(sizes)
	var largest, all int64
	for i, size := range sizes {
		all += size
		if i >= len(sizes)-hosts {
			largest += size
		}
	}
	return int32(largest * 100 / max(all, 1))
}
