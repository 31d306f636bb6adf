// Package placement is the scheduler. It writes a Pool's status.placement and status.loan, and
// never to vCenter: the Pool controller acts on both.
//
// Pools that need something wait in queues. A pass over a queue takes its Pools in order of priority,
// on one set of readings. Each vCenter has a queue, and so has each use of extenders, so that
// neither a slow vCenter nor a slow extender holds up others.
package placement

import (
	"context"
	"maps"
	"sync"
	"time"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/controllerenv"
	"github.com/poolwright/poolwright/internal/scheduler"
	"github.com/poolwright/poolwright/internal/scheduler/extender"
	"github.com/poolwright/poolwright/providers"
)

// userKind is what the scheduler's Pools are to the connections.
const userKind = "Placement"

// The indexes of Pools.
const (
	queuedIndex   = "placement.queued"
	uidIndex      = "placement.uid"
	borrowerIndex = "placement.borrower"
)

// +kubebuilder:rbac:groups=resource.vsphere.kubeform.com,resources=pools,verbs=get;list;watch
// +kubebuilder:rbac:groups=resource.vsphere.kubeform.com,resources=pools/status,verbs=update
// +kubebuilder:rbac:groups=resource.vsphere.kubeform.com,resources=placementpolicies;vsphereaccounts,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list;watch

type reconciler struct {
	client    client.Client
	uncached  client.Reader
	env       controllerenv.Env
	assumed   *scheduler.AssumeCache
	extenders *extender.Config
	queues    *queues

	mu          sync.Mutex
	connections map[types.NamespacedName]connection
	// borrowed is when each nominee last took a loan.
	borrowed map[types.UID]time.Time
}

// Setup adds the scheduler.
func Setup(mgr ctrl.Manager, env controllerenv.Env) error {
	extenders, err := extender.NewConfig(env.AllowedExtenders, env.Dial, mgr.GetAPIReader())
	if err != nil {
		return err
	}
	s := &reconciler{
		client: mgr.GetClient(), uncached: mgr.GetAPIReader(), env: env, extenders: extenders,
		assumed: scheduler.NewAssumeCache(mgr.GetClient()), connections: map[types.NamespacedName]connection{},
		borrowed: map[types.UID]time.Time{},
	}
	s.queues = newQueues(s.pass)
	// An operator that stops before it leads never starts the queues, but their work queue has a goroutine already.
	context.AfterFunc(env.Halt, s.queues.pending.ShutDown)
	if err := mgr.Add(s.queues); err != nil {
		return err
	}
	for name, index := range indexes {
		if err := mgr.GetFieldIndexer().IndexField(context.Background(), &api.Pool{}, name,
			func(obj client.Object) []string { return index(obj.(*api.Pool)) }); err != nil {
			return err
		}
	}
	env.Connections.OnChange(func(conn *connect.Conn, change providers.Change) {
		if mayMakeRoom(change) {
			s.queues.requeueAll(conn.Server().UUID)
		}
	})
	everyQueued := handler.EnqueueRequestsFromMapFunc(s.everyQueued)
	return ctrl.NewControllerManagedBy(mgr).Named("placement").
		Watches(&api.Pool{}, handler.Funcs{
			CreateFunc: func(ctx context.Context, e event.CreateEvent, q workQueue) { s.poolChanged(ctx, nil, e.Object, q) },
			UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q workQueue) {
				s.poolChanged(ctx, e.ObjectOld, e.ObjectNew, q)
			},
			DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q workQueue) { s.poolChanged(ctx, e.Object, nil, q) },
		}).
		Watches(&api.PlacementPolicy{}, everyQueued).
		Watches(&api.VSphereAccount{}, everyQueued).
		Watches(&core.Namespace{}, everyQueued, builder.WithPredicates(predicate.LabelChangedPredicate{})).
		WatchesRawSource(env.Wakes(userKind)).
		Complete(env.Finishing(s))
}

var indexes = map[string]func(*api.Pool) []string{
	queuedIndex: func(p *api.Pool) []string {
		if scheduler.NeedsParent(p) || lends(p) {
			return []string{"true"}
		}
		return nil
	},
	uidIndex: func(p *api.Pool) []string {
		if p.Spec.Placement != nil {
			return []string{string(p.UID)}
		}
		return nil
	},
	borrowerIndex: func(p *api.Pool) []string {
		var uids []string
		for _, uid := range borrowersOf(p) {
			uids = append(uids, string(uid))
		}
		return uids
	},
}

