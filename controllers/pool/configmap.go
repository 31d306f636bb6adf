package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/retry"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/publish"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch;create;patch;delete

const (
	// controllerIndex finds ConfigMaps by the UID of the object that controls them.
	controllerIndex = "controller"
	// retryConfigMap is short because nothing tells us when someone else's ConfigMap gets out of the way.
	retryConfigMap = 10 * time.Second
)

// watchConfigMaps caches the Pools' own ConfigMaps, and no other. The manager's cache cannot: it has one selector for
// each kind, and that is the sets'.
func (r *reconciler) watchConfigMaps(mgr ctrl.Manager) (source.Source, error) {
	options := cache.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(),
		DefaultLabelSelector: labels.SelectorFromSet(labels.Set{api.PoolConfigMapLabel: "true"}),
		DefaultTransform:     cache.TransformStripManagedFields(),
	}
	if len(r.Namespaces) > 0 {
		options.DefaultNamespaces = map[string]cache.Config{}
		for _, namespace := range r.Namespaces {
			options.DefaultNamespaces[namespace] = cache.Config{}
		}
	}
	own, err := cache.New(mgr.GetConfig(), options)
	if err != nil {
		return nil, err
	}
	r.configMaps = own
	byController := func(obj client.Object) []string {
		if controller := metav1.GetControllerOf(obj); controller != nil {
			return []string{string(controller.UID)}
		}
		return nil
	}
	toPool := handler.EnqueueRequestForOwner(mgr.GetScheme(), mgr.GetRESTMapper(), &api.Pool{}, handler.OnlyControllerOwner())
	return source.Kind[client.Object](own, &core.ConfigMap{}, toPool),
		errors.Join(own.IndexField(context.Background(), &core.ConfigMap{}, controllerIndex, byController), mgr.Add(own))
}

// publish keeps the Pool's ConfigMap. It comes before the report, so that whoever waits for Ready finds the ConfigMap.
func (p *pass) publish(ctx context.Context) {
	if p.pool.DeletionTimestamp != nil {
		return // Kubernetes deletes the ConfigMap after the Pool.
	}
	err := p.keepConfigMap(ctx)
	if err == nil {
		return
	}
	result := &p.loop.Plan
	result.Refusal = cmp.Or(result.Refusal, problem.From(err), problem.New(api.ReasonFailedConfigMap, "Cannot %v. This is retried.", err))
	result.Recheck = min(cmp.Or(result.Recheck, retryConfigMap), retryConfigMap)
}

func (p *pass) keepConfigMap(ctx context.Context) error {
	var owned core.ConfigMapList
	err := p.configMaps.List(ctx, &owned, client.InNamespace(p.pool.Namespace), client.MatchingFields{controllerIndex: string(p.pool.UID)})
	if err != nil {
		return fmt.Errorf("list the Pool's ConfigMaps: %w", err)
	}
	outdated := owned.Items
	if wanted := p.pool.Spec.ConfigMap; wanted != nil {
		data, known := p.configMapData()
		if !known {
			return nil // Its readers are better served by the last values than by none.
		}
		current := func(c core.ConfigMap) bool { return c.Name == wanted.Name && maps.Equal(c.Data, data) }
		if !slices.ContainsFunc(owned.Items, current) {
			raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
			if err := retry.OnError(retry.DefaultRetry, raced,
				func() error { return p.writeConfigMap(ctx, wanted.Name, data) }); err != nil {
				return fmt.Errorf("write the ConfigMap %q: %w", wanted.Name, err)
			}
		}
		outdated = slices.DeleteFunc(outdated, func(c core.ConfigMap) bool { return c.Name == wanted.Name })
	}
	for i := range outdated {
		old := &outdated[i]
		// If it has changed since the cache saw it, it may no longer be ours. That change brings another pass.
		err := p.client.Delete(ctx, old, client.Preconditions{UID: &old.UID, ResourceVersion: &old.ResourceVersion})
		if client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
			return fmt.Errorf("delete the ConfigMap %q: %w", old.Name, err)
		}
	}
	return nil
}

// configMapData gives false until the pool exists, and the folder too if there is to be one.
// A reader that found no folder would put its VMs at the top of the datacenter.
func (p *pass) configMapData() (map[string]string, bool) {
	live, folder := p.loop.Plan.Live, p.pool.Status.Folder
	if live == nil || live.Path == "" {
		return nil, false
	}
	cluster, known := p.conn.Inventory().Cluster(live.Cluster)
	place := publish.Place{Address: p.conn.Address, Cluster: cluster, ID: live.ID, Path: live.Path}
	if p.pool.Spec.Folder == "" {
		return publish.Data(place), known
	}
	if folder == nil || folder.Requested != providers.CleanPath(p.pool.Spec.Folder) {
		return nil, false
	}
	place.Folder = folder.Path
	return publish.Data(place), known
}

// writeConfigMap reads past the cache, which lacks the ConfigMaps of others.
func (p *pass) writeConfigMap(ctx context.Context, name string, data map[string]string) error {
	stored := &core.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: p.pool.Namespace, Name: name}}
	err := p.api.Get(ctx, client.ObjectKeyFromObject(stored), stored)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	wanted := stored.DeepCopy()
	wanted.Data = data
	publish.Own(wanted, p.pool)
	if err != nil {
		return p.client.Create(ctx, wanted)
	}
	if foreign := publish.Foreign(stored, p.pool); foreign != nil {
		return foreign
	}
	if equality.Semantic.DeepEqual(stored, wanted) {
		return nil
	}
	return p.client.Patch(ctx, wanted, client.MergeFromWithOptions(stored, client.MergeFromWithOptimisticLock{}))
}
