package converge

import (
	"cmp"
	"context"
	"fmt"
	"time"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

// unmarkTimeout is all the time that an orphaning gives vCenter, as it must work while vCenter hangs.
const unmarkTimeout = 3 * time.Second

// path names a pool in a message.
func (l *Loop) path(id providers.ID) string {
	return cmp.Or(l.Session.Inventory().Path(id), string(id))
}

// readFresh reads vCenter last, so that as little time as possible lies between that read and what follows from it.
func (l *Loop) readFresh(step plan.Step) task {
	return task{what: "read " + l.path(step.ID), do: func(ctx context.Context) error {
		err := l.Host.Reread(ctx)
		if err != nil {
			return err
		}
		if step.Name == "" {
			l.known.Read, err = l.Session.Read(ctx, step.ID)
		} else {
			_, _, err = l.Session.Find(ctx, step.ID, step.Name)
		}
		if err != nil && providers.FaultOf(err) != providers.NotFound {
			return err
		}
		l.known.Fresh = append(l.known.Fresh, plan.Place{ID: step.ID, Name: step.Name})
		return nil
	}}
}

func (l *Loop) mark(step plan.Step) task {
	t := task{
		writes: true, what: "mark " + l.path(step.ID),
		do: func(ctx context.Context) error { return l.Session.Mark(ctx, step.ID, step.Owner) },
	}
	t.tolerate = func(ctx context.Context, err error) bool {
		fault := providers.FaultOf(err)
		cannotMark := fault == providers.PermissionDenied || fault == providers.NotSupported
		if !step.Optional || !cannotMark {
			return false
		}
		l.known.Unmarkable = l.explain(ctx, step, t, err).Message
		return true
	}
	return t
}

func (l *Loop) unmark(step plan.Step) task {
	return task{
		writes: true,
		do: func(ctx context.Context) error {
			ctx, cancel := context.WithTimeout(ctx, unmarkTimeout)
			defer cancel()
			return l.Session.Mark(ctx, step.ID, "")
		},
		tolerate: func(_ context.Context, err error) bool {
			message := fmt.Sprintf("Cannot unmark %s: %v. %s", l.path(step.ID), err, plan.MarkLeft)
			l.Plan.Events = append(l.Plan.Events, plan.Event{Warning: true, Reason: api.ReasonMarkLeft, Message: message})
			return true
		},
	}
}

func (l *Loop) configure(step plan.Step) task {
	return task{
		writes: true, what: "change " + l.path(step.ID),
		do: func(ctx context.Context) error {
			return l.Session.Configure(ctx, step.ID, step.Name, step.Settings, step.Version)
		},
	}
}

func (l *Loop) move(step plan.Step) task {
	return task{
		writes: true, what: fmt.Sprintf("move %s to %s", l.path(step.ID), l.path(step.Parent)), missing: api.ReasonParentNotFound,
		do: func(ctx context.Context) error { return l.Session.Move(ctx, step.ID, step.Parent) },
	}
}

func (l *Loop) destroy(step plan.Step) task {
	return task{writes: true, what: "destroy " + l.path(step.ID), do: func(ctx context.Context) error {
		// Record zero VMs first, or the next round would take our own destroy for a loss and report displaced VMs.
		l.Pool.Status.VMs = new(int32(0))
		if err := l.Session.Destroy(ctx, step.ID); err != nil {
			return err
		}
		// Destroy returns once the pool is gone, which is as good as a fresh read that finds none.
		l.known.Fresh = []plan.Place{{ID: step.ID}}
		return nil
	}}
}
