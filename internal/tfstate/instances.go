package tfstate

import (
	"encoding/json"
	"regexp"
	"strings"
)

// Instance is one resource pool that a state manages.
type Instance struct {
	// Module is the module instance, such as module.env["prod"].module.pools, or "" for the root.
	Module string
	// Name is the label of the resource block.
	Name string
	// Key is the index under count or for_each, as JSON: 0 or "web". It is "" with neither.
	Key string
	// Attributes is a JSON object, for PoolSpecResource.UnmarshalAttributes.
	Attributes json.RawMessage
}

// Pools lists the managed resource pools, in the state's order. Data sources are left
// out, as are deposed objects, which Terraform is about to destroy.
func (d *Document) Pools() []Instance {
	var pools []Instance
	for _, r := range d.resources {
		for _, in := range r.instances {
			if in.Deposed == "" {
				pools = append(pools, Instance{Module: r.address.Module, Name: r.address.Name, Key: in.key(), Attributes: in.attributes()})
			}
		}
	}
	return pools
}

func (in instance) key() string {
	if string(in.IndexKey) == "null" {
		return ""
	}
	return string(in.IndexKey)
}

// Address names the instance for people, such as module.env["prod"].vsphere_resource_pool.web[0].
func (i Instance) Address() string {
	address := join(i.Module, i.Name)
	if i.Key != "" {
		address += "[" + i.Key + "]"
	}
	return address
}

var instanceKeys = regexp.MustCompile(`\[(\d+|"(\\.|[^"\\])*")\]`)

// Block is Address without any key, which is how a removed block must name it.
// It is as trustworthy as the state: check it before writing it into HCL.
func (i Instance) Block() string { return join(instanceKeys.ReplaceAllString(i.Module, ""), i.Name) }

func join(module, name string) string {
	return strings.TrimPrefix(module+"."+ResourceType+"."+name, ".")
}

// ResourceName is the label under which a Pool is mirrored. A label can neither hold a dot nor
// begin with a digit. No object's name has an underscore, so different names stay different.
func ResourceName(objectName string) string {
	name := strings.ReplaceAll(objectName, ".", "_")
	if strings.IndexAny(name, "0123456789") == 0 {
		return "_" + name
	}
	return name
}
