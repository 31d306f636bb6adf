package vsphere

import (
	"slices"

	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers"
)

// watchedVMProperties are all that vCenter notifies us of. None of them changes while a VM merely runs.
var watchedVMProperties = []string{
	"name", "parent", "parentVApp", "resourcePool", "customValue", "runtime.powerState", "runtime.connectionState",
	"config.template", "config.managedBy", "config.ftInfo", "config.hardware.memoryMB",
}

// readVMProperties add what matters only at the moment of a move.
var readVMProperties = slices.Concat(watchedVMProperties, []string{
	"config.instanceUuid", "config.cpuAllocation", "config.memoryAllocation", "config.initialOverhead",
})

// vmState is what vCenter has said of one VM.
type vmState struct {
	providers.VM
	folder                                              providers.ID
	template, inVApp, faultTolerant, managed, connected bool
	// valued are the custom attributes that have a value.
	valued []providers.AttributeKey
	// gaps make it unreadable, until vCenter gives those properties again.
	gaps gaps
}

func (s *vmState) assign(property string, value types.AnyType) {
	ref, _ := value.(reference)
	text, _ := value.(string)
	switch property {
	case "name":
		s.Name = providers.UnescapeName(text)
	case "parent":
		s.folder = shared(idOf(ref))
	case "parentVApp":
		s.inVApp = value != nil
	case "resourcePool":
		s.Pool = shared(idOf(ref))
	case "customValue":
		s.valued = nil
		values, _ := value.(types.ArrayOfCustomFieldValue)
		for _, each := range values.CustomFieldValue {
			if field, ok := each.(*types.CustomFieldStringValue); ok && field.Value != "" {
				s.valued = append(s.valued, providers.AttributeKey(field.Key))
			}
		}
	case "runtime.powerState":
		s.Running = value == types.VirtualMachinePowerStatePoweredOn
	case "runtime.connectionState":
		s.connected = value == types.VirtualMachineConnectionStateConnected
	case "config.template":
		s.template = value == true
	case "config.managedBy":
		s.managed = value != nil
	case "config.ftInfo":
		s.faultTolerant = value != nil
	case "config.hardware.memoryMB":
		size, _ := value.(int32)
		s.MemoryMB = int64(size)
	case "config.instanceUuid":
		s.InstanceUUID = text
	case "config.cpuAllocation":
		info, _ := value.(types.ResourceAllocationInfo)
		s.CPUReservationMHz = orElse(info.Reservation, 0)
	case "config.memoryAllocation":
		// vCenter has two figures for the overhead, and does not say which admission uses. The larger counts.
		info, _ := value.(types.ResourceAllocationInfo)
		s.MemoryReservationMB, s.OverheadMB = orElse(info.Reservation, 0), max(s.OverheadMB, orElse(info.OverheadLimit, 0))
	case "config.initialOverhead":
		info, _ := value.(types.VirtualMachineConfigInfoOverheadInfo)
		s.OverheadMB = max(s.OverheadMB, info.InitialMemoryReservation>>20)
	}
}

func (s *vmState) special() providers.Special {
	switch {
	case s.template:
		return providers.SpecialTemplate
	case s.inVApp:
		return providers.SpecialVAppMember
	case s.faultTolerant:
		return providers.SpecialFaultTolerant
	case s.managed:
		return providers.SpecialManaged
	// Without its configuration, which always has a size, there is no telling that a VM is none of the above.
	case !s.connected, s.MemoryMB == 0:
		return providers.SpecialDisconnected
	}
	return ""
}

// vmTable holds VMs with all that it takes to describe them, whether from one read or from a watch.
type vmTable struct {
	vms     map[providers.ID]*vmState
	folders containers
	// top is the root folder, which has no name in a path.
	top providers.ID
	// pauseKeys are the attributes named PausedAttribute. The operator's own is for pools, so a VM's is one that people define.
	pauseKeys []providers.AttributeKey
	// keysUnknown says that the account may not read the attributes' names, so that any value could be a pause.
	keysUnknown bool
}

func newVMTable(l *login) *vmTable {
	return &vmTable{vms: map[providers.ID]*vmState{}, folders: containers{}, top: idOf(l.content.RootFolder)}
}

// vmQuery adds to a choice of objects the properties that a vmTable needs.
func vmQuery(l *login, properties []string, objects []types.ObjectSpec) types.PropertyFilterSpec {
	spec := types.PropertyFilterSpec{ObjectSet: objects, PropSet: []types.PropertySpec{
		{Type: vmType, PathSet: properties},
		{Type: "Folder", PathSet: []string{"name", "parent"}},
		{Type: "Datacenter", PathSet: []string{"name", "parent"}},
	}}
	if fields := l.content.CustomFieldsManager; fields != nil && !l.server.ESXi {
		spec.ObjectSet = append(spec.ObjectSet, types.ObjectSpec{Obj: *fields})
		spec.PropSet = append(spec.PropSet, types.PropertySpec{Type: fieldsType, PathSet: []string{"field"}})
	}
	return spec
}

func (t *vmTable) apply(update types.ObjectUpdate) {
	id := idOf(update.Obj)
	switch {
	case update.Obj.Type == fieldsType:
		t.pauseKeys, t.keysUnknown = nil, len(update.MissingSet) > 0
		for _, field := range fieldsOf(update) {
			if field.Name == providers.PausedAttribute {
				t.pauseKeys = append(t.pauseKeys, providers.AttributeKey(field.Key))
			}
		}
	case update.Obj.Type != vmType:
		t.folders.update(update)
	case leaves(update):
		delete(t.vms, id)
	default:
		if t.vms[id] == nil || update.Kind == types.ObjectUpdateKindEnter {
			t.vms[id] = &vmState{}
		}
		t.vms[id].gaps = t.vms[id].gaps.after(update)
		for _, change := range update.ChangeSet {
			t.vms[id].assign(change.Name, change.Val)
		}
	}
}

// vm gives nil for a VM that the table lacks.
func (t *vmTable) vm(id providers.ID) *providers.VM {
	s := t.vms[id]
	switch {
	case s == nil:
		return nil
	case len(s.gaps) > 0, t.keysUnknown && len(s.valued) > 0:
		return &providers.VM{ID: id, Unreadable: true}
	}
	vm := s.VM
	vm.ID, vm.Folder, vm.Special = id, t.path(s.folder), s.special()
	vm.Paused = slices.ContainsFunc(s.valued, func(key providers.AttributeKey) bool { return slices.Contains(t.pauseKeys, key) })
	return &vm
}

// path is empty unless every folder up to the top is known: part of a path could pass for another folder's.
func (t *vmTable) path(folder providers.ID) string {
	var path string
	for range maxDepth {
		if folder == t.top {
			return path
		}
		c := t.folders[folder]
		if c.name == "" {
			break
		}
		path, folder = "/"+providers.EscapeName(c.name)+path, c.parent
	}
	return ""
}
