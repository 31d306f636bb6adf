package tfstate

import (
	"encoding/json"
	"errors"
	"maps"
)

// OutputName is the output through which terraform_remote_state reads the mirrored pools.
const OutputName = "pools"

// outputType is also how we know the output for ours. An output has no room for private data,
// but its type survives Terraform saving the state, and nobody else's has this third attribute.
const outputType = `["map",["object",{"id":"string","path":"string","poolwright_owner":"string"}]]`

// ErrOutputTaken says that the state has an output of that name which Poolwright did not write.
var ErrOutputTaken = errors.New("the state has an output named " + OutputName + " that Poolwright did not write")

// listedPool is one element of the output, which is a map by the Pool's name.
type listedPool struct {
	ID    string `json:"id"`
	Path  string `json:"path"`
	Owner string `json:"poolwright_owner"`
}

// output is a Document's output of that name.
type output struct {
	// siblings are all of the state's outputs, and body the members of this one.
	siblings, body object
	pools          map[string]listedPool
	taken, changed bool
}

// poolsOutput reads the output on first use, since importing a state has no need of it.
func (d *Document) poolsOutput() *output {
	if d.output != nil {
		return d.output
	}
	o := &output{pools: map[string]listedPool{}}
	d.output = o
	if raw := d.top.get("outputs"); raw != nil && string(raw) != "null" {
		o.taken = json.Unmarshal(raw, &o.siblings) != nil
	}
	if raw := o.siblings.get(OutputName); raw != nil {
		var listed map[string]listedPool
		o.taken = json.Unmarshal(raw, &o.body) != nil || !sameValue(o.body.get("type"), json.RawMessage(outputType)) ||
			json.Unmarshal(o.body.get("value"), &listed) != nil
		maps.Copy(o.pools, listed)
	}
	return o
}

// List shows an entry that Put has accepted in the output, and says whether that changed anything. It may fail with ErrOutputTaken.
func (d *Document) List(e Entry) (changed bool, err error) {
	o := d.poolsOutput()
	if o.taken {
		return false, ErrOutputTaken
	}
	wanted := listedPool{ID: e.ID, Path: e.Path, Owner: e.Owner}
	if o.pools[e.Name] == wanted {
		return false, nil
	}
	o.pools[e.Name], o.changed = wanted, true
	return true, nil
}

// unlist takes an entry out of the output. With anyOwner it does so whoever listed that name.
func (d *Document) unlist(e Entry, anyOwner bool) (changed bool) {
	o := d.poolsOutput()
	listed, found := o.pools[e.Name]
	if o.taken || !found || listed.Owner != e.Owner && !anyOwner {
		return false
	}
	delete(o.pools, e.Name)
	o.changed = true
	return true
}

// storeOutput puts a changed output into the document. One that has lost its last pool is removed.
func (d *Document) storeOutput() {
	o := d.output
	if o == nil || !o.changed {
		return
	}
	if len(o.pools) == 0 {
		o.siblings.remove(OutputName)
	} else {
		value, _ := json.Marshal(o.pools) // only strings
		o.body.set("value", value)
		o.body.set("type", json.RawMessage(outputType))
		o.siblings.set(OutputName, o.body.raw())
	}
	d.top.set("outputs", o.siblings.raw())
}
