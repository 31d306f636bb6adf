package argocd

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/argocd"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("Removing Pools", func() {
	var p *project
	var db *harness.PoolBuilder
	BeforeEach(func() {
		p = newProject()
		db = p.Pool("db")
	})
	start := func() string {
		p.add(db)
		p.create()
		p.awaitSettled()
		return p.VC.Pools()["DC0_C0/db"]
	}
	prune := func() {
		p.remove("db.yaml")
		p.push()
	}
	cascade := func() { Expect(p.app.Delete(ctx)).To(Succeed()) }

	// Both wait for db alone, and finish by themselves.
	waitsUntilEmpty := func(remove, awaitDone func()) {
		id := start()
		vm := harness.Must(p.Sim.AddVM(sim.PoolRef(id), "postgres"))
		remove()
		p.Await(db.Build(), harness.HaveReason(api.ReasonNotEmpty, "postgres"))
		Eventually(p.status).Should(WithTransform(func(s argocd.Status) argocd.Health { return s.Resource("Pool", "db").Health },
			Equal(argocd.Health{Status: "Progressing", Message: "Pending deletion"})))
		p.AwaitEvent(db.Build(), api.ReasonNotEmpty, "postgres")
		Expect(p.VC.Pool(id).VMs).To(HaveLen(1))

		p.VC.MoveInto(p.VC.Root(harness.Cluster0), vm)
		awaitDone()
		Expect(p.VC.Pool(id)).To(BeNil())
	}
	It("by pruning waits for a pool that holds a VM", func() { waitsUntilEmpty(prune, p.awaitSettled) })
	It("in a cascade waits for a pool that holds a VM", func() { waitsUntilEmpty(cascade, p.awaitDeleted) })

	protected := And(ContainSubstring("db"), ContainSubstring("DoNotTerminate"))
	It("by pruning names a protected Pool", func() {
		db.OnDelete(api.TerminationPolicyDoNotTerminate)
		id := start()
		prune()
		Eventually(p.status).Should(HaveField("OperationState.Message", protected))
		Expect(p.VC.Pool(id)).NotTo(BeNil())
	})

	It("in a cascade names a protected Pool, and finishes once that is let go", func() {
		db.OnDelete(api.TerminationPolicyDoNotTerminate)
		id := start()
		cascade()
		Eventually(p.status).
			Should(HaveField("Conditions", ContainElement(And(HaveField("Type", "DeletionError"), HaveField("Message", protected)))))

		p.Edit(db.Build(), func(b *harness.PoolBuilder) { b.OnDelete(api.TerminationPolicyOrphan) })
		p.awaitDeleted()
		Expect(p.VC.Pools()).To(Equal(map[string]string{"DC0_C0/db": id}))
	})

	It("in a cascade finishes when their Secret goes with them", func() {
		secret := p.Secret()
		secret.APIVersion, secret.Kind = "v1", "Secret"
		p.write("secret.yaml", secret)
		start()
		cascade()
		p.awaitDeleted()
		p.AwaitGone(secret)
		Expect(p.VC.Pools()).To(BeEmpty())
	})
})
