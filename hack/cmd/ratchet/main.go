// Command ratchet rewrites the CEL rules in CRD files, so that each lets a value pass that has not changed.
//
// The API server does that by itself for an edit, but before Kubernetes 1.33 not for a write of status. Without
// this, a stored object that breaks a newer rule could never be given the status that tells its owner so.
package main

import (
	"fmt"
	"log"
	"os"
	"strings"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"
)

// manifest is a CRD without the status that no file has.
type manifest struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta                          `json:"metadata"`
	Spec            apiextensions.CustomResourceDefinitionSpec `json:"spec"`
}

func main() {
	log.SetFlags(0)
	for _, file := range os.Args[1:] {
		if err := rewrite(file); err != nil {
			log.Fatalf("%s: %v", file, err)
		}
	}
}

func rewrite(file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var crd manifest
	if err := yaml.UnmarshalStrict(text, &crd); err != nil {
		return err
	}
	for _, version := range crd.Spec.Versions {
		// A rule on the whole object is left alone, because a write of status always changes the whole object.
		ratchetBelow(version.Schema.OpenAPIV3Schema)
	}
	if text, err = yaml.Marshal(crd); err != nil {
		return err
	}
	return os.WriteFile(file, append([]byte("---\n"), text...), 0o644)
}

func ratchet(schema *apiextensions.JSONSchemaProps) {
	for i, rule := range schema.XValidations {
		// A rule that reads oldSelf already says what it makes of a change.
		if !strings.Contains(rule.Rule, "oldSelf") {
			schema.XValidations[i].Rule = fmt.Sprintf("(%s) || (oldSelf.hasValue() && oldSelf.value() == self)", rule.Rule)
			schema.XValidations[i].OptionalOldSelf = new(true)
		}
	}
	ratchetBelow(schema)
}

func ratchetBelow(schema *apiextensions.JSONSchemaProps) {
	for name, property := range schema.Properties {
		ratchet(&property)
		schema.Properties[name] = property
	}
	if values := schema.AdditionalProperties; values != nil && values.Schema != nil {
		ratchet(values.Schema)
	}
	// The API server refuses oldSelf inside a list whose items have no key, as it cannot pair old items with new.
	if schema.Items != nil && ptr.Deref(schema.XListType, "") == "map" {
		ratchet(schema.Items.Schema)
	}
}
