package sim

import (
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// poolCall checks a call's privileges, and hands it to the tree.
func (v *VCenter) poolCall(r *request) (response, types.BaseMethodFault) {
	p, by := v.pools[r.This], r.session.account
	if p == nil {
		return nil, nil
	}
	withParent := []Ref{p.Self, *p.Parent}
	switch body := r.Body.(type) {
	case *types.CreateResourcePool:
		if fault := v.require(by, "Resource.CreatePool", p.Self); fault != nil {
			return nil, fault
		}
		ref, fault := v.createPool(p, body.Name, body.Spec, &simulator.ResourcePool{})
		return &types.CreateResourcePoolResponse{Returnval: ref}, fault
	case *types.CreateVApp:
		if fault := v.require(by, "VApp.Create", p.Self); fault != nil {
			return nil, fault
		}
		ref, fault := v.createPool(p, body.Name, body.ResSpec, v.newVApp())
		return &types.CreateVAppResponse{Returnval: ref}, fault
	case *types.UpdateConfig:
		if fault := v.require(by, "Resource.EditPool", withParent...); fault != nil {
			return nil, fault
		}
		return &types.UpdateConfigResponse{}, v.updatePool(p, body.Name, body.Config)
	case *types.Rename_Task:
		if fault := v.require(by, "Resource.RenamePool", p.Self); fault != nil {
			return nil, fault
		}
		task := v.runTask(r, p, func() types.BaseMethodFault {
			if body.NewName == "" {
				return &types.InvalidName{}
			}
			return v.updatePool(p, body.NewName, nil)
		})
		return &types.Rename_TaskResponse{Returnval: task}, nil
	case *types.MoveIntoResourcePool:
		for _, ref := range body.List {
			if fault := v.move(by, ref, p); fault != nil {
				return nil, fault
			}
		}
		return &types.MoveIntoResourcePoolResponse{}, nil
	case *types.Destroy_Task:
		if fault := v.mayDestroy(by, p); fault != nil {
			return nil, fault
		}
		return &types.Destroy_TaskResponse{Returnval: v.runTask(r, p, func() types.BaseMethodFault { return v.destroyPool(p) })}, nil
	case *types.DestroyChildren:
		return &types.DestroyChildrenResponse{}, v.destroyChildren(by, p)
	case *types.RefreshRuntime:
		return &types.RefreshRuntimeResponse{}, nil // They are computed whenever they are read.
	}
	return nil, nil
}

func (v *VCenter) mayDestroy(by *account, p *pool) types.BaseMethodFault {
	if p.isVApp() {
		return v.require(by, "VApp.Delete", p.Self)
	}
	if fault := v.require(by, "Resource.DeletePool", p.Self, *p.Parent); fault != nil {
		return fault
	}
	if vms := v.descendants(p.Self, "VirtualMachine"); len(vms) > 0 {
		return v.require(by, "Resource.AssignVMToPool", slices.Insert(vms, 0, *p.Parent)...)
	}
	return nil
}

func (v *VCenter) destroyChildren(by *account, p *pool) types.BaseMethodFault {
	for _, ref := range slices.Clone(p.ResourcePool.ResourcePool) {
		child := v.pools[ref]
		if child.isVApp() {
			continue
		}
		if fault := v.mayDestroy(by, child); fault != nil {
			return fault
		}
		if fault := v.destroyPool(child); fault != nil {
			return fault
		}
	}
	return nil
}

func (v *VCenter) newVApp() *simulator.VirtualApp {
	return &simulator.VirtualApp{VirtualApp: mo.VirtualApp{ParentFolder: new(v.datacenter.VmFolder), VAppConfig: &types.VAppConfigInfo{}}}
}
