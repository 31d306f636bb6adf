package scenarios

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("Deleting a Pool", func() {
	It("destroys its empty pool", func() {
		pool := e.Ready(e.Pool("web"))
		remove(pool)
		Expect(e.VC.Pools()).To(BeEmpty())
		e.AwaitEvent(pool, api.ReasonDestroyed, pool.Status.Path)
	})

	It("waits for each VM, vApp and pool inside, naming them, and finishes when they leave", func() {
		pool := e.Ready(e.Pool("web"))
		vm, vapp := Must(e.Sim.AddVM(ref(pool), "some-vm")), Must(e.Sim.AddVApp(ref(pool), "some-vapp"))
		child := e.VC.CreatePool(pool.Status.ID, "some-child")
		e.Sim.ResetStats()
		e.Delete(pool)
		e.Await(pool, HaveReason(api.ReasonNotEmpty, "some-vm", "some-vapp", "some-child"), HavePhase(status.TerminatingStatus))

		e.VC.MoveInto(root(), vm)
		e.VC.Move(child, root())
		e.Await(pool, HaveReason(api.ReasonNotEmpty, "some-vapp"), Not(HaveReason(api.ReasonNotEmpty, "some-child")))
		Expect(writes()).To(BeEmpty())

		e.VC.MoveInto(root(), vapp)
		e.AwaitGone(pool)
		Expect(e.VC.Pools()).To(And(HaveLen(2), HaveKey("DC0_C0/some-vapp"), HaveKey("DC0_C0/some-child")))
	})

	It("spares a pool with a VM that the watch has not reported yet", func() {
		pool := e.Ready(e.Pool("web"))
		stallInventory()
		Must(e.Sim.AddVM(ref(pool), "newcomer"))
		e.Delete(pool)
		e.Await(pool, HaveReason(api.ReasonNotEmpty))
		Expect(calls("Destroy_Task")).To(BeZero())
	})

	It("spares a pool that another owner has marked since", func() {
		pool := e.Ready(e.Pool("web"))
		stallInventory()
		e.VC.SetAttribute(pool.Status.ID, OwnerAttribute, "elsewhere/shop/web")
		e.Sim.ResetStats()
		remove(pool)
		Expect(writes()).To(BeEmpty())
		e.AwaitEvent(pool, api.ReasonLeftBehind, pool.Status.ID)
	})

	It("finishes when the pool was removed by hand", func() {
		pool := e.Ready(e.Pool("web"))
		stallInventory()
		e.VC.Destroy(pool.Status.ID)
		remove(pool)
		Expect(e.VC.Pools()).To(BeEmpty())
	})

	It("tries again when vCenter's task fails", func() {
		pool := e.Ready(e.Pool("web"))
		inject(sim.Fault{Method: "Destroy_Task", InTask: true, Fail: &types.HostCommunication{}, Times: 1})
		remove(pool)
		Expect(e.VC.Pools()).To(BeEmpty())
		Expect(calls("Destroy_Task")).To(Equal(2))
	})

	It("does not bring the pool back while another finalizer holds the object", func() {
		pool := e.Ready(e.Pool("web").With(func(p *api.Pool) { p.Finalizers = []string{"example.com/hold"} }))
		e.Delete(pool)
		e.Await(pool, HaveReason(api.ReasonFinalizing, "example.com/hold"), HaveField("Status.Path", ""))
		Expect(e.VC.Pools()).To(BeEmpty())
		Expect(calls("CreateResourcePool")).To(Equal(1))
	})

	It("and applying it again, over and over without waiting for Ready, leaves one pool", func() {
		for range 5 {
			remove(e.Create(e.Pool("web")))
		}
		pool := e.Ready(e.Pool("web"))
		Expect(e.VC.Pools()).To(Equal(map[string]string{"DC0_C0/web": pool.Status.ID}))
	})

	It("destroys its own pool, not the one that has taken its name", func() {
		pool := e.Ready(e.Pool("web"))
		resume := stallInventory()
		e.VC.Rename(pool.Status.ID, "old-web")
		theirs := e.VC.CreatePool(root(), "web")
		resume()
		remove(e.Await(pool, HaveReason(api.ReasonAlreadyExists, theirs)))
		Expect(e.VC.Pools()).To(Equal(map[string]string{"DC0_C0/web": theirs}))
	})

	It("finishes when it never had a Secret", func() {
		pool := e.Create(e.Pool("web").Secret("missing"))
		e.Await(pool, HaveReason(api.ReasonSecretNotFound, "missing"), HavePhase(status.InProgressStatus))
		remove(pool)
		Expect(e.VC.Stats().Total()).To(BeZero())
	})

	It("leaves no pool when its create is in flight", func() {
		create := inject(sim.Fault{Method: "CreateResourcePool", Hang: true})
		pool := e.Create(e.Pool("web"))
		Eventually(create.Hits).Should(Equal(1))
		e.Delete(pool)
		create.Release()
		e.AwaitGone(pool)
		Expect(e.VC.Pools()).To(BeEmpty())
		Expect(calls("Destroy_Task")).To(Equal(1))
	})

	It("is refused under DoNotTerminate, until the policy changes", func(ctx context.Context) {
		pool := e.Ready(e.Pool("web").OnDelete(api.TerminationPolicyDoNotTerminate))
		Expect(e.Client.Delete(ctx, pool)).To(MatchError(ContainSubstring("spec.terminationPolicy is DoNotTerminate")))
		Expect(e.Get(pool)()).To(HaveField("DeletionTimestamp", BeNil()))

		change(pool, func(b *PoolBuilder) { b.OnDelete(api.TerminationPolicyDelete) })
		remove(pool)
		Expect(e.VC.Pools()).To(BeEmpty())
	})

	It("keeps the pool under DoNotTerminate even if the webhook was down", func() {
		pool := e.Ready(e.Pool("web").OnDelete(api.TerminationPolicyDoNotTerminate))
		Expect(suite.Operator.Stop()).To(Succeed())
		e.Delete(pool)
		runOperatorWith()
		e.Await(pool, HaveReason(api.ReasonTerminationBlocked), HaveField("Finalizers", ContainElement(api.Finalizer)))
		Expect(e.VC.Pools()).To(HaveKey("DC0_C0/web"))
	})

	Context("under Orphan", func() {
		It("leaves the pool unmarked, and says what it still reserves", func() {
			pool := e.Ready(e.Pool("web").CPUReservation(1500).MemoryReservation(768).OnDelete(api.TerminationPolicyOrphan))
			remove(pool)
			Expect(live(pool)).To(And(HaveField("Owner()", ""), HaveField("CPU.Reservation", int64(1500))))
			e.AwaitEvent(pool, api.ReasonOrphaned, "1500 MHz", "768 MB")
		})

		It("is the way out of a deletion that waits for a vCenter that is down", func() {
			pool := e.Ready(e.Pool("web"))
			e.Sim.SetDown(true)
			e.Delete(pool)
			e.Await(pool, HaveReason(api.ReasonUnreachable), HavePhase(status.TerminatingStatus))

			e.Edit(pool, func(b *PoolBuilder) { b.OnDelete(api.TerminationPolicyOrphan) })
			e.AwaitGone(pool)
			e.AwaitEvent(pool, api.ReasonMarkLeft, OwnerAttribute)
			e.Sim.SetDown(false)
			Expect(live(pool).Owner()).To(Equal(markOf(pool)))
		})

		It("does not wait for a pause, nor write through it", func() {
			pool := e.Ready(e.Pool("web").OnDelete(api.TerminationPolicyOrphan))
			e.Edit(pool, func(b *PoolBuilder) { b.Annotation(api.PausedAnnotation, "true") })
			e.Sim.ResetStats()
			remove(pool)
			Expect(writes()).To(BeEmpty())
		})
	})
})

