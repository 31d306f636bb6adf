package dryrun

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Edit is one field's old and new value, as JSON or "unset".
type Edit struct {
	Field string `json:"field"`
	Old   string `json:"old"`
	New   string `json:"new"`
}

const unset = "unset"

// edits compares what people write of an object. It gives no value of a Secret.
func edits(live, applied *unstructured.Unstructured) []Edit {
	old, next := leaves(live), leaves(applied)
	fields := maps.Clone(old)
	maps.Copy(fields, next)
	var found []Edit
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		if old[field] == next[field] {
			continue
		}
		show := func(value, hidden string) string {
			switch {
			case value == "":
				return unset
			case strings.HasPrefix(field, "data."):
				return hidden
			}
			return value
		}
		found = append(found, Edit{field, show(old[field], "(hidden)"), show(next[field], "(another value)")})
	}
	return found
}

// Fields gives the spec of a new object as edits.
func Fields(obj *unstructured.Unstructured) []Edit {
	return slices.DeleteFunc(edits(&unstructured.Unstructured{}, obj), func(e Edit) bool { return !strings.HasPrefix(e.Field, "spec.") })
}

// leaves gives each value that is not an object, by its path. A list counts as one value.
func leaves(obj *unstructured.Unstructured) map[string]string {
	found := map[string]string{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		if fields, ok := value.(map[string]any); ok {
			for name, value := range fields {
				walk(path+"."+name, value)
			}
		} else if data, err := json.Marshal(value); err == nil && value != nil {
			found[path] = string(data)
		}
	}
	for _, path := range []string{"metadata.labels", "metadata.annotations", "spec", "data"} {
		value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, strings.Split(path, ".")...)
		walk(path, value)
	}
	delete(found, "metadata.annotations."+core.LastAppliedConfigAnnotation)
	return found
}
