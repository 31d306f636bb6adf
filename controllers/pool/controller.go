// Package pool keeps each Pool's resource pool as written. It decides when a Pool gets a pass, runs the loop of
// internal/pool/converge for it, and reports the outcome. docs/architecture.md explains its concurrency.
package pool

import (
	"context"
	"maps"
	"slices"
	"time"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/controllerenv"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

// +kubebuilder:rbac:groups=resource.vsphere.kubeform.com,resources=pools,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=resource.vsphere.kubeform.com,resources=pools/status,verbs=update
// +kubebuilder:rbac:groups=resource.vsphere.kubeform.com,resources=vsphereaccounts,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list;watch

// unmarkedIndex finds the Pools that are bound to a pool by its id alone, with no mark.
const unmarkedIndex = "unmarkedID"

type reconciler struct {
	controllerenv.Env
	client client.Client
	// api reads past the cache.
	api client.Reader
	// configMaps caches those that Pools publish.
	configMaps client.Reader

	memories  *memories
	index     *dependencyIndex
	workers   *controllerenv.WorkerLimiter
	locks     *locks
	vmWatches *vmWatches
	prover    *prover
	authors   *authors
	// started is when this process began to act. One before it may have had a create in flight until then.
	started time.Time
}

// Setup adds the controller to a manager.
func Setup(mgr ctrl.Manager, env controllerenv.Env) error {
	r := &reconciler{
		Env: env, client: mgr.GetClient(), api: mgr.GetAPIReader(), memories: newMemories(), index: newDependencyIndex(), locks: newLocks(),
	}
	r.vmWatches, r.prover, r.authors = newVMWatches(r.index), newProver(), newAuthors()
	// A pass spends about half its time on Kubernetes, so twice the request cap keeps vCenter's share full.
	r.workers = controllerenv.NewWorkerLimiter(2*env.Concurrency, r.index.wake)

	if err := mgr.GetFieldIndexer().IndexField(context.Background(), &api.Pool{}, unmarkedIndex, unmarkedID); err != nil {
		return err
	}
	if err := mgr.GetFieldIndexer().IndexField(context.Background(), &api.Pool{}, folderIndex, folderID); err != nil {
		return err
	}
	configMaps, err := r.watchConfigMaps(mgr)
	if err != nil {
		return err
	}
	if err := mgr.Add(&poolCounter{pools: env.CachedPools, mine: env.Mine}); err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(mgr).
		For(&api.Pool{}, builder.WithPredicates(predicate.Funcs{UpdateFunc: needsPass})).
		Watches(&api.Pool{}, r.index.onObject(), builder.WithPredicates(predicate.Funcs{UpdateFunc: concernsOthers})).
		Watches(&api.Pool{}, r.index.onClaims(), builder.WithPredicates(predicate.Funcs{UpdateFunc: changesClaims})).
		Watches(&api.VSphereAccount{}, r.index.onClaims(), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&api.VSphereAccount{}, r.index.onObject(), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&core.Namespace{}, r.index.onObject(), builder.WithPredicates(predicate.LabelChangedPredicate{})).
		WatchesRawSource(source.Func(r.start)).
		WatchesRawSource(configMaps).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: r.workers.Workers(),
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](soon, retryFailed),
			UsePriorityQueue:        new(true),
		}).
		Complete(env.Finishing(r))
}

func (r *reconciler) start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	r.started, r.authors.stopping = time.Now(), ctx
	r.index.start(queue.(priorityqueue.PriorityQueue[reconcile.Request])) //nolint:forcetypeassert // Setup asks for one.
	r.Connections.OnChange(r.index.onChange)
	r.Connections.OnChange(r.vmWatches.onChange)
	// A connection wakes all its Pools at once. Those with no status to show go first, and those whose pool was edited.
	r.Connections.OnWake(controllerenv.PoolUserKind, func(name client.ObjectKey) {
		if r.memories.editAwaitsLogin(name) || r.changedInVCenter(ctx, name) {
			r.index.wake(name)
		} else {
			r.index.wakeAtLowPriority(name)
		}
	})
	return nil
}

// changedInVCenter says that a Pool's pool is gone, or has another name, parent, mark or settings than status last
// showed. It only orders the passes, so it leaves out tags and permissions, which would take requests to read.
func (r *reconciler) changedInVCenter(ctx context.Context, name client.ObjectKey) bool {
	var pool api.Pool
	conn := r.Connections.Latest(controllerenv.PoolUser(name))
	if conn == nil || r.client.Get(ctx, name, &pool, client.UnsafeDisableDeepCopy) != nil || pool.Status.Observed == nil {
		return false
	}
	live, exists := conn.Inventory().Pool(providers.ID(pool.Status.ID))
	was, is := pool.Status.Observed, plan.Describe(live.Name, live.Parent, live.Settings)
	moved := was.PoolName() != is.PoolName() || !ptr.Equal(was.ParentResourcePoolID, is.ParentResourcePoolID)
	binding := pool.Status.Binding
	lostMark := binding != nil && binding.Marked && live.Owner != binding.Owner
	return !exists || moved || lostMark || plan.SettingsOf(was) != plan.SettingsOf(is)
}

// needsPass leaves out the updates that a pass makes itself.
func needsPass(e event.UpdateEvent) bool {
	was, is := asPool(e.ObjectOld), asPool(e.ObjectNew)
	edited := was.UID != is.UID || was.Generation != is.Generation ||
		!maps.Equal(was.Annotations, is.Annotations) || !maps.Equal(was.Labels, is.Labels)
	finalizersInOrder := is.DeletionTimestamp == nil && slices.Contains(is.Finalizers, api.Finalizer) &&
		!slices.Contains(is.Finalizers, api.KubeformFinalizer)
	finalizersDisturbed := !slices.Equal(was.Finalizers, is.Finalizers) && !finalizersInOrder
	statusLost := was.Status.ID != "" && was.Status.ID != is.Status.ID || was.Status.ObservedGeneration > is.Status.ObservedGeneration
	schedulerWrote := !equality.Semantic.DeepEqual(was.Status.Placement, is.Status.Placement) ||
		!equality.Semantic.DeepEqual(was.Status.Loan, is.Status.Loan)
	return edited || finalizersDisturbed || statusLost || schedulerWrote
}

// concernsOthers passes what a child or a grant reads of a Pool.
func concernsOthers(e event.UpdateEvent) bool {
	was, is := asPool(e.ObjectOld), asPool(e.ObjectNew)
	return was.Generation != is.Generation || was.Status.ObservedGeneration != is.Status.ObservedGeneration ||
		was.Status.ID != is.Status.ID || was.Status.VCenterUUID != is.Status.VCenterUUID || was.Status.Phase != is.Status.Phase
}

func unmarkedID(obj client.Object) []string {
	if status := &asPool(obj).Status; status.Binding != nil && !status.Binding.Marked {
		return []string{status.ID}
	}
	return nil
}

// boundTo is observe.Observer.BoundTo.
func (r *reconciler) boundTo(ctx context.Context, id providers.ID) ([]api.Pool, error) {
	var pools api.PoolList
	err := r.client.List(ctx, &pools, client.MatchingFields{unmarkedIndex: string(id)})
	return pools.Items, err
}

func asPool(obj client.Object) *api.Pool {
	return obj.(*api.Pool) //nolint:forcetypeassert // Only Pools are handed in.
}
