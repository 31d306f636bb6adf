package scenarios

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/object"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

// The resync is ten minutes away, so only the watch can explain what these see.
var _ = Describe("A hand edit in vCenter", func() {
	DescribeTable("is put back, with an event that has the old and new values and says how to pause",
		func(ctx context.Context, edit func(id string), phrase string) {
			pool := e.Ready(e.Pool("web").CPULimit(3000))
			before := live(pool)
			edit(pool.Status.ID)
			Eventually(e.VC.Get(pool.Status.ID)).Should(Equal(before))
			e.AwaitEvent(pool, api.ReasonDriftCorrected, phrase, PausedAttribute)
			e.Await(pool, BeReady(), HaveField("Generation", int64(1)))
			Eventually(func() float64 {
				return Must(suite.Operator.Metrics(ctx)).Sum("poolwright_drift_corrections_total", sandbox.Labels{"namespace": e.Namespace})
			}).Should(Equal(1.0))
		},
		Entry("to a setting that the manifest has", func(id string) { e.VC.Configure(id, CPULimit(500)) }, "cpuLimit 500 -> 3000"),
		Entry("to one that it leaves out", func(id string) { e.VC.Configure(id, MemoryReservation(256)) }, "memoryReservation 256 -> 0"),
		Entry("to the name", func(id string) { e.VC.Rename(id, "old-web") }, `name "old-web" -> "web"`),
		Entry("to the parent", func(id string) { e.VC.Move(id, e.VC.CreatePool(root(), "attic")) }, Cluster0+"/Resources/attic"),
	)

	It("costs one write, to the pool that was edited", func() {
		pool := e.Ready(e.Pool("web"))
		e.Ready(e.Pool("bystander"))
		e.Sim.ResetStats()
		e.VC.Configure(pool.Status.ID, CPULimit(500))
		e.AwaitEvent(pool, api.ReasonDriftCorrected)
		Expect(e.VC.Writes()).To(HaveExactElements(And(HaveField("Method", "UpdateConfig"), HaveField("Target", ref(pool)))))
	})

	It("made while vCenter was out of reach is put back when it returns", func() {
		pool := e.Ready(e.Pool("web"))
		e.Sim.SetDown(true)
		e.Await(pool, HaveReason(api.ReasonUnreachable), HaveField("Status.ID", pool.Status.ID))
		Expect(e.Sim.UpdatePool(ref(pool), "old-web", nil)).To(Succeed())
		e.Sim.SetDown(false)
		e.AwaitEvent(pool, api.ReasonDriftCorrected, "old-web")
		Expect(live(e.Await(pool, BeReady())).Name).To(Equal("web"))
	})

	It("is put back while the Pool waits for room for a larger reservation", func() {
		pool := e.Ready(e.Pool("web").MemoryLimit(2048))
		e.Edit(pool, func(b *PoolBuilder) { b.CPUReservation(sim.ClusterCPUMHz + 1) })
		e.Await(pool, HaveReason(api.ReasonInsufficientResources))
		e.VC.Configure(pool.Status.ID, MemoryLimit(512))
		Eventually(e.VC.Get(pool.Status.ID)).Should(HaveField("Memory.Limit", int64(2048)))
		e.Await(pool, HaveReason(api.ReasonInsufficientResources))
	})

	It("that removes the owner attribute's definition loses no pool", func(ctx context.Context) {
		pool := e.Ready(e.Pool("web"))
		Expect(object.NewCustomFieldsManager(e.VC.Client()).Remove(ctx, e.VC.DefineAttribute(OwnerAttribute))).To(Succeed())
		e.AwaitEvent(pool, api.ReasonTakenOver)
		Eventually(e.VC.Get(pool.Status.ID)).Should(HaveField("Owner()", markOf(pool)))
	})

	It("that a script keeps making is corrected less and less often, and an event says why", func() {
		pool := e.Ready(e.Pool("web").CPULimit(3000))
		e.Sim.ResetStats()
		script := inject(sim.Fault{Method: "UpdateConfig", After: func(sim.Call) {
			defer GinkgoRecover()
			e.VC.Configure(pool.Status.ID, CPULimit(500))
		}})
		e.VC.Configure(pool.Status.ID, CPULimit(500))
		e.Await(pool, HaveReason(api.ReasonDriftBackoff, "cpuLimit"))
		e.AwaitEvent(pool, api.ReasonDriftBackoff, "keeps changing")
		Expect(script.Hits()).To(BeNumerically("<=", 30))
		Consistently(script.Hits).Should(BeNumerically("<=", script.Hits()+1))

		By("still taking a change to the manifest")
		script.Release()
		Expect(live(change(pool, func(b *PoolBuilder) { b.CPULimit(4000) })).CPU.Limit).To(BeEquivalentTo(4000))
	})
})

