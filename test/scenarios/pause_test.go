package scenarios

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/object"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("A pause", func() {
	type pauser func(pool *api.Pool) (resume func())
	byAttribute := func(id string) func() {
		e.VC.SetAttribute(id, PausedAttribute, "incident 4711")
		return func() { e.VC.SetAttribute(id, PausedAttribute, "") }
	}

	DescribeTable("lets an admin's raised limit stay, and makes deletion wait, until it ends",
		func(ctx context.Context, pause pauser, cause string) {
			shop := e.VC.CreatePool(root(), "shop")
			pool, doomed := e.Ready(e.Pool("web").ParentID(shop).CPULimit(3000)), e.Ready(e.Pool("doomed").ParentID(shop))
			e.Sim.ResetStats()
			resume := []func(){pause(pool), pause(doomed)}
			for _, p := range []*api.Pool{pool, doomed} {
				e.Await(p, HaveCondition(api.ConditionPaused, metav1.ConditionTrue, cause))
			}

			e.VC.Configure(pool.Status.ID, CPULimit(9000))
			e.Delete(doomed)
			e.Await(pool, HaveReason(api.ReasonPaused, "9000"))
			e.Await(doomed, HaveReason(api.ReasonPaused), HavePhase(status.TerminatingStatus))
			Eventually(func() float64 {
				return Must(suite.Operator.Metrics(ctx)).Sum("poolwright_pools_paused", sandbox.Labels{"namespace": e.Namespace})
			}).Should(Equal(2.0))
			Expect(e.VC.Writes()).To(BeEmpty())

			resume[0]()
			resume[1]()
			e.AwaitGone(doomed)
			e.Await(pool, BeReady(), Not(HaveCondition(api.ConditionPaused, metav1.ConditionTrue)))
			Expect(live(pool).CPU.Limit).To(BeEquivalentTo(3000))
			Expect(e.VC.Pool(doomed.Status.ID)).To(BeNil())
		},
		Entry("by annotation", pauser(func(pool *api.Pool) func() {
			e.Edit(pool, func(b *PoolBuilder) { b.Annotation(api.PausedAnnotation, "true") })
			return func() { Edit(e.Client, pool, func(p *api.Pool) { p.Annotations = nil }) }
		}), api.PausedAnnotation),
		Entry("by an attribute on the pool", pauser(func(pool *api.Pool) func() { return byAttribute(pool.Status.ID) }), PausedAttribute),
		Entry("by an attribute on a pool above it", pauser(func(pool *api.Pool) func() { return byAttribute(live(pool).Parent) }),
			"Resources/shop"),
		Entry("by --read-only", pauser(func(*api.Pool) func() {
			runOperatorWith("--read-only")
			return func() { runOperatorWith() }
		}), "--read-only"),
	)

	It("can be set in vCenter, as the operator defines its attribute", func(ctx context.Context) {
		e.Ready(e.Pool("web"))
		Expect(object.NewCustomFieldsManager(e.VC.Client()).Field(ctx)).To(ContainElement(HaveField("Name", PausedAttribute)))
	})

	It("on the pool of a cluster holds all that is in it", func() {
		pool := e.Ready(e.Pool("web"))
		byAttribute(root())
		e.Await(pool, HaveCondition(api.ConditionPaused, metav1.ConditionTrue))
		e.VC.Rename(pool.Status.ID, "kept")
		e.Await(pool, HaveReason(api.ReasonPaused, "kept"))
		Expect(live(pool).Name).To(Equal("kept"))
	})

	It("on a parent keeps a new pool from being created below it", func() {
		shop := e.VC.CreatePool(root(), "shop")
		resume := byAttribute(shop)
		pool := e.Create(e.Pool("web").ParentID(shop))
		e.Await(pool, HaveReason(api.ReasonPaused))
		Expect(writes()).To(BeEmpty())
		resume()
		e.Await(pool, BeReady())
	})
})

var _ = Describe("managementPolicy: Observe", func() {
	drifted := func(phrases ...string) OmegaMatcher {
		return HaveCondition(api.ConditionDrifted, metav1.ConditionTrue, phrases...)
	}
	var theirs string
	BeforeEach(func() { theirs = e.VC.CreatePool(root(), "web", CPULimit(3000)) })

	It("follows a pool and reports differences, with no write at all, deletion included", func() {
		pool := e.Ready(e.Pool("web").Observe().CPULimit(3000))
		Expect(pool).To(And(HaveField("Status.ID", theirs), Not(drifted())))

		e.VC.Configure(theirs, CPULimit(500))
		e.Await(pool, drifted("cpuLimit", "500", "3000"), HaveField("Status.Observed.CpuLimit", HaveValue(BeEquivalentTo(500))))
		e.VC.Configure(theirs, CPULimit(3000))
		e.Await(pool, Not(drifted()))

		remove(pool)
		Expect(e.VC.Writes()).To(BeEmpty())
	})

	It("does not create a pool that is missing", func() {
		e.Await(e.Create(e.Pool("other").Observe()), HaveReason(api.ReasonNotFound))
		Expect(e.VC.Writes()).To(BeEmpty())
	})

	It("gives no claim: switching to Manage is a takeover", func() {
		byID, byName := e.Ready(e.Pool("by-id").Name("web").ID(theirs).Observe()), e.Ready(e.Pool("web").CPULimit(3000).Observe())
		e.Edit(byID, func(b *PoolBuilder) { b.Manage() })
		e.Edit(byName, func(b *PoolBuilder) { b.Manage() })
		remove(e.Await(byID, HaveReason(api.ReasonTakeoverWouldChange, "cpuLimit: 3000")))
		remove(e.Await(byName, HaveReason(api.ReasonAlreadyExists)))
		Expect(writes()).To(BeEmpty())
	})

	It("stops the writes of a Pool that owns its pool", func() {
		pool := e.Ready(e.Pool("ours"))
		e.Sim.ResetStats()
		e.Edit(pool, func(b *PoolBuilder) { b.Observe().CPULimit(500) })
		e.Await(pool, drifted("cpuLimit"))
		remove(pool)
		Expect(e.VC.Writes()).To(BeEmpty())
	})
})
