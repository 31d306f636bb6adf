package vsphere

import (
	"cmp"
	"maps"
	"slices"
	"unique"

	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers"
)

// state is what vCenter holds for one pool or vApp. The zero value is a pool that does not
// exist. Its slices are shared, so a change replaces them.
type state struct {
	exists, vApp, namespace bool
	name                    string
	parent, cluster         providers.ID
	settings                providers.Settings
	version                 string
	vms                     []providers.ID
	values                  []attributeValue
	gaps                    gaps
}

type attributeValue struct {
	key   providers.AttributeKey
	value string
}

// poolProperties leaves out the list of children, which vCenter would send whole for each new one.
func poolProperties(l *login) []string {
	properties := []string{"name", "parent", "owner", "config", "vm", "customValue"}
	if l.hasNamespaces() {
		properties = append(properties, "namespace")
	}
	return properties
}

func stateOf(object types.ObjectContent) state {
	s := state{exists: true, vApp: object.Obj.Type == vAppType}
	for _, property := range object.PropSet {
		s.assign(property.Name, property.Val)
	}
	return s
}

// update takes one report of the watch.
func (s *state) update(update types.ObjectUpdate) {
	old := *s
	if leaves(update) {
		*s = state{}
		return
	}
	if update.Kind == types.ObjectUpdateKindEnter {
		*s = state{}
	}
	s.vApp, s.gaps = update.Obj.Type == vAppType, old.gaps.after(update)
	for _, change := range update.ChangeSet {
		s.assign(change.Name, change.Val)
	}
	s.inherit(old)
	described := s.name != "" && s.cluster != ""
	s.exists = described || len(s.gaps) > 0
}

// assign takes one property as vCenter sends it. A nil value means that it is unset.
func (s *state) assign(property string, value types.AnyType) {
	switch property {
	case "name":
		name, _ := value.(string)
		s.name = providers.UnescapeName(name)
	case "parent":
		s.parent = ""
		if parent, _ := value.(reference); isPool(parent) {
			s.parent = shared(idOf(parent))
		}
	case "owner":
		owner, _ := value.(reference)
		s.cluster = shared(idOf(owner))
	case "config":
		config, _ := value.(types.ResourceConfigSpec)
		s.settings, s.version = settingsOf(config), config.ChangeVersion
	case "vm":
		vms, _ := value.(types.ArrayOfManagedObjectReference)
		s.vms = idsOf(vms.ManagedObjectReference)
	case "namespace":
		namespace, _ := value.(string)
		s.namespace = namespace != ""
	case "customValue":
		s.values = nil
		values, _ := value.(types.ArrayOfCustomFieldValue)
		for _, each := range values.CustomFieldValue {
			if text, ok := each.(*types.CustomFieldStringValue); ok {
				s.setValue(providers.AttributeKey(text.Key), text.Value)
			}
		}
	}
}

func (s *state) setValue(key providers.AttributeKey, value string) {
	s.values = slices.DeleteFunc(slices.Clone(s.values), func(v attributeValue) bool { return v.key == key })
	if value != "" {
		s.values = append(s.values, attributeValue{key, value})
	}
}

// configure does to the state what an update does to the pool.
func (s *state) configure(name string, wanted providers.Settings) {
	const normalCPUShares, normalMemoryShares = 4000, 163840
	wanted.CPU.Shares = expectedShares(s.settings.CPU, wanted.CPU, normalCPUShares)
	wanted.Memory.Shares = expectedShares(s.settings.Memory, wanted.Memory, normalMemoryShares)
	wanted.Scaling = cmp.Or(wanted.Scaling, s.settings.Scaling, providers.ScalingDisabled)
	// The new version is unknown until the watch brings it.
	s.name, s.settings, s.version = cmp.Or(name, s.name), wanted, ""
}

