package state

import (
	"context"
	"errors"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	kmapi "kmodules.xyz/client-go/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/controllerenv"
	"github.com/poolwright/poolwright/internal/problem"
)

// errOvertaken says that a Pool was edited or deleted since it was read. That brings a pass of its own.
var errOvertaken = errors.New("the Pool has changed")

func ignoreOvertaken(err error) error {
	if errors.Is(err, errOvertaken) {
		return nil
	}
	return err
}

// writer writes our finalizer and our condition on a Pool that other controllers write too.
type writer struct {
	client client.Client
	fresh  client.Reader
	events *controllerenv.Events
}

func (w writer) addFinalizer(ctx context.Context, pool *api.Pool) error {
	return w.edit(ctx, pool, w.patch, func() { controllerutil.AddFinalizer(pool, api.StateFinalizer) })
}

func (w writer) removeFinalizer(ctx context.Context, pool *api.Pool) error {
	return w.edit(ctx, pool, w.patch, func() { controllerutil.RemoveFinalizer(pool, api.StateFinalizer) })
}

func (w writer) clearCondition(ctx context.Context, pool *api.Pool) error {
	return w.edit(ctx, pool, w.patchStatus, func() { api.RemoveCondition(&pool.Status.Conditions, api.ConditionStateSynced) })
}

// report sets StateSynced, and sends a warning when a failure is new.
func (w writer) report(ctx context.Context, pool *api.Pool, outcome *problem.Problem) error {
	c := kmapi.Condition{
		Type: api.ConditionStateSynced, Status: metav1.ConditionFalse,
		Reason: string(outcome.Reason), Message: outcome.Message, ObservedGeneration: pool.Generation,
	}
	if inStep(outcome) {
		c.Status = metav1.ConditionTrue
	}
	var news bool
	err := w.edit(ctx, pool, w.patchStatus, func() {
		old := api.FindCondition(pool.Status.Conditions, c.Type)
		news = old == nil || old.Reason != c.Reason
		api.SetCondition(&pool.Status.Conditions, c)
	})
	expected := outcome == synced || outcome == notBound || outcome == readOnly
	if err == nil && news && !expected {
		w.events.Warning(pool, outcome.Reason, "Terraform state: "+outcome.Message)
	}
	return err
}

type patcher func(context.Context, *api.Pool, client.Patch) error

func (w writer) patch(ctx context.Context, pool *api.Pool, p client.Patch) error {
	return w.client.Patch(ctx, pool, p)
}

func (w writer) patchStatus(ctx context.Context, pool *api.Pool, p client.Patch) error {
	return w.client.Status().Patch(ctx, pool, p)
}

// edit sends what change does to pool, if anything, and tries again if only others' status was in the way.
func (w writer) edit(ctx context.Context, pool *api.Pool, send patcher, change func()) error {
	uid, generation, first := pool.UID, pool.Generation, true
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if !first {
			current := &api.Pool{}
			if err := w.fresh.Get(ctx, client.ObjectKeyFromObject(pool), current); err != nil {
				return err
			}
			if current.UID != uid || current.Generation != generation {
				return errOvertaken
			}
			*pool = *current
		}
		first = false
		before := pool.DeepCopy()
		change()
		if reflect.DeepEqual(before, pool) {
			return nil
		}
		err := send(ctx, pool, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
		if err != nil {
			*pool = *before // or a later step would take the refused change for stored
		}
		return err
	})
	if apierrors.IsNotFound(err) {
		return errOvertaken
	}
	return err
}
