package scheduler

import (
	"context"
	"errors"
	"fmt"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/scheduler/framework"
	"github.com/poolwright/poolwright/providers"
)

func TestScheduler(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Scheduler")
}

var ctx = context.Background()

func request(pool *api.Pool) *Request { return &Request{Pool: pool, Policy: &api.PlacementPolicy{}} }

var _ = Describe("the room that a decision sees", func() {
	var vc *stage
	var cache *AssumeCache
	BeforeEach(func() {
		vc = newStage(1)
		cache = NewAssumeCache(vc)
	})
	decide := func(c *Cycle, pool *api.Pool) *Outcome {
		GinkgoHelper()
		o, err := c.Decide(ctx, request(pool))
		Expect(err).NotTo(HaveOccurred())
		return o
	}
	taken := func() int64 {
		return capacity - decide(NewCycle(vc, cache), vc.pool("probe", 1)).Decision.Verdicts[0].Target.Room.Free().CPU
	}
	reserve := func(c *Cycle, o *Outcome) *api.Pool {
		GinkgoHelper()
		placed, _, err := c.Reserve(ctx, o)
		Expect(err).NotTo(HaveOccurred())
		return placed
	}

	It("counts a pool once at each step from its choice to vCenter's figures", func() {
		cycle := NewCycle(vc, cache)
		placed := reserve(cycle, decide(cycle, vc.pool("web", 300)))
		Expect(taken()).To(BeEquivalentTo(300), "reserved")

		placed.ResourceVersion = "10"
		cache.Stored(placed)
		vc.cache[0].ResourceVersion = "9"
		Expect(taken()).To(BeEquivalentTo(300), "stored, and not yet in the cache")
		vc.cache[0] = *placed
		Expect(taken()).To(BeEquivalentTo(300), "in the cache")
		Expect(cache.assumed).To(BeEmpty())
		cache = NewAssumeCache(vc)
		Expect(taken()).To(BeEquivalentTo(300), "after a restart")

		vc.duringUsage = func() { vc.add("root0", "web", 300) }
		Expect(taken()).To(BeEquivalentTo(300), "made during the reading")
		vc.duringUsage = func() {}
		Expect(taken()).To(BeEquivalentTo(300), "made, while the figures lag")
		vc.reserved["root0"] = 300
		Expect(taken()).To(BeEquivalentTo(300), "in the figures")
		vc.cache[0].Status.Record = api.Record{ID: "web", VCenterUUID: "vc", Binding: &api.Binding{}}
		Expect(taken()).To(BeEquivalentTo(300), "bound")
	})

	DescribeTable("leaves out a choice", func(change func(*api.Pool)) {
		cycle := NewCycle(vc, cache)
		placed := reserve(cycle, decide(cycle, vc.pool("web", 300)))
		cache.Forget(placed.UID)
		Expect(taken()).To(BeZero())
		change(placed)
		vc.cache[0] = *placed
		Expect(taken()).To(BeZero())
	},
		Entry("that vCenter refused", func(p *api.Pool) { p.Status.Placement.Refusal = "no" }),
		Entry("on another vCenter", func(p *api.Pool) { p.Status.Placement.VCenterUUID = "other" }),
		Entry("of a Pool that is being deleted", func(p *api.Pool) { p.DeletionTimestamp = &metav1.Time{} }),
	)

	It("includes a loan that is on its way back, but not what an edit of the lender asks for", func() {
		vc.add("root0", "batch", 100)
		vc.reserved["root0"] = 100
		vc.pool("batch", 2*capacity)
		vc.cache[0].Status = api.PoolStatus{
			Record: api.Record{ID: "batch", VCenterUUID: "vc", Binding: &api.Binding{AppliedGeneration: 1}},
			Loan:   &api.Loan{CpuReservation: 200}, Placement: &api.PlacementStatus{VCenterUUID: "vc", ParentID: "root0"},
		}
		Expect(taken()).To(BeEquivalentTo(100))
		Expect(NewCycle(vc, cache).Repay(ctx, &vc.cache[0])).To(HaveField("Status.Loan", BeNil()))
		Expect(taken()).To(BeEquivalentTo(300))
	})

	It("shares no Pool with the queue that goes on to edit and store it", func() {
		vc.add("root0", "batch", 100)
		vc.pool("batch", 300)
		vc.cache[0].Status.Record = api.Record{ID: "batch", VCenterUUID: "vc", Binding: &api.Binding{}}
		loan := framework.Loan{Lender: framework.NewPool(&vc.cache[0]), Amount: compute.Amount{CPU: 50}}
		lender := NewCycle(vc, cache).Lend(loan, vc.pool("web", 50))
		lender.Status.Loan.Borrowers[0] = "edited"
		seenByAnotherQueue, _ := cache.Latest(&vc.cache[0])
		Expect(seenByAnotherQueue.Status.Loan.Borrowers).To(ConsistOf(BeEquivalentTo("web")))
	})

	It("comes with tags that are read afresh once for all Pools, and only if a rule uses them", func() {
		cycle := NewCycle(vc, cache)
		decide(cycle, vc.pool("plain", 1))
		Expect(vc.refreshes).To(BeEmpty())
		for _, name := range []string{"a", "b"} {
			pool := vc.pool(name, 1)
			pool.Spec.Placement.NodeSelector = map[string]string{"env": "prod"}
			Expect(decide(cycle, pool).Best()).NotTo(BeNil())
		}
		Expect(vc.refreshes).To(Equal([][]providers.ID{{"c0"}}))
	})

	It("is not given twice to decisions that were made side by side", func() {
		one, two := NewCycle(vc, cache), NewCycle(vc, cache)
		first, second := decide(one, vc.pool("a", capacity)), decide(two, vc.pool("b", 1))
		Expect(second.Best()).NotTo(BeNil())
		Expect(reserve(one, first)).NotTo(BeNil())
		Expect(reserve(two, second)).To(BeNil())
	})

	It("is unsettled, and never too large, if a pool may be in the figures or not", func() {
		vc.reserved["root0"] = 300
		vc.duringUsage = func() { vc.add("root0", "theirs", 300) }
		o := decide(NewCycle(vc, cache), vc.pool("web", capacity-300))
		Expect(o.Best()).To(BeNil())
		Expect(o.Unsettled()).To(BeTrue())
	})

	It("is read once for a run of decisions, also when that fails", func() {
		for _, vc.failure = range []error{nil, errors.New("down")} {
			cycle := NewCycle(vc, cache)
			vc.requests = 0
			for i := range 3 {
				_, err := cycle.Decide(ctx, request(vc.pool(fmt.Sprint(i), 1)))
				Expect(errors.Is(err, vc.failure)).To(BeTrue())
			}
			Expect(vc.requests).To(Equal(1))
		}
	})
})