var _ = Describe("Deleting a Secret", func() {
	It("finishes once its Pools have moved to another Secret", func() {
		pool := e.Ready(e.Pool("web"))
		Await(e.Client, e.Secret(), HaveField("Finalizers", ContainElement(api.InUseFinalizer)))
		e.Delete(e.Secret())
		next := e.Secret()
		next.Name = "next"
		e.CreateObject(next)
		Expect(change(pool, func(b *PoolBuilder) { b.Secret("next") }).Status.ID).To(Equal(pool.Status.ID))
		e.AwaitGone(e.Secret())
	})

	It("waits for its Pools, and still serves them", func() {
		pool := e.Ready(e.Pool("web"))
		Await(e.Client, e.Secret(), HaveField("Finalizers", ContainElement(api.InUseFinalizer)))
		e.Delete(e.Secret())
		e.AwaitEvent(e.Secret(), api.ReasonInUse, "web")

		change(pool, func(b *PoolBuilder) { b.CPULimit(3000) })
		remove(pool)
		e.AwaitGone(e.Secret())
		Expect(e.VC.Pools()).To(BeEmpty())
	})
})

var _ = Describe("Deleting a namespace", func() {
	It("destroys children before parents, and lets the Secret go last", func() {
		if !suite.HasControllerManager {
			Skip("needs kube-controller-manager")
		}
		top, middle := e.Ready(e.Pool("a-top")), e.Ready(e.Pool("b-middle").ParentRef("a-top"))
		leaf := e.Ready(e.Pool("c-leaf").ParentRef("b-middle"))
		e.Sim.ResetStats()

		namespace := &core.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.Namespace}}
		e.Delete(namespace)
		e.AwaitGone(top)
		e.AwaitGone(e.Secret())
		Expect(e.VC.Writes()).
			To(HaveExactElements(HaveField("Target", ref(leaf)), HaveField("Target", ref(middle)), HaveField("Target", ref(top))))
		Expect(e.VC.Pools()).To(BeEmpty())
		e.AwaitGone(namespace)
	})
})
