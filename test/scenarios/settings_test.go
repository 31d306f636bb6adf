package scenarios

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("A Pool's settings", func() {
	everything := func(b *PoolBuilder) {
		b.CPUReservation(1000).CPULimit(3000).CPUShares(1234).MemoryReservation(512).MemoryLimit(2048).MemoryShareLevel("High").Fixed().
			With(func(p *api.Pool) { p.Spec.Resource.ScaleDescendantsShares = new("scaleCpuAndMemoryShares") })
	}
	haveEverything := And(
		HaveField("CPU", Allocation{Reservation: 1000, Limit: 3000, Level: "custom", Shares: 1234}),
		HaveField("Memory", Allocation{Reservation: 512, Limit: 2048, Level: "high", Shares: 327680}),
		HaveField("Scaling", "scaleCpuAndMemoryShares"),
	)
	haveDefaults := And(
		HaveField("CPU", Allocation{Limit: -1, Expandable: true, Level: "normal", Shares: 4000}),
		HaveField("Memory", Allocation{Limit: -1, Expandable: true, Level: "normal", Shares: 163840}),
		HaveField("Scaling", Not(Equal("scaleCpuAndMemoryShares"))),
	)

	It("all reach vCenter in one create, and status says what it holds", func() {
		b := e.Pool("web")
		everything(b)
		sent := e.Create(b)
		pool := e.Await(sent, BeReady(), HavePhase(status.CurrentStatus), HaveCondition(api.ConditionMarked, metav1.ConditionTrue))

		Expect(live(pool)).
			To(And(haveEverything, HaveField("Name", "web"), HaveField("Parent", root()), HaveField("Owner()", markOf(pool))))
		Expect(writes()).To(HaveExactElements("CreateResourcePool", BeElementOf("SetField", "setCustomValue")))
		Expect(pool.Status.Path).To(Equal(Cluster0 + "/Resources/web"))
		Expect(pool.Status.Observed.CpuLimit).To(HaveValue(BeEquivalentTo(3000)))
		Expect(pool.Spec).To(Equal(sent.Spec))
		Expect(pool.Generation).To(BeEquivalentTo(1))
		e.AwaitEvent(pool, api.ReasonCreated, pool.Status.Path)
	})

	It("change in place, and go back to vSphere's defaults when their lines are removed", func() {
		pool := e.Ready(e.Pool("web"))
		Expect(live(pool)).To(haveDefaults)

		Expect(change(pool, everything).Status.ID).To(Equal(pool.Status.ID))
		Expect(live(pool)).To(haveEverything)
		e.AwaitEvent(pool, api.ReasonUpdated, "cpuLimit -1 -> 3000")

		change(pool, func(b *PoolBuilder) { b.With(func(p *api.Pool) { p.Spec = e.Pool("web").Build().Spec }) })
		Expect(live(pool)).To(haveDefaults)
		Expect(e.Events(pool)()).NotTo(HaveEvent(api.ReasonDriftCorrected))
	})

	It("take 0 as a value", func() {
		pool := e.Ready(e.Pool("web").CPULimit(0).CPUShares(0))
		Expect(live(pool).CPU).To(Equal(Allocation{Expandable: true, Level: "custom"}))
	})

	It("leave share scaling alone until a manifest sets it", func() {
		pool := e.Ready(e.Pool("web"))
		e.VC.Configure(pool.Status.ID, Scaling("scaleCpuAndMemoryShares"))
		change(pool, func(b *PoolBuilder) { b.CPULimit(3000) })
		Expect(live(pool).Scaling).To(Equal("scaleCpuAndMemoryShares"))
	})

	It("cost nothing while nothing changes", func() {
		pool := e.Ready(e.Pool("web").CPUShareLevel("LOW"))
		e.Sim.ResetStats()
		Consistently(e.Get(pool)).Should(HaveField("ResourceVersion", pool.ResourceVersion))
		Expect(writes()).To(BeEmpty())
	})

	It("rename and move the pool within its cluster, with its VMs", func() {
		pool := e.Ready(e.Pool("web"))
		vm := Must(e.Sim.AddVM(ref(pool), "web-1"))
		shop := e.VC.CreatePool(root(), "shop")

		moved := change(pool, func(b *PoolBuilder) { b.Name("store").ParentID(shop) })
		Expect(moved.Status.Path).To(Equal(Cluster0 + "/Resources/shop/store"))
		Expect(e.VC.Pools()).To(Equal(map[string]string{"DC0_C0/shop": shop, "DC0_C0/shop/store": pool.Status.ID}))
		Expect(live(pool).VMs).To(ConsistOf(vm.Value))
	})

	It("wait for a name that another pool has", func() {
		other := e.VC.CreatePool(root(), "store")
		pool := e.Ready(e.Pool("web"))
		e.Edit(pool, func(b *PoolBuilder) { b.Name("store") })
		e.Await(pool, HaveReason(api.ReasonAlreadyExists, other))

		e.VC.Destroy(other)
		e.Await(pool, BeReady())
		Expect(e.VC.Pools()).To(Equal(map[string]string{"DC0_C0/store": pool.Status.ID}))
	})

	It("come with a count of the VMs and pools inside", func() {
		pool := e.Ready(e.Pool("web"))
		holds := func(vms, pools int) OmegaMatcher {
			return And(HaveField("Status.VMs", HaveValue(BeEquivalentTo(vms))),
				HaveField("Status.ChildPools", HaveValue(BeEquivalentTo(pools))))
		}
		Expect(pool).To(holds(0, 0))

		vm := Must(e.Sim.AddVM(ref(pool), "web-1"))
		Must(e.Sim.AddVM(ref(pool), "web-2"))
		child := e.VC.CreatePool(pool.Status.ID, "canary")
		e.Await(pool, holds(2, 1))

		e.VC.MoveInto(root(), vm)
		e.VC.Destroy(child)
		e.Await(pool, holds(1, 0))
	})
})
