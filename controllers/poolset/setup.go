// Package poolset keeps one Pool for each cluster that a PoolSet chooses. It reads vCenter and
// writes only Kubernetes objects: what happens to a resource pool is its own Pool's decision.
package poolset

import (
	"context"
	"slices"
	"time"

	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/controllerenv"
	"github.com/poolwright/poolwright/internal/pool/owner"
	"github.com/poolwright/poolwright/internal/poolset"
	"github.com/poolwright/poolwright/internal/scheduler/extender"
	"github.com/poolwright/poolwright/providers"
)

const (
	kind = "PoolSet"
	// workersPerVCenter is how many sets can wait for one vCenter, or for one list of extenders, at a time.
	workersPerVCenter = 4
)

// +kubebuilder:rbac:groups=resource.vsphere.kubeform.com,resources=poolsets,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=resource.vsphere.kubeform.com,resources=poolsets/status,verbs=patch
// +kubebuilder:rbac:groups=resource.vsphere.kubeform.com,resources=poolsets/finalizers,verbs=update
// +kubebuilder:rbac:groups=resource.vsphere.kubeform.com,resources=pools,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=resource.vsphere.kubeform.com,resources=placementpolicies;vsphereaccounts,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list;watch

// No ConfigMap is ever deleted, but where OwnerReferencesPermissionEnforcement is on, adopting one takes that right.
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch;create;patch;delete

// Setup adds the controller.
func Setup(mgr ctrl.Manager, env controllerenv.Env, extenders *extender.Config) error {
	r := &reconciler{
		client: mgr.GetClient(), cache: mgr.GetCache(), fresh: mgr.GetAPIReader(), env: env, extenders: extenders,
		retries: workqueue.NewTypedItemExponentialFailureRateLimiter[types.NamespacedName](time.Second, time.Minute),
	}
	r.workers = controllerenv.NewWorkerLimiter(workersPerVCenter, func(key client.ObjectKey) { r.wake(key) })
	edited := predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.LabelChangedPredicate{},
		predicate.AnnotationChangedPredicate{})
	return ctrl.NewControllerManagedBy(mgr).Named("poolset").
		For(&api.PoolSet{}, builder.WithPredicates(predicate.NewPredicateFuncs(r.noteOrphaning), edited)).
		Watches(&api.Pool{}, r.setsThat(concernsPool)).
		Watches(&core.ConfigMap{},
			r.setsThat(func(set *api.PoolSet, obj client.Object) bool { return set.ConfigMapName() == obj.GetName() })).
		Watches(&api.PlacementPolicy{}, r.setsThat(func(set *api.PoolSet, _ client.Object) bool { return set.Spec.Clusters != nil }),
			builder.WithPredicates(edited)).
		Watches(&api.VSphereAccount{}, r.setsThat(func(set *api.PoolSet, obj client.Object) bool {
			ref := set.Spec.Template.Spec.AccountRef
			return ref != nil && ref.Name == obj.GetName()
		})).
		Watches(&core.Namespace{}, r.setsThat(func(set *api.PoolSet, obj client.Object) bool {
			return set.Spec.Template.Spec.AccountRef != nil && set.Namespace == obj.GetName()
		})).
		WatchesRawSource(env.Wakes(kind)).
		WatchesRawSource(source.Func(r.start)).
		WithOptions(controller.Options{MaxConcurrentReconciles: r.workers.Workers()}).
		Complete(env.Finishing(r))
}

func (r *reconciler) start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	r.wake = func(key client.ObjectKey) { queue.Add(reconcile.Request{NamespacedName: key}) }
	r.env.Connections.OnChange(func(_ *connect.Conn, change providers.Change) {
		emptied := change.Before != nil && !change.Before.Empty() && change.After != nil && change.After.Empty()
		if emptied {
			go r.wakeIfLeaving(ctx, change.After.Owner) // A listener must not block, and a read of the cache can.
		}
	})
	return nil
}

// wakeIfLeaving wakes the set whose leaving member has a pool with this mark. A pool without one waits for the set's retry.
func (r *reconciler) wakeIfLeaving(ctx context.Context, markText string) {
	mark, marked := owner.Parse(markText)
	if !marked || mark.Instance != r.env.Instance {
		return
	}
	var pool api.Pool
	err := r.cache.Get(ctx, client.ObjectKey{Namespace: mark.Namespace, Name: mark.Name}, &pool)
	if err == nil && pool.LeavingSet() {
		r.wake(client.ObjectKey{Namespace: pool.Namespace, Name: metav1.GetControllerOf(&pool).Name})
	}
}

// setsThat wakes the sets that an object concerns, in its namespace if it has one.
func (r *reconciler) setsThat(concerns func(*api.PoolSet, client.Object) bool) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) (requests []reconcile.Request) {
		var sets api.PoolSetList
		if err := r.cache.List(ctx, &sets, client.InNamespace(obj.GetNamespace()), client.UnsafeDisableDeepCopy); err != nil {
			log.FromContext(ctx).Error(err, "Cannot list PoolSets")
		}
		for i := range sets.Items {
			set := &sets.Items[i]
			if concerns(set, obj) {
				requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(set)})
			}
		}
		return requests
	})
}

// concernsPool covers a member, one that might be adopted, and one that has a member's name.
func concernsPool(set *api.PoolSet, pool client.Object) bool {
	return metav1.IsControlledBy(pool, set) || poolset.Selects(set, pool) ||
		slices.ContainsFunc(set.Status.Members, func(m api.Member) bool { return m.Name == pool.GetName() })
}
