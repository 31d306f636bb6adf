package objects

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// Reader is a client.Reader of typed objects. It asks the cluster each question once,
// and prefers what was Put. It is safe for concurrent use, and a request for one kind holds up no other kind.
type Reader struct {
	cluster func() (client.Client, error)

	mu    sync.Mutex
	kinds map[string]*known
}

// known is the objects of one kind that were read or Put, and the requests for it that were already made.
type known struct {
	mu      sync.Mutex
	objects map[client.ObjectKey]client.Object
	// failed holds the error of each Get that failed. listed holds the outcome of each List by its namespace: nil for success.
	failed map[client.ObjectKey]error
	listed map[string]error
}

// New gives a Reader that connects when it first has to.
func New(cluster func() (client.Client, error)) *Reader {
	return &Reader{cluster: cluster, kinds: map[string]*known{}}
}

// Put shows obj in place of what the cluster has. The Reader keeps obj itself.
func (r *Reader) Put(obj client.Object) {
	k := r.of(obj)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.objects[client.ObjectKeyFromObject(obj)] = obj
}

// Get implements client.Reader.
func (r *Reader) Get(ctx context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	k := r.of(obj)
	k.mu.Lock()
	defer k.mu.Unlock()
	if found, ok := k.objects[key]; ok {
		reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(found.DeepCopyObject()).Elem())
		return nil
	}
	if err, ok := k.failed[key]; ok {
		return err
	}
	if k.complete(key.Namespace) {
		gvk, err := apiutil.GVKForObject(obj, Scheme)
		if err != nil {
			return err
		}
		return apierrors.NewNotFound(schema.GroupResource{Group: gvk.Group, Resource: gvk.Kind}, key.Name)
	}
	c, err := r.cluster()
	if err == nil {
		err = c.Get(ctx, key, obj)
	}
	if err != nil {
		k.failed[key] = err
		return err
	}
	k.objects[key] = obj.DeepCopyObject().(client.Object)
	return nil
}

// List implements client.Reader, in the order of namespace and name. It selects by label only.
func (r *Reader) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	options := (&client.ListOptions{}).ApplyOptions(opts)
	if options.FieldSelector != nil {
		return errors.New("the plugin has no index to list by field")
	}
	k := r.of(list)
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.complete(options.Namespace) {
		if _, tried := k.listed[options.Namespace]; !tried {
			k.listed[options.Namespace] = r.load(ctx, k, list.DeepCopyObject().(client.ObjectList), options.Namespace)
		}
		if err := k.listed[options.Namespace]; err != nil {
			return err
		}
	}
	var items []runtime.Object
	for _, key := range slices.SortedFunc(maps.Keys(k.objects), compareKeys) {
		obj := k.objects[key]
		inNamespace := options.Namespace == "" || key.Namespace == options.Namespace
		selected := options.LabelSelector == nil || options.LabelSelector.Matches(labels.Set(obj.GetLabels()))
		if inNamespace && selected {
			items = append(items, obj.DeepCopyObject())
		}
	}
	return meta.SetList(list, items)
}

func (r *Reader) load(ctx context.Context, k *known, list client.ObjectList, namespace string) error {
	c, err := r.cluster()
	if err != nil {
		return err
	}
	if err := c.List(ctx, list, client.InNamespace(namespace)); err != nil {
		return err
	}
	return meta.EachListItem(list, func(item runtime.Object) error {
		obj := item.(client.Object)
		if key := client.ObjectKeyFromObject(obj); k.objects[key] == nil {
			k.objects[key] = obj
		}
		return nil
	})
}

// of gives what is known of the kind of an object, or of a list's items.
func (r *Reader) of(obj runtime.Object) *known {
	kind := strings.TrimSuffix(reflect.TypeOf(obj).String(), "List")
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.kinds[kind] == nil {
		r.kinds[kind] = &known{
			objects: map[client.ObjectKey]client.Object{}, failed: map[client.ObjectKey]error{}, listed: map[string]error{},
		}
	}
	return r.kinds[kind]
}

// complete says that a List has brought every object of the namespace, so one that is not here does not exist.
func (k *known) complete(namespace string) bool {
	return slices.ContainsFunc([]string{namespace, ""}, func(scope string) bool {
		err, tried := k.listed[scope]
		return tried && err == nil
	})
}

func compareKeys(a, b client.ObjectKey) int {
	if a.Namespace != b.Namespace {
		return strings.Compare(a.Namespace, b.Namespace)
	}
	return strings.Compare(a.Name, b.Name)
}
