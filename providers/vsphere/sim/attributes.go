package sim

import (
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

// SetAttribute sets a custom attribute, and first defines it for all types if there is none of that name.
func (v *VCenter) SetAttribute(ref Ref, name, value string) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.options.ESXi {
		return asError(&types.NotSupported{})
	}
	field, ok := v.fieldNamed(name, ref.Type)
	if !ok {
		var fault types.BaseMethodFault
		if field, fault = v.defineField(name, ""); fault != nil {
			return asError(fault)
		}
	}
	return asError(v.setField(nil, ref, field.Key, value))
}

// DefineAttribute defines a custom attribute for one type, or for all if kind is empty, and returns its key.
func (v *VCenter) DefineAttribute(name, kind string) (int32, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.options.ESXi {
		return 0, asError(&types.NotSupported{})
	}
	field, fault := v.defineField(name, kind)
	return field.Key, asError(fault)
}

// Attribute is the value of a custom attribute, or empty.
func (v *VCenter) Attribute(ref Ref, name string) string {
	v.mu.Lock()
	defer v.mu.Unlock()
	if e := v.entity(ref); e != nil && !v.options.ESXi {
		field, _ := v.fieldNamed(name, ref.Type)
		if i := slices.IndexFunc(e.CustomValue, hasKey(field.Key)); i >= 0 {
			return e.CustomValue[i].(*types.CustomFieldStringValue).Value
		}
	}
	return ""
}

func (v *VCenter) attributeCall(r *request) (response, types.BaseMethodFault) {
	by := r.session.account
	switch body := r.Body.(type) {
	case *types.SetField:
		return &types.SetFieldResponse{}, v.setField(by, body.Entity, body.Key, body.Value)
	case *types.SetCustomValue:
		if v.options.ESXi {
			return nil, &types.NotSupported{}
		}
		field, _ := v.fieldNamed(body.Key, r.This.Type)
		return &types.SetCustomValueResponse{}, v.setField(by, r.This, field.Key, body.Value)
	}
	if r.This.Type != "CustomFieldsManager" {
		return nil, nil
	}
	if fault := v.require(by, "Global.ManageCustomFields", v.content.RootFolder); fault != nil {
		return nil, fault
	}
	switch body := r.Body.(type) {
	case *types.AddCustomFieldDef:
		field, fault := v.defineField(body.Name, body.MoType)
		return &types.AddCustomFieldDefResponse{Returnval: field}, fault
	case *types.RemoveCustomFieldDef:
		return &types.RemoveCustomFieldDefResponse{}, v.removeField(body.Key)
	case *types.RenameCustomFieldDef:
		v.changed(r.This, "field") // vcsim does the renaming, and says nothing.
	}
	return nil, nil
}

func (v *VCenter) fields() *simulator.CustomFieldsManager { return v.objects.CustomFieldsManager() }

func appliesTo(field types.CustomFieldDef, kind string) bool {
	return field.ManagedObjectType == "" || kind == "" || isA(kind, field.ManagedObjectType)
}

func (v *VCenter) fieldNamed(name, kind string) (types.CustomFieldDef, bool) {
	for _, field := range v.fields().Field {
		if field.Name == name && appliesTo(field, kind) {
			return field, true
		}
	}
	return types.CustomFieldDef{}, false
}

func (v *VCenter) defineField(name, kind string) (types.CustomFieldDef, types.BaseMethodFault) {
	manager := v.fields()
	if _, taken := v.fieldNamed(name, kind); taken {
		return types.CustomFieldDef{}, &types.DuplicateName{Name: name, Object: manager.Self}
	}
	field := types.CustomFieldDef{Key: v.nextSerial(), Name: name, Type: "string", ManagedObjectType: kind}
	manager.Field = append(manager.Field, field)
	v.changed(manager.Self, "field")
	return field, nil
}

func (v *VCenter) removeField(key int32) types.BaseMethodFault {
	manager := v.fields()
	i := slices.IndexFunc(manager.Field, func(f types.CustomFieldDef) bool { return f.Key == key })
	if i < 0 {
		return &types.InvalidArgument{InvalidProperty: "key"}
	}
	manager.Field = slices.Delete(manager.Field, i, i+1)
	v.changed(manager.Self, "field")
	for _, e := range v.objects.All("") {
		if slices.ContainsFunc(e.Entity().CustomValue, hasKey(key)) {
			v.storeValue(e.Reference(), key)
		}
	}
	return nil
}

// setField keeps an empty value. Whether vCenter does is not known, and this is the harder case for a client.
func (v *VCenter) setField(by *account, ref Ref, key int32, value string) types.BaseMethodFault {
	if v.entity(ref) == nil {
		return &types.ManagedObjectNotFound{Obj: ref}
	}
	if fault := v.require(by, "Global.SetCustomField", ref); fault != nil {
		return fault
	}
	if !slices.ContainsFunc(v.fields().Field, func(f types.CustomFieldDef) bool { return f.Key == key && appliesTo(f, ref.Type) }) {
		return &types.InvalidArgument{InvalidProperty: "key"}
	}
	if v.defects.DropAttributes {
		return nil
	}
	v.storeValue(ref, key, &types.CustomFieldStringValue{CustomFieldValue: types.CustomFieldValue{Key: key}, Value: value})
	return nil
}

// storeValue replaces an entity's value for a key, with none or one.
func (v *VCenter) storeValue(ref Ref, key int32, value ...types.BaseCustomFieldValue) {
	e := v.entity(ref)
	e.CustomValue = append(slices.DeleteFunc(slices.Clone(e.CustomValue), hasKey(key)), value...)
	e.Value = e.CustomValue
	v.changed(ref, "customValue", "value")
}

func hasKey(key int32) func(types.BaseCustomFieldValue) bool {
	return func(value types.BaseCustomFieldValue) bool { return value.GetCustomFieldValue().Key == key }
}
