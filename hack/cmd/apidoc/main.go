// Command apidoc writes the API reference from the CRDs, which are generated from the types.
package main

import (
	"bytes"
	"cmp"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strings"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: apidoc OUTPUT CRD...")
	}
	var crds []apiextensions.CustomResourceDefinition
	for _, file := range os.Args[2:] {
		var crd apiextensions.CustomResourceDefinition
		content, err := os.ReadFile(file)
		if err == nil {
			err = yaml.Unmarshal(content, &crd)
		}
		if err != nil {
			log.Fatalf("%s: %v", file, err)
		}
		crds = append(crds, crd)
	}
	// By length, Pool comes first, and the other kinds can point back to its fields.
	slices.SortFunc(crds, func(a, b apiextensions.CustomResourceDefinition) int {
		return cmp.Or(len(a.Spec.Names.Kind)-len(b.Spec.Names.Kind), cmp.Compare(a.Name, b.Name))
	})

	page := &page{described: map[string]string{}}
	fmt.Fprintf(page,
		"# API reference\n\n<!-- Written by make generate, from the types in apis/. -->\n\nEvery kind is in `%s/%s`. "+
			"`kubectl explain` shows the same text.\n",
		crds[0].Spec.Group, crds[0].Spec.Versions[0].Name)
	for i := range crds {
		page.kind(&crds[i])
	}
	if err := os.WriteFile(os.Args[1], page.Bytes(), 0o644); err != nil {
		log.Fatal(err)
	}
}

type page struct {
	bytes.Buffer
	// described maps the fields of an object to where they first stand.
	described map[string]string
}

func (p *page) kind(crd *apiextensions.CustomResourceDefinition) {
	kind, root := crd.Spec.Names.Kind, crd.Spec.Versions[0].Schema.OpenAPIV3Schema
	fmt.Fprintf(p, "\n## %s\n\n%s Scope: %s.\n", kind, oneLine(root.Description), crd.Spec.Scope)
	for _, part := range []string{"spec", "status"} {
		fmt.Fprintf(p, "\n### %s %s\n\n| Field | Type | Meaning |\n|---|---|---|\n", kind, part)
		p.fields(kind, part, root.Properties[part])
	}
}

func (p *page) fields(kind, path string, object apiextensions.JSONSchemaProps) {
	for _, name := range fieldOrder(object) {
		field, at := object.Properties[name], path+"."+name
		meaning := oneLine(field.Description)
		if slices.Contains(object.Required, name) {
			meaning = "**Required.** " + meaning
		}
		inner, innerPath := field, at
		if field.Items != nil {
			inner, innerPath = *field.Items.Schema, at+"[]"
		}
		shape := fmt.Sprint(slices.Sorted(maps.Keys(inner.Properties)))
		first, repeated := p.described[shape]
		if repeated {
			meaning += " Fields as in " + first + "."
		} else if len(inner.Properties) > 2 || strings.Contains(shape, "matchLabels") {
			p.described[shape] = fmt.Sprintf("%s `%s`", kind, innerPath)
		}
		fmt.Fprintf(p, "| `%s` | %s | %s |\n", at, typeOf(field), meaning)
		if !repeated {
			p.fields(kind, innerPath, inner)
		}
	}
}

// fieldOrder puts required fields first, so that spec.resource is where its fields are described.
func fieldOrder(object apiextensions.JSONSchemaProps) []string {
	optional := slices.DeleteFunc(slices.Sorted(maps.Keys(object.Properties)),
		func(name string) bool { return slices.Contains(object.Required, name) })
	return slices.Concat(object.Required, optional)
}

func typeOf(field apiextensions.JSONSchemaProps) string {
	switch {
	case len(field.Enum) > 0:
		values := make([]string, len(field.Enum))
		for i, value := range field.Enum {
			values[i] = "`" + strings.Trim(string(value.Raw), `"`) + "`"
		}
		return strings.Join(values, ", ")
	case field.Items != nil:
		return "list of " + typeOf(*field.Items.Schema)
	case field.AdditionalProperties != nil && field.AdditionalProperties.Schema != nil:
		return "map of " + typeOf(*field.AdditionalProperties.Schema)
	case field.XIntOrString:
		return "integer or string"
	}
	return field.Type
}

// oneLine fits a description's first paragraph into a table cell.
func oneLine(description string) string {
	first, _, _ := strings.Cut(description, "\n\n")
	first, _, _ = strings.Cut(first, "More info:")
	return strings.NewReplacer("|", `\|`, "<", "&lt;", `\`, `\\`, "*", `\*`).Replace(strings.Join(strings.Fields(first), " "))
}
