package dryrun

import (
	"context"
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/poolwright/poolwright/internal/plugin/objects"
)

var errForbidden = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no rule allows it"))

// readOnly is a cluster in which the user may patch nothing, and may read the one object if there is one.
type readOnly struct {
	client.Client
	live *unstructured.Unstructured
}

func (c readOnly) Get(_ context.Context, _ client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	if c.live == nil {
		return errForbidden
	}
	c.live.DeepCopyInto(obj.(*unstructured.Unstructured))
	return nil
}

func (readOnly) Patch(context.Context, client.Object, client.Patch, ...client.PatchOption) error {
	return errForbidden
}

func parse(t *testing.T, kind, text string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	NewWithT(t).Expect(yaml.Unmarshal([]byte("apiVersion: v1\nkind: "+kind+"\n"+text), &obj.Object)).To(Succeed())
	obj.SetName("shop")
	return obj
}

func tryOn(t *testing.T, live, file *unstructured.Unstructured) Outcome {
	t.Helper()
	o := Outcome{Document: objects.Document{Source: "shop.yaml", Unstructured: file}}
	NewWithT(t).Expect(runner{Client: readOnly{live: live}}.try(t.Context(), &o)).To(Succeed())
	return o
}

func TestThePatchRemovesOnlyTheAnnotationsThatWereApplied(t *testing.T) {
	for _, c := range []struct{ lastApplied, file, patch string }{
		{`{"metadata":{"annotations":{}}}`, "", `{}`},
		{`{"metadata":{"annotations":{}}}`, "metadata: {annotations: null}", `{}`},
		{`{"metadata":{"annotations":{"owner":"ann"}}}`, "", `{"metadata":{"annotations":{"owner":null}}}`},
	} {
		live := parse(t, "Namespace", "")
		live.SetAnnotations(map[string]string{core.LastAppliedConfigAnnotation: c.lastApplied, "owner": "ann", "paused": "true"})
		NewWithT(t).Expect(mergePatch(live, parse(t, "Namespace", c.file))).To(MatchJSON(c.patch))
	}
}

func TestWhatMayNotBePatchedIsComparedLocally(t *testing.T) {
	const hidden, another = "(hidden)", "(another value)"
	for name, c := range map[string]struct {
		kind, live, file string
		edits            []Edit
	}{
		"the same value": {"Secret", "data: {a: MQ==, b: Mg==}", "stringData: {a: '1'}", nil},
		"another value":  {"Secret", "data: {a: MQ==, b: Mg==}", "stringData: {a: '2'}", []Edit{{"data.a", hidden, another}}},
		"a label that kubectl applied and the file lacks": {"Namespace", `
metadata:
  labels: {kubernetes.io/metadata.name: shop, team: shop, tier: gold, other: x}
  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"metadata":{"labels":{"team":"shop","tier":"gold"}}}'}`,
			"metadata: {labels: {team: shop}}", []Edit{{"metadata.labels.tier", `"gold"`, unset}}},
		"a key that only the server-side applier held": {"Secret", `
data: {a: MQ==, b: Mg==, c: Mw==}
metadata:
  managedFields:
  - {manager: flux, operation: Apply, fieldsV1: {"f:data": {"f:a": {}, "f:b": {}, "f:c": {}}}}
  - {manager: other, operation: Update, fieldsV1: {"f:data": {"f:c": {}}}}`,
			"data: {a: MQ==}", []Edit{{"data.b", hidden, unset}}},
	} {
		t.Run(name, func(t *testing.T) {
			o := tryOn(t, parse(t, c.kind, c.live), parse(t, c.kind, c.file))
			NewWithT(t).Expect(o).To(And(HaveField("Refusal", BeNil()), HaveField("Edits", Equal(c.edits))))
		})
	}
}

func TestALocalMergeSendsTheStoredPasswordNowhereNew(t *testing.T) {
	// The server is "old", the user "ann" and the password "pw".
	live := parse(t, "Secret", "data: {server: b2xk, username: YW5u, password: cHc=}")
	o := tryOn(t, live, parse(t, "Secret", "stringData: {server: new}"))
	g := NewWithT(t)
	g.Expect(o.Refusal).To(MatchError(ContainSubstring("keeps the stored password")))
	g.Expect(o.Applied).To(BeNil())
}

func TestWhatMayNotBeReadGetsAWarning(t *testing.T) {
	o := tryOn(t, nil, parse(t, "Secret", "stringData: {a: '1'}"))
	g := NewWithT(t)
	g.Expect(o.Warnings).To(ConsistOf(HavePrefix("It was not compared with the stored Secret")))
	g.Expect(o.Applied).To(HaveField("Data", HaveKeyWithValue("a", []byte("1"))))
}
