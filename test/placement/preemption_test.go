package placement_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

// reserved gives a pool's CPU reservation, for Eventually.
func (e env) reserved(pool *api.Pool) func() int64 {
	return func() int64 { return e.VC.Pool(pool.Status.ID).CPU.Reservation }
}

var _ = Describe("preemption", func() {
	It("lends just what is missing, survives a kill, and gives it back as room returns", func() {
		e := newEnv(1)
		e.policy("preemption: LowerPriority")
		theirs := e.fill(Cluster0, 1000)
		batch := e.Ready(e.asking("batch", 5000, "preemptible: true, floor: {cpuReservation: 2000, memoryReservation: 2000}"))
		ci := e.Ready(e.asking("ci", 4000, "preemptible: true, priority: 1"))
		Must(e.Sim.AddVM(sim.PoolRef(batch.Status.ID), "worker"))

		shrink := e.Sim.Inject(sim.Fault{Method: "UpdateConfig", Hang: true})
		web := e.Create(e.asking("web", 5000, underPolicy+", priority: 10"))
		e.killAt(shrink)
		small := e.Create(e.asking("small", 1000, ""))
		Expect(suite.Operator.Start(context.Background())).To(Succeed())

		web = e.Await(web, BeReady(), HaveCondition(api.ConditionBorrowing, "True", "Pool batch, Pool ci"))
		e.Await(batch, BeReady(), HaveCondition(api.ConditionLending, "True", "3000 MHz and 3000 MB", "Pool web"))
		e.Await(small, HaveReason(api.ReasonUnschedulable, "too little"))
		Expect([]int64{e.reserved(batch)(), e.reserved(ci)(), e.reserved(web)()}).To(Equal([]int64{2000, 2000, 5000}))
		Expect(e.VC.Pool(batch.Status.ID).VMs).To(HaveLen(1))

		By("repaying the more important lender first, and before a Pool that waits")
		e.VC.Destroy(theirs)
		Eventually(e.reserved(ci)).Should(BeEquivalentTo(3000))
		e.AwaitEvent(ci, api.ReasonLoanReturned, "1000 MHz and 1000 MB are still lent")
		e.Delete(web)
		Eventually(e.reserved(batch)).Should(BeEquivalentTo(5000))
		Eventually(e.reserved(ci)).Should(BeEquivalentTo(4000))
		e.Await(batch, BeReady(), Not(HaveCondition(api.ConditionLending, "True")), HaveField("Status.Loan", BeNil()))
		e.Await(small, BeReady())
		Expect(e.refusedWrites()).To(BeEmpty())
		Expect(e.Events(batch)()).NotTo(HaveEvent(api.ReasonDriftCorrected))
	})

	It("repays a lender that waits to be deleted", func() {
		e := newEnv(1)
		e.policy("preemption: LowerPriority")
		batch := e.Ready(e.asking("batch", 10000, "preemptible: true"))
		Must(e.Sim.AddVM(sim.PoolRef(batch.Status.ID), "worker"))
		web := e.Ready(e.asking("web", 4000, underPolicy+", priority: 1"))
		Expect(e.reserved(batch)()).To(BeEquivalentTo(6000))

		e.Delete(batch)
		e.Await(batch, HaveReason(api.ReasonNotEmpty))
		e.Delete(web)
		Eventually(e.reserved(batch)).Should(BeEquivalentTo(10000))
	})

	It("changes nothing unless both sides opt in and the loans are enough", func() {
		e := newEnv(1)
		e.policy("preemption: LowerPriority")
		e.Ready(e.asking("keeps", 3000, ""))
		e.Ready(e.asking("equal", 3000, "preemptible: true, priority: 5"))
		lends := e.Ready(e.asking("lends", 4000, "preemptible: true"))
		e.VC.CreatePool(lends.Status.ID, "inside", CPUReservation(3000))
		e.Sim.ResetStats()

		e.Await(e.Create(e.asking("unwilling", 1000, "priority: 5")), HaveReason(api.ReasonUnschedulable, "0 of 1"))
		web := e.Await(e.Create(e.asking("web", 1001, underPolicy+", priority: 5")), HaveReason(api.ReasonUnschedulable, "0 of 1"))
		Consistently(e.VC.Writes).Should(BeEmpty())

		e.Edit(web, func(b *PoolBuilder) { b.CPUReservation(1000) })
		e.Await(web, BeReady())
		e.AwaitEvent(lends, api.ReasonPreempted, "1000 MHz and 1001 MB", "Pool web")
		e.AwaitEvent(web, api.ReasonBorrowed, "Pool lends")
	})

	It("takes a loan back when the borrower leaves before it is placed, and names no Pool of another namespace", func() {
		e := newEnv(1)
		other := env{suite.NewEnvOn(e.VC)}
		other.policy("preemption: LowerPriority")
		batch := e.Ready(e.asking("batch", 10000, "preemptible: true"))
		shrink := e.Sim.Inject(sim.Fault{Method: "UpdateConfig", Hang: true, Times: 1})
		web := other.Await(other.Create(other.asking("web", 4000, underPolicy+", priority: 1")),
			HaveReason(api.ReasonUnschedulable, "is borrowing"), HaveCondition(api.ConditionBorrowing, "True", "from another namespace"))
		e.Await(batch, HaveCondition(api.ConditionLending, "True", "lent to another namespace"))
		Eventually(shrink.Hits).Should(Equal(1))
		other.Delete(web)
		e.Await(batch, HaveField("Status.Loan", BeNil()))
		shrink.Release()
		Eventually(e.VC.Writes).Should(ContainElement(HaveField("Method", "UpdateConfig")))
		e.Await(batch, BeReady(), HaveField("Status.Binding.AppliedGeneration", batch.Generation))
		Eventually(e.reserved(batch)).Should(BeEquivalentTo(10000))
	})
})
