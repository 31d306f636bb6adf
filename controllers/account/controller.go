// Package account reports whether a VSphereAccount can log in, and whether the pools that it grants exist.
// It also shows each namespace its grants, in a PoolGrant.
package account

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/controllerenv"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/suggest"
	"github.com/poolwright/poolwright/providers"
)

const (
	kind      = "VSphereAccount"
	rootIndex = "account.root"
	// batchFor makes one look at an account serve for many new pools.
	batchFor = 250 * time.Millisecond
)

// +kubebuilder:rbac:groups=resource.vsphere.kubeform.com,resources=vsphereaccounts;pools,verbs=list;watch
// +kubebuilder:rbac:groups=resource.vsphere.kubeform.com,resources=vsphereaccounts/status,verbs=update

type reconciler struct {
	client client.Client
	env    controllerenv.Env

	mu sync.Mutex
	// logins has each account's connection, to tell whom its changes concern.
	logins map[types.NamespacedName]login
	// dependents are the PoolGrants.
	dependents *dependents
}

// login is an account's connection, or the reason that it has none.
type login struct {
	conn    *connect.Conn
	trouble api.Reason
}

// Setup adds the controller.
func Setup(mgr ctrl.Manager, env controllerenv.Env) error {
	r := &reconciler{client: mgr.GetClient(), env: env, logins: map[types.NamespacedName]login{}, dependents: newDependents()}
	grants := &grantKeeper{client: r.client, api: mgr.GetAPIReader(), env: env, loginOf: r.loginOf, dependents: r.dependents}
	if err := grants.setup(mgr); err != nil {
		return err
	}
	if err := mgr.GetFieldIndexer().IndexField(context.Background(), &api.VSphereAccount{}, rootIndex, rootPools); err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(mgr).Named("account").
		For(&api.VSphereAccount{},
			builder.WithPredicates(predicate.Or(predicate.GenerationChangedPredicate{}, predicate.LabelChangedPredicate{}))).
		Watches(&api.Pool{}, handler.EnqueueRequestsFromMapFunc(r.granting)).
		WatchesRawSource(env.Wakes(kind)).
		WatchesRawSource(source.Func(r.watchPaths)).
		Complete(env.Finishing(r))
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	user := connect.User{Kind: kind, NamespacedName: request.NamespacedName}
	account := &api.VSphereAccount{}
	err := r.client.Get(ctx, request.NamespacedName, account)
	if err != nil || !r.env.Mine(account) {
		r.env.Connections.Release(user)
		r.track(request.NamespacedName, login{})
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}

	conn, err := r.env.Connections.Get(ctx, user, types.NamespacedName{Namespace: r.env.Namespace, Name: account.Spec.SecretRef.Name})
	current := login{conn: conn}
	if trouble := problem.From(err); trouble != nil {
		current.trouble = trouble.Reason
	}
	r.track(request.NamespacedName, current)
	if faults := account.Validate(); len(faults) > 0 {
		err = problem.New(api.ReasonInvalidSpec, "%v", faults.ToAggregate())
	} else if err == nil {
		err = r.checkGrants(ctx, account, conn)
	}
	outcome := problem.From(err)
	switch {
	case err == nil:
		outcome = problem.New(api.ReasonSynced, "Logged in to %s.", conn.Address)
	case outcome == nil:
		return ctrl.Result{}, err
	case outcome.Reason == api.ReasonConnecting && account.Status.ObservedGeneration == account.Generation:
		return ctrl.Result{}, nil // A restart of the operator is no news about the account.
	}
	return r.report(ctx, account, outcome)
}

