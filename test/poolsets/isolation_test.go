package poolsets_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("A set", func() {
	// createStuck makes more sets than the controller once had workers. None of them can ever make a member.
	createStuck := func(w *world, prefix string, edits ...edit) {
		GinkgoHelper()
		for i := range 9 {
			set := w.manifest(append([]edit{best(1), reserving(1_000_000_000)}, edits...)...)
			set.Name = fmt.Sprint(prefix, i)
			set.Spec.Selector.MatchLabels["app"], set.Spec.Template.Metadata.Labels["app"] = set.Name, set.Name
			w.CreateObject(set)
			DeferCleanup(w.Delete, set)
		}
	}

	It("waits for no other set whose vCenter or extender hangs", func() {
		w, other := newWorld(), newWorld()
		other.ready(in(c0))
		hang := other.Sim.Inject(sim.Fault{Method: "RetrievePropertiesEx", Account: sim.DefaultUser, Hang: true})
		defer hang.Release()
		createStuck(other, "on-a-dead-vcenter-")

		var calls atomic.Int32
		released := make(chan struct{})
		extender := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			calls.Add(1)
			<-released
		}))
		defer extender.Close()
		defer close(released)
		w.CreateObject(&api.PlacementPolicy{
			ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: "slow"},
			Spec: api.PlacementPolicySpec{Extenders: []api.Extender{
				{URLPrefix: extender.URL, FilterVerb: "filter", HTTPTimeout: "1m"},
			}},
		})
		Eventually(hang.Hits).Should(BeNumerically(">", 0))
		createStuck(w, "on-a-dead-extender-", func(s *api.PoolSetSpec) {
			s.PolicyRef, s.Template.Spec.Resource.CpuReservation = &api.Reference{Name: "slow"}, nil
		})
		Eventually(calls.Load).Should(BeNumerically(">", 0))

		w.ready(in(c0))
		harness.Edit(w.Client, other.set, func(set *api.PoolSet) { set.Annotations = map[string]string{api.PausedAnnotation: "true"} })
		other.await(harness.HaveReason(api.ReasonPaused))
	})

	It("chooses a new member, as the scheduler chooses a parent, by tags that it has read afresh", func() {
		Expect(suite.Operator.Stop()).To(Succeed())
		DeferCleanup(func() { Expect(suite.Operator.Start(ctx)).To(Succeed()) })
		suite.NewOperator(sandbox.OperatorOptions{Flags: []string{sandbox.NoLeaderElection, "--tag-poll=1h"}})
		w := newWorld()
		w.capacities(90000, 50000, 10000)
		_, tag := w.tagGold(c0, c1)
		w.Ready(w.Pool("starts-the-poll").Tags("tier/gold").ParentPath(harness.Cluster2))

		Expect(w.Sim.DetachTag(w.cluster(c1), tag)).To(Succeed())
		w.ready(gold)
		Expect(w.clusters()).To(Equal([]string{c0}))

		retiring := w.Sim.AddTag(w.Sim.AddCategory("retiring", "SINGLE"), "soon")
		Expect(w.Sim.AttachTag(w.cluster(c0), retiring)).To(Succeed())
		placed := w.Ready(w.Pool("placed").NoParent().CPUReservation(5000).With(func(p *api.Pool) {
			term := core.NodeSelectorTerm{
				MatchExpressions: []core.NodeSelectorRequirement{{Key: "retiring", Operator: core.NodeSelectorOpDoesNotExist}},
			}
			p.Spec.Placement = &api.Placement{Affinity: api.Affinity{NodeAffinity: &core.NodeAffinity{
				RequiredDuringSchedulingIgnoredDuringExecution: &core.NodeSelector{NodeSelectorTerms: []core.NodeSelectorTerm{term}},
			}}}
		}))
		Expect(w.VC.Pools()).To(HaveKeyWithValue(c1+"/placed", placed.Status.ID))
	})
})
