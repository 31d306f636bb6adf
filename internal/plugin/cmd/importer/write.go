package importer

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/term"
)

// Imported is a manifest, and the path of its pool.
type Imported struct {
	api.Pool
	Path string
}

// manifest is a Pool without what only the server fills in.
type manifest struct {
	APIVersion string            `json:"apiVersion"`
	Kind       string            `json:"kind"`
	Metadata   metav1.ObjectMeta `json:"metadata"`
	Spec       spec              `json:"spec"`
}

// spec has the fields of api.PoolSpec that an import sets, in the order in which people write them.
type spec struct {
	ProviderRef       core.LocalObjectReference `json:"providerRef,omitzero"`
	AccountRef        *api.Reference            `json:"accountRef,omitempty"`
	ParentPath        string                    `json:"parentPath,omitempty"`
	ParentRef         *api.Reference            `json:"parentRef,omitempty"`
	ManagementPolicy  api.ManagementPolicy      `json:"managementPolicy,omitempty"`
	TakeoverPolicy    api.TakeoverPolicy        `json:"takeoverPolicy"`
	TerminationPolicy api.TerminationPolicy     `json:"terminationPolicy"`
	Resource          api.PoolSpecResource      `json:"resource"`
	Permissions       []api.Permission          `json:"permissions,omitempty"`
	VMs               *api.VMPolicy             `json:"vms,omitempty"`
}

type manifestList struct {
	metav1.TypeMeta `json:",inline"`
	Items           []manifest `json:"items"`
}

// manifest leaves out an empty namespace.
func (p Imported) manifest(namespace string) manifest {
	s := p.Spec
	return manifest{p.APIVersion, p.Kind, metav1.ObjectMeta{Name: p.Name, Namespace: namespace}, spec{
		ProviderRef: s.ProviderRef, AccountRef: s.AccountRef, ParentPath: s.ParentPath, ParentRef: s.ParentRef,
		ManagementPolicy: s.ManagementPolicy, TakeoverPolicy: s.TakeoverPolicy, TerminationPolicy: s.TerminationPolicy,
		Resource: s.Resource, Permissions: s.Permissions, VMs: s.VMs,
	}}
}

// comment gives the pool's path beside the object's name, and marks each attribute.
func (p Imported) comment(keys []string) string {
	switch {
	case strings.Join(keys, ".") == "metadata.name":
		return p.Path
	case len(keys) == 4 && keys[2] == "customAttributes":
		return "taken over: delete this line if another tool writes it"
	}
	return ""
}

// WriteYAML writes one document for each Pool.
func WriteYAML(out *term.Printer, pools []Imported, namespace string) error {
	for _, pool := range pools {
		// Also before the first, so that two imports can be appended to one file.
		out.Linef(term.Plain, "---")
		if err := out.CommentedYAML(pool.manifest(namespace), pool.comment); err != nil {
			return err
		}
	}
	return nil
}

// WriteJSON writes the Pools as a List.
func WriteJSON(out *term.Printer, pools []Imported, namespace string) error {
	list := manifestList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "List"}, Items: []manifest{}}
	for _, pool := range pools {
		list.Items = append(list.Items, pool.manifest(namespace))
	}
	return out.JSON(list)
}

// WriteFiles writes each Pool to NAME.yaml or NAME.json in dir. If any of those files is there with
// other content, which may be someone's edits, it writes none.
func WriteFiles(dir, format string, pools []Imported, namespace string) error {
	files := map[string][]byte{}
	for _, pool := range pools {
		var content bytes.Buffer
		var err error
		if format == "json" {
			err = term.NewPrinter(&content).JSON(pool.manifest(namespace))
		} else {
			err = WriteYAML(term.NewPrinter(&content), []Imported{pool}, namespace)
		}
		if err != nil {
			return err
		}
		path := filepath.Join(dir, pool.Name+"."+format)
		switch present, err := os.ReadFile(path); {
		case errors.Is(err, fs.ErrNotExist):
			files[path] = content.Bytes()
		case err != nil:
			return err
		case !bytes.Equal(present, content.Bytes()):
			return fmt.Errorf("%s exists and differs, so no file was written; move it away, or give another --output-dir", path)
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if err := os.WriteFile(path, files[path], 0o666); err != nil {
			return err
		}
	}
	return nil
}
