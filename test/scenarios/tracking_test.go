package scenarios

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("A Pool keeps track of its pool", func() {
	It("when kubectl replace wipes its finalizer and annotations", func() {
		pool := e.Ready(e.Pool("web").Annotation("note", "kept by hand"))
		Must(e.Kubectl(string(Must(yaml.Marshal(e.Pool("web").Build()))), "replace", "-f", "-"))
		e.Await(pool, BeReady(), HaveField("Annotations", BeEmpty()), HaveField("Finalizers", ConsistOf(api.Finalizer)))
		Expect(e.VC.Pools()).To(Equal(map[string]string{"DC0_C0/web": pool.Status.ID}))
	})

	It("when the cluster is rebuilt from Git with the same instance, and a setting changed meanwhile", func() {
		lost := e.Ready(e.Pool("web").CPULimit(3000))
		vm := Must(e.Sim.AddVM(ref(lost), "web-1"))
		forget(lost)
		runOperatorWith()

		pool := e.Ready(e.Pool("web").CPULimit(5000))
		Expect(pool.Status.ID).To(Equal(lost.Status.ID))
		Expect(live(pool)).To(And(HaveField("CPU.Limit", int64(5000)), HaveField("VMs", ConsistOf(vm.Value))))
	})

	It("when its status is wiped", func(ctx SpecContext) {
		pool := e.Ready(e.Pool("web"))
		Expect(e.Client.Status().Patch(ctx, pool.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(`{"status":null}`)))).
			To(Succeed())
		e.Await(pool, BeReady(), HaveField("Status.ID", pool.Status.ID))
		Expect(calls("CreateResourcePool")).To(Equal(1))
	})

	It("when the operator's cache still shows the Pool as it was first applied", func() {
		open := poolWatch.closeAfter(e.Namespace)
		pool := e.Create(e.Pool("web"))
		Eventually(e.VC.Pools).Should(HaveKey("DC0_C0/web"))
		e.VC.SetAttribute(e.VC.Pools()["DC0_C0/web"], "note", "wakes the Pool")
		Consistently(calls).WithArguments("CreateResourcePool").Should(Equal(1))

		open()
		Expect(live(e.Await(pool, BeReady())).Owner()).To(Equal(markOf(pool)))
		Expect(calls("CreateResourcePool")).To(Equal(1))
		Expect(e.Events(pool)()).NotTo(HaveEvent(api.ReasonDriftCorrected))
	})

	It("when the watch has not yet reported the operator's own writes", func() {
		e.Ready(e.Pool("first"))
		resume := stallInventory()
		e.Sim.ResetStats()
		pool := e.Ready(e.Pool("web").CPULimit(3000))
		change(pool, func(b *PoolBuilder) { b.CPULimit(4000) })
		change(pool, func(b *PoolBuilder) { b.Name("store") })

		resume()
		Must(e.Sim.AddVM(ref(pool), "shows that the watch has caught up"))
		e.Await(pool, BeReady(), HaveField("Status.VMs", HaveValue(BeEquivalentTo(1))))
		Expect(e.VC.Stats().Requests).To(And(HaveKeyWithValue("CreateResourcePool", 1), HaveKeyWithValue("UpdateConfig", 2)))
		Expect(e.Events(pool)()).NotTo(HaveEvent(api.ReasonDriftCorrected))
	})

	It("when its cluster is renamed, and neither moves nor replaces it", func() {
		pool := e.Ready(e.Pool("web").OnUpdate(api.UpdatePolicyDestroy))
		e.Sim.ResetStats()
		Expect(e.Sim.Rename(e.Sim.MustFind(Cluster0), "Gold")).To(Succeed())
		e.Await(pool, HaveReason(api.ReasonParentNotFound, Cluster0), HaveField("Status.ID", pool.Status.ID))

		pool = change(pool, func(b *PoolBuilder) { b.ParentPath("/DC0/host/Gold") })
		Expect(pool.Status.Path).To(Equal("/DC0/host/Gold/Resources/web"))
		Expect(writes()).To(BeEmpty())
	})

	It("when the object is renamed in Git: orphaned first, then taken over by name", func() {
		old := e.Ready(e.Pool("web").CPULimit(3000))
		vm := Must(e.Sim.AddVM(ref(old), "web-1"))
		change(old, func(b *PoolBuilder) { b.OnDelete(api.TerminationPolicyOrphan) })

		// A GitOps tool applies the new object before it prunes the old one.
		pool := e.Create(e.Pool("frontend").Name("web").CPULimit(3000).TakeOverByName())
		e.Await(pool, HaveReason(api.ReasonOwnedElsewhere))
		remove(old)
		pool = e.Await(pool, BeReady(), HaveField("Status.ID", old.Status.ID))
		Expect(live(pool)).To(And(HaveField("Owner()", markOf(pool)), HaveField("VMs", ConsistOf(vm.Value))))
	})

	Context("when a create is cut off and lands later", func() {
		var (
			create *sim.Injection
			pool   *api.Pool
		)
		BeforeEach(func() {
			runOperatorWith("--settle=10m")
			create = inject(sim.Fault{Method: "CreateResourcePool", LandLate: true, Times: 1})
			pool = e.Await(e.Create(e.Pool("web")), HaveReason(api.ReasonCreatePending))
		})

		It("after a rename", func() {
			e.Edit(pool, func(b *PoolBuilder) { b.Name("store") })
			e.Await(pool, HaveReason(api.ReasonCreatePending))
			create.Release()
			pool = e.Await(pool, BeReady())
			Expect(e.VC.Pools()).To(Equal(map[string]string{"DC0_C0/store": pool.Status.ID}))
			Expect(calls("CreateResourcePool")).To(Equal(1))
		})

		It("after a delete began", func() {
			e.Delete(pool)
			e.Await(pool, HaveReason(api.ReasonCreatePending), HavePhase(status.TerminatingStatus))
			create.Release()
			e.AwaitGone(pool)
			Expect(e.VC.Pools()).To(BeEmpty())
			Expect(calls("Destroy_Task")).To(Equal(1))
		})
	})

	It("when a create never arrives, by sending another after the settle time", func() {
		inject(sim.Fault{Method: "CreateResourcePool", Drop: true, Times: 1})
		pool := e.Ready(e.Pool("web"))
		Expect(e.VC.Pools()).To(Equal(map[string]string{"DC0_C0/web": pool.Status.ID}))
		Expect(calls("CreateResourcePool")).To(Equal(2))
	})
})
