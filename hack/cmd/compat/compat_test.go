package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"testing"

	. "github.com/onsi/gomega"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

func expectBreaks(t *testing.T, breaks []string, want string) {
	t.Helper()
	if want == "" {
		NewWithT(t).Expect(breaks).To(BeEmpty())
	} else {
		NewWithT(t).Expect(breaks).To(ContainElement(ContainSubstring(want)))
	}
}

// internalPackage imports as a package with the one type Env.
type internalPackage struct{}

func (internalPackage) Import(path string) (*types.Package, error) {
	p := types.NewPackage(path, "env")
	p.Scope().Insert(types.NewNamed(types.NewTypeName(token.NoPos, p, "Env", nil), types.NewStruct(nil, nil), nil).Obj())
	p.MarkComplete()
	return p, nil
}

func TestOnlyWhatBreaksAnotherModuleFails(t *testing.T) {
	api := func(declarations string) goAPI {
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, "", `package p; import "m/internal/env"; var _ env.Env; `+declarations, 0)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		p, err := (&types.Config{Importer: internalPackage{}}).Check("m/p", files, []*ast.File{file}, nil)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		return goAPI{"m/p": p}
	}
	for _, c := range []struct{ released, today, want string }{
		{"func F() {}", "func F() {}; func G() {}", ""},
		{"func F() {}", "", "F: removed"},
		{"func F() {}", "func F(env.Env) {}", "F: changed"},
		{"type I interface{ A() }", "type I interface{ A(); B() }", "I.B: added"},
		{`const C = "a"`, `const C = "b"`, "C: value changed"},
		{"func F(env.Env) {}", "", ""},
		{"type T struct{ E env.Env }; func (*T) M(env.Env) {}", "type T struct{}", ""},
		{"type T struct{ E env.Env; N int }", "type T struct{}", "T.N: removed"},
	} {
		expectBreaks(t, brokenAPI(api(c.released), api(c.today)), c.want)
	}
	expectBreaks(t, brokenAPI(api(""), goAPI{}), "m/p: the package is gone")
}

func TestOnlyWhatBreaksAManifestFails(t *testing.T) {
	names := func(schema string) []string {
		var props apiextensions.JSONSchemaProps
		NewWithT(t).Expect(yaml.UnmarshalStrict([]byte("{type: object, "+schema+"}"), &props)).To(Succeed())
		return fieldNames("spec", &props)
	}
	const text = "properties: {a: {type: string}}"
	for _, c := range []struct{ released, today, want string }{
		{text, "properties: {a: {type: string}, b: {type: object, required: [c]}}", ""},
		{text, "properties: {b: {type: string}}", "gone or changed: spec.a is string"},
		{text, "properties: {a: {type: integer}}", "gone or changed: spec.a is string"},
		{text, text + ", required: [a]", "new demand: spec demands a"},
		{text + ", required: [a]", text, ""},
		{text, "properties: {a: {type: string, enum: [A]}}", "new demand: spec.a demands a listed value"},
		{"properties: {a: {enum: [A]}}", "properties: {a: {enum: [A, B]}}", ""},
		{"properties: {a: {enum: [A, B]}}", "properties: {a: {enum: [A]}}", `spec.a takes "B"`},
		{"properties: {a: {default: 1}}", "properties: {a: {default: 2}}", "spec.a defaults to 1"},
	} {
		expectBreaks(t, brokenNames(names(c.released), names(c.today)), c.want)
	}
}
