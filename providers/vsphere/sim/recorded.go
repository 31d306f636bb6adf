package sim

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// Gaps says, a sentence each, what the dump in Options.From lacked and what the simulator did about it.
func (v *VCenter) Gaps() []string { return slices.Clone(v.gaps) }

func (v *VCenter) noteGap(format string, args ...any) {
	v.gaps = append(v.gaps, fmt.Sprintf(format, args...))
}

// loadInventory replaces vcsim's inventory with a dump's.
func (v *VCenter) loadInventory(d *dump) error {
	for _, e := range v.objects.All("") {
		v.objects.Remove(v.model.Service.Context, e.Reference())
	}
	v.loadManagers(d)
	v.registerTree(d)
	for _, o := range d.objects {
		if vm, ok := o.object.(*simulator.VirtualMachine); ok {
			v.register(vm)
		}
	}
	if err := v.objects.AlignCounter(); err != nil {
		return err
	}

	loaded := slices.DeleteFunc(slices.Clone(d.objects), func(o *recordedObject) bool { return v.entity(o.object.Reference()) == nil })
	for _, o := range loaded {
		if err := v.mend(o.object); err != nil {
			return fmt.Errorf("%s: %w", o.file, err)
		}
	}
	if v.datacenter == nil {
		return fmt.Errorf("%s has no datacenter", v.options.From)
	}
	for _, o := range loaded {
		if vm, ok := o.object.(*simulator.VirtualMachine); ok {
			v.mendVM(vm)
		}
		v.listInFolder(o.entity())
		v.loadPermissions(o.entity())
	}
	for _, o := range loaded {
		if compute := v.compute(o.object.Reference()); compute != nil {
			v.loadPools(*compute.ResourcePool)
		}
	}
	v.catchUp()
	v.recordPools()
	for _, o := range loaded {
		for _, missing := range o.unreadable {
			fault := missing.Fault.Fault
			if fault == nil { // Its type is newer than govmomi.
				fault = &types.SystemError{Reason: missing.Fault.LocalizedMessage}
			}
			v.quirks.unreadable[edge{o.entity().Self, missing.Path}] = fault
		}
	}
	return nil
}

func (v *VCenter) loadManagers(d *dump) {
	for _, o := range d.objects {
		switch recorded := o.object.(type) {
		case *mo.AuthorizationManager:
			if len(recorded.RoleList) > 0 {
				v.authorization().RoleList, v.authorization().PrivilegeList = recorded.RoleList, recorded.PrivilegeList
			}
			for _, role := range recorded.RoleList {
				v.skipSerial(role.RoleId)
			}
		case *mo.CustomFieldsManager:
			if !v.options.ESXi {
				v.fields().Field = recorded.Field
			}
			for _, field := range recorded.Field {
				v.skipSerial(field.Key)
			}
		case *mo.PerformanceManager:
			manager := v.objects.Get(*v.content.PerfManager).(*simulator.PerformanceManager)
			manager.PerfCounter, manager.HistoricalInterval = recorded.PerfCounter, recorded.HistoricalInterval
		}
	}
}

// skipSerial keeps new roles and attributes from getting a recorded number.
// Newer vCenters draw role ids from all of int32, and counting on from such a one could overflow.
func (v *VCenter) skipSerial(taken int32) {
	if taken < 1<<24 {
		v.serial = max(v.serial, taken)
	}
}

// register adds an entity to vcsim, which would paint it green.
func (v *VCenter) register(e mo.Entity) {
	status := e.Entity().OverallStatus
	v.objects.Put(e)
	e.Entity().OverallStatus = status
}

// registerTree registers all but the VMs, from the root folder down. What does not hang from there has no path, and is left out.
func (v *VCenter) registerTree(d *dump) {
	children := map[Ref][]*recordedObject{}
	for _, o := range d.objects {
		if vApp, ok := o.object.(*simulator.VirtualApp); ok {
			vApp.Parent = cmp.Or(vApp.Parent, vApp.ParentVApp)
		}
		if e := o.entity(); e != nil && e.Parent != nil && e.Self.Type != "VirtualMachine" && e.Self != d.content.RootFolder {
			children[*e.Parent] = append(children[*e.Parent], o)
		}
	}
	root := d.byRef[d.content.RootFolder]
	root.entity().Parent = nil
	for queue := []*recordedObject{root}; len(queue) > 0; queue = queue[1:] {
		if o := queue[0]; !d.lacksRoot(o) {
			v.register(o.object.(mo.Entity))
			queue = append(queue, children[o.entity().Self]...)
		}
	}
	for _, o := range d.objects {
		switch e := o.entity(); {
		case e == nil, e.Self.Type == "VirtualMachine", v.entity(e.Self) != nil:
		case d.lacksRoot(o):
			v.noteGap("%s %q is left out: the dump lacks its root pool.", e.Self, e.Name)
		default:
			v.noteGap("%s %q is left out: the dump lacks what lies above it.", e.Self, e.Name)
		}
	}
}

