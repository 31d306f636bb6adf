package scenarios

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	gomegatypes "github.com/onsi/gomega/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

var webVMs = api.VMSelector{Name: "web-*"}

func beMisplaced(phrases ...string) gomegatypes.GomegaMatcher {
	return HaveCondition(api.ConditionVMsMisplaced, metav1.ConditionTrue, phrases...)
}

func haveStrays(count int) gomegatypes.GomegaMatcher {
	return HaveField("Status.MisplacedVMs", BeEquivalentTo(count))
}

var _ = Describe("Selectors", func() {
	inRoot := func(spec sim.VMSpec) sim.Ref { GinkgoHelper(); return e.VC.AddVM(root(), spec) }
	collectors := func() int { return e.VC.Stats().Collectors }

	It("report, then move, go on as VMs appear, and are watched for only as long as they exist", func() {
		tag := e.Sim.AddTag(e.Sim.AddCategory("env", "SINGLE"), "prod")
		first, untagged := inRoot(sim.VMSpec{Name: "web-1", Folder: "shop/eu"}), inRoot(sim.VMSpec{Name: "web-2", Folder: "shop"})
		Expect(e.Sim.AttachTag(first, tag)).To(Succeed())
		pool := e.Ready(e.Pool("web").Select(api.VMSelector{Folder: "/DC0/vm/shop", Tags: []string{"env/prod"}, Name: "web-*"}))
		e.Await(pool, haveStrays(1), beMisplaced(`"web-1"`, "spec.vms.assign"))
		Expect(e.VC.VMMoves()).To(BeEmpty())

		change(pool, func(b *PoolBuilder) { b.Assign() })
		e.AwaitEvent(pool, api.ReasonVMsAssigned, "1 VM", `"web-1"`)
		Expect(e.Sim.AttachTag(untagged, tag)).To(Succeed())
		Eventually(e.VC.PoolOf(untagged)).Should(Equal(pool.Status.ID))

		By("moving none out that no longer matches")
		change(pool, func(b *PoolBuilder) { b.Select(api.VMSelector{Name: "db-*"}, api.VMSelector{Folder: "/DC0/vm/typo"}) })
		late := inRoot(sim.VMSpec{Name: "db-1"})
		e.Await(pool, remember(3), HaveCondition(api.ConditionVMsMisplaced, metav1.ConditionUnknown, "selectors[1]", "/DC0/vm/typo"))
		Expect(e.VC.VMMoves()).To(HaveExactElements(first, untagged, late))

		Expect(collectors()).To(Equal(2))
		Expect(change(pool, func(b *PoolBuilder) { b.Select() }).Status.Conditions).
			NotTo(ContainElement(HaveField("Type", api.ConditionVMsMisplaced)))
		Eventually(collectors).Should(Equal(1))
	})

	It("take only from above, and only what nothing else has a say in", func() {
		shop, lab := e.Ready(e.Pool("shop")), e.Ready(e.Pool("lab"))
		db := e.Ready(e.Pool("db").ParentRef("shop"))
		fromParent, fromRoot := e.VC.AddVM(shop.Status.ID, sim.VMSpec{Name: "web-parent"}), inRoot(sim.VMSpec{Name: "web-root"})
		e.VC.AddVM(db.Status.ID, sim.VMSpec{Name: "web-sibling"})
		e.VC.AddVM(lab.Status.ID, sim.VMSpec{Name: "web-branch"})
		e.VC.AddVM(e.VC.Root(Cluster1), sim.VMSpec{Name: "web-far"})
		Must(e.Sim.AddVM(Must(e.Sim.AddVApp(ref(shop), "app")), "web-member"))
		for _, kind := range []sim.VMKind{sim.TemplateVM, sim.ManagedVM, sim.FaultTolerantVM, sim.DisconnectedVM} {
			inRoot(sim.VMSpec{Name: "web-" + string(kind), Kind: kind})
		}
		pool := e.Ready(e.Pool("web").ParentRef("shop").Select(webVMs).Assign())
		e.Await(pool, remember(2), haveStrays(6))
		Expect(e.VC.VMMoves()).To(ConsistOf(fromParent, fromRoot))
	})

	It("leave a VM that two Pools match, or that another has lost", func() {
		db := e.Ready(e.Pool("db"))
		lost := fill(db, "web-lost")[0]
		e.VC.Destroy(db.Status.ID)
		db = reborn(db, beDisplaced())
		web, blue := e.Ready(e.Pool("web").Select(webVMs).Assign()), e.Ready(e.Pool("blue").Select(api.VMSelector{Name: "*-blue"}).Assign())
		both := inRoot(sim.VMSpec{Name: "web-blue"})
		e.Await(web, beMisplaced("/blue matches it too", "/db has lost it"))
		e.Await(blue, beMisplaced("/web matches it too"))
		Expect(e.VC.VMMoves()).To(BeEmpty())

		confirm(db, tokenIn(db, api.ConditionVMsDisplaced))
		remove(blue)
		e.Await(web, remember(2), Not(beMisplaced()))
		Expect(e.VC.VMMoves()).To(ConsistOf(lost, both))
	})

	It("keep two Pools together under their parent's memory limit, and keep out a stopped VM that could not start", func() {
		shop := e.Ready(e.Pool("shop").MemoryLimit(4096).MemoryReservation(1000).Fixed())
		for _, name := range []string{"web-1", "web-2", "web-3", "db-1", "db-2", "db-3"} {
			inRoot(sim.VMSpec{Name: name, MemoryMB: 1024})
		}
		inRoot(sim.VMSpec{Name: "web-big", Stopped: true, MemoryMB: 8192, MemoryReservationMB: 1000, OverheadMB: 73})
		small := inRoot(sim.VMSpec{Name: "web-small", Stopped: true, MemoryMB: 8192, MemoryReservationMB: 900, OverheadMB: 73})
		web := e.Create(e.Pool("web").ParentRef(shop.Name).Select(webVMs).Assign())
		db := e.Create(e.Pool("db").ParentRef(shop.Name).Select(api.VMSelector{Name: "db-*"}).Assign())
		web = e.Await(web, beMisplaced(`"web-big"`, "1073 MB"))
		Eventually(e.VC.PoolOf(small)).Should(Equal(web.Status.ID))
		Eventually(e.VC.VMMoves).Should(HaveLen(4 + 1))
		Eventually(func() string {
			return Message(Must(e.Get(web)()), api.ConditionVMsMisplaced) + Message(Must(e.Get(db)()), api.ConditionVMsMisplaced)
		}).Should(ContainSubstring("memoryLimit of a pool above this one, 4096 MB"))
		Consistently(e.VC.VMMoves).Should(HaveLen(4 + 1))
	})

	It("decide on a fresh read, not on what the watch last showed", func() {
		lab := e.VC.CreatePool(root(), "lab")
		first, rehoused := inRoot(sim.VMSpec{Name: "web-1"}), inRoot(sim.VMSpec{Name: "web-2"})
		renamed, last := inRoot(sim.VMSpec{Name: "web-3"}), inRoot(sim.VMSpec{Name: "web-4"})
		inject(sim.Fault{Method: "MoveIntoResourcePool", Times: 1, Before: func(sim.Call) {
			defer GinkgoRecover()
			e.VC.MoveInto(lab, rehoused)
			Expect(e.Sim.Rename(renamed, "db")).To(Succeed())
		}})
		e.Await(e.Ready(e.Pool("web").Select(webVMs).Assign()), remember(2), haveStrays(1), beMisplaced("not above"))
		Expect(e.VC.VMMoves()).To(ConsistOf(first, last))
	})

	It("back off from a VM that a tool keeps moving out, and slow nothing else", func() {
		pool := e.Ready(e.Pool("web").CPULimit(3000).Select(webVMs).Assign())
		fought := inRoot(sim.VMSpec{Name: "web-0"})
		Eventually(func() (*api.Pool, error) {
			e.VC.MoveInto(root(), fought)
			return e.Get(pool)()
		}).Should(And(BeReady(), beMisplaced(`"web-0"`, "backing off")))

		Eventually(e.VC.PoolOf(inRoot(sim.VMSpec{Name: "web-1"}))).Should(Equal(pool.Status.ID))
		e.VC.Configure(pool.Status.ID, CPULimit(500))
		Eventually(e.VC.Get(pool.Status.ID)).Should(HaveField("CPU.Limit", int64(3000)))
		Expect(len(e.VC.VMMoves())).To(BeNumerically("<=", 10))
	})

	It("try one VM, and not each, while the account lacks the privilege", func() {
		e.Sim.Deny(sim.DefaultUser, "Resource.AssignVMToPool")
		first := inRoot(sim.VMSpec{Name: "web-1"})
		inRoot(sim.VMSpec{Name: "web-2"})
		pool := e.Ready(e.Pool("web").Select(webVMs).Assign())
		e.Await(pool, haveStrays(2), beMisplaced("lacks Resource.AssignVMToPool on the pool"))
		Expect(e.VC.VMMoves()).To(HaveEach(first))
		e.Sim.Allow(sim.DefaultUser, "Resource.AssignVMToPool")
		e.Await(pool, remember(2))
	})
})
