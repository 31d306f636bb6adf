package sim

import (
	"slices"
	"strconv"
	"time"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// pool is a resource pool or a vApp: vcsim's object, and the sums that admission needs.
type pool struct {
	*mo.ResourcePool
	parent *pool // nil for a root
	named  map[string]*pool
	used   [resources]int64 // what the children take
	// charged is the part of used that each running VM takes.
	charged map[Ref]amounts
	stats   types.ResourcePoolQuickStats

	recorded *recordedPool // nil unless it came from a dump
}

func (p *pool) isVApp() bool { return p.Self.Type == "VirtualApp" }

func (p *pool) root() *pool {
	if p.parent == nil {
		return p
	}
	return p.parent.root()
}

// adoptRoot takes on the root pool that vcsim made for a cluster or host.
func (v *VCenter) adoptRoot(compute *mo.ComputeResource, cpuMHz, memoryMB int64) {
	root := &pool{ResourcePool: &v.objects.Get(*compute.ResourcePool).(*simulator.ResourcePool).ResourcePool, named: map[string]*pool{}}
	root.Config, _ = mergeConfig(root, types.ResourceConfigSpec{Entity: &root.Self}, types.DefaultResourceConfigSpec())
	v.pools[root.Self] = root
	v.setCapacity(compute, cpuMHz, memoryMB)
}

// createPool makes a pool, or a vApp, as object says.
func (v *VCenter) createPool(parent *pool, name string, spec types.ResourceConfigSpec, object mo.Entity) (Ref, types.BaseMethodFault) {
	if v.drsOff(parent) {
		return Ref{}, &types.NotSupported{}
	}
	name, fault := checkName(parent, nil, name)
	if fault != nil {
		return Ref{}, fault
	}
	config, fault := mergeConfig(parent, types.ResourceConfigSpec{}, spec)
	for r := 0; r < resources && fault == nil; r++ {
		fault = parent.admit(r, *allocation(&config, r).Reservation)
	}
	if fault != nil {
		return Ref{}, fault
	}

	p := &pool{named: map[string]*pool{}}
	switch object := object.(type) {
	case *simulator.ResourcePool:
		p.ResourcePool = &object.ResourcePool
	case *simulator.VirtualApp:
		p.ResourcePool = &object.ResourcePool
	}
	v.objects.Put(v.objects.NewEntity(object))
	config.Entity = new(p.Self)
	if config.ScaleDescendantsShares == "" && parent.Owner.Type == "ClusterComputeResource" {
		config.ScaleDescendantsShares = string(types.ResourceConfigSpecScaleSharesBehaviorDisabled)
	}
	p.Name, p.Owner, p.Config = name, parent.Owner, config
	v.pools[p.Self] = p
	v.reconfigured(p)
	v.attach(p, parent)
	v.logCreated(p)
	return p.Self, nil
}

func (v *VCenter) reconfigured(p *pool) {
	if v.options.ChangeVersions {
		p.Config.ChangeVersion, p.Config.LastModified = strconv.Itoa(int(v.nextSerial())), new(time.Now().UTC())
	}
	v.changed(p.Self, "config")
}

func (v *VCenter) attach(p, parent *pool) {
	p.parent, p.Parent, parent.named[p.Name] = parent, new(parent.Self), p
	parent.ResourcePool.ResourcePool = append(parent.ResourcePool.ResourcePool, p.Self)
	for r := range resources {
		parent.take(r, p.demand(r))
	}
	v.changed(p.Self, "parent")
	v.changed(parent.Self, "resourcePool")
	v.relocated(p.Self)
}

func (v *VCenter) detach(p *pool) {
	parent := p.parent
	for r := range resources {
		parent.take(r, -p.demand(r))
	}
	delete(parent.named, p.Name)
	parent.ResourcePool.ResourcePool = without(parent.ResourcePool.ResourcePool, p.Self)
	v.changed(parent.Self, "resourcePool")
}

// updatePool checks both the name and the spec before it changes either.
func (v *VCenter) updatePool(p *pool, name string, spec *types.ResourceConfigSpec) (fault types.BaseMethodFault) {
	if p.parent == nil {
		return &types.NotSupported{}
	}
	if name == "" {
		name = p.Name
	} else if name, fault = checkName(p.parent, p, name); fault != nil {
		return fault
	}
	if spec != nil {
		if fault := v.configure(p, *spec); fault != nil {
			return fault
		}
		v.logReconfigured(p)
	}
	if name != p.Name {
		v.logRenamed(p, name)
		delete(p.parent.named, p.Name)
		p.Name, p.parent.named[name] = name, p
		v.changed(p.Self, "name")
	}
	return nil
}

func (v *VCenter) configure(p *pool, spec types.ResourceConfigSpec) types.BaseMethodFault {
	if spec.ChangeVersion != "" && spec.ChangeVersion != p.Config.ChangeVersion {
		return &types.ConcurrentAccess{}
	}
	config, fault := mergeConfig(p.parent, p.Config, spec)
	if fault != nil {
		return fault
	}
	if fault := p.admitConfig(&config); fault != nil {
		return fault
	}
	before := [resources]int64{p.demand(cpu), p.demand(memory)}
	p.Config = config
	for r := range resources {
		p.parent.take(r, p.demand(r)-before[r])
	}
	v.reconfigured(p)
	return nil
}

// move moves a pool, a vApp or a VM within its cluster.
func (v *VCenter) move(by *account, ref Ref, to *pool) types.BaseMethodFault {
	if from := v.vms[ref]; from != nil {
		if from.Owner != to.Owner {
			return &types.InvalidArgument{InvalidProperty: "list"}
		}
		if fault := v.require(by, "Resource.AssignVMToPool", to.Self, ref); fault != nil {
			return fault
		}
		return v.requestedMove(ref, to)
	}
	p := v.pools[ref]
	switch {
	case p == nil:
		return &types.ManagedObjectNotFound{Obj: ref}
	case p.parent == nil, p.Owner != to.Owner, v.within(to.Self, ref):
		return &types.InvalidArgument{InvalidProperty: "list"}
	}
	if fault := v.require(by, "Resource.MovePool", ref, p.parent.Self, to.Self); fault != nil {
		return fault
	}
	if _, fault := checkName(to, p, p.Name); fault != nil {
		return fault
	}
	if fault := p.admitMove(to); fault != nil {
		return fault
	}
	v.logMoved(p, to)
	v.detach(p)
	v.attach(p, to)
	return nil
}

// destroyPool removes a pool and the pools below it, and hands their VMs and vApps to the parent.
// A vApp takes its VMs with it.
func (v *VCenter) destroyPool(p *pool) types.BaseMethodFault {
	if p.parent == nil {
		return &types.InvalidType{Argument: p.Self.Type}
	}
	heir := p.parent
	v.logDestroyed(p)
	if p.isVApp() {
		for _, vm := range v.descendants(p.Self, "VirtualMachine") {
			if fault := v.destroyVM(vm); fault != nil {
				return fault
			}
		}
		v.forget(p, heir)
		return nil
	}
	var vApps []*pool
	for _, ref := range v.descendants(p.Self, "VirtualApp") {
		if vApp := v.pools[ref]; !vApp.parent.isVApp() {
			vApps = append(vApps, vApp)
			v.detach(vApp)
		}
	}
	v.forget(p, heir)
	for _, vApp := range vApps {
		for heir.named[vApp.Name] != nil {
			vApp.Name += " (1)"
			v.changed(vApp.Self, "name")
		}
		v.attach(vApp, heir)
	}
	return nil
}

func (v *VCenter) descendants(ref Ref, kind string) (refs []Ref) {
	for _, child := range v.children(ref) {
		if child.Type == kind {
			refs = append(refs, child)
		}
		refs = append(refs, v.descendants(child, kind)...)
	}
	return refs
}

// forget removes a subtree with its tags and permissions. Its VMs go to heir.
func (v *VCenter) forget(p, heir *pool) {
	for _, ref := range slices.Clone(p.ResourcePool.ResourcePool) {
		v.forget(v.pools[ref], heir)
	}
	for _, ref := range slices.Clone(p.Vm) {
		v.moveVM(ref, heir)
	}
	if p.parent != nil {
		v.detach(p)
	}
	v.relocated(p.Self)
	delete(v.pools, p.Self)
	delete(v.permissions, p.Self)
	delete(v.tagging.attached, p.Self)
	v.objects.Remove(v.model.Service.Context, p.Self)
}
