package poolsets_test

import (
	"errors"
	"net/http"
	"regexp"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/test/harness"
)

// wire kills the operator once the API server has carried out a certain write, before the operator hears of it.
type wire struct {
	mu   sync.Mutex
	at   *regexp.Regexp
	kill func()
}

var tripwire wire

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (w *wire) wrap(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		reply, err := next.RoundTrip(r)
		w.mu.Lock()
		defer w.mu.Unlock()
		if err != nil || reply.StatusCode >= 300 || w.at == nil || !w.at.MatchString(r.Method+" "+r.URL.Path) {
			return reply, err
		}
		w.at = nil
		w.kill()
		return nil, errors.Join(errors.New("killed"), reply.Body.Close())
	})
}

// Writes, as patterns of a method and a path below the namespace.
var (
	recordChoice = [2]string{"PATCH", "poolsets/shop/status"}
	createPool   = [2]string{"POST", "pools"}
	patchPool    = [2]string{"PATCH", "pools/[^/]+"}
	deletePool   = [2]string{"DELETE", "pools/[^/]+"}
)

var _ = DescribeTableSubtree("A set's life", func(killed bool) {
	var w *world
	BeforeEach(func() { w = newWorld() })

	// do acts, and in one of the two runs has the operator die at its first such write, and come back.
	do := func(write [2]string, act func()) {
		GinkgoHelper()
		if !killed {
			act()
			return
		}
		tripped := make(chan struct{})
		tripwire.mu.Lock()
		tripwire.at = regexp.MustCompile("^" + write[0] + " .*/" + w.Namespace + "/" + write[1] + "$")
		tripwire.kill = func() { suite.Operator.Kill(); close(tripped) }
		tripwire.mu.Unlock()
		act()
		Eventually(tripped).Should(BeClosed())
		Expect(suite.Operator.Start(ctx)).To(Succeed())
	}
	deleteSet := func(how metav1.DeletionPropagation) func() {
		return func() { Expect(w.Client.Delete(ctx, w.set.DeepCopy(), client.PropagationPolicy(how))).To(Succeed()) }
	}

	It("creates, grows, rolls out and shrinks", func() {
		do(createPool, func() { w.create(in(c0, c1), dividedBy(api.DivideByWeights), reserving(601)) })
		w.await(harness.BeReady())
		Expect(w.reservations()).To(Equal(amounts{c0: 301, c1: 300}))
		Expect(w.pools()).To(And(HaveLen(2), HaveEach(controlledBySet())))
		first := w.ids()

		do(recordChoice, func() { w.change(in()) })
		w.await(harness.BeReady())
		Expect(w.reservations()).To(Equal(amounts{c0: 201, c1: 200, c2: 200}))

		do(patchPool, func() { w.change(limitedTo(3000)) })
		Expect(w.await(harness.BeReady()).Status).To(And(
			HaveField("Clusters", int32(3)), HaveField("UpdatedMembers", int32(3)), HaveField("ReadyMembers", int32(3))))
		Expect(w.limits()).To(Equal(amounts{c0: 1001, c1: 1000, c2: 999}))

		do(deletePool, func() { w.change(in(c1)) })
		w.await(harness.BeReady())
		Expect(w.reservations()).To(Equal(amounts{c1: 601}))
		Expect(w.ids()[c1]).To(Equal(first[c1]))
		Expect(w.pools()).To(HaveLen(1))
		Expect(harness.Must(harness.Latest(w.Client, w.configMap())()).Data).To(And(HaveLen(3),
			HaveKeyWithValue(c1+".id", first[c1]), HaveKeyWithValue(c1+".path", harness.Cluster1+"/Resources/shop"),
			HaveKeyWithValue("pools.json", MatchJSON(`[{"cluster":"`+harness.Cluster1+`","pool":"`+w.member(c1).Name+
				`","id":"`+first[c1]+`","path":"`+harness.Cluster1+`/Resources/shop"}]`))))
		if !killed { // an event that is on its way dies with the operator
			w.AwaitEvent(w.set, api.ReasonSuccessfulCreatePool, c2)
			w.AwaitEvent(w.set, api.ReasonSuccessfulDeletePool, c0)
		}
	})

	It("adopts a Pool and releases it", func() {
		mine := w.Ready(w.Pool("mine").Name("shop").Label("app", "shop"))
		do(patchPool, func() { w.create(in(c0, c1), limitedTo(500)) })
		w.await(harness.BeReady())
		Expect(w.member(c0)).To(And(HaveField("UID", mine.UID), controlledBySet()))
		Expect(w.ids()[c0]).To(Equal(mine.Status.ID))
		Expect(w.limits()).To(Equal(amounts{c0: 500, c1: 500}))

		released := w.member(c1)
		do(patchPool, func() { w.Edit(released, func(b *harness.PoolBuilder) { b.Label("app", "other") }) })
		w.Await(released, unowned())
		w.await(harness.HaveReason(api.ReasonFailedCreatePool, released.Name, "is no member"))
		w.change(in(c0))
		w.await(harness.BeReady())
		Expect(w.Await(released, harness.BeReady()).DeletionTimestamp).To(BeNil())
		Expect(w.clusters()).To(Equal([]string{c0, c1}))
	})

	It("is deleted in the background", func() {
		w.ready()
		do(patchPool, deleteSet(metav1.DeletePropagationBackground))
		Eventually(w.pools).Should(BeEmpty())
		w.AwaitGone(w.set)
		w.AwaitGone(w.configMap())
		Expect(w.ids()).To(BeEmpty())
	})

	It("is deleted in the foreground, once its pools are empty", func() {
		w.ready()
		held := w.member(c1)
		vm := harness.Must(w.Sim.AddVM(simPool(held), "vm"))
		do(patchPool, deleteSet(metav1.DeletePropagationForeground))
		w.await(harness.HavePhase("Terminating"), harness.HaveReason(api.ReasonMembersNotReady, held.Name, "NotEmpty"))
		Eventually(w.clusters).Should(Equal([]string{c1}))
		Expect(w.Sim.Destroy(vm)).To(Succeed())
		w.AwaitGone(w.set)
		Expect(w.pools()).To(BeEmpty())
		Expect(w.ids()).To(BeEmpty())
	})

	It("is deleted without its members, which the next set adopts as they are", func() {
		w.ready(limitedTo(500))
		ids, writes := w.ids(), len(w.VC.Writes())
		do([2]string{"PATCH", "poolsets/shop"}, deleteSet(metav1.DeletePropagationOrphan))
		w.AwaitGone(w.set)
		Consistently(w.pools).Should(And(HaveLen(3), HaveEach(unowned())))

		w.ready(limitedTo(500))
		Expect(w.pools()).To(And(HaveLen(3), HaveEach(controlledBySet())))
		harness.Await(w.Client, w.configMap(), controlledBySet())
		Expect(w.ids()).To(Equal(ids))
		Expect(w.VC.Writes()).To(HaveLen(writes))
	})
},
	Entry("undisturbed", false),
	Entry("with the operator killed at each step", true))
