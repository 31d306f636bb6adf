package tfstate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
)

// With no host, Terraform and OpenTofu each read this as their own default one.
const provider = `provider["vmware/vsphere"]`

// markKey is where a mark stands in an instance's private data, which Terraform carries along.
const markKey = "poolwright"

// Entry is the mirror of one Pool.
type Entry struct {
	// Name is the Pool's metadata.name.
	Name string
	// Owner names the Pool among all clusters and namespaces.
	Owner string
	// VCenter and ID together name the resource pool.
	VCenter, ID string
	// Path is the resource pool's place in the inventory, for the output.
	Path string
	// Attributes is a JSON object. Remove does without.
	Attributes json.RawMessage
}

type mark struct {
	Owner   string `json:"owner"`
	VCenter string `json:"vcenter"`
}

// ClashError says that an Entry's address is taken by something that is not its own.
type ClashError struct {
	Address string
	// Owner is the Pool that has it, or "" if Poolwright did not write it.
	Owner string
}

func (e *ClashError) Error() string {
	if e.Owner == "" {
		return fmt.Sprintf("the state already has %s, for another resource pool", e.Address)
	}
	return fmt.Sprintf("the state already has %s, for the Pool %.400q", e.Address, e.Owner)
}

// Put adds or updates an entry, and says whether that changed anything. An entry for the
// same resource pool that Kubeform or Terraform wrote becomes ours. It may fail with a *ClashError.
func (d *Document) Put(e Entry) (changed bool, err error) {
	i := d.find(e)
	if i < 0 {
		var added resource
		if err := added.decode(blank(e)); err != nil {
			return false, err
		}
		if _, err := added.update(e); err != nil {
			return false, err
		}
		d.resources = append(d.resources, added)
		return true, nil
	}
	if r := d.resources[i]; !r.belongsTo(e) {
		return false, &ClashError{Address: join("", r.address.Name), Owner: r.mark().Owner}
	}
	return d.resources[i].update(e)
}

// Remove drops an entry if it is the Pool's own, from the resources and from the output, and says whether it was in either.
func (d *Document) Remove(e Entry) (changed bool) {
	i := d.find(e)
	if i < 0 || !d.resources[i].belongsTo(e) {
		return d.unlist(e, false)
	}
	d.resources = slices.Delete(d.resources, i, i+1)
	d.unlist(e, true)
	return true
}

// find also knows Kubeform's label, which is the object's name as it is.
func (d *Document) find(e Entry) int {
	at := func(name string) int {
		address := resourceAddress{Mode: "managed", Type: ResourceType, Name: name}
		return slices.IndexFunc(d.resources, func(r resource) bool { return r.address == address })
	}
	if i := at(e.Name); i >= 0 && d.resources[i].belongsTo(e) {
		return i
	}
	return at(ResourceName(e.Name))
}

func blank(e Entry) json.RawMessage {
	return object{
		{"mode", quote("managed")},
		{"type", quote(ResourceType)},
		{"name", quote(ResourceName(e.Name))},
		{"provider", quote(provider)},
		{"instances", json.RawMessage(`[{"schema_version":0,"attributes":{}}]`)},
	}.raw()
}

func (r resource) belongsTo(e Entry) bool {
	if len(r.instances) != 1 || r.instances[0].key() != "" || r.instances[0].Deposed != "" {
		return false
	}
	m := r.mark()
	if m.Owner != "" && m.Owner == e.Owner {
		return true // whatever the id: a pool that was created again has a new one
	}
	var attributes struct {
		ID string `json:"id"`
	}
	if json.Unmarshal(r.instances[0].Attributes, &attributes) != nil {
		return false
	}
	return e.ID != "" && attributes.ID == e.ID && (m.Owner == "" || m.VCenter == e.VCenter)
}

func (r resource) mark() mark {
	var m mark
	if len(r.instances) > 0 {
		_ = json.Unmarshal(r.instances[0].private().get(markKey), &m) // anything else is no mark
	}
	return m
}

func (in instance) private() object {
	var private object
	if json.Unmarshal(in.Private, &private) != nil {
		return nil // the provider writes "null" where it has nothing to keep
	}
	return private
}

// update sets the entry's attributes and mark on the one instance, and keeps all else.
func (r *resource) update(e Entry) (changed bool, err error) {
	var whole, attributes, wanted object
	var instances [1]object
	if err := json.Unmarshal(r.raw, &whole); err != nil {
		return false, err
	}
	if json.Unmarshal(whole.get("instances"), &instances) != nil || json.Unmarshal(r.instances[0].Attributes, &attributes) != nil {
		return false, fmt.Errorf("the state's %s has no attributes", join("", r.address.Name))
	}
	if err := json.Unmarshal(e.Attributes, &wanted); err != nil {
		return false, fmt.Errorf("read the pool's attributes: %w", err)
	}
	for _, m := range wanted {
		if old := attributes.get(m.key); old == nil || !sameValue(old, m.value) {
			attributes.set(m.key, m.value)
			changed = true
		}
	}
	if !changed && r.mark() == (mark{e.Owner, e.VCenter}) {
		return false, nil
	}
	private := r.instances[0].private()
	private.set(markKey, object{{"owner", quote(e.Owner)}, {"vcenter", quote(e.VCenter)}}.raw())
	encoded, _ := json.Marshal([]byte(private.raw())) // as base64, which cannot fail
	instances[0].set("attributes", attributes.raw())
	instances[0].set("private", encoded)
	whole.set("instances", enclose("[", [][]byte{instances[0].raw()}, "]"))
	return true, r.decode(whole.raw())
}

// sameValue ignores what Terraform changes when it saves a state again: spacing, the order
// of a set, and the spelling of an empty collection.
func sameValue(a, b json.RawMessage) bool {
	return reflect.DeepEqual(normal(a), normal(b))
}

func normal(raw json.RawMessage) any {
	var set []string
	if json.Unmarshal(raw, &set) == nil {
		return slices.Sorted(slices.Values(set)) // nil, for null and []
	}
	var value any
	in := json.NewDecoder(bytes.NewReader(raw))
	in.UseNumber()
	_ = in.Decode(&value) // raw comes out of a decoder
	if members, ok := value.(map[string]any); ok && len(members) == 0 {
		return []string(nil)
	}
	return value
}
