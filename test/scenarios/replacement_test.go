package scenarios

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("A parent in another cluster", func() {
	It("touches nothing by default, and the Pool recovers when the parent is put back", func() {
		pool := e.Ready(e.Pool("web"))
		e.Sim.ResetStats()
		e.Edit(pool, func(b *PoolBuilder) { b.ParentPath(Cluster1).CPULimit(3000) })
		e.Await(pool, HaveReason(api.ReasonReplacementRequired, "updatePolicy"), HavePhase(status.FailedStatus))
		Expect(writes()).To(BeEmpty())

		Expect(change(pool, func(b *PoolBuilder) { b.ParentPath(Cluster0) }).Status.ID).To(Equal(pool.Status.ID))
	})

	DescribeTable("touches nothing",
		func(edit func(b *PoolBuilder, id string), advice string) {
			pool := e.Ready(e.Pool("web").OnUpdate(api.UpdatePolicyDestroy))
			e.Sim.ResetStats()
			e.Edit(pool, func(b *PoolBuilder) { edit(b.ParentPath(Cluster1), pool.Status.ID) })
			e.Await(pool, HaveReason(api.ReasonReplacementRequired, advice))
			Expect(writes()).To(BeEmpty())
		},
		Entry("under DoNotDestroy", func(b *PoolBuilder, _ string) { b.OnUpdate(api.UpdatePolicyDoNotDestroy) }, "updatePolicy"),
		Entry("under DoNotTerminate", func(b *PoolBuilder, _ string) { b.OnDelete(api.TerminationPolicyDoNotTerminate) },
			"terminationPolicy"),
		Entry("under Orphan", func(b *PoolBuilder, _ string) { b.OnDelete(api.TerminationPolicyOrphan) }, "terminationPolicy"),
		Entry("when the pool is named by id", func(b *PoolBuilder, id string) { b.ID(id) }, "resource.id"),
	)

	It("replaces the pool under Destroy, once it is empty", func() {
		old := e.Ready(e.Pool("web").OnUpdate(api.UpdatePolicyDestroy).CPULimit(3000))
		vm := Must(e.Sim.AddVM(ref(old), "web-1"))
		e.Sim.ResetStats()
		e.Edit(old, func(b *PoolBuilder) { b.ParentPath(Cluster1) })
		e.Await(old, HaveReason(api.ReasonReplacementRequired, "web-1"))
		Expect(writes()).To(BeEmpty())

		e.VC.MoveInto(root(), vm)
		pool := e.Await(old, BeReady())
		Expect(pool.Status.ID).NotTo(Equal(old.Status.ID))
		Expect(e.VC.Pools()).To(Equal(map[string]string{"DC0_C1/web": pool.Status.ID}))
		Expect(live(pool)).To(And(HaveField("CPU.Limit", int64(3000)), HaveField("Owner()", markOf(pool))))
		Expect(Message(pool, api.ConditionVMsDisplaced)).To(BeEmpty())
	})
})
