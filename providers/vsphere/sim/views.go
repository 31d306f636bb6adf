package sim

import (
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

func (v *VCenter) viewCall(r *request) (response, types.BaseMethodFault) {
	s := r.session
	list, isList := s.views[r.This].(*mo.ListView)
	switch body := r.Body.(type) {
	case *types.CreateContainerView:
		if v.entity(body.Container) == nil {
			return nil, &types.ManagedObjectNotFound{Obj: body.Container}
		}
		view := &mo.ContainerView{Container: body.Container, Type: body.Type, Recursive: body.Recursive}
		view.Self = s.newRef("ContainerView")
		s.views[view.Self] = view
		return &types.CreateContainerViewResponse{Returnval: view.Self}, nil
	case *types.CreateListView:
		list = &mo.ListView{}
		list.Self = s.newRef("ListView")
		s.views[list.Self] = list
		v.modifyList(s, list, body.Obj, nil)
		return &types.CreateListViewResponse{Returnval: list.Self}, nil
	case *types.ModifyListView:
		if isList {
			return &types.ModifyListViewResponse{Returnval: v.modifyList(s, list, body.Add, body.Remove)}, nil
		}
	case *types.ResetListView:
		if isList {
			list.View = nil
			return &types.ResetListViewResponse{Returnval: v.modifyList(s, list, body.Obj, nil)}, nil
		}
	case *types.DestroyView:
		delete(s.views, r.This)
		v.changed(r.This, "", "view")
		return &types.DestroyViewResponse{}, nil
	}
	return nil, nil
}

func (v *VCenter) modifyList(s *session, list *mo.ListView, add, remove []Ref) (unresolved []Ref) {
	for _, ref := range add {
		if v.lookup(s, ref) == nil {
			unresolved = append(unresolved, ref)
		} else if !slices.Contains(list.View, ref) {
			list.View = append(list.View, ref)
		}
	}
	list.View = slices.DeleteFunc(list.View, func(ref Ref) bool { return slices.Contains(remove, ref) })
	v.changed(list.Self, "view")
	return unresolved
}

// viewContents lists a container view, parents first.
func (v *VCenter) viewContents(s *session, view *mo.ContainerView) (refs []Ref) {
	seen := map[Ref]bool{}
	var walk func(Ref)
	walk = func(parent Ref) {
		for _, ref := range v.children(parent) {
			if seen[ref] {
				continue
			}
			seen[ref] = true
			if v.viewAdmits(s, view, ref) {
				refs = append(refs, ref)
			}
			if view.Recursive {
				walk(ref)
			}
		}
	}
	walk(view.Container)
	return refs
}

func (v *VCenter) viewAdmits(s *session, view *mo.ContainerView, ref Ref) bool {
	ofType := len(view.Type) == 0 || slices.ContainsFunc(view.Type, func(kind string) bool { return isA(ref.Type, kind) })
	return ofType && v.sees(s.account, ref)
}

// inView is viewContents for one object, at the cost of its depth.
func (v *VCenter) inView(s *session, view *mo.ContainerView, ref Ref) bool {
	return v.viewAdmits(s, view, ref) && slices.ContainsFunc(v.parents(ref), func(parent Ref) bool {
		return parent == view.Container || view.Recursive && v.within(parent, view.Container)
	})
}

// entity returns nil for what is not in the inventory.
func (v *VCenter) entity(ref Ref) *mo.ManagedEntity {
	if e, ok := v.objects.Get(ref).(mo.Entity); ok {
		return e.Entity()
	}
	return nil
}

// parents is the one parent, but for a VM, which is also in a pool and on a host.
func (v *VCenter) parents(ref Ref) (refs []Ref) {
	if e := v.entity(ref); e != nil && e.Parent != nil {
		refs = append(refs, *e.Parent)
	}
	if p := v.vms[ref]; p != nil {
		refs = append(refs, p.Self)
		if host := v.vm(ref).Runtime.Host; host != nil {
			refs = append(refs, *host)
		}
	}
	return refs
}

// within reports whether ref is top or lies below it.
func (v *VCenter) within(ref, top Ref) bool {
	return ref == top || slices.ContainsFunc(v.parents(ref), func(parent Ref) bool { return v.within(parent, top) })
}

func (v *VCenter) children(ref Ref) []Ref {
	if p := v.pools[ref]; p != nil {
		return slices.Concat(p.ResourcePool.ResourcePool, p.Vm)
	}
	if compute := v.compute(ref); compute != nil {
		return append(slices.Clone(compute.Host), *compute.ResourcePool)
	}
	object := v.objects.Get(ref)
	if object == nil {
		return nil
	}
	switch e := managedObject(object).Addr().Interface().(type) {
	case *mo.Folder:
		return e.ChildEntity
	case *mo.StoragePod:
		return e.ChildEntity
	case *mo.Datacenter:
		return []Ref{e.VmFolder, e.HostFolder, e.DatastoreFolder, e.NetworkFolder}
	case *mo.HostSystem:
		return e.Vm
	}
	return nil
}
