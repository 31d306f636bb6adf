package scenarios

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("The true cause is told", func() {
	It("when vCenter answers every create with SystemError", func() {
		inject(sim.Fault{Method: "CreateResourcePool", Fail: &types.SystemError{Reason: "vpxd is out of disk"}})
		e.Await(e.Create(e.Pool("web")), HaveReason(api.ReasonCreatePending, "vpxd is out of disk"))
		Eventually(suite.Operator.Log).Should(MatchRegexp(`"A step failed".*%s.*vpxd is out of disk`, e.Namespace))
	})

	It("when an orphan cannot be unmarked", func() {
		pool := e.Ready(e.Pool("web").OnDelete(api.TerminationPolicyOrphan))
		e.Sim.Deny(sim.DefaultUser, "Global.SetCustomField")
		remove(pool)
		e.AwaitEvent(pool, api.ReasonMarkLeft, "Global.SetCustomField")
	})

	It("for each pass, at --log-level=debug", func() {
		runOperatorWith("--log-level=debug")
		pool := e.Ready(e.Pool("web"))
		e.VC.Configure(pool.Status.ID, CPULimit(500))
		Eventually(suite.Operator.Log).Should(MatchRegexp(
			`"DEBUG".*%s.*"seen":"[^"]*%s[^"]*cpuLimit 500 -> -1[^"]*","planned":\["Configure"\],"done":\["Configure"\],"outcome":"Synced"`,
			e.Namespace, pool.Status.ID))
	})

	It("as Updated, when the new parent is applied later than the edit", func() {
		pool := e.Ready(e.Pool("web"))
		e.Edit(pool, func(b *PoolBuilder) { b.ParentRef("shop") })
		e.Await(pool, HaveReason(api.ReasonParentNotFound))

		By("still calling a hand edit drift meanwhile")
		e.VC.Configure(pool.Status.ID, CPULimit(500))
		e.AwaitEvent(pool, api.ReasonDriftCorrected, "cpuLimit")

		e.Ready(e.Pool("shop"))
		e.AwaitEvent(pool, api.ReasonUpdated, "parent", "Resources/shop")
		Expect(e.Events(pool)()).NotTo(HaveEvent(api.ReasonDriftCorrected, "Resources/shop"))
	})

	It("when a script keeps clearing the owner mark, which is then put back less and less often", func() {
		pool := e.Ready(e.Pool("web"))
		script := inject(sim.Fault{Method: "SetField", After: func(sim.Call) {
			defer GinkgoRecover()
			Expect(e.Sim.SetAttribute(ref(pool), OwnerAttribute, "")).To(Succeed())
		}})
		e.VC.SetAttribute(pool.Status.ID, OwnerAttribute, "")
		e.Await(pool, HaveReason(api.ReasonDriftBackoff, OwnerAttribute))
		Expect(script.Hits()).To(BeNumerically("<=", 30))
	})

	It("when takeoverPolicy: ByName misses a pool by its letter case", func() {
		theirs := e.VC.CreatePool(root(), "Finance")
		pool := e.Ready(e.Pool("finance").TakeOverByName())
		e.AwaitEvent(pool, "SimilarName", "Resources/Finance", theirs)
	})

	It("when a fixed pool is cut below what its children reserve", func() {
		budget := e.Ready(e.Pool("budget").CPUReservation(4000).Fixed())
		e.Ready(e.Pool("web").ParentRef("budget").CPUReservation(3000))
		e.Edit(budget, func(b *PoolBuilder) { b.CPUReservation(2000) })
		e.Await(budget, HaveReason(api.ReasonInsufficientResources, "Raise spec.resource.cpuReservation to 3000", `"web" (3000 MHz)`),
			Not(HaveReason(api.ReasonInsufficientResources, "Lower the reservation")))
	})
})
