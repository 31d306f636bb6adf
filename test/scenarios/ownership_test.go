package scenarios

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("A pool that is not ours", func() {
	It("is left alone when it was made by hand with the Pool's name, deletion included", func() {
		theirs := e.VC.CreatePool(root(), "web")
		pool := e.Create(e.Pool("web"))
		e.Await(pool, HaveReason(api.ReasonAlreadyExists, theirs, "takeoverPolicy: ByName"), HavePhase(status.FailedStatus))
		remove(pool)
		Expect(writes()).To(BeEmpty())
		Expect(e.VC.Pools()).To(Equal(map[string]string{"DC0_C0/web": theirs}))
	})

	DescribeTable("goes to just one of several Pools that ask for it at once, and deleting the others changes nothing",
		func(namespaces int) {
			envs := []*Env{e, e}
			if namespaces == 2 {
				envs[1] = suite.NewEnvOn(e.VC)
			}
			create := inject(sim.Fault{Method: "CreateResourcePool", Hang: true})
			var rivals []*api.Pool
			for i := range 4 {
				rivals = append(rivals, e.Create(envs[i%2].Pool(fmt.Sprint("rival-", i)).Name("web")))
			}
			Eventually(create.Hits).ShouldNot(BeZero())
			create.Release()

			var winners, losers []*api.Pool
			for _, rival := range rivals {
				rival = e.Await(rival, Or(BeReady(), HaveReason(api.ReasonOwnedElsewhere), HaveReason(api.ReasonAlreadyExists)))
				if rival.Status.Phase == status.CurrentStatus {
					winners = append(winners, rival)
				} else {
					losers = append(losers, rival)
				}
			}
			Expect(winners).To(HaveLen(1))
			e.Sim.ResetStats()
			for _, loser := range losers {
				remove(loser)
			}
			Expect(writes()).To(BeEmpty())
			Expect(live(winners[0]).Owner()).To(Equal(markOf(winners[0])))
		},
		Entry("in one namespace", 1),
		Entry("in two", 2),
	)

	It("is NotManageable when resource.id names a root pool, a vApp, a VM or a vSphere Namespace's pool", func() {
		supervised := e.VC.CreatePool(root(), "supervised")
		e.Sim.SetNamespace(sim.PoolRef(supervised), "team")
		ids := map[string]string{
			"root":       root(),
			"vapp":       Must(e.Sim.AddVApp(sim.PoolRef(root()), "vapp")).Value,
			"vm":         Must(e.Sim.AddVM(sim.PoolRef(root()), "vm")).Value,
			"supervised": supervised,
		}
		for name, id := range ids {
			remove(e.Await(e.Create(e.Pool(name).ID(id)), HaveReason(api.ReasonNotManageable)))
		}
		e.Await(e.Create(e.Pool("namesake").Name("vapp").TakeOverByName()), HaveReason(api.ReasonNotManageable))
		Expect(writes()).To(BeEmpty())
	})

	It("is not taken over when it appears while the Pool waits for room", func() {
		hog := e.VC.CreatePool(root(), "hog", CPUReservation(sim.ClusterCPUMHz))
		pool := e.Create(e.Pool("web").CPUReservation(1000))
		e.Await(pool, HaveReason(api.ReasonInsufficientResources))

		// Paused, the Pool cannot win the room that the namesake is about to take.
		e.Edit(pool, func(b *PoolBuilder) { b.Annotation(api.PausedAnnotation, "true") })
		e.Await(pool, HaveCondition(api.ConditionPaused, metav1.ConditionTrue))
		e.VC.Destroy(hog)
		theirs := e.VC.CreatePool(root(), "web", CPUReservation(1000))
		e.Edit(pool, func(b *PoolBuilder) { b.Annotation(api.PausedAnnotation, "false") })

		e.Await(pool, HaveReason(api.ReasonAlreadyExists, theirs))
		remove(pool)
		Expect(e.VC.Pool(theirs)).To(HaveField("Owner()", ""))
	})

	It("is never marked when it appears between our check and our create, though the cache still shows the intent", func() {
		open := poolWatch.closeAfter(e.Namespace, `"intent"`)
		create := inject(sim.Fault{Method: "CreateResourcePool", Hang: true})
		pool := e.Create(e.Pool("web"))
		Eventually(create.Hits).Should(Equal(1))
		Eventually(poolWatch.isClosed).Should(BeTrue())
		theirs := e.VC.CreatePool(root(), "web")
		create.Release()
		e.Await(pool, HaveReason(api.ReasonAlreadyExists))

		e.VC.SetAttribute(theirs, "note", "wakes the Pool")
		Consistently(writes).Should(Equal([]string{"CreateResourcePool"}))
		open()
		e.Await(pool, HaveReason(api.ReasonAlreadyExists))
		remove(pool)
		Expect(writes()).To(Equal([]string{"CreateResourcePool"}))
		Expect(e.VC.Pool(theirs)).To(HaveField("Owner()", ""))
	})

	It("is not bound after a lost create unless it is just as the intent describes it", func() {
		inject(sim.Fault{Method: "CreateResourcePool", Drop: true, Times: 1, Before: func(sim.Call) {
			defer GinkgoRecover()
			Must(e.Sim.CreatePool(sim.PoolRef(root()), "web", types.DefaultResourceConfigSpec()))
		}})
		pool := e.Create(e.Pool("web").CPULimit(3000))
		e.Await(pool, HaveReason(api.ReasonAlreadyExists))
		remove(pool)
		Expect(writes()).To(Equal([]string{"CreateResourcePool"}))
		Expect(e.VC.Pools()).To(HaveKey("DC0_C0/web"))
	})

	It("stays when a backup of its Pool is restored into a second cluster, and deleted there", func(ctx context.Context) {
		backup := e.Ready(e.Pool("web"))
		forget(backup)
		restored := e.Create(e.Pool("web").With(func(p *api.Pool) { p.Finalizers = backup.Finalizers }))
		restored.Status = backup.Status
		Expect(e.Client.Status().Update(ctx, restored)).To(Succeed())
		bare := e.Create(e.Pool("without-status").Name("web"))
		e.Sim.ResetStats()

		runOperatorWith("--instance=second-cluster")
		e.Await(restored, HaveReason(api.ReasonOwnedElsewhere, markOf(backup), "--instance="+instance))
		e.Await(bare, HaveReason(api.ReasonOwnedElsewhere, markOf(backup)))
		remove(restored)
		remove(bare)
		Expect(writes()).To(BeEmpty())
		Expect(live(backup).Owner()).To(Equal(markOf(backup)))
	})
})

