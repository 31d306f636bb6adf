package account

import (
	"context"
	"slices"

	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
)

const (
	// nameIndex finds an account's PoolGrants in all namespaces.
	nameIndex    = "account.name"
	grantWorkers = 4
)

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

func (k *grantKeeper) setup(mgr ctrl.Manager) error {
	byName := func(obj client.Object) []string { return []string{obj.GetName()} }
	if err := mgr.GetFieldIndexer().IndexField(context.Background(), &api.PoolGrant{}, nameIndex, byName); err != nil {
		return err
	}
	// The wait lets the cache catch up with the status that follows a create.
	soon := func(grant client.Object, q queue) {
		q.AddAfter(ctrl.Request{NamespacedName: client.ObjectKeyFromObject(grant)}, batchFor)
	}
	specOrLabels := predicate.Or(predicate.GenerationChangedPredicate{}, predicate.LabelChangedPredicate{})
	// At start the accounts bring every request, for much less work than the namespaces would.
	notAtStart := predicate.Funcs{CreateFunc: func(e event.CreateEvent) bool { return !e.IsInInitialList }}
	return ctrl.NewControllerManagedBy(mgr).Named("poolgrant").
		Watches(&api.PoolGrant{}, handler.Funcs{
			CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { soon(e.Object, q) },
			UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) { soon(e.ObjectNew, q) },
			DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { soon(e.Object, q) },
		}).
		Watches(&api.VSphereAccount{}, handler.EnqueueRequestsFromMapFunc(k.ofAccount), builder.WithPredicates(specOrLabels)).
		Watches(&core.Namespace{}, handler.EnqueueRequestsFromMapFunc(k.ofNamespace),
			builder.WithPredicates(predicate.LabelChangedPredicate{}, notAtStart)).
		Watches(&api.Pool{}, handler.EnqueueRequestsFromMapFunc(k.underPool), builder.WithPredicates(predicate.Funcs{UpdateFunc: rebound})).
		WatchesRawSource(source.Func(func(_ context.Context, q queue) error {
			k.dependents.start(q)
			k.env.Connections.OnChange(k.dependents.onChange)
			return nil
		})).
		WithOptions(controller.Options{MaxConcurrentReconciles: grantWorkers}).
		Complete(k.env.Finishing(k))
}

// ofAccount gives the namespaces that the account grants to, and those that have its PoolGrant.
func (k *grantKeeper) ofAccount(ctx context.Context, obj client.Object) []ctrl.Request {
	var selectors []labels.Selector
	for _, grant := range obj.(*api.VSphereAccount).Spec.Grants {
		if selector, err := metav1.LabelSelectorAsSelector(&grant.NamespaceSelector); err == nil {
			selectors = append(selectors, selector)
		}
	}
	var namespaces core.NamespaceList
	k.list(ctx, &namespaces)
	var requests []ctrl.Request
	for i := range namespaces.Items {
		namespace := &namespaces.Items[i]
		selected := slices.ContainsFunc(selectors, func(s labels.Selector) bool { return s.Matches(labels.Set(namespace.Labels)) })
		if selected && k.env.Serves(namespace.Name) {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKey{Namespace: namespace.Name, Name: obj.GetName()}})
		}
	}
	var grants api.PoolGrantList
	k.list(ctx, &grants, client.MatchingFields{nameIndex: obj.GetName()})
	for i := range grants.Items {
		requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&grants.Items[i])})
	}
	return requests
}

// ofNamespace gives the accounts that grant to the namespace. After an edit it is called with the old labels and the new.
func (k *grantKeeper) ofNamespace(ctx context.Context, obj client.Object) []ctrl.Request {
	if !k.env.Serves(obj.GetName()) {
		return nil
	}
	var accounts api.VSphereAccountList
	k.list(ctx, &accounts)
	var requests []ctrl.Request
	for i := range accounts.Items {
		if account := &accounts.Items[i]; access.Of(account, k.env.Namespace, obj.(*core.Namespace)).Denied() == nil {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKey{Namespace: obj.GetName(), Name: account.Name}})
		}
	}
	return requests
}

func (k *grantKeeper) underPool(_ context.Context, pool client.Object) []ctrl.Request {
	k.dependents.wake(dependency{topic: topicPoolObject, object: client.ObjectKeyFromObject(pool)})
	return nil
}

// rebound says that a Pool now has another pool, or none.
func rebound(e event.UpdateEvent) bool {
	was, is := &e.ObjectOld.(*api.Pool).Status, &e.ObjectNew.(*api.Pool).Status
	return was.ID != is.ID || was.VCenterUUID != is.VCenterUUID
}

// list reads the cache, which fails only while the operator stops.
func (k *grantKeeper) list(ctx context.Context, into client.ObjectList, options ...client.ListOption) {
	if err := k.client.List(ctx, into, append(options, client.UnsafeDisableDeepCopy)...); err != nil && ctx.Err() == nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not list what PoolGrants are made from")
	}
}
