package poolsets_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/test/harness"
)

// rebuild loses every object, as a lost Kubernetes cluster would, and leaves vCenter as it is.
func (w *world) rebuild() {
	GinkgoHelper()
	Expect(w.Client.Delete(ctx, w.set.DeepCopy(), client.PropagationPolicy(metav1.DeletePropagationOrphan))).To(Succeed())
	w.AwaitGone(w.set)
	w.LosePools()
}

var _ = Describe("A set's clusters and shares", func() {
	var w *world
	BeforeEach(func() { w = newWorld() })

	It("follow the largest weight that matches", func() {
		w.ready(dividedBy(""), reserving(4000), func(s *api.PoolSetSpec) {
			s.Weights = []api.ClusterWeight{
				{Weight: 3, ClusterAffinity: api.ClusterAffinity{ClusterNames: []string{c0}}},
				{Weight: 1, ClusterAffinity: api.ClusterAffinity{Exclude: []string{c2}}},
			}
		})
		Expect(w.reservations()).To(Equal(amounts{c0: 3000, c1: 1000}))
	})

	It("follow free capacity once, and then stay put, also through a rebuild", func() {
		w.capacities(10000, 20000, 30000)
		spec := []edit{dividedBy(api.DivideByFreeCapacity), reserving(6000), limitedTo(12000)}
		w.ready(spec...)
		Expect(w.reservations()).To(Equal(amounts{c0: 1000, c1: 2000, c2: 3000}))
		Expect(w.limits()).To(Equal(amounts{c0: 2000, c1: 4000, c2: 6000}))

		w.capacities(31000, 12000, 3000)
		ids, writes := w.ids(), len(w.VC.Writes())
		w.rebuild()
		w.ready(spec...)
		Expect(w.ids()).To(Equal(ids))
		Expect(w.VC.Writes()).To(HaveLen(writes))

		w.change(reserving(10000))
		w.await(harness.BeReady())
		Expect(w.reservations()).To(Equal(amounts{c0: 4000, c1: 3000, c2: 3000}))
	})

	It("take as few clusters as have room, and refuse more than there is", func() {
		w.capacities(10000, 30000, 20000)
		w.ready(dividedBy(api.DivideByAggregated), reserving(25000))
		Expect(w.reservations()).To(Equal(amounts{c1: 25000}))
		w.change(reserving(50000))
		w.await(harness.BeReady())
		Expect(w.reservations()).To(Equal(amounts{c1: 30000, c2: 20000}))
		w.change(reserving(60001))
		w.await(harness.HaveReason(api.ReasonInsufficientResources, "room for 60000 MHz"))
		Expect(w.reservations()).To(Equal(amounts{c1: 30000, c2: 20000}))
	})

	It("are the best by a policy, and are not chosen again", func() {
		w.capacities(40000, 10000, 20000)
		spec := []edit{best(2), reserving(5000), func(s *api.PoolSetSpec) { s.PolicyRef = &api.Reference{Name: "pack"} }}
		w.create(spec...)
		w.await(harness.HaveReason(api.ReasonPolicyNotFound))
		w.CreateObject(&api.PlacementPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: "pack"},
			Spec: api.PlacementPolicySpec{Plugins: []api.Plugin{{Name: "MostAllocated"}}}})
		w.await(harness.BeReady())
		Expect(w.clusters()).To(Equal([]string{c1, c2}))

		w.capacities(5000, 90000, 90000)
		w.rebuild()
		w.ready(spec...)
		Expect(w.clusters()).To(Equal([]string{c1, c2}))

		By("giving up an empty pool before one with VMs")
		harness.Must(w.Sim.AddVM(simPool(w.member(c2)), "vm"))
		w.Await(w.member(c2), HaveField("Status.VMs", HaveValue(Equal(int32(1)))))
		w.change(best(1))
		w.await(harness.BeReady())
		Expect(w.clusters()).To(Equal([]string{c2}))

		w.change(best(4))
		w.await(harness.HaveReason(api.ReasonNotEnoughClusters, "asks for 4 clusters and can have 3"))
	})

	It("are not made until minMember fit together", func() {
		w.capacities(10000, 10000, 1000)
		w.Ready(w.Pool("mine").Name("shop").Label("app", "shop"))
		writes := len(w.VC.Writes())
		w.create(reserving(5000), minMember(4))
		w.await(harness.HaveReason(api.ReasonNotEnoughClusters, "minMember is 4"))
		w.change(minMember(3))
		w.await(harness.HaveReason(api.ReasonNotEnoughClusters, "only 2", c2+" lacks room"))
		Consistently(w.pools).Should(ConsistOf(unowned()))
		Expect(w.VC.Writes()).To(HaveLen(writes))

		w.capacities(10000, 10000, 10000)
		w.await(harness.BeReady())
		Expect(w.clusters()).To(HaveLen(3))
	})
})
