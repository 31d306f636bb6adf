package sim

import (
	"cmp"
	"math"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

// The two resources are counted alike, CPU in MHz and memory in MB.
const (
	cpu = iota
	memory
	resources
)

const megabyte = 1 << 20

func allocation(spec *types.ResourceConfigSpec, resource int) *types.ResourceAllocationInfo {
	if resource == cpu {
		return &spec.CpuAllocation
	}
	return &spec.MemoryAllocation
}

// ceiling is the most that a pool's children may reserve, if its ancestors can supply it.
func ceiling(a *types.ResourceAllocationInfo) int64 {
	switch {
	case !*a.ExpandableReservation:
		return *a.Reservation
	case *a.Limit >= 0:
		return *a.Limit
	}
	return math.MaxInt64
}

// demand is what a pool takes from its parent: its reservation, or more if it has expanded.
func (p *pool) demand(resource int) int64 {
	return max(*allocation(&p.Config, resource).Reservation, p.used[resource])
}

// take changes what a pool's children reserve, and passes on to its ancestors what it cannot hold.
func (p *pool) take(resource int, amount int64) {
	for ; p != nil && amount != 0; p = p.parent {
		before := p.demand(resource)
		p.used[resource] += amount
		amount = p.demand(resource) - before
	}
}

// unreserved is what a new child could reserve. An overcommitted root puts no bound on it.
func (p *pool) unreserved(resource int) int64 {
	if p.parent == nil {
		// A root has nobody to borrow from, though that of a cluster without hosts is expandable and has no limit.
		if room := *allocation(&p.Config, resource).Reservation - p.used[resource]; room >= 0 {
			return room
		}
		return math.MaxInt64
	}
	room := ceiling(allocation(&p.Config, resource)) - p.used[resource]
	own := p.demand(resource) - p.used[resource]
	return own + min(room-own, p.parent.unreserved(resource))
}

// admit refuses to take more from a pool than it has left.
func (p *pool) admit(resource int, amount int64) types.BaseMethodFault {
	if left := p.unreserved(resource); amount > left {
		return insufficient(resource, left, amount)
	}
	return nil
}

// admitConfig checks new settings against the pool's children and against its parent.
func (p *pool) admitConfig(config *types.ResourceConfigSpec) types.BaseMethodFault {
	for r := range resources {
		a := allocation(config, r)
		if p.used[r] > ceiling(a) {
			return insufficient(r, ceiling(a), p.used[r])
		}
		if fault := p.parent.admit(r, max(*a.Reservation, p.used[r])-p.demand(r)); fault != nil {
			return fault
		}
	}
	return nil
}

// admitMove counts what the pool gives back on leaving, since both places may draw on one ancestor.
func (p *pool) admitMove(to *pool) types.BaseMethodFault {
	for r := range resources {
		p.parent.take(r, -p.demand(r))
		fault := to.admit(r, p.demand(r))
		p.parent.take(r, p.demand(r))
		if fault != nil {
			return fault
		}
	}
	return nil
}

// amounts is some CPU and some memory.
type amounts = [resources]int64

// needs is what a VM takes from its pool while it runs: its reservations, and the memory to run it with.
func needs(vm *simulator.VirtualMachine) amounts {
	if vm.Config == nil || vm.Config.CpuAllocation == nil || vm.Config.MemoryAllocation == nil {
		return amounts{} // A dump may lack them, as vCenter does for a VM that it cannot reach.
	}
	reserved := func(a *types.ResourceAllocationInfo) int64 { return *cmp.Or(a.Reservation, new(int64)) }
	overhead := cmp.Or(vm.Config.MemoryAllocation.OverheadLimit, new(int64(RecordedOverheadMB)))
	return amounts{reserved(vm.Config.CpuAllocation), reserved(vm.Config.MemoryAllocation) + *overhead}
}

// charge sets what one VM takes from the pool.
func (p *pool) charge(vm Ref, takes amounts) {
	for r := range resources {
		p.take(r, takes[r]-p.charged[vm][r])
	}
	if p.charged == nil {
		p.charged = map[Ref]amounts{}
	}
	if p.charged[vm] = takes; takes == (amounts{}) {
		delete(p.charged, vm)
	}
}

func (p *pool) admitAll(wanted amounts) types.BaseMethodFault {
	return cmp.Or(p.admit(cpu, wanted[cpu]), p.admit(memory, wanted[memory]))
}

// admitVMMove is admitMove for a VM. A stopped one takes nothing, so it is checked only at power-on.
func (p *pool) admitVMMove(vm Ref, to *pool) types.BaseMethodFault {
	takes := p.charged[vm]
	p.charge(vm, amounts{})
	defer p.charge(vm, takes)
	return to.admitAll(takes)
}

func insufficient(resource int, unreserved, requested int64) types.BaseMethodFault {
	if resource == cpu {
		return &types.InsufficientCpuResourcesFault{Unreserved: unreserved, Requested: requested}
	}
	return &types.InsufficientMemoryResourcesFault{Unreserved: unreserved * megabyte, Requested: requested * megabyte}
}

// computedProperties are worked out when they are read, and never notify.
var computedProperties = []string{"runtime", "summary", "childConfiguration", "overallStatus"}

func (p *pool) compute(property string) {
	if property == "childConfiguration" {
		p.ChildConfiguration = nil
		for _, child := range p.named {
			p.ChildConfiguration = append(p.ChildConfiguration, child.Config)
		}
		return
	}
	defer p.recorded.overlay(p.ResourcePool)
	root := p.root()
	p.OverallStatus = types.ManagedEntityStatusGreen
	for r := range resources {
		if p == root && p.used[r] > ceiling(allocation(&p.Config, r)) {
			p.OverallStatus = types.ManagedEntityStatusYellow
		}
	}
	p.Runtime = types.ResourcePoolRuntimeInfo{
		Cpu:           p.usageOf(cpu, 1, p.stats.OverallCpuUsage),
		Memory:        p.usageOf(memory, megabyte, p.stats.HostMemoryUsage),
		OverallStatus: p.OverallStatus,
	}
	p.Runtime.SharesScalable = string(types.ResourceConfigSpecScaleSharesBehaviorDisabled)
	if p.parent.scales() { // A pool's own switch is for those below it.
		p.Runtime.SharesScalable = string(scaleShares)
	}
	summary := types.ResourcePoolSummary{Name: p.Name, Config: p.Config, Runtime: p.Runtime, QuickStats: new(p.stats)}
	if p.Summary = &summary; p.isVApp() {
		p.Summary = &types.VirtualAppSummary{ResourcePoolSummary: summary}
	}
}

func (p *pool) usageOf(resource int, unit, overall int64) types.ResourcePoolResourceUsage {
	most := *allocation(&p.root().Config, resource).Reservation
	for q := p; q != nil; q = q.parent {
		if limit := *allocation(&q.Config, resource).Limit; limit >= 0 {
			most = min(most, limit)
		}
	}
	unreserved := min(p.unreserved(resource), max(0, most-p.used[resource]))
	forVM := unreserved
	if root := p.root(); root.used[resource] > ceiling(allocation(&root.Config, resource)) {
		// An overcommitted root checks no pool's reservation, so only the figure for VMs shows that nothing is left.
		unreserved = min(p.unreserved(resource), most)
		forVM = min(unreserved, p.demand(resource)-p.used[resource])
	}
	return types.ResourcePoolResourceUsage{
		ReservationUsed:   p.used[resource] * unit,
		UnreservedForPool: unreserved * unit,
		UnreservedForVm:   forVM * unit,
		OverallUsage:      overall * unit,
		MaxUsage:          most * unit,
	}
}
