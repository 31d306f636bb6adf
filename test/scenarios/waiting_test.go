package scenarios

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("A Pool that must wait", func() {
	It("to be deleted keeps its pool as written, and says how to call the deletion off", func() {
		pool := e.Ready(e.Pool("web").CPUReservation(1000))
		vm := Must(e.Sim.AddVM(ref(pool), "db"))
		e.Delete(pool)
		e.Await(pool, HaveReason(api.ReasonNotEmpty))

		e.VC.Configure(pool.Status.ID, CPUReservation(0))
		e.AwaitEvent(pool, api.ReasonDriftCorrected, "cpuReservation 0 -> 1000")
		e.Edit(pool, func(b *PoolBuilder) {
			b.CPUReservation(2000).Tags(e.Sim.AddTag(e.Sim.AddCategory("env", "SINGLE"), "prod"))
		})
		Eventually(e.VC.Tags).WithArguments(pool.Status.ID).Should(HaveLen(1))
		Expect(live(pool).CPU.Reservation).To(BeEquivalentTo(2000))

		By("doing as it says")
		e.Await(pool, HaveReason(api.ReasonNotEmpty, "call the deletion off", "Orphan", "takeoverPolicy: ByName"))
		e.Edit(pool, func(b *PoolBuilder) { b.OnDelete(api.TerminationPolicyOrphan) })
		e.AwaitGone(pool)
		Expect(live(e.Ready(e.Pool("web").CPUReservation(2000).TakeOverByName())).VMs).To(ConsistOf(vm.Value))
	})

	It("for two clusters to get their names back is not replaced, and still repairs drift", func() {
		pool := e.Ready(e.Pool("web").OnUpdate(api.UpdatePolicyDestroy))
		first, second := e.Sim.MustFind(Cluster0), e.Sim.MustFind(Cluster1)
		Expect(e.Sim.Rename(first, "old")).To(Succeed())
		Expect(e.Sim.Rename(second, "DC0_C0")).To(Succeed())
		e.Await(pool, HaveReason(api.ReasonReplacementRequired, "/DC0/host/old"))

		e.Edit(pool, func(b *PoolBuilder) { b.CPULimit(3000) })
		Eventually(e.VC.Get(pool.Status.ID)).Should(HaveField("CPU.Limit", int64(3000)))
		Expect(calls("Destroy_Task")).To(BeZero())
	})

	It("for room sends no create and writes no status while an unrelated VM moves", func() {
		e.Ready(e.Pool("budget").CPUReservation(1000).Fixed())
		full := e.Ready(e.Pool("full").ParentRef("budget").CPUReservation(1000))
		var waiting []*api.Pool
		for i := range 20 {
			waiting = append(waiting, e.Create(e.Pool(fmt.Sprint("late-", i)).ParentRef("budget").CPUReservation(1000)))
		}
		versions := func() (all []string) {
			for _, pool := range waiting {
				stored := e.Await(pool, HaveReason(api.ReasonInsufficientResources), HaveField("Status.Intent", BeNil()))
				all = append(all, stored.ResourceVersion)
			}
			return all
		}
		// Each is refused twice: room may have appeared between the first refusal and the reading of the figures.
		creates := func() int { return calls("CreateResourcePool") }
		Eventually(creates).Should(BeNumerically(">=", 2+2*len(waiting)))
		before, sent := versions(), creates()

		vm, elsewhere := Must(e.Sim.AddVM(sim.PoolRef(root()), "unrelated")), e.VC.CreatePool(root(), "elsewhere")
		for _, into := range []string{elsewhere, root()} {
			reads := e.VC.Stats().Total()
			e.VC.MoveInto(into, vm)
			Eventually(func() int { return e.VC.Stats().Total() }).Should(BeNumerically(">=", reads+len(waiting)), "each looks at the room")
		}
		Expect(creates()).To(Equal(sent))
		Expect(versions()).To(Equal(before))

		By("going on as soon as there is room")
		remove(full)
		Eventually(e.VC.Pools).Should(HaveKey(HavePrefix("DC0_C0/budget/late-")))
	})
})

var _ = Describe("A rearrangement", func() {
	It("that swaps the names of two pools keeps their ids", func() {
		blue, green := e.Ready(e.Pool("blue")), e.Ready(e.Pool("green"))
		e.Edit(blue, func(b *PoolBuilder) { b.Name("green") })
		e.Await(blue, HaveReason(api.ReasonAlreadyExists))
		Expect(live(blue).Name).To(Equal("blue"))
		e.Edit(green, func(b *PoolBuilder) { b.Name("blue") })
		Eventually(e.VC.Pools).Should(Equal(map[string]string{"DC0_C0/green": blue.Status.ID, "DC0_C0/blue": green.Status.ID}))
		e.Await(blue, BeReady())
		e.Await(green, BeReady())
	})

	It("that can neither rename first nor move first goes through a temporary name", func() {
		a, b := e.VC.CreatePool(root(), "a"), e.VC.CreatePool(root(), "b")
		e.VC.CreatePool(a, "two")
		e.VC.CreatePool(b, "one")
		pool := e.Ready(e.Pool("one").ParentID(a))
		change(pool, func(p *PoolBuilder) { p.ParentID(b).Name("two") })
		Expect(e.VC.Pools()).To(And(HaveKeyWithValue("DC0_C0/b/two", pool.Status.ID), HaveLen(5)))
		Expect(e.VC.Writes()).NotTo(ContainElement(HaveField("Failed", true)))
	})

	It("that could go through only by dropping a guarantee says so, with two steps that work", func() {
		budget := e.Ready(e.Pool("budget").CPUReservation(1000).Fixed())
		a, b := e.Ready(e.Pool("a").ParentRef("budget").CPUReservation(1000).Fixed()), e.Ready(e.Pool("b").ParentRef("budget").Fixed())
		child := e.Ready(e.Pool("child").ParentRef("a").CPUReservation(1000))
		e.Edit(a, func(p *PoolBuilder) { p.CPUReservation(0) })
		e.Edit(b, func(p *PoolBuilder) { p.CPUReservation(1000) })
		e.Edit(child, func(p *PoolBuilder) { p.ParentRef("b") })
		for _, pool := range []*api.Pool{a, b, child} {
			e.Await(pool, HaveReason(api.ReasonInsufficientResources, "a, b and child wait for each other", "First", "Then"),
				Not(HaveReason(api.ReasonInsufficientResources, "goes on by itself")))
		}
		Expect(live(child)).To(And(HaveField("CPU.Reservation", int64(1000)), HaveField("Parent", a.Status.ID)))

		change(child, func(p *PoolBuilder) { p.CPUReservation(0) })
		change(child, func(p *PoolBuilder) { p.CPUReservation(1000) })
		for _, pool := range []*api.Pool{a, b, budget} {
			e.Await(pool, BeReady())
		}
	})
})
