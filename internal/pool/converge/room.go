package converge

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

// SlowRetry is how long a step that found no room is left unsent while vCenter's figures show no more.
const SlowRetry = time.Minute

// RoomWait is the last step of a Pool that vCenter refused for lack of room. Any change in a cluster may free room, so each
// wakes the Pool. With this the Pool then only reads the figures, and neither records an intent nor sends the step again.
type RoomWait struct {
	request roomRequest
	refusal error
	// shown are the figures in the message. They stay, so that status is not rewritten each time that they flicker.
	shown figures
	// tooLittle are figures that are known not to be enough, as they were read before a refusal. After the first refusal
	// there are none: room may have appeared between that refusal and the reading that followed it.
	tooLittle figures
	retryAt   time.Time
}

// roomRequest is what vCenter judges of a step.
type roomRequest struct {
	action     plan.Action
	id, parent providers.ID
	settings   providers.Settings
}

func requestOf(step plan.Step) roomRequest {
	return roomRequest{step.Action, step.ID, step.Parent, step.Settings}
}

// figures are vCenter's reservations around a step.
type figures struct {
	known bool
	// unreserved is what the parent has left, and inside is what the pool's own contents reserve.
	unreserved, inside compute.Amount
}

// noBetterThan takes any change inside the pool for a gain. Less there lets the pool shrink. More lets it grow, as an
// expandable pool has then already borrowed that much from its parent.
func (f figures) noBetterThan(old figures) bool {
	return f.known && old.known && f.unreserved.FitsIn(old.unreserved) && f.inside == old.inside
}

// parentOf is the pool from which a step takes its room.
func (l *Loop) parentOf(step plan.Step) providers.Pool {
	pool, _ := l.Session.Inventory().Pool(step.ID)
	parent, _ := l.Session.Inventory().Pool(cmp.Or(step.Parent, pool.Parent))
	return parent
}

// readFigures gives unknown figures if they cannot be read. The step is then sent, and its message goes without them.
func (l *Loop) readFigures(ctx context.Context, step plan.Step) figures {
	parent := l.parentOf(step).ID
	ids := []providers.ID{parent}
	if step.ID != "" {
		ids = append(ids, step.ID)
	}
	usage, err := l.Session.Usage(ctx, ids)
	if err != nil {
		l.noteError("read the room in "+l.path(parent), err)
	}
	_, known := usage[parent]
	return figures{known: known, unreserved: compute.Unreserved(usage[parent]), inside: compute.Reserved(usage[step.ID])}
}

// hopeless gives the step of the plan that was refused before and has no more room now, if there is one.
func (l *Loop) hopeless(ctx context.Context) *plan.Step {
	l.beforeSending, l.unsent = figures{}, false
	if l.Room == nil {
		return nil
	}
	at := slices.IndexFunc(l.Plan.Steps, func(step plan.Step) bool { return requestOf(step) == l.Room.request })
	if at < 0 {
		return nil
	}
	step := &l.Plan.Steps[at]
	// The scheduler paces its own Pools, and counts vCenter's refusals.
	if step.Action == plan.Create && l.Pool.Spec.Placement != nil {
		return nil
	}
	l.beforeSending = l.readFigures(ctx, *step)
	l.unsent = l.beforeSending.noBetterThan(l.Room.tooLittle) && time.Now().Before(l.Room.retryAt)
	if !l.unsent {
		return nil
	}
	return step
}

// noteShortage remembers a step that found no room, and gives the figures to show.
func (l *Loop) noteShortage(ctx context.Context, step plan.Step, refusal error) figures {
	l.ShortOf = l.parentOf(step).Cluster
	same := l.Room != nil && l.Room.request == requestOf(step)
	if same && l.unsent {
		return l.Room.shown
	}
	after := l.readFigures(ctx, step)
	if l.Room == nil {
		return after
	}
	*l.Room = RoomWait{request: requestOf(step), refusal: refusal, shown: after, retryAt: time.Now().Add(SlowRetry)}
	if before := l.beforeSending; same && before.known && after.known && before.inside == after.inside {
		// Another Pool may have taken room in between, so only the worse of the two readings is sure to be too little.
		l.Room.tooLittle = figures{known: true, unreserved: before.unreserved.AtMost(after.unreserved), inside: after.inside}
	}
	return after
}