var _ = DescribeTable("Preview, as the controller, chooses no parent", func(change func(*api.Pool), reason api.Reason) {
	vc := newStage(1)
	pool := vc.pool("web", 1)
	change(pool)
	Expect(Preview(ctx, vc, vc, *request(pool))).Error().To(HaveField("Reason", reason))
},
	Entry("for a paused Pool", func(p *api.Pool) { p.Annotations = map[string]string{api.PausedAnnotation: "true"} }, api.ReasonPaused),
	Entry("for an invalid Pool", func(p *api.Pool) { p.Spec.Resource.CpuLimit = new(int64(0)) }, api.ReasonInvalidSpec),
	Entry("that has just refused the Pool", func(p *api.Pool) {
		p.Status.Placement = &api.PlacementStatus{VCenterUUID: "vc", ParentID: "root0", Refusal: "no"}
	}, api.ReasonUnschedulable),
)

var _ = It("Pick gives the best candidates in order, and says why there are no more", func() {
	vc := newStage(4)
	vc.reserved["root0"], vc.reserved["root1"] = capacity, capacity/2
	best, why, err := Pick(ctx, vc, vc, *request(vc.pool("member", 1)), []providers.ID{"c0", "c1", "c3"}, 3)
	Expect(best, err).To(Equal([]providers.ID{"c3", "c1"}))
	Expect(why).To(Equal("0 of 3 targets fit (2: chosen already; 1: too little unreserved CPU)"))
})

// BenchmarkDecision is the scheduler's whole work on 100 clusters that hold 10,000 Pools, without
// the network: for each Pool of a pass, and for the first, which also counts the Pools.
func BenchmarkDecision(b *testing.B) {
	vc := newStage(100)
	for i := range 10000 {
		name := fmt.Sprint("p", i)
		vc.add(vc.clusters[i%100].Root, name, 100)
		vc.pool(name, 100)
		vc.cache[i].Labels = map[string]string{"app": fmt.Sprint("app", i%50)}
		vc.cache[i].Status.Record = api.Record{ID: name, VCenterUUID: "vc", Binding: &api.Binding{AppliedGeneration: 1}}
	}
	r, cache := request(vc.pool("new", 1200)), NewAssumeCache(vc)
	shared := NewCycle(vc, cache)
	for _, c := range []struct {
		name  string
		cycle func() *Cycle
	}{{"in-a-pass", func() *Cycle { return shared }}, {"start-of-a-pass", func() *Cycle { return NewCycle(vc, cache) }}} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if o, err := c.cycle().Decide(ctx, r); err != nil || o.Best() == nil {
					b.Fatal("no target won:", err)
				}
			}
		})
	}
}
