package admission_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("A stored Pool", func() {
	patch := func(pool *api.Pool, merge string) error {
		return suite.Client.Patch(context.Background(), pool.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(merge)))
	}

	It("cannot be deleted under DoNotTerminate", func(ctx SpecContext) {
		pool := harness.APool("default", "protected").OnDelete(api.TerminationPolicyDoNotTerminate).Build()
		Expect(suite.Client.Create(ctx, pool)).To(Succeed())
		expectRefusal(suite.Client.Delete(ctx, pool), "DoNotTerminate", "Orphan")
		Expect(patch(pool, `{"spec": {"terminationPolicy": "Delete"}}`)).To(Succeed())
		Expect(suite.Client.Delete(ctx, pool)).To(Succeed())
	})

	It("keeps the id that it is bound to", func() {
		e := suite.NewEnv()
		pool := e.Ready(e.Pool("web"))
		expectRefusal(patch(pool, `{"spec": {"resource": {"id": "resgroup-999"}}}`), "spec.resource.id", pool.Status.ID)
		Expect(patch(pool, `{"spec": {"resource": {"id": "`+pool.Status.ID+`"}}}`)).To(Succeed())
	})

	It("shows its state in columns", func() {
		e := suite.NewEnv()
		pool := e.Ready(e.Pool("web").CPUReservation(200).MemoryReservation(300))
		Expect(harness.Must(e.Kubectl("", "get", "pools")).Stdout).
			To(MatchRegexp(`NAME +READY +REASON +PHASE +PATH +DISPLACED +AGE\nweb +True +Synced +Current +/DC0/host/DC0_C0/Resources/web `))
		Expect(harness.Must(e.Kubectl("", "get", "pools", "-o", "wide")).Stdout).To(MatchRegexp(pool.Status.ID + ` +200 +300 +0 `))
	})

	It("that today's rules refuse still takes finalizer, status and policy edits", func(ctx SpecContext) {
		crd := &unstructured.Unstructured{}
		crd.SetAPIVersion("apiextensions.k8s.io/v1")
		crd.SetKind("CustomResourceDefinition")
		crd.SetName("pools." + api.SchemeGroupVersion.Group)
		versions, _, _ := unstructured.NestedSlice(harness.Must(harness.Latest(suite.Client, crd)()).Object, "spec", "versions")
		const rules = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/resource/x-kubernetes-validations"
		dropRules := client.RawPatch(types.JSONPatchType, []byte(`[{"op": "remove", "path": "`+rules+`"}]`))
		Expect(suite.Client.Patch(ctx, crd.DeepCopy(), dropRules)).To(Succeed())

		old := harness.APool("default", "old").CPUShares(3000).CPUShareLevel("normal").Label(unchecked, "")
		pool := old.Build()
		Eventually(suite.Client.Create).WithArguments(ctx, pool).Should(Succeed())
		harness.Edit(suite.Client, crd, func(c *unstructured.Unstructured) {
			Expect(unstructured.SetNestedSlice(c.Object, versions, "spec", "versions")).To(Succeed())
		})
		Eventually(admit).WithArguments(old.With(func(p *api.Pool) { p.Name = "new" })).Should(MatchError(ContainSubstring("contradicts")))

		Expect(patch(pool, `{"metadata": {"labels": null, "finalizers": ["example.com/hold"]}}`)).To(Succeed())
		Expect(patch(pool, `{"spec": {"terminationPolicy": "Orphan"}}`)).To(Succeed())
		harness.Await(suite.Client, pool, harness.HaveReason(api.ReasonInvalidSpec, "cpuShares"),
			harness.HaveCondition(api.ConditionStalled, metav1.ConditionTrue))
		expectRefusal(patch(pool, `{"spec": {"resource": {"tags": ["env/prod"]}}}`), "contradicts")
	})
})