// expectedShares foresees the number that vCenter fills in for a level, so that the watch's
// echo of our write is no news. If it is wrong, the echo corrects it.
func expectedShares(before, after providers.Allocation, normal int32) int32 {
	switch after.Level {
	case providers.SharesCustom:
		return after.Shares
	case before.Level:
		return before.Shares
	case providers.SharesLow:
		return normal / 2
	case providers.SharesHigh:
		return normal * 2
	default:
		return normal
	}
}

func (s *state) kind() providers.Kind {
	switch {
	case s.vApp:
		return providers.KindVApp
	case s.parent == "" && !s.gaps.has("parent"):
		return providers.KindRoot
	case s.namespace:
		return providers.KindNamespace
	}
	return providers.KindPool
}

// pool gives the state as callers see it, without its children.
func (s *state) pool(id providers.ID, attributes *definitions) providers.Pool {
	pool := providers.Pool{
		ID: id, Kind: s.kind(), Name: s.name, Parent: s.parent, Cluster: s.cluster,
		Settings: s.settings, Version: s.version, VMs: s.vms, Unreadable: s.gaps.describe(id),
	}
	for _, v := range s.values {
		switch attributes.names[v.key] {
		case providers.OwnerAttribute:
			pool.Owner = v.value
		case providers.PausedAttribute:
			pool.Paused = true
		default:
			if pool.Attributes == nil {
				pool.Attributes = map[providers.AttributeKey]string{}
			}
			pool.Attributes[v.key] = v.value
		}
	}
	return pool
}

// sameExceptVersion does not compare the children either. They are derived from each child's parent, and announced with it.
func sameExceptVersion(a, b *providers.Pool) bool {
	return a.Kind == b.Kind && a.Name == b.Name && a.Parent == b.Parent && a.Cluster == b.Cluster &&
		a.Settings == b.Settings && a.Owner == b.Owner && a.Paused == b.Paused && a.Unreadable == b.Unreadable &&
		slices.Equal(a.VMs, b.VMs) && maps.Equal(a.Attributes, b.Attributes)
}

func settingsOf(config types.ResourceConfigSpec) providers.Settings {
	return providers.Settings{
		CPU:     allocationOf(config.CpuAllocation),
		Memory:  allocationOf(config.MemoryAllocation),
		Scaling: shared(cmp.Or(providers.Scaling(config.ScaleDescendantsShares), providers.ScalingDisabled)),
	}
}

func allocationOf(info types.ResourceAllocationInfo) providers.Allocation {
	shares := orElse(info.Shares, types.SharesInfo{Level: types.SharesLevelNormal})
	return providers.Allocation{
		Reservation: orElse(info.Reservation, 0),
		Limit:       orElse(info.Limit, providers.Unlimited),
		Expandable:  orElse(info.ExpandableReservation, false),
		Level:       shared(providers.ShareLevel(shares.Level)),
		Shares:      shares.Shares,
	}
}

func specOf(s providers.Settings, version string) types.ResourceConfigSpec {
	return types.ResourceConfigSpec{
		ChangeVersion:          version,
		CpuAllocation:          infoOf(s.CPU),
		MemoryAllocation:       infoOf(s.Memory),
		ScaleDescendantsShares: string(s.Scaling),
	}
}

func infoOf(a providers.Allocation) types.ResourceAllocationInfo {
	return types.ResourceAllocationInfo{
		Reservation:           &a.Reservation,
		Limit:                 &a.Limit,
		ExpandableReservation: &a.Expandable,
		Shares:                &types.SharesInfo{Level: types.SharesLevel(a.Level), Shares: a.Shares},
	}
}

func idsOf(refs []reference) []providers.ID {
	var ids []providers.ID
	for _, ref := range refs {
		ids = append(ids, idOf(ref))
	}
	slices.Sort(ids)
	return ids
}

func orElse[T any](pointer *T, unset T) T {
	if pointer == nil {
		return unset
	}
	return *pointer
}

// shared lets thousands of pools hold one copy of a string.
func shared[S ~string](s S) S { return unique.Make(s).Value() }
