package account

import (
	"context"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/controllerenv"
	"github.com/poolwright/poolwright/internal/poolgrant"
)

// +kubebuilder:rbac:groups=resource.vsphere.kubeform.com,resources=poolgrants,verbs=list;watch;create;delete
// +kubebuilder:rbac:groups=resource.vsphere.kubeform.com,resources=poolgrants/status,verbs=update
// +kubebuilder:rbac:groups=resource.vsphere.kubeform.com,resources=vsphereaccounts,verbs=get
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list;watch

// grantKeeper keeps a PoolGrant in each namespace that an account grants to. A request names the namespace and the
// account. Only the account's shard writes, and it asks vCenter nothing.
type grantKeeper struct {
	client client.Client
	// api reads past the cache.
	api client.Reader
	env controllerenv.Env
	// loginOf gives the state of an account's connection, which the account's own reconciler holds.
	loginOf    func(account string) login
	dependents *dependents
}

func (k *grantKeeper) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	err := k.keep(ctx, request.NamespacedName)
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return ctrl.Result{RequeueAfter: batchFor}, nil
	}
	// What is missing, or in a namespace that is being deleted, brings an event of its own.
	if apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, core.NamespaceTerminatingCause) {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, err
}

func (k *grantKeeper) keep(ctx context.Context, key client.ObjectKey) error {
	stored := &api.PoolGrant{}
	if err := k.client.Get(ctx, key, stored); client.IgnoreNotFound(err) != nil {
		return err
	}
	account := &api.VSphereAccount{}
	err := k.client.Get(ctx, client.ObjectKey{Name: key.Name}, account, client.UnsafeDisableDeepCopy)
	if err != nil || !k.env.Mine(account) {
		k.dependents.forget(key)
	}
	if apierrors.IsNotFound(err) {
		return k.removeWithoutAccount(ctx, stored)
	}
	if err != nil || !k.env.Mine(account) {
		return err
	}
	namespace := &core.Namespace{}
	if err := k.client.Get(ctx, client.ObjectKey{Name: key.Namespace}, namespace); err != nil {
		k.dependents.forget(key)
		return err
	}

	granted, exists := access.Of(account, k.env.Namespace, namespace), stored.UID != ""
	// One that someone else made, or an earlier account left, is replaced: its deletion brings the next pass.
	if granted.Denied() != nil || exists && !metav1.IsControlledBy(stored, account) {
		k.dependents.forget(key)
		return k.remove(ctx, stored)
	}
	if !exists {
		stored.ObjectMeta = metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, OwnerReferences: []metav1.OwnerReference{{
			APIVersion: api.SchemeGroupVersion.String(), Kind: kind, Name: account.Name, UID: account.UID, Controller: new(true),
		}}}
		if err := k.client.Create(ctx, stored); err != nil {
			return err
		}
	}
	wanted, err := k.describe(ctx, stored, granted)
	if err != nil || equality.Semantic.DeepEqual(&stored.Status, &wanted.Status) {
		return err
	}
	return k.client.Status().Update(ctx, wanted)
}

// describe gives the PoolGrant as it should be, and subscribes it to what that depends on.
func (k *grantKeeper) describe(ctx context.Context, stored *api.PoolGrant, granted access.Access) (*api.PoolGrant, error) {
	key := client.ObjectKeyFromObject(stored)
	for {
		wanted, login, scope := stored.DeepCopy(), k.loginOf(key.Name), granted.Offline()
		switch {
		case login.conn != nil:
			var err error
			if scope, err = granted.Scope(ctx, servedOnly{k.client, k.env.Serves}, login.conn); err != nil {
				return nil, err
			}
			poolgrant.Describe(wanted, scope, login.conn.Inventory())
		case login.trouble == api.ReasonConnecting && stored.Status.ObservedGeneration == stored.Generation:
			// A restart of the operator is no news, and the end of the login brings another pass.
		default:
			poolgrant.DescribeOffline(wanted, scope, login.trouble)
		}
		// What was read before a subscription began may have changed unseen, so read again.
		if gained := k.dependents.subscribe(key, dependenciesOf(key.Name, login.conn, scope)); !gained {
			return wanted, nil
		}
	}
}

// removeWithoutAccount deletes a PoolGrant that names no account. It falls to the shard that its own labels select.
func (k *grantKeeper) removeWithoutAccount(ctx context.Context, stored *api.PoolGrant) error {
	if stored.UID == "" || !k.env.Mine(stored) {
		return nil
	}
	// Another shard may have seen a new account before this one's cache has.
	if err := k.api.Get(ctx, client.ObjectKey{Name: stored.Name}, &api.VSphereAccount{}); !apierrors.IsNotFound(err) {
		return err
	}
	return k.remove(ctx, stored)
}

func (k *grantKeeper) remove(ctx context.Context, stored *api.PoolGrant) error {
	if stored.UID == "" || stored.DeletionTimestamp != nil {
		return nil
	}
	return k.client.Delete(ctx, stored, client.Preconditions{UID: &stored.UID})
}

// servedOnly finds no Pool outside --namespaces, where the cache would fail. The account's own status reports such an entry.
type servedOnly struct {
	client.Reader
	serves func(namespace string) bool
}

func (r servedOnly) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	if !r.serves(key.Namespace) {
		return apierrors.NewNotFound(api.Resource("pools"), key.Name)
	}
	return r.Reader.Get(ctx, key, obj, opts...)
}
