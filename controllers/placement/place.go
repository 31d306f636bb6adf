package placement

import (
	"cmp"
	"context"
	"fmt"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/scheduler"
)

// place finds the Pool a parent, or records why it has none.
func (t turn) place(ctx context.Context, queued queuedPool) error {
	scope, err := queued.access.Scope(ctx, t.client, queued.conn)
	if err != nil {
		return err
	}
	request := &scheduler.Request{
		Pool: t.pool, Policies: t.uncached, Instance: t.env.Instance, ReadOnly: t.env.ReadOnly,
		Allows: scope.AllowsParent, Extenders: t.extenders,
	}
	err = t.decideAndStore(ctx, request)
	why := problem.From(err)
	if why == nil {
		return err
	}
	t.retryAfter(why, request.Pool)
	wrote, err := t.store(ctx, t.pool, t.cycle.Waiting(request.Pool, why))
	if wrote {
		t.env.Events.Warning(t.pool, api.ReasonFailedScheduling, why.Message)
	}
	return err
}

// decideAndStore stores a choice or a nomination. Its error is a problem if the Pool must wait.
func (t turn) decideAndStore(ctx context.Context, request *scheduler.Request) error {
	outcome, err := t.cycle.Decide(ctx, request)
	if err != nil {
		return err
	}
	defer outcome.Close()
	switch {
	case outcome.Stands:
		return nil
	case outcome.Blocked != nil:
		return outcome.Blocked
	case outcome.Existing != "":
		_, err = t.store(ctx, t.pool, t.cycle.Placed(request.Pool, outcome.Existing))
		return err
	case outcome.Best() != nil:
		return t.bind(ctx, request, outcome)
	default:
		return t.borrow(ctx, outcome)
	}
}

// bind reserves the best target, has an extender approve it, and records it.
func (t turn) bind(ctx context.Context, request *scheduler.Request, outcome *scheduler.Outcome) error {
	placed, target, err := t.cycle.Reserve(ctx, outcome)
	if placed == nil {
		t.result.within(gatherDelay)
		return err
	}
	refusal, err := outcome.Approve(ctx, target)
	if refusal != "" {
		request.Pool = scheduler.WithRefusal(placed, target.ID, refusal)
		err = problem.New(api.ReasonUnschedulable, "Another parent is being chosen. %s", refusal)
	}
	if err != nil {
		t.assumed.Forget(t.pool.UID)
		return err
	}
	if _, err := t.store(ctx, t.pool, placed); err != nil {
		return err
	}
	t.noteLoan(t.pool.UID, time.Time{})
	ctrl.LoggerFrom(ctx).Info("Placed pool", "namespace", t.pool.Namespace, "name", t.pool.Name, "parent", target.Path)
	t.env.Events.Normal(t.pool, api.ReasonScheduled, fmt.Sprintf("Chose %s; %s.", target.Path, outcome.Decision.Summary()))
	return nil
}

func (t turn) retryAfter(why *problem.Problem, pool *api.Pool) {
	switch why.Reason {
	case api.ReasonExtenderFailed, api.ReasonUnreachable:
		t.result.within(retryFailed)
	default:
		t.result.within(t.poll())
	}
	for _, refusal := range cmp.Or(pool.Status.Placement, &api.PlacementStatus{}).RefusedBy {
		t.result.within(time.Until(refusal.RetryAt.Time))
	}
}
