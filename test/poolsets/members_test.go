package poolsets_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

func simPool(pool *api.Pool) sim.Ref { return sim.PoolRef(pool.Status.ID) }

func gold(s *api.PoolSetSpec) {
	s.ClusterAffinity = &api.ClusterAffinity{LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "gold"}}}
}

var _ = Describe("A set's members", func() {
	var w *world
	BeforeEach(func() { w = newWorld() })

	It("follow clusters as they appear, whatever their names, and as DRS is turned on", func() {
		w.Sim.SetDRS(w.cluster(c2), false)
		w.create()
		w.await(harness.HaveReason(api.ReasonSynced, "DRS is off", c2))
		w.Sim.SetDRS(w.cluster(c2), true)
		w.Sim.AddCluster("dc0-c0", 0, 0)
		w.Sim.AddCluster("東京 *", 0, 0)
		w.await(harness.BeReady(), HaveField("Status.ReadyMembers", int32(5)))
		Expect(w.clusters()).To(ConsistOf(c0, c1, c2, "dc0-c0", "東京 *"))
		Expect(w.member(c0).Name).To(Equal("shop-dc0-c0-0b94d767"), "names must outlast an upgrade")
	})

	It("follow a tag, but not a failure to read it", func() {
		tag := w.Sim.AddTag(w.Sim.AddCategory("tier", "SINGLE"), "gold")
		w.create(gold, leaveAfter(0))
		w.await(harness.HaveReason(api.ReasonNotEnoughClusters, "selects no cluster"))
		Expect(w.Sim.AttachTag(w.cluster(c0), tag)).To(Succeed())
		Expect(w.Sim.AttachTag(w.cluster(c2), tag)).To(Succeed())
		Eventually(w.clusters).Should(Equal([]string{c0, c2}))

		broken := w.Sim.Inject(sim.Fault{Method: "ListAttachedTagsOnObjects", Status: http.StatusServiceUnavailable})
		Expect(suite.Operator.Restart(ctx)).To(Succeed())
		w.await(harness.HaveReason(api.ReasonUnreachable))
		w.staying(2)
		broken.Release()

		Expect(w.Sim.DetachTag(w.cluster(c0), tag)).To(Succeed())
		Eventually(w.clusters).Should(Equal([]string{c2}))
	})

	It("keep their place and share while their cluster cannot be seen", func() {
		w.ready(dividedBy(api.DivideByWeights), reserving(900))
		account := w.Sim.URL().User.Username()
		w.Sim.Deny(account, "System.Read", w.cluster(c0))
		w.await(harness.HaveReason(api.ReasonClusterNotVisible, c0))
		w.staying(3)
		w.change(reserving(1100))
		Eventually(w.reservations).Should(Equal(amounts{c0: 300, c1: 400, c2: 400}))
		w.Sim.Allow(account, "System.Read")
		w.await(harness.BeReady())
		Expect(w.reservations()).To(Equal(amounts{c0: 367, c1: 367, c2: 366}))
	})

	It("keep their names and pools when a cluster is renamed, also through a rebuild", func() {
		w.ready()
		before := w.member(c1)
		Expect(w.Sim.Rename(w.cluster(c1), "renamed")).To(Succeed())
		w.Await(before, HaveField("Spec.ParentPath", "/DC0/host/renamed"), harness.BeReady())
		w.rebuild()
		w.ready()
		Expect(w.member("renamed")).To(And(HaveField("Name", before.Name), HaveField("Status.ID", before.Status.ID)))
	})

	It("come back when deleted or edited by hand", func() {
		w.ready(limitedTo(500))
		deleted := w.member(c0)
		w.Delete(deleted)
		w.Delete(w.configMap())
		w.Edit(w.member(c1), func(b *harness.PoolBuilder) { b.CPULimit(900) })
		again := w.Await(deleted, Not(HaveField("UID", deleted.UID)), harness.BeReady())
		Eventually(w.limits).Should(Equal(amounts{c0: 500, c1: 500, c2: 500}))
		harness.Await(w.Client, w.configMap(), HaveField("Data", HaveKeyWithValue(c0+".id", again.Status.ID)))
	})

	It("are never another owner's Pool, nor one that only shares the label", func() {
		owner := w.configMap()
		owner.Data = map[string]string{"mine": "kept"}
		w.CreateObject(owner)
		others := []*api.Pool{
			w.Ready(w.Pool("owned").Label("app", "shop").With(func(p *api.Pool) {
				p.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, core.SchemeGroupVersion.WithKind("ConfigMap"))}
			})),
			w.Ready(w.Pool("nested").Label("app", "shop").ParentRef("owned")),
			w.Ready(w.Pool("unselected").Label("app", "shop").ParentPath(harness.Cluster2)),
		}
		w.create(in(c0))
		w.await(HaveField("Status.ReadyMembers", int32(1)), harness.HaveReason(api.ReasonFailedConfigMap, "not this set's"))
		w.AwaitEvent(w.set, api.ReasonFailedConfigMap)
		for _, before := range others {
			Expect(w.Get(before)()).To(And(
				HaveField("Generation", before.Generation), HaveField("OwnerReferences", before.OwnerReferences), HaveField("Annotations",
					BeEmpty())))
		}
		Expect(harness.Latest(w.Client, owner)()).To(HaveField("Data", owner.Data))
	})

	It("leave as their terminationPolicy and their contents allow", func() {
		w.ready(onDelete(api.TerminationPolicyDoNotTerminate))
		Expect(w.Client.Delete(ctx, w.set.DeepCopy())).To(MatchError(ContainSubstring("DoNotTerminate")))
		leaving := w.member(c2)
		harness.Must(w.Sim.AddVM(simPool(leaving), "vm"))
		w.change(in(c0, c1))
		w.await(harness.HaveReason(api.ReasonFailedDeletePool, leaving.Name, "DoNotTerminate"))
		w.AwaitEvent(w.set, api.ReasonFailedDeletePool)
		w.staying(3)

		w.change(onDelete(api.TerminationPolicyDelete))
		w.await(harness.HaveReason(api.ReasonMembersNotReady, "which is leaving", "NotEmpty"))
		w.change(onDelete(api.TerminationPolicyOrphan))
		w.AwaitGone(leaving)
		w.await(harness.BeReady())
		Expect(w.clusters()).To(Equal([]string{c0, c1, c2}))
	})

	It("get an Orphan that was set just before the deletion", func() {
		w.ready()
		Expect(suite.Operator.Stop()).To(Succeed())
		w.change(onDelete(api.TerminationPolicyOrphan))
		w.Delete(w.set)
		Expect(suite.Operator.Start(ctx)).To(Succeed())
		Eventually(w.pools).Should(BeEmpty())
		Expect(w.clusters()).To(HaveLen(3))
	})

	It("lie only in clusters that an account grants, and stay when a grant is withdrawn", func() {
		secret := w.Secret()
		secret.Namespace, secret.Name = "poolwright-system", w.Namespace
		w.CreateObject(secret)
		account := &api.VSphereAccount{ObjectMeta: metav1.ObjectMeta{Name: w.Namespace}, Spec: api.VSphereAccountSpec{
			SecretRef: api.Reference{Name: secret.Name},
			Grants: []api.Grant{{
				NamespaceSelector: metav1.LabelSelector{MatchLabels: map[string]string{core.LabelMetadataName: w.Namespace}},
				Under:             []api.GrantRoot{{Path: harness.Cluster0}, {Path: harness.Cluster1}},
			}},
		}}
		w.CreateObject(account)
		DeferCleanup(w.Delete, account)
		w.ready(func(s *api.PoolSetSpec) {
			s.Template.Spec = w.Pool("shop").NoParent().Account(account.Name).Build().Spec
		})
		Expect(w.clusters()).To(Equal([]string{c0, c1}))

		harness.Edit(w.Client, account, func(a *api.VSphereAccount) { a.Spec.Grants[0].Under = a.Spec.Grants[0].Under[:1] })
		w.await(harness.HaveReason(api.ReasonClusterNotVisible, c1))
		w.staying(2)
	})

	It("stay when the Secret comes to reach another vCenter", func() {
		w.ready()
		other := suite.NewEnv(sim.Options{Clusters: 1, InstanceUUID: "00000000-0000-4000-8000-000000000002"})
		w.EditSecret(func(data map[string][]byte) {
			for key, value := range other.Secret().Data {
				data[key] = value
			}
		})
		w.await(harness.HaveReason(api.ReasonVCenterChanged))
		w.staying(3)
		Expect(other.VC.Writes()).To(BeEmpty())
	})
})