// lacksRoot says that this is a cluster or host whose root pool is not in the dump.
func (d *dump) lacksRoot(o *recordedObject) bool {
	var compute *mo.ComputeResource
	switch e := o.object.(type) {
	case *simulator.ClusterComputeResource:
		compute = &e.ComputeResource
	case *mo.ComputeResource:
		compute = e
	default:
		return false
	}
	if compute.ResourcePool == nil || compute.ResourcePool.Type != "ResourcePool" {
		return true
	}
	root := d.byRef[*compute.ResourcePool]
	return root == nil || !isRef(root.entity().Parent, compute.Self)
}

func isRef(ref *Ref, want Ref) bool { return ref != nil && *ref == want }

// present leaves out the references that lead nowhere, as vCenter leaves out what an account may not see.
func (v *VCenter) present(refs []Ref) []Ref {
	return slices.DeleteFunc(refs, func(ref Ref) bool { return v.entity(ref) == nil })
}

// mend gives an entity what the simulator relies on, and cuts its references that lead nowhere.
func (v *VCenter) mend(object mo.Reference) error {
	if compute := v.compute(object.Reference()); compute != nil {
		compute.Host, compute.Datastore = v.present(compute.Host), v.present(compute.Datastore)
		if compute.Summary == nil {
			compute.Summary = &types.ComputeResourceSummary{}
		}
	}
	switch e := object.(type) {
	case *simulator.Folder:
		v.mendFolder(&e.Folder)
	case *simulator.StoragePod:
		v.mendFolder(&e.Folder)
	case *simulator.Datacenter:
		v.mendDatacenter(e)
	case *simulator.ClusterComputeResource:
		if _, ok := e.Summary.(*types.ClusterComputeResourceSummary); !ok {
			e.Summary = &types.ClusterComputeResourceSummary{ComputeResourceSummary: *e.Summary.GetComputeResourceSummary()}
		}
		if _, ok := e.ConfigurationEx.(*types.ClusterConfigInfoEx); !ok {
			e.ConfigurationEx = &types.ClusterConfigInfoEx{DrsConfig: e.Configuration.DrsConfig, DasConfig: e.Configuration.DasConfig}
		}
	case *simulator.HostSystem:
		v.mendHost(e)
	case *simulator.Datastore:
		e.Vm = v.present(e.Vm)
		return v.giveDirectory(e)
	}
	return nil
}

// mendFolder keeps the children that agree on where they are. A vApp is listed in a folder, though its parent is a pool.
func (v *VCenter) mendFolder(folder *mo.Folder) {
	folder.ChildEntity = slices.DeleteFunc(v.present(folder.ChildEntity), func(child Ref) bool {
		return child.Type != "VirtualApp" && !isRef(v.entity(child).Parent, folder.Self)
	})
}

func (v *VCenter) listInFolder(e *mo.ManagedEntity) {
	if e.Parent == nil {
		return
	}
	if folder, ok := v.objects.Get(*e.Parent).(*simulator.Folder); ok && !slices.Contains(folder.ChildEntity, e.Self) {
		folder.ChildEntity = append(folder.ChildEntity, e.Self)
	}
}

func (v *VCenter) mendDatacenter(dc *simulator.Datacenter) {
	v.datacenter = cmp.Or(v.datacenter, dc)
	dc.Datastore = v.present(dc.Datastore)
	for name, ref := range map[string]*Ref{
		"vm": &dc.VmFolder, "host": &dc.HostFolder, "datastore": &dc.DatastoreFolder, "network": &dc.NetworkFolder,
	} {
		if folder, ok := v.objects.Get(*ref).(*simulator.Folder); ok && isRef(folder.Parent, dc.Self) {
			continue
		}
		folder := &simulator.Folder{}
		folder.Name = name
		*ref = v.objects.PutEntity(dc, v.objects.NewEntity(folder)).Reference()
	}
}

func (v *VCenter) mendHost(host *simulator.HostSystem) {
	host.Vm, host.Datastore = v.present(host.Vm), v.present(host.Datastore)
	if !v.options.ESXi {
		return
	}
	// An ESXi host is known by this UUID alone.
	host.Hardware = cmp.Or(host.Hardware, &types.HostHardwareInfo{})
	if host.Hardware.SystemInfo.Uuid == "" {
		host.Hardware.SystemInfo.Uuid = v.options.InstanceUUID
		v.noteGap("The dump lacks the host's hardware UUID, so it gets a new one.")
	}
	v.options.InstanceUUID = host.Hardware.SystemInfo.Uuid
}

func (v *VCenter) mendVM(vm *simulator.VirtualMachine) {
	vm.Datastore = v.present(vm.Datastore)
	if vm.Parent != nil && (vm.Parent.Type != "Folder" || v.entity(*vm.Parent) == nil) {
		v.noteGap("%s %q is put in %s: the dump lacks its folder.", vm.Self, vm.Name, v.path(v.datacenter.VmFolder))
		vm.Parent = new(v.datacenter.VmFolder)
	}
}

// loadPermissions also fills the directory, of which a dump shows only those who have a permission.
func (v *VCenter) loadPermissions(e *mo.ManagedEntity) {
	for _, p := range slices.Clone(e.Permission) {
		p.Entity = new(e.Self)
		v.addPrincipal(p.Principal, p.Group)
		v.storePermission(e.Self, principalOf(p.Principal, p.Group), p)
	}
}
