package importer

import (
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/term"
)

// manifest is a Pool without what only the server fills in.
type manifest struct {
	APIVersion string            `json:"apiVersion"`
	Kind       string            `json:"kind"`
	Metadata   metav1.ObjectMeta `json:"metadata"`
	Spec       spec              `json:"spec"`
}

// spec has the fields of api.PoolSpec that an import sets, in the order in which people write them.
type spec struct {
	ProviderRef       core.LocalObjectReference `json:"providerRef"`
	ParentPath        string                    `json:"parentPath,omitempty"`
	ParentRef         *api.Reference            `json:"parentRef,omitempty"`
	TakeoverPolicy    api.TakeoverPolicy        `json:"takeoverPolicy"`
	TerminationPolicy api.TerminationPolicy     `json:"terminationPolicy"`
	Resource          api.PoolSpecResource      `json:"resource"`
	Permissions       []api.Permission          `json:"permissions,omitempty"`
}

type manifestList struct {
	metav1.TypeMeta `json:",inline"`
	Items           []manifest `json:"items"`
}

// WriteYAML writes one document for each Pool. An empty namespace is left out.
func WriteYAML(out *term.Printer, pools []api.Pool, namespace string) error {
	for _, item := range list(pools, namespace).Items {
		// Also before the first, so that two imports can be appended to one file.
		out.Linef(term.Plain, "---")
		if err := out.YAML(item); err != nil {
			return err
		}
	}
	return nil
}

// WriteJSON writes the Pools as a List.
func WriteJSON(out *term.Printer, pools []api.Pool, namespace string) error {
	return out.JSON(list(pools, namespace))
}

func list(pools []api.Pool, namespace string) manifestList {
	l := manifestList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "List"}, Items: []manifest{}}
	for _, pool := range pools {
		s := pool.Spec
		l.Items = append(l.Items, manifest{pool.APIVersion, pool.Kind, metav1.ObjectMeta{Name: pool.Name, Namespace: namespace},
			spec{s.ProviderRef, s.ParentPath, s.ParentRef, s.TakeoverPolicy, s.TerminationPolicy, s.Resource, s.Permissions}})
	}
	return l
}
