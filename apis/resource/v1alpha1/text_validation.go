package v1alpha1

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// withTextFaults adds a fault for each string in a spec that XML cannot carry. vCenter is spoken to in XML, and would get
// such a character as U+FFFD, so the text there could never come to match. It looks at every field, so a new one needs no line here.
func withTextFaults(faults field.ErrorList, spec any) field.ErrorList {
	for _, bad := range findUncarried(reflect.ValueOf(spec)) {
		path := "spec" + bad.path
		isUnread := strings.HasPrefix(path, "spec.state.") // Kubeform wrote it, and it is never sent
		if isUnread || slices.ContainsFunc(faults, func(known *field.Error) bool { return known.Field == path }) {
			continue
		}
		faults = append(faults, field.Invalid(field.NewPath(path), field.OmitValueType{}, fmt.Sprintf(
			"has the character %U, which vCenter cannot store; remove it, or if a backslash was meant, use single quotes", bad.character)))
	}
	return faults
}

// uncarried is a character that XML cannot carry, and the path to the string that has it.
type uncarried struct {
	path      string
	character rune
}

// findUncarried builds paths only for what it finds, as the operator validates a Pool in every pass.
func findUncarried(value reflect.Value) (found []uncarried) {
	descend := func(inner reflect.Value, step func() string) {
		for _, bad := range findUncarried(inner) {
			found = append(found, uncarried{step() + bad.path, bad.character})
		}
	}
	switch value.Kind() {
	case reflect.String:
		for _, r := range value.String() {
			if !inXML(r) {
				return []uncarried{{character: r}}
			}
		}
	case reflect.Pointer:
		return findUncarried(value.Elem())
	case reflect.Struct:
		for i := range value.NumField() {
			descend(value.Field(i), func() string {
				name, _, _ := strings.Cut(value.Type().Field(i).Tag.Get("json"), ",")
				return strings.TrimSuffix("."+name, ".") // an inlined struct has no name
			})
		}
	case reflect.Slice:
		for i := range value.Len() {
			descend(value.Index(i), func() string { return fmt.Sprintf("[%d]", i) })
		}
	case reflect.Map:
		for key, inner := range value.Seq2() {
			descend(key, func() string { return fmt.Sprintf("[%q]", key) })
			descend(inner, func() string { return fmt.Sprintf("[%s]", key) })
		}
		slices.SortFunc(found, func(a, b uncarried) int { return strings.Compare(a.path, b.path) })
	}
	return found
}

// inXML says that XML 1.0 allows a character: any but U+FFFE, U+FFFF and the ASCII controls other than tab and line ends.
func inXML(r rune) bool {
	if r < ' ' {
		return r == '\t' || r == '\n' || r == '\r'
	}
	return r != 0xfffe && r != 0xffff
}
