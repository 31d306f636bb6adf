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

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/controllerenv"
	"github.com/poolwright/poolwright/internal/poolset"
	"github.com/poolwright/poolwright/internal/scheduler/extender"
)

const (
	kind    = "PoolSet"
	workers = 8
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
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		Complete(env.Finishing(r))
}

// setsThat wakes the sets that an object concerns, in its namespace if it has one.
func (r *reconciler) setsThat(concerns func(*api.PoolSet, client.Object) bool) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) (requests []reconcile.Request) {
		var sets api.PoolSetList
		if err := r.cache.List(ctx, &sets, client.InNamespace(obj.GetNamespace()), client.UnsafeDisableDeepCopy); err != nil {
			log.FromContext(ctx).Error(err, "Cannot list PoolSets")
		}
		for i := range sets.Items {
			if set := &sets.Items[i]; concerns(set, obj) {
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
