package sim

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// pageSize is the most objects in one reply of the property collector.
const pageSize = 100

// page is what remains of a retrieval.
type page struct {
	objects []types.ObjectContent
	size    int
}

// turn returns the next objects, and keeps the rest under a token.
func (s *session) turn(p page) types.RetrieveResult {
	if p.size <= 0 || p.size > pageSize {
		p.size = pageSize
	}
	if s == nil || len(p.objects) <= p.size {
		return types.RetrieveResult{Objects: p.objects}
	}
	token := uuid.NewString()
	s.pages[token] = page{p.objects[p.size:], p.size}
	return types.RetrieveResult{Token: token, Objects: p.objects[:p.size]}
}

func (v *VCenter) retrieve(s *session, specs []types.PropertyFilterSpec) ([]types.ObjectContent, types.BaseMethodFault) {
	var objects []types.ObjectContent
	for _, spec := range specs {
		selected, fault := v.selectChecked(s, spec)
		if fault != nil {
			return nil, fault
		}
		for _, ref := range v.members(s, selected) {
			if paths, ok := wanted(spec, ref); ok {
				objects = append(objects, v.read(s, ref, paths))
			}
		}
	}
	return objects, nil
}

// read gives an object's properties that are set. What the caller may not read is reported
// beside the object, and does not fail the call: even a missing login does not.
func (v *VCenter) read(s *session, ref Ref, paths []string) types.ObjectContent {
	content := types.ObjectContent{Obj: ref}
	var refusal types.BaseMethodFault
	switch {
	case s == nil && ref != *v.content.SessionManager:
		refusal = notAuthenticated(ref)
	case s != nil && !v.sees(s.account, ref):
		refusal = noPermission("System.Read", ref)
	}
	for _, path := range paths {
		if refusal != nil {
			content.MissingSet = append(content.MissingSet,
				types.MissingProperty{Path: path, Fault: types.LocalizedMethodFault{Fault: refusal}})
		} else if missing, ok := v.missing(ref, path); ok {
			content.MissingSet = append(content.MissingSet, missing)
		} else if value := v.property(s, ref, path); value != nil {
			content.PropSet = append(content.PropSet, types.DynamicProperty{Name: path, Val: value})
		}
	}
	return content
}

// property is the value at a dotted path as it goes on the wire, or nil if it is unset.
func (v *VCenter) property(s *session, ref Ref, path string) types.AnyType {
	object := v.lookup(s, ref)
	if object == nil {
		return nil
	}
	switch top := topOf(path); {
	case v.pools[ref] != nil && slices.Contains(computedProperties, top):
		v.pools[ref].compute(top)
	case top == "effectiveRole" && s != nil:
		return &types.ArrayOfInt{Int: v.effectiveRoles(s.account, ref)}
	case top == "configuration" && ref.Type == "ClusterComputeResource":
		// The older property repeats parts of configurationEx, which is the only one that vcsim keeps up.
		cluster := managedObject(object).Addr().Interface().(*mo.ClusterComputeResource)
		if config, ok := cluster.ConfigurationEx.(*types.ClusterConfigInfoEx); ok {
			cluster.Configuration.DrsConfig, cluster.Configuration.DasConfig = config.DrsConfig, config.DasConfig
		}
	case top == "parent" && v.inVApp(ref):
		return nil
	case ref.Type == "ContainerView" && top == "view":
		return &types.ArrayOfManagedObjectReference{ManagedObjectReference: v.viewContents(s, object.(*mo.ContainerView))}
	}
	value := managedObject(object)
	for name := range strings.SplitSeq(path, ".") {
		if value = concrete(fieldOf(value, name)); !value.IsValid() {
			return nil
		}
	}
	return wireValue(value)
}

func topOf(path string) string {
	top, _, _ := strings.Cut(path, ".")
	return top
}

// propertyField finds a property's field. It looks past an embedded type of the
// same name: a vApp both is a ResourcePool and has the property resourcePool.
func propertyField(t reflect.Type, name string) (reflect.StructField, bool) {
	if name == "" {
		return reflect.StructField{}, false
	}
	field, ok := t.FieldByName(strings.ToUpper(name[:1]) + name[1:])
	if ok && field.Anonymous {
		outer := field.Index
		field, ok = propertyField(field.Type, name)
		field.Index = slices.Concat(outer, field.Index)
	}
	return field, ok
}

