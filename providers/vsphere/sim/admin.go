package sim

import (
	"fmt"
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// poolAt takes a cluster or standalone host for its root pool.
func (v *VCenter) poolAt(ref Ref) (*pool, types.BaseMethodFault) {
	if compute := v.compute(ref); compute != nil {
		ref = *compute.ResourcePool
	}
	if p := v.pools[ref]; p != nil {
		return p, nil
	}
	return nil, &types.ManagedObjectNotFound{Obj: ref}
}

// onPool runs f under the lock, if the pool exists.
func (v *VCenter) onPool(ref Ref, f func(*pool) types.BaseMethodFault) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	p, fault := v.poolAt(ref)
	if fault == nil {
		fault = f(p)
	}
	return asError(fault)
}

func (v *VCenter) mustPool(ref Ref) *pool {
	p, fault := v.poolAt(ref)
	if fault != nil {
		panic(fmt.Sprintf("sim: %s is not a pool", ref))
	}
	return p
}

// Pool is a snapshot of a pool, a vApp, or a cluster's root. Do not write through its pointers.
func (v *VCenter) Pool(ref Ref) (snapshot mo.ResourcePool, ok bool) {
	err := v.onPool(ref, func(p *pool) types.BaseMethodFault {
		p.compute("summary")
		snapshot = *p.ResourcePool
		snapshot.ResourcePool, snapshot.Vm = slices.Clone(snapshot.ResourcePool), slices.Clone(snapshot.Vm)
		return nil
	})
	return snapshot, err == nil
}

// Pools maps the inventory path of every resource pool to its reference. Roots and vApps are left out.
func (v *VCenter) Pools() map[string]Ref {
	v.mu.Lock()
	defer v.mu.Unlock()
	refs := map[string]Ref{}
	for ref, p := range v.pools {
		if p.parent != nil && !p.isVApp() {
			refs[v.path(ref)] = ref
		}
	}
	return refs
}

// CreatePool makes a pool in a pool or a cluster, by the same rules as for any client.
func (v *VCenter) CreatePool(parent Ref, name string, spec types.ResourceConfigSpec) (ref Ref, err error) {
	err = v.onPool(parent, func(p *pool) (fault types.BaseMethodFault) {
		ref, fault = v.createPool(p, name, spec, &simulator.ResourcePool{})
		return fault
	})
	return ref, err
}

// AddVApp makes an empty vApp in a pool or a cluster.
func (v *VCenter) AddVApp(parent Ref, name string) (ref Ref, err error) {
	err = v.onPool(parent, func(p *pool) (fault types.BaseMethodFault) {
		ref, fault = v.createPool(p, name, types.DefaultResourceConfigSpec(), v.newVApp())
		return fault
	})
	return ref, err
}

// UpdatePool is UpdateConfig: an empty name, a nil spec and the spec's unset fields change nothing.
func (v *VCenter) UpdatePool(ref Ref, name string, spec *types.ResourceConfigSpec) error {
	return v.onPool(ref, func(p *pool) types.BaseMethodFault { return v.updatePool(p, name, spec) })
}

// Move moves a pool, a vApp or a VM into another pool of its cluster, or into the cluster's root.
func (v *VCenter) Move(ref, into Ref) error {
	return v.onPool(into, func(p *pool) types.BaseMethodFault { return v.move(nil, ref, p) })
}

// Destroy removes a pool, a vApp or a VM.
func (v *VCenter) Destroy(ref Ref) error {
	if ref.Type != "VirtualMachine" {
		return v.onPool(ref, v.destroyPool)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.vm(ref) == nil {
		return asError(&types.ManagedObjectNotFound{Obj: ref})
	}
	return asError(v.destroyVM(ref))
}

// SetNamespace makes a pool belong to a vSphere Namespace.
func (v *VCenter) SetNamespace(ref Ref, namespace string) {
	v.locked(func() {
		v.mustPool(ref).Namespace = &namespace
		v.changed(ref, "namespace")
	})
}

// SetUsage sets a pool's summary.quickStats, in MHz and MB. Like all statistics, it does not notify.
func (v *VCenter) SetUsage(ref Ref, stats types.ResourcePoolQuickStats) {
	v.locked(func() { v.mustPool(ref).stats = stats })
}
