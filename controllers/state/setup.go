// Package state mirrors Pools into the Terraform state that their backendRef names. It only
// follows status.observed, so nothing that a back end does can hold up a change to a pool.
package state

import (
	"context"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/controllerenv"
)

const (
	backendIndex = "state.backendRef"
	// A back end that hangs takes one worker, however many Pools use it.
	workers = 8
)

// +kubebuilder:rbac:groups=resource.vsphere.kubeform.com,resources=pools,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=resource.vsphere.kubeform.com,resources=pools/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch

// Setup starts two controllers. The mirror works on a back end's Secret, so that all Pools that
// share a state cost one read and one write. The releaser lets Pools go, and never waits for it.
func Setup(mgr ctrl.Manager, env controllerenv.Env) error {
	if err := mgr.GetFieldIndexer().IndexField(context.Background(), &api.Pool{}, backendIndex, func(obj client.Object) []string {
		if name := backendOf(obj); name != "" {
			return []string{name}
		}
		return nil
	}); err != nil {
		return err
	}
	w := writer{client: mgr.GetClient(), fresh: mgr.GetAPIReader(), events: env.Events}
	if err := ctrl.NewControllerManagedBy(mgr).Named("state-release").
		For(&api.Pool{}, builder.WithPredicates(predicate.NewPredicateFuncs(func(obj client.Object) bool {
			pool, ok := obj.(*api.Pool)
			return ok && env.Mine(pool) && needsRelease(pool)
		}))).
		Complete(releaser{w}); err != nil {
		return err
	}
	m := &mirror{
		writer: w, env: env, retries: workqueue.NewTypedItemExponentialFailureRateLimiter[types.NamespacedName](time.Second, time.Minute),
	}
	return ctrl.NewControllerManagedBy(mgr).Named("state").
		Watches(&api.Pool{}, handler.EnqueueRequestsFromMapFunc(toBackend),
			builder.WithPredicates(predicate.Funcs{UpdateFunc: concernsMirror})).
		WatchesMetadata(controllerenv.SecretMetadata(), &handler.EnqueueRequestForObject{}).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		Complete(env.Finishing(m))
}

func backendOf(obj client.Object) string {
	if pool, ok := obj.(*api.Pool); ok && pool.Spec.BackendRef != nil {
		return pool.Spec.BackendRef.Name
	}
	return ""
}

func toBackend(_ context.Context, obj client.Object) []reconcile.Request {
	if name := backendOf(obj); name != "" {
		return []reconcile.Request{{NamespacedName: types.NamespacedName{Namespace: obj.GetNamespace(), Name: name}}}
	}
	return nil
}

// concernsMirror leaves out our own writes, and what else changes in status.
func concernsMirror(e event.UpdateEvent) bool {
	before, ok := e.ObjectOld.(*api.Pool)
	after, _ := e.ObjectNew.(*api.Pool)
	if !ok || backendOf(before)+backendOf(after) == "" {
		return false
	}
	return before.Generation != after.Generation || before.UID != after.UID ||
		!reflect.DeepEqual(before.Labels, after.Labels) || // it may have joined this shard
		after.DeletionTimestamp != nil && !slices.Equal(before.Finalizers, after.Finalizers) ||
		before.Status.ID != after.Status.ID || before.Status.Path != after.Status.Path || boundTo(before) != boundTo(after) ||
		!reflect.DeepEqual(before.Status.Observed, after.Status.Observed)
}

func boundTo(pool *api.Pool) string {
	if pool.Status.Binding == nil {
		return ""
	}
	return pool.Status.Binding.Owner
}
