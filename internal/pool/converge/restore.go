package converge

import (
	"context"

	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

// observeRoom tells the planner how much a pool that is to be created can reserve, while displaced VMs hold the rest.
func (l *Loop) observeRoom(ctx context.Context) error {
	in, spec := &l.Input, &l.Pool.Spec
	mayCreate := in.Seen.Recorded == nil && in.Seen.Namesake == nil && in.Parent.Problem == nil && in.Parent.Cluster.DRS &&
		l.Pool.DeletionTimestamp == nil
	if !mayCreate || !spec.RestoresVMs() || l.VMsOutside == nil || compute.Reservation(plan.SettingsOf(&spec.Resource)).IsZero() {
		return nil
	}
	if l.roomBesideVMs == nil {
		outside, err := l.VMsOutside(ctx, in.Parent.Path+"/"+providers.EscapeName(spec.Resource.PoolName()))
		if err != nil || !outside {
			return err
		}
		usage, err := l.Session.Usage(ctx, []providers.ID{in.Parent.ID})
		if err != nil {
			return err
		}
		l.roomBesideVMs = new(compute.Unreserved(usage[in.Parent.ID]))
	}
	in.RoomBesideVMs = l.roomBesideVMs
	return nil
}

// retriesWithNoRoom deals with a create that was cut down to fit, and still did not: pools return together, and a sibling
// took the room first. It says that the create is to be planned again, reserving nothing.
func (l *Loop) retriesWithNoRoom(err error) bool {
	room := l.Input.RoomBesideVMs
	if providers.FaultOf(err) != providers.InsufficientResources || room == nil || room.IsZero() {
		return false
	}
	l.roomBesideVMs = &compute.Amount{}
	return true
}
