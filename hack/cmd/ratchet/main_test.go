package main

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

const crd = `
spec:
  versions:
  - schema:
      openAPIV3Schema:
        x-kubernetes-validations: [{rule: root}]
        properties:
          field: {x-kubernetes-validations: [{rule: "a ? b : c"}, {rule: self == oldSelf}]}
          map: {additionalProperties: {x-kubernetes-validations: [{rule: value}]}}
          keyed: {x-kubernetes-list-type: map, items: {x-kubernetes-validations: [{rule: item}]}}
          plain: {x-kubernetes-validations: [{rule: list}], items: {x-kubernetes-validations: [{rule: item}]}}
`

func TestEveryRuleThatMayReadOldSelfIsRatchetedOnce(t *testing.T) {
	g := NewWithT(t)
	file := filepath.Join(t.TempDir(), "crd.yaml")
	g.Expect(os.WriteFile(file, []byte(crd), 0o600)).To(Succeed())
	g.Expect(rewrite(file)).To(Succeed())
	g.Expect(rewrite(file)).To(Succeed())

	text, err := os.ReadFile(file)
	g.Expect(err).NotTo(HaveOccurred())
	var rewritten manifest
	g.Expect(yaml.Unmarshal(text, &rewritten)).To(Succeed())
	ratcheted := func(rule string) OmegaMatcher {
		return And(HaveField("Rule", "("+rule+") || (oldSelf.hasValue() && oldSelf.value() == self)"),
			HaveField("OptionalOldSelf", HaveValue(BeTrue())))
	}
	left := func(rule string) OmegaMatcher {
		return And(HaveField("Rule", rule), HaveField("OptionalOldSelf", BeNil()))
	}
	root := rewritten.Spec.Versions[0].Schema.OpenAPIV3Schema
	g.Expect(root.XValidations).To(ConsistOf(left("root")))
	g.Expect(root.Properties["field"].XValidations).To(ConsistOf(ratcheted("a ? b : c"), left("self == oldSelf")))
	g.Expect(root.Properties["map"].AdditionalProperties.Schema.XValidations).To(ConsistOf(ratcheted("value")))
	g.Expect(root.Properties["keyed"].Items.Schema.XValidations).To(ConsistOf(ratcheted("item")))
	g.Expect(root.Properties["plain"].XValidations).To(ConsistOf(ratcheted("list")))
	g.Expect(root.Properties["plain"].Items.Schema.XValidations).To(ConsistOf(left("item")))
}
