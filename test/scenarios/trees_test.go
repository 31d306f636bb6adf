package scenarios

import (
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("A tree of Pools", func() {
	It("is built from the top when applied from the bottom, and destroyed from the bottom when deleted from the top", func() {
		var tree []*api.Pool
		for level := 3; level > 0; level-- {
			tree = append(tree, e.Create(e.Pool(fmt.Sprint("l", level)).ParentRef(fmt.Sprint("l", level-1))))
		}
		e.Await(tree[0], HaveReason(api.ReasonParentNotReady, "l2"), HavePhase(status.InProgressStatus))
		e.Await(tree[2], HaveReason(api.ReasonParentNotFound, "l0"), HavePhase(status.InProgressStatus))
		top := e.Create(e.Pool("l0"))
		Expect(e.Await(tree[0], BeReady()).Status.Path).To(Equal(Cluster0 + "/Resources/l0/l1/l2/l3"))
		Expect(calls("CreateResourcePool")).To(Equal(4))

		e.Delete(top)
		e.Await(top, HaveReason(api.ReasonNotEmpty, "l1"))
		for _, pool := range slices.Backward(tree) {
			e.Delete(pool)
		}
		e.AwaitGone(top)
		Expect(e.VC.Pools()).To(BeEmpty())
		Expect(calls("CreateResourcePool")).To(Equal(4))
	})

	It("follows a parent that is renamed", func() {
		parent, child := e.Ready(e.Pool("shop")), e.Ready(e.Pool("web").ParentRef("shop"))
		change(parent, func(b *PoolBuilder) { b.Name("store") })
		e.Await(child, BeReady(), HaveField("Status.ID", child.Status.ID), HaveField("Status.Path", Cluster0+"/Resources/store/web"))
	})

	It("can be turned upside down", func() {
		upper, lower := e.Ready(e.Pool("upper")), e.Ready(e.Pool("lower").ParentRef("upper"))
		e.Edit(upper, func(b *PoolBuilder) { b.ParentRef("lower") })
		e.Await(upper, HaveReason(api.ReasonParentCycle))
		e.Edit(lower, func(b *PoolBuilder) { b.ParentPath(Cluster0) })
		e.Await(upper, BeReady())
		Expect(e.VC.Pools()).To(Equal(map[string]string{"DC0_C0/lower": lower.Status.ID, "DC0_C0/lower/upper": upper.Status.ID}))
	})

	It("cannot be moved below itself by path", func() {
		upper, lower := e.Ready(e.Pool("upper")), e.Ready(e.Pool("lower").ParentRef("upper"))
		e.Sim.ResetStats()
		e.Edit(upper, func(b *PoolBuilder) { b.ParentPath(lower.Status.Path) })
		e.Await(upper, HaveReason(api.ReasonParentCycle))
		Expect(writes()).To(BeEmpty())
	})

	It("can hang from a pool that is only observed, and outlives that Pool", func() {
		theirs := e.VC.CreatePool(root(), "shop")
		parent, child := e.Create(e.Pool("shop").Observe()), e.Ready(e.Pool("web").ParentRef("shop"))
		remove(parent)
		remove(e.Await(child, HaveReason(api.ReasonParentNotFound), HaveField("Status.ID", child.Status.ID)))
		Expect(e.VC.Pools()).To(Equal(map[string]string{"DC0_C0/shop": theirs}))
	})

	It("has its cycles named, and is built once they are broken", func() {
		a, b, c := e.Create(e.Pool("a").ParentRef("b")), e.Create(e.Pool("b").ParentRef("c")), e.Create(e.Pool("c").ParentRef("a"))
		e.Await(a, HaveReason(api.ReasonParentCycle, "a -> b -> c -> a"), HavePhase(status.FailedStatus))
		e.Await(b, HaveReason(api.ReasonParentCycle, "b -> c -> a -> b"))
		Expect(writes()).To(BeEmpty())

		e.Edit(c, func(b *PoolBuilder) { b.ParentPath(Cluster0) })
		Expect(e.Await(a, BeReady()).Status.Path).To(Equal(Cluster0 + "/Resources/c/b/a"))
	})

	// Each edit that needs room comes first, and is seen to wait: the worst order that one apply can have.
	Context("inside a budget", func() {
		var budget, left, right *api.Pool
		BeforeEach(func() {
			budget = e.Ready(e.Pool("budget").CPUReservation(4000).MemoryReservation(4000).Fixed())
			left = e.Ready(e.Pool("left").ParentRef("budget").CPUReservation(3000).MemoryReservation(1000))
			right = e.Ready(e.Pool("right").ParentRef("budget").CPUReservation(1000).MemoryReservation(3000))
		})
		short := HaveReason(api.ReasonInsufficientResources)

		It("moves reservation between siblings", func() {
			e.Edit(right, func(b *PoolBuilder) { b.CPUReservation(3500) })
			e.Await(right, short, HavePhase(status.FailedStatus))
			e.Edit(left, func(b *PoolBuilder) { b.CPUReservation(500) })
			Expect(live(e.Await(right, BeReady())).CPU.Reservation).To(BeEquivalentTo(3500))
		})

		It("trades CPU for memory, where each sibling needs what the other gives up", func() {
			e.Edit(left, func(b *PoolBuilder) { b.CPUReservation(1000).MemoryReservation(3000) })
			e.Await(left, short)
			e.Edit(right, func(b *PoolBuilder) { b.CPUReservation(3000).MemoryReservation(1000) })
			Expect(live(e.Await(left, BeReady())).Memory.Reservation).To(BeEquivalentTo(3000))
			Expect(live(e.Await(right, BeReady())).CPU.Reservation).To(BeEquivalentTo(3000))
		})

		It("grows a child and its parent, and shrinks them again", func() {
			e.Edit(left, func(b *PoolBuilder) { b.CPUReservation(7000) })
			e.Await(left, short)
			e.Edit(budget, func(b *PoolBuilder) { b.CPUReservation(8000) })
			Expect(live(e.Await(left, BeReady())).CPU.Reservation).To(BeEquivalentTo(7000))

			e.Edit(budget, func(b *PoolBuilder) { b.CPUReservation(2000) })
			e.Await(budget, short)
			e.Edit(left, func(b *PoolBuilder) { b.CPUReservation(1000) })
			Expect(live(e.Await(budget, BeReady())).CPU.Reservation).To(BeEquivalentTo(2000))
		})

		It("moves a pool in while its reservation shrinks to fit, and out while it grows", func() {
			change(left, func(b *PoolBuilder) { b.CPUReservation(2000) })
			pool := e.Ready(e.Pool("mover").CPUReservation(9000))
			change(pool, func(b *PoolBuilder) { b.ParentRef("budget").CPUReservation(1000) })
			Expect(live(pool).Parent).To(Equal(budget.Status.ID))
			change(pool, func(b *PoolBuilder) { b.ParentPath(Cluster0).CPUReservation(9000) })
			Expect(live(pool)).To(And(HaveField("Parent", root()), HaveField("CPU.Reservation", int64(9000))))
		})

		It("creates a waiting pool when a sibling goes", func() {
			late := e.Create(e.Pool("late").ParentRef("budget").CPUReservation(2000))
			e.Await(late, short)
			e.Delete(left)
			e.Await(late, BeReady())
		})
	})

	It("creates a waiting pool when its cluster grows", func() {
		pool := e.Create(e.Pool("web").CPUReservation(sim.ClusterCPUMHz + 1000))
		e.Await(pool, HaveReason(api.ReasonInsufficientResources))
		e.Sim.SetCapacity(e.Sim.MustFind(Cluster0), 2*sim.ClusterCPUMHz, sim.ClusterMemoryMB)
		e.Await(pool, BeReady())
	})

	It("waits for a parentPath that does not exist yet", func() {
		pool := e.Create(e.Pool("web").ParentPath(Cluster0 + "/Resources/shop"))
		e.Await(pool, HaveReason(api.ReasonParentNotFound, "Resources/shop"))
		shop := e.VC.CreatePool(root(), "shop")
		Expect(live(e.Await(pool, BeReady())).Parent).To(Equal(shop))
	})
})
