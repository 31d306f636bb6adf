package tfstate

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/poolwright/poolwright/internal/text"
)

// Listing is what an import needs of a state. Unlike a Document, it cannot be written back.
type Listing struct {
	Pools    []Instance
	Clusters []Cluster
}

// List reads a state as Read does, and also one of version 3, which Terraform wrote before 0.12.
func List(r io.Reader) (*Listing, error) {
	d, err := read(r, func(m member) error {
		if m.key == "version" && string(m.value) == "3" {
			return nil
		}
		return checkFormat(m)
	})
	if err != nil {
		return nil, err
	}
	if string(d.top.get("version")) == "3" {
		if d.resources, err = resourcesOfVersion3(d.top.get("modules")); err != nil {
			return nil, fmt.Errorf(`the state's "modules" is malformed: %w`, text.DescribeJSONError(err))
		}
	}
	return &Listing{Pools: d.Pools(), Clusters: d.Clusters()}, nil
}

// moduleOfVersion3 has its resources under keys such as vsphere_resource_pool.web.0 and data.vsphere_datacenter.dc.
type moduleOfVersion3 struct {
	// Path begins with "root".
	Path      []string `json:"path"`
	Resources map[string]struct {
		Primary *struct {
			ID         string            `json:"id"`
			Attributes map[string]string `json:"attributes"`
		} `json:"primary"`
	} `json:"resources"`
}

// resourcesOfVersion3 gives each instance as a resource of version 4, as `terraform state pull` would.
func resourcesOfVersion3(raw json.RawMessage) ([]resource, error) {
	if raw == nil {
		return nil, nil
	}
	var modules []moduleOfVersion3
	if err := json.Unmarshal(raw, &modules); err != nil {
		return nil, err
	}
	var resources []resource
	for _, module := range modules {
		for _, key := range slices.Sorted(maps.Keys(module.Resources)) {
			primary := module.Resources[key].Primary
			if primary == nil {
				continue // It has only deposed objects.
			}
			address, index := addressOfVersion3(module.Path, key)
			in := instance{IndexKey: index, Flat: map[string]string{"id": primary.ID}}
			maps.Copy(in.Flat, primary.Attributes)
			converted, err := json.Marshal(struct {
				resourceAddress
				Instances []instance `json:"instances"`
			}{address, []instance{in}})
			var r resource
			if err == nil {
				err = r.decode(converted)
			}
			if err != nil {
				return nil, err
			}
			resources = append(resources, r)
		}
	}
	return resources, nil
}

func addressOfVersion3(path []string, key string) (address resourceAddress, index json.RawMessage) {
	if len(path) > 1 {
		address.Module = "module." + strings.Join(path[1:], ".module.")
	}
	address.Mode = "managed"
	if rest, isData := strings.CutPrefix(key, "data."); isData {
		address.Mode, key = "data", rest
	}
	address.Type, address.Name, _ = strings.Cut(key, ".")
	name, count, _ := strings.Cut(address.Name, ".")
	if n, err := strconv.Atoi(count); err == nil {
		address.Name, index = name, json.RawMessage(strconv.Itoa(n))
	}
	return address, index
}

// attributes gives an instance's attributes as a JSON object. Those of version 3 are all strings, with keys such as tags.#
// and tags.0, and they stay so under attributes_flat in version 4 until Terraform next refreshes the resource.
func (in instance) attributes() json.RawMessage {
	if len(in.Flat) == 0 {
		return in.Attributes
	}
	typed, custom := map[string]any{}, map[string]string{}
	var tags []string
	for key, value := range in.Flat {
		switch name, element, nested := strings.Cut(key, "."); {
		case element == "#" || element == "%": // the length of a set or a map
		case name == "tags" && nested:
			tags = append(tags, value)
		case name == "custom_attributes" && nested:
			custom[element] = value
		case !nested && value != "":
			typed[name] = unflatten(name, value)
		}
	}
	slices.Sort(tags)
	typed["tags"], typed["custom_attributes"] = tags, custom
	encoded, _ := json.Marshal(typed) // strings, numbers and booleans cannot fail
	return encoded
}

// unflatten goes by an attribute's name, since a pool may well be called "7" or "true".
// A value that does not parse stays a string, for the reader of the attributes to refuse.
func unflatten(name, value string) any {
	switch name[strings.LastIndex(name, "_")+1:] {
	case "reservation", "limit", "shares":
		if n, err := strconv.ParseInt(value, 10, 64); err == nil {
			return n
		}
	case "expandable":
		if b, err := strconv.ParseBool(value); err == nil {
			return b
		}
	}
	return value
}
