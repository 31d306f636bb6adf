// Package inuse keeps Secrets and accounts from going before the Pools that need them to finish deleting.
// Every shard runs it for all Pools, so all shards want the same for each object.
package inuse

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/controllerenv"
)

const (
	// remindEvery spaces the events on an object that waits to be deleted.
	remindEvery = time.Minute
	namesShown  = 5
)

// +kubebuilder:rbac:groups="",resources=secrets,verbs=list;watch;patch
// +kubebuilder:rbac:groups=resource.vsphere.kubeform.com,resources=pools,verbs=list;watch
// +kubebuilder:rbac:groups=resource.vsphere.kubeform.com,resources=vsphereaccounts,verbs=list;watch;patch

// Setup adds two controllers: one for Secrets, one for accounts.
func Setup(mgr ctrl.Manager, env controllerenv.Env) error {
	return errors.Join(
		setup(mgr, env, "secret-in-use", func() client.Object { return controllerenv.SecretMetadata() }, poolsOfSecret(env),
			accountsOfSecret(env)),
		setup(mgr, env, "account-in-use", func() client.Object { return &api.VSphereAccount{} }, poolsOfAccount(env)),
	)
}

func setup(mgr ctrl.Manager, env controllerenv.Env, name string, empty func() client.Object, holders ...holder) error {
	r := &reconciler{
		cache: mgr.GetCache(), live: mgr.GetAPIReader(), writer: mgr.GetClient(), events: env.Events,
		empty: empty, holders: holders, reminded: map[types.NamespacedName]time.Time{}, released: map[types.NamespacedName]bool{},
	}
	b := ctrl.NewControllerManagedBy(mgr).Named(name).Watches(empty(), &handler.EnqueueRequestForObject{})
	for _, h := range holders {
		if err := mgr.GetFieldIndexer().IndexField(context.Background(), h.kind, h.index, h.keys); err != nil {
			return err
		}
		b = b.Watches(h.kind, r.handler(h))
	}
	return b.Complete(env.Finishing(r))
}

// reconciler has one worker.
type reconciler struct {
	cache, live client.Reader
	writer      client.Writer
	events      *controllerenv.Events
	empty       func() client.Object
	holders     []holder
	reminded    map[types.NamespacedName]time.Time
	// released has the objects that we let go of, and have seen no holder of since. If the finalizer
	// is back on one, an operator that serves other namespaces wants it, and we do not fight.
	released map[types.NamespacedName]bool
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	obj := r.empty()
	if err := r.cache.Get(ctx, request.NamespacedName, obj); err != nil {
		delete(r.reminded, request.NamespacedName)
		delete(r.released, request.NamespacedName)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	var names []string
	for _, h := range r.holders {
		found, err := h.cached(ctx, r.cache, request.NamespacedName)
		if err != nil {
			return ctrl.Result{}, err
		}
		names = append(names, found...)
	}

	used, held := len(names) > 0, controllerutil.ContainsFinalizer(obj, api.InUseFinalizer)
	terminating := obj.GetDeletionTimestamp() != nil
	if used || terminating {
		delete(r.released, request.NamespacedName)
	}
	switch {
	case used && held && terminating:
		r.remind(obj, names)
		return ctrl.Result{RequeueAfter: 10 * remindEvery}, nil
	case used && !held && !terminating:
		_, err := r.patch(ctx, obj, controllerutil.AddFinalizer)
		return ctrl.Result{}, err
	case !used && held && !r.released[request.NamespacedName]:
		return r.release(ctx, obj)
	}
	return ctrl.Result{}, nil
}

// release takes the finalizer off, unless the API server knows of a holder that the cache does not.
func (r *reconciler) release(ctx context.Context, obj client.Object) (ctrl.Result, error) {
	for _, h := range r.holders {
		switch found, err := h.exists(ctx, r.live, client.ObjectKeyFromObject(obj)); {
		case err != nil:
			return ctrl.Result{}, fmt.Errorf("look for holders: %w", err)
		case found:
			return ctrl.Result{RequeueAfter: 5 * time.Second}, nil
		}
	}
	done, err := r.patch(ctx, obj, controllerutil.RemoveFinalizer)
	r.released[client.ObjectKeyFromObject(obj)] = done
	return ctrl.Result{}, err
}

// patch sends nothing but the finalizers, so what the cache has stripped stays in the object.
func (r *reconciler) patch(ctx context.Context, obj client.Object, edit func(client.Object, string) bool) (done bool, err error) {
	before := obj.DeepCopyObject().(client.Object)
	edit(obj, api.InUseFinalizer)
	err = r.writer.Patch(ctx, obj, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	if apierrors.IsConflict(err) {
		return false, nil // The newer version is on its way through the watch.
	}
	return err == nil, client.IgnoreNotFound(err)
}

func (r *reconciler) remind(obj client.Object, names []string) {
	key := client.ObjectKeyFromObject(obj)
	if time.Since(r.reminded[key]) < remindEvery {
		return
	}
	r.reminded[key] = time.Now()
	slices.Sort(names)
	if len(names) > namesShown {
		names = append(names[:namesShown], "others")
	}
	r.events.Warning(obj, api.ReasonInUse, fmt.Sprintf(
		"Deletion waits, as it is in use by %s. It goes on working until no Pool needs it. "+
			"To change credentials, edit the Secret in place.",
		strings.Join(names, ", ")))
}
