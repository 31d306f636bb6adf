package placement_test

import (
	"context"
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

// countReasons counts the Pools by the reason on Ready, leaving out those that still wait for their first decision.
func (e env) countReasons() map[api.Reason]int {
	counts := map[api.Reason]int{}
	for _, pool := range e.pools() {
		ready, placed := api.FindCondition(pool.Status.Conditions, api.ConditionReady), pool.Status.Placement
		if ready != nil && (ready.Reason == string(api.ReasonSynced) || (placed != nil && placed.Message == ready.Message)) {
			counts[api.Reason(ready.Reason)]++
		}
	}
	return counts
}

// dropPools is RemovePools for hundreds, which one by one, and with the operator at work, can outlast its timeout.
func (e env) dropPools(ctx context.Context) {
	Expect(suite.Operator.Stop()).To(Succeed())
	var group errgroup.Group
	group.SetLimit(8)
	for _, pool := range e.pools() {
		group.Go(func() error {
			return e.Client.Patch(ctx, &pool, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)))
		})
	}
	Expect(group.Wait()).To(Succeed())
	Expect(e.Client.DeleteAllOf(ctx, &api.Pool{}, client.InNamespace(e.Namespace))).To(Succeed())
	Expect(suite.Operator.Start(context.Background())).To(Succeed())
}

var _ = Describe("room", func() {
	It("goes to exactly 200 of 300 Pools though the operator is killed, and then to the others by priority", func(ctx context.Context) {
		e := newEnv(2)
		DeferCleanup(e.dropPools)
		// A third of the room is taken at first. Creates hang after 70, so the kill finds choices, intents and pools.
		e.Sim.SetCapacity(e.Sim.MustFind(Cluster0), 15000, 15000)
		e.Sim.SetCapacity(e.Sim.MustFind(Cluster1), 15000, 15000)
		theirs := []string{e.fill(Cluster0, 5000), e.fill(Cluster1, 5000)}
		hang := e.Sim.Inject(sim.Fault{Method: "CreateResourcePool", Skip: 70, Hang: true})

		var group errgroup.Group
		group.SetLimit(8)
		for i := range 300 {
			pool := e.asking(fmt.Sprintf("p%03d", i), 100, fmt.Sprint("priority: ", i*7%300)).Build()
			group.Go(func() error { return e.Client.Create(ctx, pool) })
		}
		e.killAt(hang)
		Expect(group.Wait()).To(Succeed())
		Expect(suite.Operator.Start(context.Background())).To(Succeed())

		Eventually(e.countReasons, "3m", "500ms").Should(Equal(map[api.Reason]int{api.ReasonSynced: 200, api.ReasonUnschedulable: 100}))
		Expect(e.VC.Pools()).To(HaveLen(200 + len(theirs)))
		waiting := slices.DeleteFunc(e.pools(), func(p api.Pool) bool { return p.Status.ID != "" })
		Expect(&waiting[0]).To(HaveReason(api.ReasonUnschedulable, "0 of 2 targets fit (2: too little unreserved CPU and memory)"))

		By("freeing room for 50")
		e.VC.Destroy(theirs[0])
		Eventually(e.countReasons, "3m", "500ms").Should(Equal(map[api.Reason]int{api.ReasonSynced: 250, api.ReasonUnschedulable: 50}))
		slices.SortFunc(waiting, func(a, b api.Pool) int { return int(b.Spec.Placement.Priority - a.Spec.Placement.Priority) })
		made := e.VC.Pools()
		for _, pool := range waiting[:50] {
			Expect(made).To(HaveKey("DC0_C0/" + pool.Name))
		}

		By("freeing room for the rest")
		e.VC.Destroy(theirs[1])
		Eventually(e.countReasons, "3m", "500ms").Should(Equal(map[api.Reason]int{api.ReasonSynced: 300}))
		Expect(e.VC.Pools()).To(HaveLen(300))
		Expect(e.refusedWrites()).To(BeEmpty())
	})

	It("is not all taken by an edit of a Pool that is placed but not yet made", func() {
		e := newEnv(1)
		hang := e.Sim.Inject(sim.Fault{Method: "CreateResourcePool", Hang: true, Times: 1})
		first := e.Create(e.asking("first", 1000, ""))
		Eventually(hang.Hits).Should(Equal(1))
		e.Edit(first, func(b *PoolBuilder) { b.CPUReservation(99000) })
		e.Await(e.Create(e.asking("second", 9000, "")), HaveField("Status.Placement", HaveValue(HaveField("ParentID", Not(BeEmpty())))))
		hang.Release()
	})

	It("is counted once for all namespaces and logins, and freed by a deletion", func() {
		e := newEnv(1)
		other := env{suite.NewEnvOn(e.VC)}
		e.Sim.AddAccount("other", "secret")
		other.EditSecret(func(data map[string][]byte) { data["username"], data["password"] = []byte("other"), []byte("secret") })
		hang := e.Sim.Inject(sim.Fault{Method: "CreateResourcePool", Hang: true})
		first := e.Create(e.asking("first", 6000, ""))
		Eventually(hang.Hits).Should(Equal(1))
		second := other.Await(other.Create(other.asking("second", 6000, "")), HaveReason(api.ReasonUnschedulable, "too little"))
		hang.Release()
		e.Delete(e.Await(first, BeReady()))
		other.Await(second, BeReady())
		Expect(e.Sim.Writes("other")).NotTo(ContainElement(HaveField("Failed", true)))
	})
})
