package scenarios

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("Taking over a pool", func() {
	var theirs string
	BeforeEach(func() { theirs = e.VC.CreatePool(root(), "web", CPULimit(3000)) })
	onlyTheMark := HaveExactElements(BeElementOf("SetField", "setCustomValue"))

	DescribeTable("writes only the mark when manifest and pool agree",
		func(point func(*PoolBuilder)) {
			vm := Must(e.Sim.AddVM(sim.PoolRef(theirs), "web-1"))
			b := e.Pool("web").CPULimit(3000)
			point(b)
			pool := e.Ready(b)
			Expect(pool.Status.ID).To(Equal(theirs))
			Expect(writes()).To(onlyTheMark)
			Expect(live(pool)).To(And(HaveField("Owner()", markOf(pool)), HaveField("VMs", ConsistOf(vm.Value))))
			e.AwaitEvent(pool, api.ReasonTakenOver, theirs)
		},
		Entry("by id", func(b *PoolBuilder) { b.ID(theirs) }),
		Entry("by name", func(b *PoolBuilder) { b.TakeOverByName() }),
		Entry("by the id in Kubeform's state", func(b *PoolBuilder) {
			b.With(func(p *api.Pool) { p.Spec.State = &api.PoolSpecResource{ID: theirs, Name: new("web")} })
		}),
	)

	It("by name creates the pool if there is none", func() {
		pool := e.Ready(e.Pool("other").TakeOverByName())
		Expect(e.VC.Pools()).To(Equal(map[string]string{"DC0_C0/web": theirs, "DC0_C0/other": pool.Status.ID}))
	})

	It("by an id that nothing has is NotFound, and creates nothing", func() {
		e.Await(e.Create(e.Pool("other").ID("resgroup-99999")), HaveReason(api.ReasonNotFound, "resgroup-99999"))
		Expect(writes()).To(BeEmpty())
	})

	It("by a mistyped id writes nothing, before or after the Pool is deleted", func() {
		pool := e.Create(e.Pool("batch").ID(theirs))
		e.Await(pool, HaveReason(api.ReasonTakeoverWouldChange, `name: "web"`, "cpuLimit: 3000"))
		remove(pool)
		Expect(writes()).To(BeEmpty())
	})

	It("goes on once the manifest has the lines that the message gives", func() {
		pool := e.Create(e.Pool("web").TakeOverByName())
		e.Await(pool, HaveReason(api.ReasonTakeoverWouldChange, "cpuLimit: 3000"))
		change(pool, func(b *PoolBuilder) { b.CPULimit(3000) })
		Expect(writes()).To(onlyTheMark)
	})

	It("changes the pool once confirmed, and a token confirms only what it was printed for", func() {
		pool := e.Create(e.Pool("web").ID(theirs).CPULimit(5000))
		stale := tokenIn(e.Await(pool, HaveReason(api.ReasonTakeoverWouldChange)), api.ConditionReady)

		e.Edit(pool, func(b *PoolBuilder) { b.CPULimit(500).Annotation(api.ConfirmAnnotation, stale) })
		token := tokenIn(e.Await(pool, HaveReason(api.ReasonTakeoverWouldChange, "3000 -> 500")), api.ConditionReady)
		Expect(token).NotTo(Equal(stale))
		Expect(writes()).To(BeEmpty())

		confirm(pool, token)
		Expect(live(e.Await(pool, BeReady())).CPU.Limit).To(BeEquivalentTo(500))
	})

	It("from another owner needs a confirmation, even by id", func() {
		e.VC.SetAttribute(theirs, OwnerAttribute, "old-cluster/shop/web")
		pool := e.Create(e.Pool("web").ID(theirs).CPULimit(3000))
		token := tokenIn(e.Await(pool, HaveReason(api.ReasonOwnedElsewhere, "old-cluster/shop/web")), api.ConditionReady)
		Expect(writes()).To(BeEmpty())

		confirm(pool, token)
		Expect(live(e.Await(pool, BeReady())).Owner()).To(Equal(markOf(pool)))

		By("not taking it a second time on the same token")
		e.VC.SetAttribute(theirs, OwnerAttribute, "old-cluster/shop/web")
		e.Await(pool, HaveReason(api.ReasonOwnedElsewhere))
		Expect(writes()).To(onlyTheMark)
	})

	It("that has our mark under another name needs the manifest to agree", func() {
		b := e.Pool("store").CPULimit(3000)
		e.VC.SetAttribute(theirs, OwnerAttribute, markOf(b.Build()))
		pool := e.Create(b)
		e.Await(pool, HaveReason(api.ReasonTakeoverWouldChange, `name: "web"`))
		Expect(change(pool, func(b *PoolBuilder) { b.Name("web") }).Status.ID).To(Equal(theirs))
		Expect(writes()).To(BeEmpty())
	})

	It("starts over when our mark is wiped", func() {
		pool := e.Ready(e.Pool("web").ID(theirs).CPULimit(3000))
		e.VC.SetAttribute(theirs, OwnerAttribute, "")
		Eventually(e.VC.Get(theirs)).Should(HaveField("Owner()", markOf(pool)))

		By("stopping, when the pool was also changed")
		e.Await(pool, BeReady(), HaveField("Status.Binding.Marked", true))
		resume := stallInventory()
		e.VC.SetAttribute(theirs, OwnerAttribute, "")
		e.VC.Configure(theirs, CPULimit(7000))
		resume()
		e.Await(pool, HaveReason(api.ReasonTakeoverWouldChange, "cpuLimit: 7000"))
		Expect(live(pool)).To(And(HaveField("Owner()", ""), HaveField("CPU.Limit", int64(7000))))
	})

	It("makes it ours to destroy", func() {
		remove(e.Ready(e.Pool("web").TakeOverByName().CPULimit(3000)))
		Expect(e.VC.Pools()).To(BeEmpty())
	})
})
