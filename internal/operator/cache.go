package operator

import (
	"context"
	"time"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/controllerenv"
)

// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch

func cacheOptions(o *Options, pools *controllerenv.CachedPools) cache.Options {
	options := cache.Options{DefaultTransform: stripObject, NewInformer: newInformer(pools)}
	secrets := cache.ByObject{Transform: stripSecret}
	if len(o.Namespaces) > 0 {
		options.DefaultNamespaces = map[string]cache.Config{}
		secrets.Namespaces = map[string]cache.Config{o.Namespace: {}}
		for _, name := range o.Namespaces {
			options.DefaultNamespaces[name] = cache.Config{}
			secrets.Namespaces[name] = cache.Config{}
		}
	}
	options.ByObject = map[client.Object]cache.ByObject{
		&core.Secret{}:    secrets,
		&core.ConfigMap{}: {Label: labels.SelectorFromSet(labels.Set{api.PoolSetLabel: "true"})},
	}
	return options
}

func newInformer(pools *controllerenv.CachedPools,
) func(toolscache.ListerWatcher, runtime.Object, time.Duration, toolscache.Indexers) toolscache.SharedIndexInformer {
	return func(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers,
	) toolscache.SharedIndexInformer {
		if _, isPool := kind.(*api.Pool); !isPool {
			return toolscache.NewSharedIndexInformer(source, kind, resync, indexers)
		}
		informer := toolscache.NewSharedIndexInformer(inPages(toolscache.ToListerWatcherWithContext(source)), kind, resync, indexers)
		pools.Add(informer.GetStore())
		return informer
	}
}

// inPages has the first list come in pages, and strips each as it comes. Where the API server cannot stream that list, it
// would otherwise be one reply, which for 10,000 Pools takes more memory to decode than the operator ever needs again.
func inPages(source toolscache.ListerWatcherWithContext) toolscache.ListerWatcher {
	list := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		// For version 0, which means any, the API server ignores the limit. Pages of the latest version are also the only
		// ones that etcd is sure not to have compacted away.
		if options.ResourceVersion == "0" {
			options.ResourceVersion = ""
		}
		// With a limit, a bare version means exactly that one. A list after a broken watch would then bring nothing new.
		if options.ResourceVersion != "" {
			options.ResourceVersionMatch = metav1.ResourceVersionMatchNotOlderThan
		}
		page, err := source.ListWithContext(ctx, options)
		if err != nil {
			return nil, err
		}
		return page, meta.EachListItem(page, func(item runtime.Object) error {
			_, err := stripObject(item)
			return err
		})
	}
	return &toolscache.ListWatch{ListWithContextFunc: list, WatchFuncWithContext: source.WatchWithContext}
}

// stripObject saves memory: managedFields and kubectl's annotation each repeat the manifest, and no controller reads them.
func stripObject(in any) (any, error) {
	if obj, ok := in.(metav1.Object); ok {
		if obj.GetManagedFields() != nil {
			obj.SetManagedFields(nil)
		}
		if annotations := obj.GetAnnotations(); annotations[core.LastAppliedConfigAnnotation] != "" {
			delete(annotations, core.LastAppliedConfigAnnotation)
			obj.SetAnnotations(annotations)
		}
	}
	return in, nil
}

// stripSecret keeps what it takes to notice a change and to patch a finalizer. Most Secrets
// are none of our business, and the annotation of kubectl apply repeats their data.
func stripSecret(in any) (any, error) {
	obj, ok := in.(*metav1.PartialObjectMetadata)
	if !ok {
		return in, nil
	}
	kept := controllerenv.SecretMetadata()
	kept.ObjectMeta = metav1.ObjectMeta{
		Namespace: obj.Namespace, Name: obj.Name, UID: obj.UID, ResourceVersion: obj.ResourceVersion,
		Finalizers: obj.Finalizers, DeletionTimestamp: obj.DeletionTimestamp,
	}
	return kept, nil
}

func watchSecrets(ctx context.Context, mgr ctrl.Manager, connections *connect.Manager) error {
	informer, err := mgr.GetCache().GetInformer(ctx, controllerenv.SecretMetadata())
	if err != nil {
		return err
	}
	tell := func(obj any, deleted bool) {
		if name, err := toolscache.DeletionHandlingObjectToName(obj); err == nil {
			connections.SecretChanged(name.AsNamespacedName(), deleted)
		}
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(obj any) { tell(obj, false) },
		UpdateFunc: func(_, obj any) { tell(obj, false) },
		DeleteFunc: func(obj any) { tell(obj, true) },
	})
	return err
}
