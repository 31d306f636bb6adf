package inuse

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/controllerenv"
)

const (
	// batchFor makes one look serve for all the Pools that are deleted together.
	batchFor = 100 * time.Millisecond
	pageSize = 500
)

// holder is one way in which objects of one kind hold others.
type holder struct {
	kind    client.Object
	label   string
	newList func() client.ObjectList
	index   string
	// holds gives the objects that obj holds.
	holds func(obj client.Object) []types.NamespacedName
	// namespaces gives where the holders of an object may be. The empty name is everywhere.
	namespaces func(held types.NamespacedName) []string
}

func poolsOfSecret(env controllerenv.Env) holder {
	return holder{
		kind: &api.Pool{}, label: "Pool", index: "inuse.secret",
		newList: func() client.ObjectList { return &api.PoolList{} },
		holds: func(obj client.Object) (secrets []types.NamespacedName) {
			pool := obj.(*api.Pool)
			if name := pool.Spec.ProviderRef.Name; name != "" {
				secrets = append(secrets, types.NamespacedName{Namespace: pool.Namespace, Name: name})
			}
			if ref := pool.Spec.BackendRef; ref != nil {
				secrets = append(secrets, types.NamespacedName{Namespace: pool.Namespace, Name: ref.Name})
			}
			return secrets
		},
		namespaces: func(secret types.NamespacedName) []string {
			if !env.Serves(secret.Namespace) {
				return nil
			}
			return []string{secret.Namespace}
		},
	}
}

// accountsOfSecret passes the hold of Pools on an account along to its Secret.
func accountsOfSecret(env controllerenv.Env) holder {
	return holder{
		kind: &api.VSphereAccount{}, label: "VSphereAccount", index: "inuse.secret",
		newList: func() client.ObjectList { return &api.VSphereAccountList{} },
		holds: func(obj client.Object) []types.NamespacedName {
			if !controllerutil.ContainsFinalizer(obj, api.InUseFinalizer) {
				return nil
			}
			return []types.NamespacedName{{Namespace: env.Namespace, Name: obj.(*api.VSphereAccount).Spec.SecretRef.Name}}
		},
		namespaces: func(secret types.NamespacedName) []string {
			if secret.Namespace != env.Namespace {
				return nil
			}
			return []string{metav1.NamespaceAll}
		},
	}
}

func poolsOfAccount(env controllerenv.Env) holder {
	return holder{
		kind: &api.Pool{}, label: "Pool", index: "inuse.account",
		newList: func() client.ObjectList { return &api.PoolList{} },
		holds: func(obj client.Object) []types.NamespacedName {
			pool := obj.(*api.Pool)
			// Anyone can name an account. A Pool that was refused, and has nothing to clean up, must not pin it.
			ready := api.FindCondition(pool.Status.Conditions, api.ConditionReady)
			refused := ready != nil && ready.Reason == string(api.ReasonNotGranted) &&
				!controllerutil.ContainsFinalizer(pool, api.Finalizer)
			if pool.Spec.AccountRef == nil || refused {
				return nil
			}
			return []types.NamespacedName{{Name: pool.Spec.AccountRef.Name}}
		},
		namespaces: func(types.NamespacedName) []string {
			if len(env.Namespaces) > 0 {
				return env.Namespaces
			}
			return []string{metav1.NamespaceAll}
		},
	}
}

func (h holder) keys(obj client.Object) []string {
	var keys []string
	for _, held := range h.holds(obj) {
		keys = append(keys, held.String())
	}
	return keys
}

// cached names a few of the holders of an object: one more than an event shows.
func (h holder) cached(ctx context.Context, cache client.Reader, held types.NamespacedName) ([]string, error) {
	list := h.newList()
	if err := cache.List(ctx, list, client.MatchingFields{h.index: held.String()}, client.Limit(namesShown+1),
		client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	var names []string
	err := meta.EachListItem(list, func(item runtime.Object) error {
		obj := item.(client.Object)
		name := obj.GetName()
		if obj.GetNamespace() != "" {
			name = obj.GetNamespace() + "/" + name
		}
		names = append(names, h.label+" "+name)
		return nil
	})
	return names, err
}

// exists asks the API server, page by page, whether the object has a holder in any shard.
func (h holder) exists(ctx context.Context, live client.Reader, held types.NamespacedName) (bool, error) {
	for _, namespace := range h.namespaces(held) {
		for page := (client.ListOptions{Namespace: namespace, Limit: pageSize}); ; {
			list := h.newList()
			if err := live.List(ctx, list, &page); err != nil {
				return false, err
			}
			items, err := meta.ExtractList(list)
			if err != nil {
				return false, err
			}
			if slices.ContainsFunc(items, func(item runtime.Object) bool { return slices.Contains(h.holds(item.(client.Object)), held) }) {
				return true, nil
			}
			if page.Continue = list.GetContinue(); page.Continue == "" {
				break
			}
		}
	}
	return false, nil
}

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// handler queues an object only when it gains its first holder or loses one, so that
// creating Pools and writing their status cost nothing, however many share a Secret.
func (r *reconciler) handler(h holder) handler.EventHandler {
	changed := func(ctx context.Context, q queue, before, after []types.NamespacedName) {
		for _, key := range after {
			if !slices.Contains(before, key) && !r.isHeld(ctx, key) {
				q.Add(ctrl.Request{NamespacedName: key})
			}
		}
		for _, key := range before {
			if !slices.Contains(after, key) {
				q.AddAfter(ctrl.Request{NamespacedName: key}, batchFor)
			}
		}
	}
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { changed(ctx, q, nil, h.holds(e.Object)) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
			changed(ctx, q, h.holds(e.ObjectOld), h.holds(e.ObjectNew))
		},
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { changed(ctx, q, h.holds(e.Object), nil) },
	}
}

// isHeld may be stale: if the finalizer has just come off, that change queues the object.
func (r *reconciler) isHeld(ctx context.Context, key types.NamespacedName) bool {
	obj := r.empty()
	return r.cache.Get(ctx, key, obj) == nil && controllerutil.ContainsFinalizer(obj, api.InUseFinalizer)
}