var _ = Describe("A Secret that reaches another vCenter", func() {
	var (
		pool  *api.Pool
		other *VCenter
		twin  string
	)
	BeforeEach(func() {
		pool, other = e.Ready(e.Pool("web").CPULimit(3000)), NewVCenter()
		twin = other.CreatePool(other.Root(Cluster0), "theirs")
		Expect(twin).To(Equal(pool.Status.ID), "ids repeat between vCenters")
		e.Sim.ResetStats()
	})
	pointAt := func(vc *VCenter) {
		e.EditSecret(func(data map[string][]byte) {
			data["server"], data["ca.crt"] = []byte(vc.Sim.URL().Host), vc.Sim.CertificatePEM()
		})
	}

	It("stops the Pool and its deletion, with no write to either, until it points back", func() {
		pointAt(other)
		e.Await(pool, HaveReason(api.ReasonVCenterChanged))
		e.Delete(pool)
		e.Await(pool, HaveReason(api.ReasonVCenterChanged), HavePhase(status.TerminatingStatus))
		Expect(writes()).To(BeEmpty())

		pointAt(e.VC)
		e.AwaitGone(pool)
		Expect(e.VC.Pools()).To(BeEmpty())
		Expect(writesTo(other)).To(BeEmpty())
	})

	It("starts afresh there once that is confirmed", func() {
		pointAt(other)
		confirm(pool, tokenIn(e.Await(pool, HaveReason(api.ReasonVCenterChanged)), api.ConditionReady))
		moved := e.Await(pool, BeReady())
		Expect(other.Pools()).To(Equal(map[string]string{"DC0_C0/theirs": twin, "DC0_C0/web": moved.Status.ID}))
		Expect(other.Pool(twin)).To(And(HaveField("Owner()", ""), HaveField("CPU.Limit", int64(-1))))
		Expect(writes()).To(BeEmpty())
	})

	It("keeps a child from using its parent's id there", func() {
		e.CreateObject(sandbox.Secret(e.Namespace, "other", other.Sim))
		e.Await(e.Create(e.Pool("child").Secret("other").ParentRef("web")), HaveReason(api.ReasonParentNotReady, "another vCenter"))
		Expect(writes()).To(BeEmpty())
		Expect(writesTo(other)).To(BeEmpty())
	})
})
