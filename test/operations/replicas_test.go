package operations

import (
	"sync"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordination "k8s.io/api/coordination/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("replicas", func() {
	It("end with exactly 200 pools when the leader is killed amid 200 creates", func() {
		e := suite.NewEnv()
		leader := startOperator()
		awaitLeading(leader)
		standby := startOperator(sandbox.NoWebhook)

		// From the 80th on, a create is carried out, and the leader dies before it hears so.
		dead := make(chan struct{})
		unanswered := e.Sim.Inject(sim.Fault{Method: "CreateResourcePool", Skip: 80, After: func(sim.Call) { <-dead }})
		release := sync.OnceFunc(func() { close(dead) })
		DeferCleanup(release)
		for i := range 200 {
			e.Create(e.Pool(numbered(i)).CPUReservation(10))
		}
		Eventually(unanswered.Hits).Should(BeNumerically(">", 0))
		Expect(e.VC.Stats().Logins).To(Equal(1), "a standby stays away from vCenter")
		Expect(Must(standby.Metrics(ctx)).Families).NotTo(HaveKey("poolwright_pools"), "a sum over replicas counts each Pool once")
		By("killing the leader")
		leader.Kill()
		release()
		Expect(len(e.VC.Pools())).To(And(BeNumerically(">=", 80), BeNumerically("<", 200)))

		// This spares the suite the 15 seconds until the dead leader's lease runs out.
		Edit(e.Client, &heldLeases()[0], func(l *coordination.Lease) { l.Spec.LeaseDurationSeconds = new(int32(1)) })
		awaitLeading(standby)

		By("waiting for the standby to finish")
		Eventually(metric(standby, "poolwright_pools", sandbox.Labels{"namespace": e.Namespace, "reason": "Synced"}), 5*time.Minute,
			500*time.Millisecond).
			Should(BeEquivalentTo(200))
		live := e.VC.Pools()
		Expect(live).To(HaveLen(200))
		for _, pool := range poolsOf(e) {
			Expect(&pool).To(BeReady())
			Expect(live["DC0_C0/"+pool.Name]).To(Equal(pool.Status.ID))
			Expect(e.Sim.Attribute(sim.PoolRef(pool.Status.ID), OwnerAttribute)).To(HaveSuffix("/%s/%s", e.Namespace, pool.Name))
		}
		Expect(e.VC.Stats().Requests).NotTo(HaveKey("Destroy_Task"))
	})

	It("stop at once when the lease is lost, with a write in flight", func() {
		e := suite.NewEnv()
		operator := Must(suite.StartOperator(ctx, sandbox.OperatorOptions{Flags: []string{sandbox.NoWebhook}}))
		create := e.Sim.Inject(sim.Fault{Method: "CreateResourcePool", Hang: true})
		DeferCleanup(create.Release)
		e.Create(e.Pool("web"))
		Eventually(create.Hits).Should(Equal(1))

		lease := &heldLeases()[0]
		Edit(e.Client, lease, func(l *coordination.Lease) { l.Spec.HolderIdentity = new("another replica") })
		Eventually(operator.Exited()).Should(BeClosed())
		Expect(operator.Log()).To(ContainSubstring("leader election lost"))
		Expect(Latest(e.Client, lease)()).To(HaveField("Spec.HolderIdentity", HaveValue(Equal("another replica"))))
		e.Delete(lease)
	})

	It("finish a write in flight on SIGTERM, give up the lease and log out", func() {
		e := suite.NewEnv()
		operator := startOperator(sandbox.NoWebhook)
		create := e.Sim.Inject(sim.Fault{Method: "CreateResourcePool", Hang: true})
		pool := e.Create(e.Pool("web"))
		Eventually(create.Hits).Should(Equal(1))

		Expect(syscall.Kill(operator.PID(), syscall.SIGTERM)).To(Succeed())
		Eventually(operator.Log).Should(ContainSubstring("waiting for all workers to finish"))
		Consistently(operator.Running).Should(BeTrue())
		Expect(heldLeases()).To(HaveLen(1), "no other replica may start while this one writes")
		create.Release()
		Eventually(operator.Exited()).Should(BeClosed())

		pool = Must(e.Get(pool)())
		Expect(pool).To(BeReady())
		Expect(e.VC.Pool(pool.Status.ID).Owner()).To(HaveSuffix("/web"))
		Expect(e.Events(pool)()).To(HaveEvent(api.ReasonCreated))
		Expect(heldLeases()).To(BeEmpty())
		Expect(e.VC.Stats()).To(And(HaveField("Sessions", 0), HaveField("Views", 0), HaveField("Collectors", 0)))
		Expect(operator.Log()).NotTo(ContainSubstring(`"level":"ERROR"`))
	})
})