// lends also holds for a deleted Pool. Its deletion can wait for months, and its VMs need their reservation meanwhile.
func lends(p *api.Pool) bool { return p.Status.Loan != nil }

func borrowersOf(p *api.Pool) []types.UID {
	if p.Status.Loan == nil {
		return nil
	}
	return p.Status.Loan.Borrowers
}

// list gives Pools that are shared with the cache.
func (s *reconciler) list(ctx context.Context, index, value string) ([]api.Pool, error) {
	var pools api.PoolList
	err := s.client.List(ctx, &pools, client.MatchingFields{index: value}, client.UnsafeDisableDeepCopy)
	return pools.Items, err
}

func (s *reconciler) requests(ctx context.Context, index, value string) []reconcile.Request {
	pools, err := s.list(ctx, index, value)
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not list Pools")
	}
	requests := make([]reconcile.Request, len(pools))
	for i := range pools {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&pools[i])
	}
	return requests
}

func (s *reconciler) everyQueued(ctx context.Context, _ client.Object) []reconcile.Request {
	return s.requests(ctx, queuedIndex, "true")
}

type workQueue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// poolChanged wakes whatever a change concerns. Either side is nil for a Pool that came or went.
func (s *reconciler) poolChanged(ctx context.Context, before, after client.Object, q workQueue) {
	was, is := &api.Pool{}, &api.Pool{}
	if before != nil {
		was = before.(*api.Pool)
	}
	if after != nil {
		is = after.(*api.Pool)
	}
	if before != nil && was.UID != is.UID {
		s.assumed.Forget(was.UID)
		s.noteLoan(was.UID, time.Time{})
	}
	// Any Pool, placed by us or not, may be a target or a neighbour that affinity counts, and its pool takes room.
	affectsOthers := was.Status.ID != is.Status.ID || !maps.Equal(was.Labels, is.Labels) || was.UID != is.UID
	if !involved(was) && !involved(is) {
		hasPool := was.Status.ID != "" || is.Status.ID != ""
		if affectsOthers && hasPool {
			s.queues.requeueAll("")
		}
		return
	}
	if !affectsOthers && !differs(was, is) {
		return
	}
	s.queues.requeueAll("")
	for _, side := range []*api.Pool{was, is} {
		if side.Name != "" {
			q.Add(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(side)})
		}
		for _, uid := range borrowersOf(side) {
			for _, borrower := range s.requests(ctx, uidIndex, string(uid)) {
				q.Add(borrower)
			}
		}
	}
}

func involved(p *api.Pool) bool {
	return p.Spec.Placement != nil || p.Status.Placement != nil || p.Status.Loan != nil
}

func differs(a, b *api.Pool) bool {
	return !sameForScheduling(a, b) || api.Paused(a) != api.Paused(b) || a.AwaitsVMs() != b.AwaitsVMs() ||
		scheduler.CanResize(a) != scheduler.CanResize(b)
}

// sameForScheduling says that a decision made on one version of a Pool holds for the other.
func sameForScheduling(a, b *api.Pool) bool {
	return a.UID == b.UID && a.Generation == b.Generation && a.Status.ID == b.Status.ID &&
		(a.Status.Intent == nil) == (b.Status.Intent == nil) && (a.Status.Binding == nil) == (b.Status.Binding == nil) &&
		equality.Semantic.DeepEqual(a.Status.Placement, b.Status.Placement) && equality.Semantic.DeepEqual(a.Status.Loan, b.Status.Loan)
}

// mayMakeRoom says that a target might now take a Pool that it would not before. A new pool frees nothing.
func mayMakeRoom(c providers.Change) bool {
	switch {
	case c.All:
		return true
	case c.Before == nil: // a new pool, or a VM folder
		return false
	case c.After == nil:
		return true
	}
	was, is := c.Before, c.After
	return was.Settings != is.Settings || was.Parent != is.Parent || was.Name != is.Name || was.Paused != is.Paused ||
		len(is.VMs) < len(was.VMs)
}
