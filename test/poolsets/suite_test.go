// Package poolsets_test runs PoolSets against the operator and the real garbage collector.
package poolsets_test

import (
	"context"
	"maps"
	"net/http"
	"path"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apitypes "k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

func TestPoolSets(t *testing.T) { harness.Run(t, "PoolSets") }

var (
	ctx   = context.Background()
	suite = harness.NewSuite(sandbox.Options{NoVCenter: true, Operator: sandbox.OperatorOptions{
		Flags:     []string{sandbox.NoLeaderElection, "--tag-poll=200ms", "--settle=1s", "--allowed-extenders=127.0.0.1"},
		Transport: func(next http.RoundTripper) http.RoundTripper { return tripwire.wrap(watches.wrap(next)) },
	}})
)

// The clusters that every simulator has.
const c0, c1, c2 = "DC0_C0", "DC0_C1", "DC0_C2"

// world is a spec's namespace and vCenter, and its set, which is named shop as are its pools.
type world struct {
	*harness.Env
	set *api.PoolSet
}

func newWorld(options ...sim.Options) *world {
	w := &world{Env: suite.NewEnv(options...)}
	w.set = &api.PoolSet{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: "shop"}}
	DeferCleanup(w.forgetSet)
	return w
}

// edit changes a set's spec.
type edit func(*api.PoolSetSpec)

func in(clusters ...string) edit {
	return func(s *api.PoolSetSpec) { s.ClusterAffinity = &api.ClusterAffinity{ClusterNames: clusters} }
}

func reserving(mhz int64) edit {
	return func(s *api.PoolSetSpec) { s.Template.Spec.Resource.CpuReservation = &mhz }
}

func limitedTo(mhz int64) edit {
	return func(s *api.PoolSetSpec) { s.Template.Spec.Resource.CpuLimit = &mhz }
}

func dividedBy(by api.DivideBy) edit {
	return func(s *api.PoolSetSpec) { s.Division, s.DivideBy = api.DivisionDivided, by }
}

func onDelete(policy api.TerminationPolicy) edit {
	return func(s *api.PoolSetSpec) { s.Template.Spec.TerminationPolicy = policy }
}

func leaveAfter(wait time.Duration) edit {
	return func(s *api.PoolSetSpec) { s.LeaveAfter = &metav1.Duration{Duration: wait} }
}

func best(n int32) edit      { return func(s *api.PoolSetSpec) { s.Clusters = &n } }
func minMember(n int32) edit { return func(s *api.PoolSetSpec) { s.MinMember = n } }

func (w *world) manifest(edits ...edit) *api.PoolSet {
	set := w.set.DeepCopy()
	set.Spec = api.PoolSetSpec{
		Selector:        metav1.LabelSelector{MatchLabels: map[string]string{"app": "shop"}},
		ClusterAffinity: &api.ClusterAffinity{},
		Template: api.PoolTemplate{
			Metadata: api.TemplateMetadata{Labels: map[string]string{"app": "shop"}},
			Spec:     w.Pool("shop").NoParent().Build().Spec,
		},
	}
	for _, e := range edits {
		e(&set.Spec)
	}
	return set
}

func (w *world) create(edits ...edit) { GinkgoHelper(); w.CreateObject(w.manifest(edits...)) }

func (w *world) ready(edits ...edit) { GinkgoHelper(); w.create(edits...); w.await(harness.BeReady()) }

func (w *world) change(edits ...edit) {
	GinkgoHelper()
	harness.Edit(w.Client, w.set, func(set *api.PoolSet) {
		for _, e := range edits {
			e(&set.Spec)
		}
	})
}

func (w *world) await(matchers ...types.GomegaMatcher) *api.PoolSet {
	GinkgoHelper()
	return harness.Await(w.Client, w.set, matchers...)
}

// forgetSet removes the set without the operator, and leaves its Pools.
func (w *world) forgetSet() {
	Expect(client.IgnoreNotFound(w.Client.Patch(ctx, w.set.DeepCopy(), client.RawPatch(apitypes.MergePatchType,
		[]byte(`{"spec":{"template":{"spec":{"terminationPolicy":"Orphan"}}}}`))))).To(Succeed())
	Expect(client.IgnoreNotFound(w.Client.Delete(ctx, w.set.DeepCopy()))).To(Succeed())
	w.AwaitGone(w.set)
}

func (w *world) pools() []api.Pool {
	var list api.PoolList
	Expect(w.Client.List(ctx, &list, client.InNamespace(w.Namespace))).To(Succeed())
	return list.Items
}

// member is the one Pool that names a cluster.
func (w *world) member(cluster string) *api.Pool {
	GinkgoHelper()
	found := slices.DeleteFunc(w.pools(), func(p api.Pool) bool { return path.Base(p.Spec.ParentPath) != cluster })
	Expect(found).To(HaveLen(1))
	return &found[0]
}

// ids has vCenter's pools named shop, by cluster.
func (w *world) ids() map[string]string {
	ids := map[string]string{}
	for at, id := range w.VC.Pools() {
		if path.Base(at) == "shop" {
			ids[path.Dir(at)] = id
		}
	}
	return ids
}

func (w *world) clusters() []string { return slices.Sorted(maps.Keys(w.ids())) }

type amounts = map[string]int64

func (w *world) read(amount func(*harness.LivePool) int64) amounts {
	found := amounts{}
	for cluster, id := range w.ids() {
		if pool := w.VC.Pool(id); pool != nil {
			found[cluster] = amount(pool)
		}
	}
	return found
}

func (w *world) reservations() amounts {
	return w.read(func(p *harness.LivePool) int64 { return p.CPU.Reservation })
}

func (w *world) limits() amounts {
	return w.read(func(p *harness.LivePool) int64 { return p.CPU.Limit })
}

// staying checks that the namespace goes on having so many Pools, none of which is being deleted.
func (w *world) staying(n int) {
	GinkgoHelper()
	Consistently(w.pools).Should(And(HaveLen(n), HaveEach(HaveField("DeletionTimestamp", BeNil()))))
}

func (w *world) configMap() *core.ConfigMap {
	return &core.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: "shop-pools"}}
}

func (w *world) cluster(name string) sim.Ref { return w.Sim.MustFind("/DC0/host/" + name) }

// capacities sets the clusters' CPU, in MHz, in the order of their names.
func (w *world) capacities(mhz ...int64) {
	for i, name := range []string{c0, c1, c2} {
		w.Sim.SetCapacity(w.cluster(name), mhz[i], 65536)
	}
}

func controlledBySet() types.GomegaMatcher {
	return HaveField("OwnerReferences", ConsistOf(And(
		HaveField("Kind", "PoolSet"), HaveField("Controller", HaveValue(BeTrue())), HaveField("BlockOwnerDeletion", HaveValue(BeTrue())))))
}

func unowned() types.GomegaMatcher { return HaveField("OwnerReferences", BeEmpty()) }
