// Package tfstate reads and edits Terraform state, version 4. It knows the entries of
// vsphere_resource_pool and carries everything else along untouched. Package backend stores it.
package tfstate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"strconv"

	"github.com/google/uuid"

	"github.com/poolwright/poolwright/internal/text"
)

// MaxBytes is the size of the largest state that Read accepts.
const MaxBytes = 256 << 20

// ResourceType is Terraform's name for a resource pool.
const ResourceType = "vsphere_resource_pool"

// ErrTooLarge refuses state over MaxBytes.
var ErrTooLarge = fmt.Errorf("the state is larger than %d MiB: split it with `terraform state mv`", MaxBytes>>20)

const pullAdvice = "save the output of `terraform state pull` or `tofu state pull`"

// Document is one state.
type Document struct {
	top       object
	serial    uint64
	resources []resource
	// output is nil until it is needed.
	output *output
}

// resource is one element of a Document's "resources". Only a pool has its instances read.
type resource struct {
	raw       json.RawMessage
	address   resourceAddress
	instances []instance
}

type resourceAddress struct {
	Module string `json:"module"`
	Mode   string `json:"mode"`
	Type   string `json:"type"`
	Name   string `json:"name"`
}

type instance struct {
	IndexKey   json.RawMessage   `json:"index_key"`
	Deposed    string            `json:"deposed"`
	Attributes json.RawMessage   `json:"attributes"`
	Flat       map[string]string `json:"attributes_flat"`
	Private    []byte            `json:"private"`
}

// New makes an empty state with a lineage of its own.
func New() *Document {
	return &Document{top: object{
		{"version", json.RawMessage("4")},
		// Older tools refuse state from a newer one, so this is the oldest that Kubeform's users have.
		{"terraform_version", quote("1.1.0")},
		{"serial", json.RawMessage("0")},
		{"lineage", quote(uuid.NewString())},
		{"outputs", json.RawMessage("{}")},
	}}
}

// Read reads a state, in UTF-8 or UTF-16. It stops at a version other than 4, and does
// not start on a file that is too large. State holds secrets, so no error quotes it.
func Read(r io.Reader) (*Document, error) { return read(r, checkFormat) }

func read(r io.Reader, check func(member) error) (*Document, error) {
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Size() > MaxBytes {
			return nil, ErrTooLarge
		}
	}
	limited := &io.LimitedReader{R: r, N: MaxBytes + 1}
	d := &Document{}
	err := d.decode(json.NewDecoder(text.NewReader(limited)), check)
	_, syntax := errors.AsType[*json.SyntaxError](err)
	switch {
	case limited.N == 0:
		return nil, ErrTooLarge
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the state is empty or cut short: " + pullAdvice)
	case syntax, errors.Is(err, errNotObject):
		return nil, errors.New("the state is not a valid JSON object: " + pullAdvice)
	case err != nil:
		return nil, err
	}
	return d, nil
}

func (d *Document) decode(in *json.Decoder, check func(member) error) error {
	if err := d.top.decode(in, check); err != nil {
		return err
	}
	if _, err := in.Token(); !errors.Is(err, io.EOF) {
		return errors.New("the state has more text after its closing brace: " + pullAdvice)
	}
	if d.top.get("version") == nil {
		return errors.New(`this is not Terraform state, as it has no "version": ` + pullAdvice)
	}
	if raw := d.top.get("serial"); raw != nil && (json.Unmarshal(raw, &d.serial) != nil || d.serial == math.MaxUint64) {
		return errors.New(`the state's "serial" is not a whole number in range`)
	}
	var raws []json.RawMessage
	if raw := d.top.get("resources"); raw != nil && json.Unmarshal(raw, &raws) != nil {
		return errors.New(`the state's "resources" is not a list`)
	}
	d.top.set("resources", nil) // Next fills it in
	d.resources = make([]resource, len(raws))
	for i, raw := range raws {
		if err := d.resources[i].decode(raw); err != nil {
			return fmt.Errorf("the state's resources[%d] is malformed: %w", i, text.DescribeJSONError(err))
		}
	}
	return nil
}

func checkFormat(m member) error {
	switch m.key {
	case "version":
		version, err := strconv.Atoi(string(m.value))
		if err != nil {
			return errors.New(`this is not Terraform state, as its "version" is not a number: ` + pullAdvice)
		}
		if version != 4 {
			return fmt.Errorf("the state has version %d, and only version 4 is supported: with Terraform 0.12 or later, %s", version,
				pullAdvice)
		}
	case "encrypted_data", "encryption_version":
		return errors.New("the state is encrypted: save the output of `tofu state pull`, which is not")
	case "format_version":
		return errors.New("this is the output of `terraform show -json`, not state: " + pullAdvice)
	}
	return nil
}

func (r *resource) decode(raw json.RawMessage) error {
	*r = resource{raw: raw}
	if err := json.Unmarshal(raw, &r.address); err != nil || r.address.Mode != "managed" || r.address.Type != ResourceType {
		return err
	}
	var body struct {
		Instances []instance `json:"instances"`
	}
	err := json.Unmarshal(raw, &body)
	r.instances = body.Instances
	return err
}

// Next gives the document as its next revision: the same lineage, and a serial one higher.
func (d *Document) Next() ([]byte, error) {
	raws := make([][]byte, len(d.resources))
	for i, r := range d.resources {
		raws[i] = r.raw
	}
	d.storeOutput()
	d.top.set("serial", strconv.AppendUint(nil, d.serial+1, 10))
	d.top.set("resources", enclose("[", raws, "]"))
	var out bytes.Buffer
	// Not indented: indenting makes deeply nested input grow with the square of its size.
	if err := json.Compact(&out, d.top.raw()); err != nil {
		return nil, fmt.Errorf("write state: %w", err)
	}
	return append(out.Bytes(), '\n'), nil
}
