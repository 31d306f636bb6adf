package vsphere

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers"
)

var _ providers.Events = (*session)(nil)

const (
	// eventPage is the most that vCenter gives for one query, and mostEvents the most that we fetch.
	eventPage  = 1000
	mostEvents = 20 * eventPage

	renameEventType = "com.vmware.vc.rp.ResourcePoolRenamedEvent"
	vmMoveEventType = "VmResourcePoolMovedEvent"
)

var poolEventTypes = []string{
	"ResourcePoolCreatedEvent", "ResourcePoolReconfiguredEvent", "ResourcePoolMovedEvent", "ResourcePoolDestroyedEvent",
	"DrsDisabledEvent",
}

// eventsByKey drops the repeats where two queries overlap.
type eventsByKey map[int32]providers.Event

func (found eventsByKey) sorted() []providers.Event {
	return slices.SortedFunc(maps.Values(found), func(a, b providers.Event) int { return cmp.Compare(a.Key, b.Key) })
}

func (s *session) RecentEvents(ctx context.Context, since time.Time) ([]providers.Event, error) {
	found := eventsByKey{}
	_, err := s.queryEvents(ctx, found, types.EventFilterSpec{
		EventTypeId: slices.Concat(poolEventTypes, []string{renameEventType}), Time: &types.EventFilterSpecByTime{BeginTime: &since},
	})
	return found.sorted(), err
}

// ClusterEvents names the cluster, since a filter on a pool never finds that pool's own events. A rename may name no cluster.
func (s *session) ClusterEvents(ctx context.Context, cluster providers.ID, since time.Time) ([]providers.Event, bool, error) {
	span := &types.EventFilterSpecByTime{BeginTime: &since}
	pending := []types.EventFilterSpec{{EventTypeId: []string{renameEventType}, Time: span}, {
		EventTypeId: slices.Concat(poolEventTypes, []string{vmMoveEventType}), Time: span,
		Entity: &types.EventFilterSpecByEntity{Entity: s.referenceTo(cluster), Recursion: types.EventFilterSpecRecursionOptionAll},
	}}
	found, complete := eventsByKey{}, true
	for ; len(pending) > 0 && len(found) < mostEvents; pending = pending[1:] {
		known := len(found)
		page, err := s.queryEvents(ctx, found, pending[0])
		switch {
		case err != nil:
			return nil, false, err
		case len(page) < eventPage:
		case len(found) == known:
			complete = false // A whole page of events has one time.
		default:
			pending = append(pending, aroundPage(pending[0], page)...)
		}
	}
	return found.sorted(), complete && len(pending) == 0, nil
}

// aroundPage asks for what lies before a full page and after it, as vCenter does not say which end it gave.
func aroundPage(filter types.EventFilterSpec, page []types.BaseEvent) []types.EventFilterSpec {
	byTime := func(a, b types.BaseEvent) int { return a.GetEvent().CreatedTime.Compare(b.GetEvent().CreatedTime) }
	before, after := filter, filter
	before.Time = &types.EventFilterSpecByTime{
		BeginTime: filter.Time.BeginTime, EndTime: &slices.MinFunc(page, byTime).GetEvent().CreatedTime,
	}
	after.Time = &types.EventFilterSpecByTime{
		BeginTime: &slices.MaxFunc(page, byTime).GetEvent().CreatedTime, EndTime: filter.Time.EndTime,
	}
	return []types.EventFilterSpec{after, before}
}

func (s *session) queryEvents(ctx context.Context, found eventsByKey, filter types.EventFilterSpec) (page []types.BaseEvent, err error) {
	if err := s.needVCenter("log of events that can be searched"); err != nil {
		return nil, err
	}
	filter.MaxCount = eventPage
	err = s.call(ctx, "QueryEvents", reads, func(ctx context.Context, l *login) error {
		if l.content.EventManager == nil {
			return failure(providers.NotSupported, "the server keeps no events")
		}
		res, err := methods.QueryEvents(ctx, l.soap, &types.QueryEvents{This: *l.content.EventManager, Filter: filter})
		if err != nil {
			return err
		}
		page = res.Returnval
		for _, each := range page {
			if event := eventOf(each); event.Kind != "" {
				event.Own = strings.EqualFold(event.User, l.user)
				found[event.Key] = event
			}
		}
		return nil
	})
	return page, err
}

// eventOf leaves Kind empty for an event of another type.
func eventOf(logged types.BaseEvent) providers.Event {
	pool := func(a types.ResourcePoolEventArgument) providers.Named { return named(a.ResourcePool, a.Name) }
	base := logged.GetEvent()
	event := providers.Event{Key: base.Key, Time: base.CreatedTime, User: base.UserName}
	cluster := orElse(base.ComputeResource, types.ComputeResourceEventArgument{})
	event.Cluster = idOf(cluster.ComputeResource)
	switch e := logged.(type) {
	case *types.ResourcePoolCreatedEvent:
		event.Kind, event.Subject, event.To = providers.PoolCreated, pool(e.ResourcePool), pool(e.Parent)
	case *types.ResourcePoolReconfiguredEvent:
		event.Kind, event.Subject = providers.PoolChanged, pool(e.ResourcePool)
		event.Detail = oneLine(orElse(e.ConfigChanges, types.ChangesInfoEventArgument{}).Modified)
	case *types.ResourcePoolMovedEvent:
		event.Kind, event.Subject, event.From, event.To = providers.PoolMoved, pool(e.ResourcePool), pool(e.OldParent), pool(e.NewParent)
	case *types.ResourcePoolDestroyedEvent:
		event.Kind, event.Subject = providers.PoolDestroyed, pool(e.ResourcePool)
	case *types.VmResourcePoolMovedEvent:
		vm := orElse(e.Vm, types.VmEventArgument{})
		event.Kind, event.Subject, event.From, event.To = providers.VMMoved, named(vm.Vm, vm.Name), pool(e.OldParent), pool(e.NewParent)
	case *types.DrsDisabledEvent:
		event.Kind, event.Subject = providers.DRSDisabled, named(cluster.ComputeResource, cluster.Name)
	case *types.EventEx:
		if e.EventTypeId == renameEventType {
			event.From.Name, event.To.Name = argument(e, "oldName"), argument(e, "newName")
			event.Kind, event.Subject = providers.PoolRenamed, providers.Named{ID: providers.ID(e.ObjectId), Name: event.To.Name}
		}
	}
	return event
}

func named(ref reference, name string) providers.Named {
	return providers.Named{ID: idOf(ref), Name: providers.UnescapeName(name)}
}

func argument(e *types.EventEx, key string) string {
	for _, each := range e.Arguments {
		if text, ok := each.Value.(string); ok && each.Key == key {
			return providers.UnescapeName(text)
		}
	}
	return ""
}
