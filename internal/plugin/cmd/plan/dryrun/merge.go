package dryrun

import (
	"encoding/json"
	"maps"
	"slices"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"

	"github.com/poolwright/poolwright/internal/plugin/objects"
)

// mergePatch is the patch that a client-side kubectl apply would send.
func mergePatch(live, obj *unstructured.Unstructured) ([]byte, error) {
	// kubectl adds its last-applied annotation to every manifest, so its patch never removes the annotations as a whole. Without a map
	// here ours would, and with it the annotations that were never in the file, such as a pause.
	if annotations, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "metadata", "annotations"); annotations == nil {
		obj = obj.DeepCopy()
		obj.SetAnnotations(map[string]string{})
	}
	wanted, err := json.Marshal(obj.Object)
	if err != nil {
		return nil, err
	}
	current, err := json.Marshal(live.Object)
	if err != nil {
		return nil, err
	}
	return jsonmergepatch.CreateThreeWayJSONMergePatch([]byte(live.GetAnnotations()[core.LastAppliedConfigAnnotation]), wanted, current)
}

// mergeLocally gives what the API server would store, for a Secret or Namespace that the user may read but not patch.
// It fails if the file is not a valid object.
func mergeLocally(live *unstructured.Unstructured, file objects.Document) (*unstructured.Unstructured, error) {
	// The file is checked alone first, so that no error about it can quote a value of the stored Secret.
	if _, err := objects.Typed(file); err != nil {
		return nil, err
	}
	merged, patch := live.DeepCopy(), written(file.Unstructured)
	if manager := applier(live); manager != "" {
		dropOwnedKeys(merged, manager)
	} else {
		data, err := mergePatch(live, patch)
		if err != nil {
			return nil, err
		}
		patch.Object = nil
		if err := json.Unmarshal(data, &patch.Object); err != nil {
			return nil, err
		}
	}
	mergeInto(merged.Object, patch.Object)
	// A manifest that was saved from the cluster and applied as it was leaves its uid in last-applied. The server ignores its removal.
	merged.SetUID(live.GetUID())
	// Typed does the rest of the server's work: it moves a Secret's stringData into data, and labels a Namespace with its name.
	typed, err := objects.Typed(objects.Document{Source: file.Source, Unstructured: merged})
	if err != nil {
		return nil, err
	}
	if merged.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed); err != nil {
		return nil, err
	}
	merged.SetGroupVersionKind(live.GroupVersionKind())
	return merged, nil
}

// mergeInto applies a JSON merge patch: null removes a field, objects are merged, and any other value replaces the old one.
func mergeInto(target, patch map[string]any) {
	for name, value := range patch {
		switch value := value.(type) {
		case nil:
			delete(target, name)
		case map[string]any:
			inner, isObject := target[name].(map[string]any)
			if !isObject {
				inner = map[string]any{}
				target[name] = inner
			}
			mergeInto(inner, value)
		default:
			target[name] = value
		}
	}
}

// dropOwnedKeys removes the labels, annotations and data that only this manager holds. A server-side apply removes those of them
// that the manifest no longer has, and merging the manifest afterwards puts the others back.
func dropOwnedKeys(obj *unstructured.Unstructured, manager string) {
	for _, path := range [][]string{{"metadata", "labels"}, {"metadata", "annotations"}, {"data"}} {
		field, _, _ := unstructured.NestedFieldNoCopy(obj.Object, path...)
		values, _ := field.(map[string]any)
		maps.DeleteFunc(values, func(key string, _ any) bool {
			return slices.Equal(managersOf(obj, append(slices.Clone(path), key)), []string{manager})
		})
	}
}

// managersOf names the managers that hold a field. In managedFields each step of a field's path has the prefix "f:".
func managersOf(obj *unstructured.Unstructured, path []string) []string {
	var steps, managers []string
	for _, step := range path {
		steps = append(steps, "f:"+step)
	}
	for _, entry := range obj.GetManagedFields() {
		var fields map[string]any
		if entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil {
			continue
		}
		if _, held, _ := unstructured.NestedFieldNoCopy(fields, steps...); held {
			managers = append(managers, entry.Manager)
		}
	}
	return managers
}
