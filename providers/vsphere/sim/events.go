package sim

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"github.com/vmware/govmomi/vim25/types"
)

// Administrator is the user in the events of what the exported methods do, unless ActAs names another.
const Administrator = `VSPHERE.LOCAL\Administrator`

const (
	renamedEventID = "com.vmware.vc.rp.ResourcePoolRenamedEvent"
	// mostEvents is the most that one query gives.
	mostEvents = 1000
)

// eventLog holds the events about pools, VMs' moves and DRS, which vcsim does not post. Only QueryEvents reads it.
// Where VMware is silent it takes the less helpful way: a pool that goes with its parent or with DRS has no event,
// and a rename names no cluster.
type eventLog struct {
	all []types.BaseEvent
	// caller is the user of the request that is being carried out, and actor that of the exported methods.
	caller, actor string
	// held is set while new events are kept back, and is the number of those that are not.
	held *int
}

// ActAs names the user in the events of what the exported methods do from now on.
func (v *VCenter) ActAs(user string) { v.locked(func() { v.events.actor = user }) }

// HoldEvents keeps new events from every query until release is called, as a slow database would.
func (v *VCenter) HoldEvents() (release func()) {
	v.locked(func() { v.events.held = new(len(v.events.all)) })
	return func() { v.locked(func() { v.events.held = nil }) }
}

// logged has a service's events name the caller.
func (v *VCenter) logged(service func(*request) (response, types.BaseMethodFault)) func(*request) (response, types.BaseMethodFault) {
	return func(r *request) (response, types.BaseMethodFault) {
		v.events.caller = r.session.UserName
		defer func() { v.events.caller = "" }()
		return service(r)
	}
}

func (v *VCenter) post(event types.BaseEvent, cluster Ref) {
	e := event.GetEvent()
	e.Key = int32(len(v.events.all) + 1)
	e.ChainId, e.CreatedTime, e.UserName = e.Key, time.Now().UTC(), cmp.Or(v.events.caller, v.events.actor, Administrator)
	if cluster != (Ref{}) {
		e.ComputeResource = &types.ComputeResourceEventArgument{EntityEventArgument: v.eventName(cluster), ComputeResource: cluster}
	}
	v.events.all = append(v.events.all, event)
}

func (v *VCenter) eventName(ref Ref) types.EntityEventArgument {
	return types.EntityEventArgument{Name: v.entity(ref).Name}
}

func (p *pool) inEvent() types.ResourcePoolEventArgument {
	return types.ResourcePoolEventArgument{EntityEventArgument: types.EntityEventArgument{Name: p.Name}, ResourcePool: p.Self}
}

func (p *pool) event() types.ResourcePoolEvent {
	return types.ResourcePoolEvent{ResourcePool: p.inEvent()}
}

func (v *VCenter) logCreated(p *pool) {
	v.post(&types.ResourcePoolCreatedEvent{ResourcePoolEvent: p.event(), Parent: p.parent.inEvent()}, p.Owner)
}

func (v *VCenter) logReconfigured(p *pool) {
	v.post(&types.ResourcePoolReconfiguredEvent{ResourcePoolEvent: p.event()}, p.Owner)
}

func (v *VCenter) logRenamed(p *pool, name string) {
	v.post(&types.EventEx{
		EventTypeId: renamedEventID, ObjectType: p.Self.Type, ObjectId: p.Self.Value, ObjectName: name,
		Arguments: []types.KeyAnyValue{{Key: "oldName", Value: p.Name}, {Key: "newName", Value: name}},
	}, Ref{})
}

func (v *VCenter) logMoved(p, to *pool) {
	v.post(&types.ResourcePoolMovedEvent{ResourcePoolEvent: p.event(), OldParent: p.parent.inEvent(), NewParent: to.inEvent()}, p.Owner)
}

func (v *VCenter) logDestroyed(p *pool) {
	v.post(&types.ResourcePoolDestroyedEvent{ResourcePoolEvent: p.event()}, p.Owner)
}

func (v *VCenter) logVMMoved(vm Ref, from, to *pool) {
	event := &types.VmResourcePoolMovedEvent{OldParent: from.inEvent(), NewParent: to.inEvent()}
	event.Vm = &types.VmEventArgument{EntityEventArgument: v.eventName(vm), Vm: vm}
	v.post(event, to.Owner)
}

func (v *VCenter) logDRSDisabled(cluster Ref) { v.post(&types.DrsDisabledEvent{}, cluster) }

// eventCall answers QueryEvents with the newest events that match, newest first. ESXi has no such call.
func (v *VCenter) eventCall(r *request) (response, types.BaseMethodFault) {
	body, ok := r.Body.(*types.QueryEvents)
	if !ok || v.options.ESXi {
		return nil, nil
	}
	filter := body.Filter
	if filter.MaxCount < 0 || filter.MaxCount > mostEvents {
		return nil, &types.InvalidArgument{InvalidProperty: "maxCount"}
	}
	if filter.Entity != nil {
		if v.entity(filter.Entity.Entity) == nil {
			return nil, &types.ManagedObjectNotFound{Obj: filter.Entity.Entity}
		}
		if fault := v.require(r.session.account, "System.View", filter.Entity.Entity); fault != nil {
			return nil, fault
		}
	}
	var found []types.BaseEvent
	for _, event := range slices.Backward(v.events.all[:*cmp.Or(v.events.held, new(len(v.events.all)))]) {
		if len(found) < int(cmp.Or(filter.MaxCount, mostEvents)) && v.matches(event, filter) && v.seesEvent(r.session.account, event) {
			found = append(found, event)
		}
	}
	return &types.QueryEventsResponse{Returnval: found}, nil
}

// subjects are the entities that a filter can find an event by. A pool is never one of them.
func subjects(event types.BaseEvent) (refs []Ref) {
	e := event.GetEvent()
	if e.ComputeResource != nil {
		refs = append(refs, e.ComputeResource.ComputeResource)
	}
	if e.Vm != nil {
		refs = append(refs, e.Vm.Vm)
	}
	return refs
}

func (v *VCenter) seesEvent(a *account, event types.BaseEvent) bool {
	return !slices.ContainsFunc(subjects(event), func(ref Ref) bool { return v.entity(ref) != nil && !v.sees(a, ref) })
}

func (v *VCenter) matches(event types.BaseEvent, filter types.EventFilterSpec) bool {
	id, at := reflect.TypeOf(event).Elem().Name(), event.GetEvent().CreatedTime
	if extended, ok := event.(*types.EventEx); ok {
		id = extended.EventTypeId
	}
	span := cmp.Or(filter.Time, &types.EventFilterSpecByTime{})
	switch {
	case len(filter.EventTypeId) > 0 && !slices.Contains(filter.EventTypeId, id),
		span.BeginTime != nil && at.Before(*span.BeginTime),
		span.EndTime != nil && at.After(*span.EndTime):
		return false
	case filter.Entity == nil:
		return true
	}
	top := filter.Entity.Entity
	return slices.ContainsFunc(subjects(event), func(ref Ref) bool {
		switch filter.Entity.Recursion {
		case types.EventFilterSpecRecursionOptionSelf:
			return ref == top
		case types.EventFilterSpecRecursionOptionChildren:
			return slices.Contains(v.parents(ref), top)
		default:
			return v.within(ref, top)
		}
	})
}
