package sim

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// AddVMFolder makes /DC0/vm/<path>, and the folders above it. An empty path gives /DC0/vm itself.
func (v *VCenter) AddVMFolder(path string) Ref {
	v.mu.Lock()
	defer v.mu.Unlock()
	folder := v.folder(v.datacenter.VmFolder)
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		ref, exists := v.child(folder.Self, name)
		if !exists {
			ref = v.addSubfolder(folder, name)
		}
		folder = v.folder(ref)
	}
	return folder.Self
}

// MoveToFolder moves a VM or a folder into another folder. A VM stays in its pool.
func (v *VCenter) MoveToFolder(ref, into Ref) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	moved := v.entity(ref)
	to, isFolder := v.objects.Get(into).(*simulator.Folder)
	switch {
	case moved == nil:
		return asError(&types.ManagedObjectNotFound{Obj: ref})
	case !isFolder:
		return asError(&types.ManagedObjectNotFound{Obj: into})
	case v.within(into, ref) || !slices.Contains(to.ChildType, ref.Type):
		return asError(&types.InvalidFolder{Target: into})
	}
	if other, taken := v.child(into, moved.Name); taken && other != ref {
		return asError(&types.DuplicateName{Name: moved.Name, Object: other})
	}
	v.takeFromFolder(moved)
	to.ChildEntity, moved.Parent = append(to.ChildEntity, ref), new(into)
	v.changed(into, "childEntity")
	v.changed(ref, "parent")
	v.relocated(ref)
	return nil
}

// DestroyFolder removes a VM folder, and erases every VM below it.
func (v *VCenter) DestroyFolder(ref Ref) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.isVMFolder(ref) {
		return asError(&types.ManagedObjectNotFound{Obj: ref})
	}
	return asError(v.destroyFolder(v.folder(ref)))
}

func (v *VCenter) isVMFolder(ref Ref) bool {
	folder, isFolder := v.objects.Get(ref).(*simulator.Folder)
	return isFolder && slices.Contains(folder.ChildType, "VirtualMachine")
}

// folderCall serves VM folders. vcsim checks no privilege there, and spares the VMs of a folder that it destroys.
func (v *VCenter) folderCall(r *request) (response, types.BaseMethodFault) {
	if !v.isVMFolder(r.This) {
		return nil, nil
	}
	folder, by := v.folder(r.This), r.session.account
	destroy := func() types.BaseMethodFault { return v.destroyFolder(folder) }
	switch body := r.Body.(type) {
	case *types.CreateFolder:
		if fault := v.require(by, "Folder.Create", folder.Self); fault != nil {
			return nil, fault
		}
		ref, fault := v.createFolder(folder, body.Name)
		return &types.CreateFolderResponse{Returnval: ref}, fault
	case *types.Destroy_Task:
		if fault := v.require(by, "Folder.Delete", folder.Self); fault != nil {
			return nil, fault
		}
		return &types.Destroy_TaskResponse{Returnval: v.runTask(r, folder, destroy)}, nil
	case *types.UnregisterAndDestroy_Task:
		// vCenter would leave the VMs' files on their datastores. No call here can tell the difference.
		if fault := v.require(by, "Folder.Delete", folder.Self); fault != nil {
			return nil, fault
		}
		return &types.UnregisterAndDestroy_TaskResponse{Returnval: v.runTask(r, folder, destroy)}, nil
	}
	return nil, nil
}

func (v *VCenter) createFolder(parent *simulator.Folder, name string) (Ref, types.BaseMethodFault) {
	if v.options.ESXi {
		return Ref{}, &types.NotSupported{}
	}
	name = escapeName(name)
	if name == "" || utf8.RuneCountInString(nameSpecials.ReplaceAllString(name, "_")) > maxNameLength {
		return Ref{}, &types.InvalidName{Name: name}
	}
	if other, taken := v.child(parent.Self, name); taken {
		return Ref{}, &types.DuplicateName{Name: name, Object: other}
	}
	return v.addSubfolder(parent, name), nil
}

func (v *VCenter) addSubfolder(parent *simulator.Folder, name string) Ref {
	ref := v.addToFolder(parent, name, &simulator.Folder{Folder: mo.Folder{ChildType: parent.ChildType}})
	v.relocated(ref)
	return ref
}

// destroyFolder works from the bottom up, and what it has erased before a fault stays erased.
func (v *VCenter) destroyFolder(folder *simulator.Folder) types.BaseMethodFault {
	if folder.Parent.Type != "Folder" {
		return &types.NotSupported{} // A datacenter's own folder goes only with the datacenter.
	}
	for _, child := range slices.Clone(folder.ChildEntity) {
		var fault types.BaseMethodFault
		if v.isVMFolder(child) {
			fault = v.destroyFolder(v.folder(child))
		} else if v.vm(child) != nil {
			fault = v.destroyVM(child)
		}
		if fault != nil {
			return fault
		}
	}
	v.relocated(folder.Self)
	v.takeFromFolder(folder.Entity())
	delete(v.permissions, folder.Self)
	delete(v.tagging.attached, folder.Self)
	v.objects.Remove(v.model.Service.Context, folder.Self)
	return nil
}

func (v *VCenter) takeFromFolder(e *mo.ManagedEntity) {
	from := v.folder(*e.Parent)
	from.ChildEntity = without(from.ChildEntity, e.Self)
	v.changed(from.Self, "childEntity")
}