func (r *reconciler) report(ctx context.Context, account *api.VSphereAccount, outcome *problem.Problem) (ctrl.Result, error) {
	if account.DeletionTimestamp != nil && outcome.Reason == api.ReasonSynced {
		outcome = problem.New(api.ReasonInUse,
			"Deletion waits until no Pool names this account in spec.accountRef. Until then it serves them.")
	}
	before := account.Status.DeepCopy()
	account.Status.SetReady(account, outcome.Reason, outcome.Message)
	if equality.Semantic.DeepEqual(before, &account.Status) {
		return ctrl.Result{RequeueAfter: r.env.Resync}, nil
	}
	switch err := r.client.Status().Update(ctx, account); {
	case apierrors.IsConflict(err):
		return ctrl.Result{RequeueAfter: batchFor}, nil
	case err != nil:
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if api.FindCondition(account.Status.Conditions, api.ConditionStalled) != nil {
		r.env.Events.Warning(account, outcome.Reason, outcome.Message)
	}
	// Look again once the cache has this write: until then an outcome that changes back would seem to be recorded.
	return ctrl.Result{RequeueAfter: batchFor}, nil
}

// checkGrants names the first pool that a grant is under and that is not there.
func (r *reconciler) checkGrants(ctx context.Context, account *api.VSphereAccount, conn *connect.Conn) error {
	for i, grant := range account.Spec.Grants {
		for j, root := range grant.Under {
			field := fmt.Sprintf("spec.grants[%d].under[%d]", i, j)
			if root.PoolRef != nil {
				if err := r.checkPool(ctx, field, keyOf(root.PoolRef), conn); err != nil {
					return err
				}
			} else if _, ok := conn.Inventory().Resolve(root.Path); !ok {
				missing := problem.New(api.ReasonParentNotFound,
					"%s: vCenter has no cluster or pool at %q, so this entry grants nothing. "+
						"Correct the path, or create the pool.", field, root.Path)
				if meant, found := suggest.Among(conn.Inventory()).ByPath(root.Path); found {
					missing.Message += fmt.Sprintf(" Did you mean %q?", meant)
				}
				return missing
			}
		}
	}
	return nil
}

func (r *reconciler) checkPool(ctx context.Context, field string, key types.NamespacedName, conn *connect.Conn) error {
	if !r.env.Serves(key.Namespace) {
		return problem.New(api.ReasonInvalidSpec,
			"%s: namespace %q is not among the operator's --namespaces. Add it there, or name the pool by path.", field, key.Namespace)
	}
	pool := &api.Pool{}
	switch err := r.client.Get(ctx, key, pool); {
	case apierrors.IsNotFound(err):
		return problem.New(api.ReasonParentNotFound,
			"%s: Pool %s does not exist, so this entry grants nothing. Create it, or remove the entry.", field, key)
	case err != nil:
		return err
	case pool.Status.ID == "":
		return problem.New(api.ReasonParentNotReady, "%s: Pool %s has no pool in vCenter yet. Its status says why.", field, key)
	case pool.Status.VCenterUUID != conn.Server().UUID:
		return problem.New(api.ReasonParentNotReady, "%s: Pool %s is on another vCenter than this account. Name a Pool on %s.", field, key,
			conn.Address)
	}
	return nil
}

func keyOf(ref *api.NamespacedReference) types.NamespacedName {
	return types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}
}

func rootPools(obj client.Object) []string {
	var keys []string
	for _, grant := range obj.(*api.VSphereAccount).Spec.Grants {
		for _, root := range grant.Under {
			if root.PoolRef != nil {
				keys = append(keys, keyOf(root.PoolRef).String())
			}
		}
	}
	return keys
}

// granting gives the accounts that have a grant under the Pool.
func (r *reconciler) granting(ctx context.Context, pool client.Object) []ctrl.Request {
	var accounts api.VSphereAccountList
	if err := r.client.List(ctx, &accounts, client.MatchingFields{rootIndex: client.ObjectKeyFromObject(pool).String()},
		client.UnsafeDisableDeepCopy); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not list accounts")
	}
	var requests []ctrl.Request
	for i := range accounts.Items {
		requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&accounts.Items[i])})
	}
	return requests
}

// track notes an account's login. The zero login stands for none.
func (r *reconciler) track(account types.NamespacedName, current login) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.logins[account] == current {
		return
	}
	r.logins[account] = current
	if current == (login{}) {
		delete(r.logins, account)
	}
	r.dependents.wake(dependency{topic: topicLogin, object: account})
}

func (r *reconciler) loginOf(account string) login {
	r.mu.Lock()
	defer r.mu.Unlock()
	return cmp.Or(r.logins[types.NamespacedName{Name: account}], login{trouble: api.ReasonConnecting})
}

// watchPaths wakes accounts when a path in their vCenter comes or goes.
func (r *reconciler) watchPaths(_ context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
	r.env.Connections.OnChange(func(changed *connect.Conn, c providers.Change) {
		samePath := c.Before != nil && c.After != nil && c.Before.Name == c.After.Name && c.Before.Parent == c.After.Parent
		if samePath || c.Folder != "" {
			return
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		for account, login := range r.logins {
			if login.conn == changed {
				queue.AddAfter(ctrl.Request{NamespacedName: account}, batchFor)
			}
		}
	})
	return nil
}
