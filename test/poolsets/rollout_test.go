package poolsets_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("A rollout", func() {
	var w *world
	BeforeEach(func() { w = newWorld() })

	It("halts at the first member that fails, and goes on from it once the template is fixed", func() {
		w.capacities(20000, 5000, 20000)
		w.ready(reserving(1000))
		w.change(reserving(9000))
		w.await(harness.HaveReason(api.ReasonRolloutHalted, "2 of 3", c1, "InsufficientResources"), harness.HavePhase("Failed"))
		w.AwaitEvent(w.set, api.ReasonRolloutHalted)
		Consistently(w.reservations).Should(Equal(amounts{c0: 9000, c1: 1000, c2: 1000}))

		By("trying another mistake on the failed member alone")
		w.change(reserving(8000))
		w.await(harness.HaveReason(api.ReasonRolloutHalted, "1 of 3", c1))
		Expect(w.reservations()).To(Equal(amounts{c0: 9000, c1: 1000, c2: 1000}))

		w.change(reserving(4000))
		w.await(harness.BeReady())
		Expect(w.reservations()).To(Equal(amounts{c0: 4000, c1: 4000, c2: 4000}))
	})

	DescribeTable("goes maxUnavailable members at a time", func(most *intstr.IntOrString, atOnce int) {
		w.ready(func(s *api.PoolSetSpec) { s.MaxUnavailable = most })
		slow := w.Sim.Inject(sim.Fault{Method: "UpdateConfig", Hang: true})
		w.change(limitedTo(700))
		Eventually(slow.Hits).Should(Equal(atOnce))
		Consistently(slow.Hits).Should(Equal(atOnce))
		w.await(harness.HaveReason(api.ReasonRollingOut), HaveField("Status.UpdatedMembers", int32(atOnce)))
		slow.Release()
		w.await(harness.BeReady())
		Expect(w.limits()).To(HaveEach(int64(700)))
	},
		Entry("one by default", nil, 1),
		Entry("a percentage, rounded down", new(intstr.FromString("90%")), 2))

	It("stops while the set is paused, as do its members", func() {
		w.ready(func(s *api.PoolSetSpec) { s.Template.Metadata.Labels["old"] = "yes" })
		own := w.member(c0)
		w.Edit(own, func(b *harness.PoolBuilder) { b.Label("mine", "yes").Annotation(api.PausedAnnotation, "mine") })
		harness.Edit(w.Client, w.set, func(set *api.PoolSet) {
			metav1.SetMetaDataAnnotation(&set.ObjectMeta, api.PausedAnnotation, "true")
			set.Spec.Template.Metadata.Labels = map[string]string{"app": "shop"}
			in(c0, c1)(&set.Spec)
		})
		w.await(harness.HaveReason(api.ReasonPaused))
		w.Await(w.member(c1), harness.HaveCondition(api.ConditionPaused, metav1.ConditionTrue))
		Expect(w.pools()).To(And(HaveLen(3), HaveEach(HaveField("DeletionTimestamp", BeNil()))))

		harness.Edit(w.Client, w.set, func(set *api.PoolSet) { set.Annotations = nil })
		Eventually(w.clusters).Should(Equal([]string{c0, c1}))
		Expect(w.member(c1).Annotations).NotTo(HaveKey(api.PausedAnnotation))
		Expect(w.member(c0).Annotations).To(HaveKeyWithValue(api.PausedAnnotation, "mine"))
		Expect(w.member(c0).Labels).To(Equal(map[string]string{"app": "shop", "mine": "yes"}))
	})
})