func fieldOf(value reflect.Value, name string) reflect.Value {
	if field, ok := propertyField(value.Type(), name); ok {
		return value.FieldByIndex(field.Index)
	}
	return reflect.Value{}
}

// concrete follows pointers and interfaces. It is invalid where one is nil.
func concrete(value reflect.Value) reflect.Value {
	for value.Kind() == reflect.Pointer || value.Kind() == reflect.Interface {
		value = value.Elem()
	}
	return value
}

// managedObject digs the mo value out of vcsim's wrapper, which embeds it first.
func managedObject(object mo.Reference) reflect.Value {
	// vcsim's history collectors fill in their page on demand.
	if lazy, ok := object.(interface{ Get() mo.Reference }); ok {
		object = lazy.Get()
	}
	value := concrete(reflect.ValueOf(object))
	for value.Type().PkgPath() != moPackage {
		value = concrete(value.Field(0))
	}
	return value
}

var moPackage = reflect.TypeFor[mo.Folder]().PkgPath()

var arrayElements = map[string]string{"string": "String", "uint8": "Byte", "int16": "Short", "int32": "Int", "int64": "Long"}

func wireValue(value reflect.Value) types.AnyType {
	if value.Kind() == reflect.String && value.Len() == 0 {
		return nil
	}
	if value.Kind() != reflect.Slice {
		return value.Interface()
	}
	element := strings.TrimPrefix(value.Type().Elem().Name(), "Base")
	if name, ok := arrayElements[element]; ok {
		element = name
	}
	kind, _ := types.TypeFunc()("ArrayOf" + element)
	array := reflect.New(kind)
	// A copy, since a later page is encoded after the object may have changed.
	array.Elem().FieldByName(element).Set(reflect.AppendSlice(reflect.Zero(value.Type()), value))
	return array.Interface()
}

var moTypes sync.Map

// moType is the struct for a managed object type's name, or nil.
func moType(name string) (t reflect.Type) {
	if known, ok := moTypes.Load(name); ok {
		return known.(reflect.Type)
	}
	// govmomi's only look-up of all these types panics on a name that it does not know.
	defer func() { _ = recover() }()
	if value, err := mo.ObjectContentToType(types.ObjectContent{Obj: Ref{Type: name}}); err == nil {
		t = reflect.TypeOf(value)
		moTypes.Store(name, t)
	}
	return t
}

// isA reports whether a managed object type is another, or extends it.
func isA(kind, super string) bool {
	if kind == super {
		return true
	}
	for t := moType(kind); t != nil && t.NumField() > 0 && t.Field(0).Anonymous; {
		if t = t.Field(0).Type; t.Name() == super {
			return true
		}
	}
	return false
}

// wanted lists the paths that a spec asks of an object, if it asks for the object at all.
func wanted(spec types.PropertyFilterSpec, ref Ref) (paths []string, ok bool) {
	for _, p := range spec.PropSet {
		if !isA(ref.Type, p.Type) {
			continue
		}
		ok = true
		asked := p.PathSet
		if isTrue(p.All) {
			asked = allProperties(ref.Type)
		}
		for _, path := range asked {
			if !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths, ok
}

func allProperties(kind string) (names []string) {
	for _, field := range reflect.VisibleFields(moType(kind)) {
		name := strings.ToLower(field.Name[:1]) + field.Name[1:]
		if name != "self" && validPath(moType(kind), name) {
			names = append(names, name)
		}
	}
	return names
}

// validPath reports whether each step is a field of the type that the step before declares.
// vCenter does not look at the subtype that a property happens to hold.
func validPath(t reflect.Type, path string) bool {
	for name := range strings.SplitSeq(path, ".") {
		if t.Kind() == reflect.Interface {
			declared, ok := types.TypeFunc()(strings.TrimPrefix(t.Name(), "Base"))
			if !ok {
				return false
			}
			t = declared
		}
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		if t.Kind() != reflect.Struct {
			return false
		}
		field, ok := propertyField(t, name)
		if !ok {
			return false
		}
		t = field.Type
	}
	return true
}

func isTrue(b *bool) bool { return b != nil && *b }
