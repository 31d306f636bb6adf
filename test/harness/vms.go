package harness

import (
	. "github.com/onsi/ginkgo/v2"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

func (b *PoolBuilder) vms() *api.VMPolicy {
	if b.pool.Spec.VMs == nil {
		b.pool.Spec.VMs = &api.VMPolicy{}
	}
	return b.pool.Spec.VMs
}

// Restore has displaced VMs moved back.
func (b *PoolBuilder) Restore() *PoolBuilder { return set(b, &b.vms().Restore, api.RestoreAutomatic) }

// Select has the VMs that match reported.
func (b *PoolBuilder) Select(selectors ...api.VMSelector) *PoolBuilder {
	return set(b, &b.vms().Selectors, selectors)
}

// Assign has the VMs that match moved in.
func (b *PoolBuilder) Assign() *PoolBuilder { return set(b, &b.vms().Assign, api.AssignMove) }

// AddVM puts a VM in the pool of this id.
func (v *VCenter) AddVM(poolID string, spec sim.VMSpec) sim.Ref {
	GinkgoHelper()
	return Must(v.Sim.AddVMWith(poolRef(poolID), spec))
}

// PoolOf gives the id of the pool that a VM is in, for Eventually and Consistently.
func (v *VCenter) PoolOf(vm sim.Ref) func() string {
	return func() string { return v.Sim.PoolOf(vm).Value }
}

// VMMoves lists the VMs that the operator has asked vCenter to move, once for each request.
func (v *VCenter) VMMoves() (vms []sim.Ref) {
	for _, call := range v.Writes() {
		if call.Method == "MoveIntoResourcePool" && call.Target.Type == "VirtualMachine" {
			vms = append(vms, call.Target)
		}
	}
	return vms
}
