package poolsets_test

import (
	"io"
	"net/http"
	"path"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/test/harness"
)

// valves hold back what the operator's watches deliver, by resource.
type valves map[string]*sync.Mutex

var watches = valves{"pools": {}, "poolsets": {}, "placementpolicies": {}}

// freeze leaves the operator's cache of one resource as it is, until thaw or the end of the spec.
func (v valves) freeze(resource string) (thaw func()) {
	v[resource].Lock()
	thaw = sync.OnceFunc(v[resource].Unlock)
	DeferCleanup(thaw)
	return thaw
}

func (v valves) wrap(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		reply, err := next.RoundTrip(r)
		if valve := v[path.Base(r.URL.Path)]; err == nil && valve != nil && r.URL.Query().Has("watch") {
			reply.Body = heldBody{reply.Body, valve}
		}
		return reply, err
	})
}

type heldBody struct {
	io.ReadCloser
	valve *sync.Mutex
}

func (b heldBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.valve.Lock()
	defer b.valve.Unlock()
	return n, err
}

var _ = Describe("With a cache that is behind, a set", func() {
	var w *world
	BeforeEach(func() { w = newWorld() })

	It("does not create a second member, though another cluster has become the best", func() {
		w.capacities(30000, 10000, 10000)
		thaw := watches.freeze("pools")
		w.create(best(1), reserving(5000))
		Eventually(w.pools).Should(HaveLen(1))

		w.capacities(10000, 90000, 10000)
		w.change(minMember(1))
		w.await(HaveField("Status.ObservedGeneration", int64(2)))
		Consistently(w.pools).Should(HaveLen(1))
		thaw()
		w.await(harness.BeReady())
		Expect(w.clusters()).To(Equal([]string{c0}))
		Expect(w.Events(w.set)()).NotTo(harness.HaveEvent(api.ReasonFailedCreatePool))
	})

	It("picks a cluster, as the scheduler picks a parent, by the policy as it now is", func() {
		w.capacities(90000, 50000, 10000)
		policy := &api.PlacementPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: "policy"}}
		w.CreateObject(policy)
		harness.Await(w.Client, policy, harness.BeReady())
		watches.freeze("placementpolicies")
		harness.Edit(w.Client, policy, func(p *api.PlacementPolicy) { p.Spec.ClusterAffinity.Exclude = []string{c0} })

		ref := &api.Reference{Name: policy.Name}
		w.create(best(1), reserving(5000), func(s *api.PoolSetSpec) { s.PolicyRef = ref })
		placed := w.Ready(w.Pool("placed").NoParent().CPUReservation(5000).With(func(p *api.Pool) {
			p.Spec.Placement = &api.Placement{PolicyRef: ref}
		}))
		Eventually(w.clusters).Should(Equal([]string{c1}))
		Expect(w.VC.Pools()).To(HaveKeyWithValue(c1+"/placed", placed.Status.ID))
	})

	It("does not adopt again the members that its deletion has orphaned", func() {
		w.ready()
		thaw := watches.freeze("poolsets")
		Expect(w.Client.Delete(ctx, w.set.DeepCopy(), client.PropagationPolicy(metav1.DeletePropagationOrphan))).To(Succeed())
		Eventually(w.pools).Should(HaveEach(unowned()))
		Consistently(w.pools).Should(HaveEach(unowned()))
		thaw()
		w.AwaitGone(w.set)
		Expect(w.pools()).To(And(HaveLen(3), HaveEach(unowned())))
		Expect(w.Events(w.set)()).NotTo(harness.HaveEvent(api.ReasonAdoptedPool))
	})
})
