package state

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

// releaser lets go of a Pool whose entry is to stay in the state.
type releaser struct{ writer }

func (r releaser) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	pool := &api.Pool{}
	if err := r.client.Get(ctx, request.NamespacedName, pool); err != nil || !needsRelease(pool) {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if pool.Spec.BackendRef == nil {
		if err := r.clearCondition(ctx, pool); err != nil {
			return reconcile.Result{}, ignoreOvertaken(err)
		}
	}
	return reconcile.Result{}, ignoreOvertaken(r.removeFinalizer(ctx, pool))
}

// leavesEntry says that the Pool has done with its state.
func leavesEntry(pool *api.Pool) bool {
	keepsPool := pool.Spec.TerminationPolicy == api.TerminationPolicyOrphan || pool.Spec.ManagementPolicy == api.ManagementPolicyObserve
	return pool.Spec.BackendRef == nil || pool.DeletionTimestamp != nil && keepsPool
}

func needsRelease(pool *api.Pool) bool {
	return leavesEntry(pool) && controllerutil.ContainsFinalizer(pool, api.StateFinalizer) ||
		pool.Spec.BackendRef == nil && api.FindCondition(pool.Status.Conditions, api.ConditionStateSynced) != nil
}
