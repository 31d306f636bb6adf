package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

// demands marks a line that restricts a field. Every other line offers something.
const demands = " demands "

func crdNames(dir string) ([]string, error) {
	files, err := filepath.Glob(filepath.Join(dir, "config/crd/resource.*.yaml"))
	if err != nil {
		return nil, err
	}
	var names []string
	for _, file := range files {
		manifest, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		var crd apiextensions.CustomResourceDefinition
		if err := yaml.Unmarshal(manifest, &crd); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		kind := "crd " + crd.Spec.Names.Kind
		names = append(names, fmt.Sprintf("%s named %s, %s", kind, crd.Name, crd.Spec.Scope))
		for _, alias := range slices.Concat(crd.Spec.Names.ShortNames, crd.Spec.Names.Categories) {
			names = append(names, kind+" listed as "+alias)
		}
		for _, version := range crd.Spec.Versions {
			if !version.Served {
				continue
			}
			for _, column := range version.AdditionalPrinterColumns {
				names = append(names, kind+" column "+column.Name)
			}
			names = append(names, fieldNames(kind+" "+version.Name, version.Schema.OpenAPIV3Schema)...)
		}
	}
	return names, nil
}

// fieldNames describes a field and all that lies in it.
func fieldNames(field string, schema *apiextensions.JSONSchemaProps) []string {
	names := []string{field + " is " + schema.Type}
	if schema.Default != nil {
		names = append(names, fmt.Sprintf("%s defaults to %s", field, schema.Default.Raw))
	}
	for _, value := range schema.Enum {
		names = append(names, fmt.Sprintf("%s takes %s", field, value.Raw), field+demands+"a listed value")
	}
	for _, required := range schema.Required {
		names = append(names, field+demands+required)
	}
	for name, property := range schema.Properties {
		names = append(names, fieldNames(field+"."+name, &property)...)
	}
	if schema.Items != nil {
		names = append(names, fieldNames(field+"[]", schema.Items.Schema)...)
	}
	if more := schema.AdditionalProperties; more != nil && more.Schema != nil {
		names = append(names, fieldNames(field+".*", more.Schema)...)
	}
	return names
}
