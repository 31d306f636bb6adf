package plan_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/problem"
)

var _ = Describe("A deleted Pool", func() {
	orphan, release := policy(api.TerminationPolicyOrphan), steps{plan.Release}
	kubeform := all(namesake, byID, func(in *plan.Input) { in.Pool.Finalizers = []string{api.KubeformFinalizer} })
	outsideGrant := all(live(func(p *plan.Found) { p.Hidden = true }),
		spec(func(s *api.PoolSpec) { s.AccountRef = &api.Reference{Name: "main"} }))

	DescribeTable("acts", func(in fact, want steps) { expectSteps(all(in, deleting), want) },
		Entry("by reading afresh before it destroys", fact(bound), steps{plan.ReadFresh}),
		Entry("by destroying its empty pool", all(bound, fresh), steps{plan.Destroy}),
		Entry("by destroying the pool of its intent", all(namesake, intent(0), fresh), steps{plan.Destroy}),
		Entry("by destroying its marked pool after losing status", all(namesake, markedBy(ours), fresh), steps{plan.Destroy}),
		Entry("by destroying its own pool after the grant is withdrawn", all(bound, outsideGrant, fresh), steps{plan.Destroy}),
		Entry("by destroying a pool of Kubeform's that agrees", all(kubeform, fresh), steps{plan.Destroy}),
		Entry("by leaving a pool of Kubeform's that differs", all(kubeform, limited, fresh), release),
		Entry("by repairing its pool while that holds a VM", all(bound, holdingVM, limited), steps{plan.Configure}),
		Entry("by repairing its pool under DoNotTerminate", all(bound, limited, policy(api.TerminationPolicyDoNotTerminate)),
			steps{plan.Configure}),
		Entry("by repairing, and not replacing, a pool whose parent is elsewhere", all(bound, holdingVM, limited, otherCluster),
			steps{plan.Configure}),
		Entry("by leaving a namesake", all(namesake, byName, fresh), release),
		Entry("by leaving a pool that its id only names", all(namesake, byID, fresh), release),
		Entry("by leaving a pool that someone else has marked since", all(bound, markedBy("there/shop/web"), fresh), release),
		Entry("by leaving a pool that lost the mark", all(bound, markedBy(""), fresh), release),
		Entry("by leaving an ungranted pool that other credentials recorded",
			all(bound, outsideGrant, markedBy(""), fresh, func(in *plan.Input) { in.Pool.Status.Binding.Marked = false }), release),
		Entry("by reading afresh before it believes a removal", all(bound, removed), steps{plan.ReadFresh}),
		Entry("by going once its pool is gone", all(bound, removed, fresh), release),
		Entry("by going once its intent has settled", all(intent(time.Hour), fresh), release),
		Entry("by going if it never had a Secret", unavailable(api.ReasonSecretNotFound), release),
		Entry("by unmarking an orphan", all(bound, orphan, holdingVM), steps{plan.Unmark, plan.Release}),
		Entry("by orphaning through a pause", all(bound, orphan, paused), release),
		Entry("by orphaning without vCenter", all(bound, orphan, unavailable(api.ReasonUnreachable)), release),
		Entry("by orphaning on another vCenter", all(bound, orphan, func(in *plan.Input) { in.Server.UUID = "vc-2" }), release),
		Entry("by writing nothing when it observes", all(bound, observing, fresh), release),
	)

	DescribeTable("waits", func(in fact, reason api.Reason, phrase string) { expectRefusal(all(in, deleting), reason, phrase) },
		Entry("for its pool to empty", all(bound, holdingVM, fresh), api.ReasonNotEmpty, `the VM "db"`),
		Entry("under DoNotTerminate", all(bound, policy(api.TerminationPolicyDoNotTerminate), fresh), api.ReasonTerminationBlocked,
			"Orphan"),
		Entry("with no repair while paused", all(bound, holdingVM, limited, paused), api.ReasonNotEmpty, "Meanwhile, Paused"),
		Entry("with no repair outside its grant", all(bound, holdingVM, limited, func(in *plan.Input) {
			in.Forbidden = problem.New(api.ReasonNotGranted, "No.")
		}), api.ReasonNotEmpty, "Meanwhile, NotGranted"),
		Entry("with no repair of a pool that it only observes",
			all(bound, limited, observing, policy(api.TerminationPolicyDoNotTerminate)), api.ReasonTerminationBlocked, "Orphan"),
		Entry("for a pause to end", all(bound, paused, fresh), api.ReasonPaused, "destroying"),
		Entry("for its Secret", all(bound, unavailable(api.ReasonSecretNotFound)), api.ReasonSecretNotFound, "Orphan"),
		Entry("for a create that may still land", intent(0), api.ReasonCreatePending, "--settle"),
		Entry("on another vCenter", all(bound, fresh, func(in *plan.Input) { in.Server.UUID = "vc-2" }), api.ReasonVCenterChanged, "vc-2"),
	)

	It("warns when an orphan keeps its mark", func() {
		Expect(plan.Plan(given(bound, orphan, paused, deleting)).Events).
			To(ConsistOf(HaveField("Reason", api.ReasonOrphaned), HaveField("Reason", api.ReasonMarkLeft)))
	})
})