var _ = Describe("A pool that is removed in vCenter", func() {
	displaced := HaveCondition(api.ConditionVMsDisplaced, metav1.ConditionTrue)
	recreated := func(old *api.Pool) *api.Pool {
		GinkgoHelper()
		return e.Await(old, BeReady(), HaveField("Status.ID", Not(Equal(old.Status.ID))))
	}
	withVMs := func(pool *api.Pool, count int) (vms []sim.Ref) {
		GinkgoHelper()
		for i := range count {
			vms = append(vms, Must(e.Sim.AddVM(ref(pool), fmt.Sprint(pool.Name, "-", i))))
		}
		e.Await(pool, HaveField("Status.VMs", HaveValue(BeEquivalentTo(count))))
		return vms
	}

	It("is created again, as written", func() {
		old := e.Ready(e.Pool("web").CPULimit(3000))
		e.VC.Destroy(old.Status.ID)
		pool := recreated(old)
		Expect(e.VC.Pools()).To(Equal(map[string]string{"DC0_C0/web": pool.Status.ID}))
		Expect(live(pool)).To(And(HaveField("CPU.Limit", int64(3000)), HaveField("Owner()", markOf(pool))))
		Expect(pool).NotTo(displaced)
		e.AwaitEvent(pool, api.ReasonDriftCorrected, old.Status.ID, "removed")
	})

	It("is NotFound, and not created again, when the manifest names it by id", func() {
		pool := e.Ready(e.Pool("web").ID(e.VC.CreatePool(root(), "web")))
		e.VC.Destroy(pool.Status.ID)
		e.Await(pool, HaveReason(api.ReasonNotFound, pool.Status.ID))
		Expect(e.VC.Pools()).To(BeEmpty())

		change(pool, func(b *PoolBuilder) { b.ID("") })
		Expect(e.VC.Pools()).To(HaveKey("DC0_C0/web"))
	})

	It("returns with the pools below it, which went too", func() {
		parent := e.Ready(e.Pool("shop").CPUReservation(2000).Fixed())
		byRef, byPath := e.Ready(e.Pool("web").ParentRef("shop").CPUReservation(2000)), e.Ready(e.Pool("db").ParentPath(parent.Status.Path))
		withVMs(byRef, 1)
		e.VC.Destroy(parent.Status.ID)
		parent, byRef, byPath = recreated(parent), recreated(byRef), recreated(byPath)
		Expect(e.VC.Pools()).To(Equal(map[string]string{
			"DC0_C0/shop": parent.Status.ID, "DC0_C0/shop/web": byRef.Status.ID, "DC0_C0/shop/db": byPath.Status.ID,
		}))
		Expect(byRef).To(displaced)
	})

	It("while the operator is down is created again, and says what it held", func() {
		old := e.Ready(e.Pool("web"))
		withVMs(old, 1)
		Expect(suite.Operator.Stop()).To(Succeed())
		e.VC.Destroy(old.Status.ID)
		runOperatorWith()
		Expect(recreated(old)).To(displaced)
	})

	It("is not one that the account merely cannot see", func() {
		pool := e.Ready(e.Pool("web"))
		e.Sim.ResetStats()
		e.Sim.Deny(sim.DefaultUser, "System.Read", ref(pool))
		e.Await(pool, HaveReason(api.ReasonPermissionDenied), HaveField("Status.ID", pool.Status.ID))
		e.Sim.Allow(sim.DefaultUser, "System.Read")
		e.Await(pool, BeReady(), HaveField("Status.ID", pool.Status.ID))
		Expect(writes()).To(BeEmpty())
	})

	It("has VMsDisplaced until as many VMs are back", func() {
		old := e.Ready(e.Pool("web"))
		vms := withVMs(old, 2)
		e.VC.Destroy(old.Status.ID)
		pool := recreated(old)
		Expect(pool).To(HaveCondition(api.ConditionVMsDisplaced, metav1.ConditionTrue, "2 VMs"))
		Eventually(e.Events(pool)).Should(ContainElement(And(HaveField("Reason", api.ReasonVMsDisplaced), HaveField("Type", "Warning"))))

		e.VC.MoveInto(pool.Status.ID, vms[0])
		Expect(e.Await(pool, HaveField("Status.VMs", HaveValue(BeEquivalentTo(1))))).To(displaced)
		e.VC.MoveInto(pool.Status.ID, vms[1])
		e.Await(pool, Not(displaced))
	})

	It("has VMsDisplaced until a person confirms, and again the next time", func() {
		pool := e.Ready(e.Pool("web"))
		vms := withVMs(pool, 1)
		e.VC.Destroy(pool.Status.ID)
		pool = recreated(pool)
		confirm(pool, tokenIn(pool, api.ConditionVMsDisplaced))
		e.Await(pool, Not(displaced))

		e.VC.MoveInto(pool.Status.ID, vms...)
		e.Await(pool, HaveField("Status.VMs", HaveValue(BeEquivalentTo(1))))
		e.VC.Destroy(pool.Status.ID)
		Expect(recreated(pool)).To(displaced)
	})

	It("returns with all the others when DRS is switched off and on", func() {
		e.VC.CreatePool(root(), "imported")
		imported, parent := e.Ready(e.Pool("imported").TakeOverByName()), e.Ready(e.Pool("shop"))
		child := e.Ready(e.Pool("web").ParentRef("shop"))
		withVMs(child, 1)

		cluster := e.Sim.MustFind(Cluster0)
		e.Sim.SetDRS(cluster, false)
		e.Await(parent, HaveReason(api.ReasonDRSDisabled))
		e.Await(child, Not(BeReady()))
		e.Sim.SetDRS(cluster, true)

		imported, parent, child = recreated(imported), recreated(parent), recreated(child)
		Expect(e.VC.Pools()).To(Equal(map[string]string{
			"DC0_C0/imported": imported.Status.ID, "DC0_C0/shop": parent.Status.ID, "DC0_C0/shop/web": child.Status.ID,
		}))
		Expect(child).To(displaced)
		Expect(imported).NotTo(displaced)
	})
})
