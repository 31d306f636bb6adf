package plan_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

var _ = Describe("An unbound Pool", func() {
	takeover := steps{plan.AddFinalizer, plan.Save, plan.Mark}
	renamed := func(in *plan.Input) { in.Seen.Namesake.Name, in.Seen.Namesake = "old", nil }

	DescribeTable("acts", expectSteps,
		Entry("by recording an intent before it creates", all(), steps{plan.AddFinalizer, plan.Save, plan.Create}),
		Entry("by marking what it has just created",
			all(namesake, intent(0), func(in *plan.Input) { in.Pass.Created, in.Seen.Recorded = poolID, in.Seen.Namesake }),
			steps{plan.Mark}),
		Entry("by reading afresh before it trusts an earlier intent", all(namesake, intent(0)), steps{plan.ReadFresh}),
		Entry("by binding a pool that is as the intent describes", all(namesake, intent(0), fresh), steps{plan.Save, plan.Mark}),
		Entry("by binding its own mark, and converging", all(namesake, markedBy(ours), limited),
			steps{plan.AddFinalizer, plan.Save, plan.Configure}),
		Entry("by reading afresh once an intent has settled", intent(time.Hour), steps{plan.ReadFresh}),
		Entry("by creating again after that read", all(intent(time.Hour), fresh), steps{plan.Save, plan.Create}),
		Entry("by reading afresh before a takeover", all(namesake, byName), steps{plan.ReadFresh}),
		Entry("by taking over a namesake that agrees", all(namesake, byName, fresh), takeover),
		Entry("by taking over an id that agrees", all(namesake, byID, fresh), takeover),
		Entry("by taking over a pool that differs, once confirmed", all(namesake, byID, limited, confirming, fresh), takeover),
		Entry("by taking another owner's pool, once confirmed", all(namesake, markedBy("there/shop/web"), confirming, fresh), takeover),
		Entry("by creating when only Kubeform's state names a missing pool",
			spec(func(s *api.PoolSpec) { s.State = &api.PoolSpecResource{ID: "resgroup-9"} }),
			steps{plan.AddFinalizer, plan.Save, plan.Create}),
	)

	DescribeTable("stops", expectRefusal,
		Entry("at a namesake", fact(namesake), api.ReasonAlreadyExists, "takeoverPolicy: ByName"),
		Entry("at a vApp", all(namesake, byName, live(func(p *plan.Found) { p.Kind = providers.KindVApp })), api.ReasonNotManageable,
			"vApp"),
		Entry("at another Pool's mark", all(namesake, byName, markedBy("here/other/web")), api.ReasonOwnedElsewhere, "the Pool other/web"),
		Entry("at another instance's mark", all(namesake, markedBy("a/b/shop/web")), api.ReasonOwnedElsewhere, "--instance=a/b."),
		Entry("at a pool that another Pool holds by id", all(namesake, byID, live(func(p *plan.Found) { p.Rival = "here/shop/other" })),
			api.ReasonOwnedElsewhere, "shop/other"),
		Entry("at a takeover that would change the pool", all(namesake, byID, limited), api.ReasonTakeoverWouldChange,
			"manifest: cpuLimit: 500."),
		Entry("at its own mark under another name", all(namesake, markedBy(ours), renamed), api.ReasonTakeoverWouldChange, `name: "old"`),
		Entry("at a confirmation of something else",
			all(namesake, byID, limited, confirming, live(func(p *plan.Found) { p.Settings.CPU.Limit = 600 })),
			api.ReasonTakeoverWouldChange, "600"),
		Entry("at an id that names nothing", fact(byID), api.ReasonNotFound, "resgroup-42"),
		Entry("while a create may still land", intent(time.Second), api.ReasonCreatePending, "--settle"),
		Entry("while an earlier process's create may still land",
			all(intent(time.Hour), fresh, func(in *plan.Input) { in.Pass.InFlightUntil = now }), api.ReasonCreatePending, "--settle"),
		Entry("at a namesake that differs from the intent", all(namesake, intent(0), limited, fresh), api.ReasonAlreadyExists,
			"did not make"),
		Entry("at a namesake that holds a VM, despite the intent", all(namesake, intent(0), holdingVM, fresh), api.ReasonAlreadyExists,
			"did not make"),
		Entry("at a namesake, with another object's intent",
			all(namesake, intent(0), fresh, func(in *plan.Input) { in.Pool.UID = "restored" }), api.ReasonAlreadyExists, "did not make"),
		Entry("at a namesake that it only observed", all(namesake, fresh, func(in *plan.Input) { in.Pool.Status.ID = string(poolID) }),
			api.ReasonAlreadyExists, "did not make"),
		Entry("with DRS off", fact(func(in *plan.Input) { in.Parent.Cluster.DRS = false }), api.ReasonDRSDisabled, "/DC/host/A"),
		Entry("under a paused parent", fact(func(in *plan.Input) { in.Parent.PausedAt = "/DC/host/A/Resources" }), api.ReasonPaused,
			"poolwright.paused"),
		Entry("with a manifest that the webhook did not see", spec(func(s *api.PoolSpec) { s.Resource.Tags = []string{"bare"} }),
			api.ReasonInvalidSpec, "spec.resource.tags[0]"),
	)

	It("offers a tenant no way to take another namespace's pool", func() {
		Expect(plan.Plan(given(tenant, namesake, markedBy("here/other/web"))).Refusal.Message).NotTo(ContainSubstring("confirm"))
		Expect(plan.Plan(given(tenant, namesake, markedBy("here/shop/old"))).Refusal.Message).To(ContainSubstring("confirm"))
	})

	It("does not act twice on one token", func() {
		in := given(namesake, byID, limited, confirming, fresh)
		in.Pool.Status.Confirmed = plan.Plan(in).Record.Confirmed
		Expect(plan.Plan(in).Refusal.Reason).To(Equal(api.ReasonTakeoverWouldChange))
	})

	It("does not wait for a create when it is told not to, even if its clock is behind the intent's", func() {
		Expect(plan.Plan(given(intent(-time.Minute), fresh, func(in *plan.Input) { in.Settle = 0 })).Refusal).To(BeNil())
	})

	It("observes without binding", func() {
		result := plan.Plan(given(namesake, observing, limited))
		Expect(result.Steps).To(BeEmpty())
		Expect(result.Refusal).To(BeNil())
		Expect(result.Record).To(Equal(api.Record{ID: string(poolID), VCenterUUID: "vc-1"}))
		Expect(plan.Summarize(result.Diffs)).To(Equal("cpuLimit 500 -> -1"))
	})
})
