package objects

import (
	"fmt"
	"slices"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

// Scheme has the kinds that the plugin reads.
var Scheme = newScheme()

func newScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(core.AddToScheme(scheme))
	utilruntime.Must(api.AddToScheme(scheme))
	return scheme
}

// Load puts in, as they are written, the documents that bear on pools: Poolwright's kinds,
// Secrets and Namespaces. It gives them back typed. Those that name no namespace get this one.
func (r *Reader) Load(documents []Document, namespace string) ([]client.Object, error) {
	var loaded []client.Object
	for _, document := range documents {
		if !Concerns(document) {
			continue
		}
		SetNamespace(document, namespace)
		obj, err := Typed(document)
		if err != nil {
			return nil, err
		}
		r.Put(obj)
		loaded = append(loaded, obj)
	}
	return loaded, nil
}

// coreKinds are those of Kubernetes' own that bear on pools.
var coreKinds = []string{"Secret", "Namespace"}

// Concerns says that a document bears on pools.
func Concerns(d Document) bool {
	isCore := d.GetAPIVersion() == "v1" && slices.Contains(coreKinds, d.GetKind())
	return Ours(d) || isCore
}

// Ours says that a document is in Poolwright's API group.
func Ours(d Document) bool {
	return d.GroupVersionKind().Group == api.SchemeGroupVersion.Group
}

// SetNamespace gives a document that Concerns us the namespace that kubectl apply would.
func SetNamespace(d Document, fallback string) {
	switch {
	case d.GetKind() == "Namespace" || d.GetKind() == "VSphereAccount":
		d.SetNamespace("")
	case d.GetNamespace() == "":
		d.SetNamespace(fallback)
	}
}

// Typed decodes a document, and fills in what the API server does for Secrets and Namespaces.
func Typed(d Document) (client.Object, error) {
	blank, _ := Scheme.New(d.GroupVersionKind())
	obj, ok := blank.(client.Object)
	if !ok {
		return nil, fmt.Errorf("%s: %s has no kind %q; check apiVersion and kind", d.Source, d.GetAPIVersion(), d.GetKind())
	}
	if err := d.Decode(obj); err != nil {
		return nil, err
	}
	switch obj := obj.(type) {
	case *core.Secret:
		if obj.Data == nil {
			obj.Data = map[string][]byte{}
		}
		for key, value := range obj.StringData {
			obj.Data[key] = []byte(value)
		}
		obj.StringData = nil
	case *core.Namespace:
		if obj.Labels == nil {
			obj.Labels = map[string]string{}
		}
		obj.Labels[core.LabelMetadataName] = obj.Name
	}
	return obj, nil
}
