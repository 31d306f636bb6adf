package converge

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

// CreateAttempt is what this process knows about the last intent that it recorded for a Pool. Status alone cannot tell
// whether the create was sent, if the write that followed it was lost. Without this the Pool waits for --settle, which
// is slower but as safe.
type CreateAttempt struct {
	// began is the time of the intent, which identifies it.
	began time.Time
	// account is the VSphereAccount that the create went through. It is empty for a Pool with a Secret of its own.
	account string
	// answered is when the create returned. It is zero if the create was never sent, or was refused.
	answered time.Time
	// created is the new pool. It is empty if the reply was lost.
	created providers.ID
	// failure is the error that left the outcome unknown.
	failure string
}

func (a *CreateAttempt) intend(pool *api.Pool, intent *api.Intent) {
	*a = CreateAttempt{began: storedTime(intent), account: plan.AccountOf(&pool.Spec)}
}

// recall tells the planner what became of the Pool's intent, if that is the one which this process recorded.
func (a *CreateAttempt) recall(pool *api.Pool, known *plan.Pass) {
	known.Created, known.CreateError = "", ""
	intent := pool.Status.Intent
	if intent == nil || !storedTime(intent).Equal(a.began) {
		return
	}
	if a.answered.IsZero() {
		plan.DropIntent(&pool.Status.Record)
		return
	}
	known.CreateError, known.InFlightUntil = a.failure, a.answered
	// An id that came through other credentials may be from another vCenter with the same UUID, and here name someone else's pool.
	if a.account == plan.AccountOf(&pool.Spec) {
		known.Created = a.created
	}
}

// storedTime is the intent's time as the API server keeps it.
func storedTime(intent *api.Intent) time.Time { return intent.Time.Truncate(time.Microsecond) }

func (l *Loop) create(step plan.Step) task {
	what := fmt.Sprintf("create %q in %s", step.Name, l.path(step.Parent))
	return task{writes: true, what: what, missing: api.ReasonParentNotFound, do: func(ctx context.Context) error {
		id, err := l.Session.Create(ctx, step.Parent, step.Name, step.Settings)
		failure, fromVCenter := errors.AsType[*providers.Error](err)
		if fromVCenter && !failure.OutcomeUnknown {
			plan.DropIntent(&l.Pool.Status.Record)
			if l.retriesWithNoRoom(err) {
				return errReplan
			}
			return err
		}
		l.Attempt.answered, l.Attempt.created = time.Now(), id
		if err != nil {
			l.Attempt.failure = strings.TrimSuffix(err.Error(), ".")
			l.noteError(what, err)
			return errReplan
		}
		return nil
	}}
}
