package sim

import (
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

// SetDemand sets what a VM asks for while it runs. From then on the simulator works out the statistics of its
// cluster's VMs, pools and hosts whenever they are read, in place of SetUsage and SetLoad. Where a limit or the
// cluster's size falls short, the VMs below it are cut in proportion: CPU is throttled, and memory is
// ballooned and swapped. Shares and reservations play no part in that.
func (v *VCenter) SetDemand(vm Ref, cpuMHz, memoryMB int64) {
	v.locked(func() { v.capacities.demand[vm] = amounts{cpuMHz, memoryMB} })
}

// SetStorage sets the space that a VM's files take.
func (v *VCenter) SetStorage(vm Ref, bytes int64) {
	v.locked(func() {
		v.vm(vm).Summary.Storage = &types.VirtualMachineStorageSummary{Committed: bytes, Unshared: bytes}
	})
}

// refreshStatistics brings up to date the figures that never notify, if the request reads properties.
func (v *VCenter) refreshStatistics(r *request) {
	switch r.Body.(type) {
	case *types.RetrieveProperties, *types.RetrievePropertiesEx:
		v.sumReservations()
		v.meetDemand()
	}
}

func (v *VCenter) meetDemand() {
	for vm := range v.capacities.demand {
		if p := v.vms[vm]; p != nil {
			v.capacities.busyRoots[p.root().Self] = true
		}
	}
	for ref := range v.capacities.busyRoots {
		if root := v.pools[ref]; root != nil {
			asked := map[*pool]amounts{}
			v.ask(root, asked)
			v.grant(root, asked, [resources]float64{1, 1})
			v.setLoad(v.mustCompute(root.Owner), root.stats.OverallCpuUsage, root.stats.HostMemoryUsage)
		}
	}
}

func (v *VCenter) demandOf(vm *simulator.VirtualMachine) amounts {
	if vm.Runtime.PowerState != types.VirtualMachinePowerStatePoweredOn {
		return amounts{}
	}
	return v.capacities.demand[vm.Self]
}

// ask notes what each pool's contents ask of it, and gives what the pool then asks of its parent.
func (v *VCenter) ask(p *pool, asked map[*pool]amounts) (sum amounts) {
	add := func(a amounts) { sum[cpu], sum[memory] = sum[cpu]+a[cpu], sum[memory]+a[memory] }
	for _, vm := range p.Vm {
		add(v.demandOf(v.vm(vm)))
	}
	for _, child := range p.named {
		add(v.ask(child, asked))
	}
	asked[p] = sum
	for r := range resources {
		if limit := *allocation(&p.Config, r).Limit; limit >= 0 {
			sum[r] = min(sum[r], limit)
		}
	}
	return sum
}

// grant gives each VM the fraction of its demand that the limits above it leave, and sums the pools' statistics.
func (v *VCenter) grant(p *pool, asked map[*pool]amounts, fraction [resources]float64) {
	for r := range resources {
		if limit := *allocation(&p.Config, r).Limit; limit >= 0 && limit < asked[p][r] {
			fraction[r] *= float64(limit) / float64(asked[p][r])
		}
	}
	p.stats = types.ResourcePoolQuickStats{}
	add := func(s types.ResourcePoolQuickStats) {
		p.stats.OverallCpuDemand += s.OverallCpuDemand
		p.stats.OverallCpuUsage += s.OverallCpuUsage
		p.stats.HostMemoryUsage += s.HostMemoryUsage
		p.stats.BalloonedMemory += s.BalloonedMemory
		p.stats.SwappedMemory += s.SwappedMemory
	}
	for _, ref := range p.Vm {
		vm := v.vm(ref)
		demand := v.demandOf(vm)
		s := types.ResourcePoolQuickStats{
			OverallCpuDemand: demand[cpu], OverallCpuUsage: int64(float64(demand[cpu]) * fraction[cpu]),
			HostMemoryUsage: int64(float64(demand[memory]) * fraction[memory]),
		}
		denied := demand[memory] - s.HostMemoryUsage
		s.BalloonedMemory, s.SwappedMemory = denied-denied/4, denied/4
		own := &vm.Summary.QuickStats
		own.OverallCpuDemand, own.OverallCpuUsage = int32(s.OverallCpuDemand), int32(s.OverallCpuUsage)
		own.HostMemoryUsage = int32(s.HostMemoryUsage)
		own.BalloonedMemory, own.SwappedMemory = int32(s.BalloonedMemory), int32(s.SwappedMemory)
		add(s)
	}
	for _, child := range p.named {
		v.grant(child, asked, fraction)
		add(child.stats)
	}
}

// sumReservations moves each cluster's usageSummary by as much as its root's reservations have moved, HA's reserve aside.
func (v *VCenter) sumReservations() {
	for ref, books := range v.capacities.clusters {
		cluster, exists := v.objects.Get(ref).(*simulator.ClusterComputeResource)
		if !exists {
			continue
		}
		root, summary := v.pools[*cluster.ResourcePool], usageSummaryOf(cluster)
		now := amounts{root.used[cpu] - books.failover[cpu], root.used[memory] - books.failover[memory]}
		summary.CpuReservationMhz += int32(now[cpu] - books.summed[cpu])
		summary.MemReservationMB += int32(now[memory] - books.summed[memory])
		books.summed = now
	}
}
