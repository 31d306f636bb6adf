package placement

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	kmapi "kmodules.xyz/client-go/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

const writeAttempts = 4

// store is write for a pass. It also tells the AssumeCache how the write ended.
func (s *reconciler) store(ctx context.Context, old, next *api.Pool) (wrote bool, err error) {
	stored, err := s.write(ctx, old, next)
	if err != nil {
		s.assumed.Forget(old.UID)
		return false, err
	}
	s.assumed.Stored(stored)
	return stored != old, nil
}

// write saves next, which is old with the scheduler's fields changed, under optimistic lock. If nothing has changed it
// gives old. Another controller's write is no reason for a Pool to lose its turn: after a conflict, a decision that is
// still valid is carried over to the newer Pool.
func (s *reconciler) write(ctx context.Context, old, next *api.Pool) (*api.Pool, error) {
	if equality.Semantic.DeepEqual(&old.Status, &next.Status) {
		return old, nil
	}
	pool := next.DeepCopy()
	for attempt := 1; ; attempt++ {
		err := s.client.Status().Update(ctx, pool)
		if err == nil {
			return pool, nil
		}
		pool = &api.Pool{}
		mayRetry := apierrors.IsConflict(err) && attempt < writeAttempts
		stillValid := mayRetry && s.uncached.Get(ctx, client.ObjectKeyFromObject(old), pool) == nil && sameForScheduling(old, pool)
		if !stillValid {
			return nil, fmt.Errorf("write the status of Pool %s/%s: %w", old.Namespace, old.Name, err)
		}
		carryOver(old, next.DeepCopy(), pool)
	}
}

func carryOver(old, next, newer *api.Pool) {
	newer.Status.Placement, newer.Status.Loan = next.Status.Placement, next.Status.Loan
	if !equality.Semantic.DeepEqual(old.Status.Loan, next.Status.Loan) {
		newer.Status.Binding.AppliedGeneration = 0
	}
	for _, kind := range []kmapi.ConditionType{api.ConditionLending, api.ConditionBorrowing} {
		switch condition := api.FindCondition(next.Status.Conditions, kind); {
		case equality.Semantic.DeepEqual(condition, api.FindCondition(old.Status.Conditions, kind)):
		case condition == nil:
			api.RemoveCondition(&newer.Status.Conditions, kind)
		default:
			api.SetCondition(&newer.Status.Conditions, *condition)
		}
	}
}
