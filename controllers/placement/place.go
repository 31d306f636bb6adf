package placement

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/scheduler"
)

// A parent that refuses a Pool is passed over for firstWait, and twice as long each further time.
const (
	firstWait   = 15 * time.Second
	longestWait = 10 * time.Minute
)

// place finds the Pool a parent, or records why it has none.
func (t turn) place(ctx context.Context, ticket ticket) error {
	scope, err := ticket.access.Scope(ctx, t.client, ticket.conn)
	if err != nil {
		return err
	}
	request := &scheduler.Request{Pool: t.pool, Instance: t.env.Instance, Allows: scope.AllowsParent}
	parent, err := t.survey.Existing(request)
	switch {
	case parent != "":
		_, err = t.store(ctx, t.pool, t.survey.Placed(t.pool, parent))
		return err
	case t.pool.Status.Binding != nil, t.survey.Keeps(request):
		return nil
	}

	if placed := t.pool.Status.Placement; placed != nil && placed.Refusal != "" {
		request.Pool = refused(t.pool, placed.ParentID, placed.Refusal)
	}
	if err == nil {
		err = t.choose(ctx, request)
	}
	why := problem.From(err)
	if why == nil {
		return err
	}
	t.retryAfter(why, request.Pool)
	if wrote, err := t.store(ctx, t.pool, t.survey.Waiting(request.Pool, why)); !wrote {
		return err
	}
	t.env.Events.Warning(t.pool, api.ReasonFailedScheduling, why.Message)
	return nil
}

// choose stores a choice or a nomination. Its error is a problem if the Pool must wait.
func (t turn) choose(ctx context.Context, request *scheduler.Request) (err error) {
	if faults := t.pool.Validate(); len(faults) > 0 {
		return problem.New(api.ReasonInvalidSpec, "%v", faults.ToAggregate())
	}
	if (t.env.ReadOnly || api.Paused(t.pool)) && t.pool.Spec.ManagementPolicy != api.ManagementPolicyObserve {
		return problem.New(api.ReasonPaused,
			"No parent is chosen while the Pool is paused, by the annotation %s or the operator's --read-only.", api.PausedAnnotation)
	}
	if request.Policy, err = scheduler.Policy(ctx, t.client, t.pool.Namespace, t.pool.Spec.Placement.PolicyRef); err != nil {
		return err
	}
	if request.Extenders, err = t.extenders.Open(ctx, request.Policy, t.pool); err != nil {
		return err
	}
	defer request.Extenders.Close()

	switch outcome, err := t.survey.Decide(ctx, request); {
	case err != nil:
		return err
	case outcome.Existing != "":
		_, err = t.store(ctx, t.pool, t.survey.Placed(request.Pool, outcome.Existing))
		return err
	case outcome.Best() != nil:
		return t.bind(ctx, request, outcome)
	default:
		return t.borrow(ctx, outcome)
	}
}

// bind reserves the best target, has an extender approve it, and records it.
func (t turn) bind(ctx context.Context, request *scheduler.Request, outcome *scheduler.Outcome) error {
	placed, target, err := t.survey.Reserve(ctx, outcome)
	if placed == nil {
		t.result.within(gather)
		return err
	}
	refusal, err := request.Extenders.Bind(ctx, outcome.Decision.Pool(), target)
	if refusal != "" {
		request.Pool = refused(placed, string(target.ID), refusal)
		err = problem.New(api.ReasonUnschedulable, "Another parent is being chosen. %s", refusal)
	}
	if err != nil {
		t.ledger.Forget(t.pool.UID)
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

// refused copies the Pool with one more refusal on its list.
func refused(pool *api.Pool, parent, message string) *api.Pool {
	pool = pool.DeepCopy()
	placed := cmp.Or(pool.Status.Placement, &api.PlacementStatus{})
	refusal := api.ParentRefusal{ParentID: parent, Message: strings.TrimSuffix(message, "."), Generation: pool.Generation, Count: 1}
	placed.RefusedBy = slices.DeleteFunc(placed.RefusedBy, func(old api.ParentRefusal) bool {
		if old.ParentID == parent && old.Generation == pool.Generation {
			refusal.Count = old.Count + 1
		}
		return old.ParentID == parent || old.Generation != pool.Generation
	})
	refusal.RetryAt = metav1.NewTime(time.Now().Add(min(firstWait<<min(refusal.Count-1, 10), longestWait))).Rfc3339Copy()
	placed.RefusedBy = append(placed.RefusedBy, refusal)
	pool.Status.Placement = placed
	return pool
}
