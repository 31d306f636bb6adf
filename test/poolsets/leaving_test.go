package poolsets_test

import (
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	"sigs.k8s.io/yaml"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

func leavingSet() types.GomegaMatcher { return Satisfy((*api.Pool).LeavingSet) }

// tagGold makes the tag that the edit gold selects, and puts it on the clusters.
func (w *world) tagGold(clusters ...string) (category, tag string) {
	GinkgoHelper()
	category = w.Sim.AddCategory("tier", "SINGLE")
	tag = w.Sim.AddTag(category, "gold")
	for _, name := range clusters {
		Expect(w.Sim.AttachTag(w.cluster(name), tag)).To(Succeed())
	}
	return category, tag
}

// plan gives what kubectl pool plan prints for the set with these edits.
func (w *world) plan(edits ...edit) string {
	set := w.manifest(edits...)
	set.APIVersion, set.Kind = api.SchemeGroupVersion.String(), "PoolSet"
	output, _ := w.Plugin(string(harness.Must(yaml.Marshal(set))), "plan", "-f", "-") // It exits with 1 if there are changes.
	return output.Stdout + output.Stderr
}

var _ = Describe("Only an intended change removes a member:", func() {
	var w *world
	BeforeEach(func() { w = newWorld() })

	It("none leaves while a listed cluster has another name", func() {
		w.ready(in(c0, c2), leaveAfter(0), limitedTo(500))
		ids, cluster := w.ids(), w.cluster(c2)
		Expect(w.Sim.Rename(cluster, "X")).To(Succeed())
		w.await(harness.HaveReason(api.ReasonSelectionNotFound, c2))
		w.VC.Configure(ids[c2], harness.CPULimit(900))
		Eventually(w.limits).Should(Equal(amounts{c0: 500, "X": 500}))
		harness.Await(w.Client, w.configMap(), HaveField("Data", HaveKeyWithValue("X.id", ids[c2])))
		Expect(w.plan(in(c0, c2), leaveAfter(0), limitedTo(500))).To(And(ContainSubstring(`"`+c2+`"`), Not(ContainSubstring("destroy"))))

		Expect(w.Sim.Rename(cluster, c2)).To(Succeed())
		w.await(harness.BeReady())
		Expect(w.ids()).To(Equal(ids))
	})

	It("none leaves while a listed tag or category is renamed, or cannot be read", func() {
		category, tag := w.tagGold(c0, c1)
		w.ready(gold, leaveAfter(0))
		ids := w.ids()
		w.VC.RenameTag(tag, "platinum")
		w.await(harness.HaveReason(api.ReasonSelectionNotFound, "tier/gold"))
		w.VC.RenameTag(tag, "gold")
		w.VC.RenameCategory(category, "class")
		w.staying(2)
		w.VC.RenameCategory(category, "tier")
		w.await(harness.BeReady())

		forbidden := w.Sim.Inject(sim.Fault{Method: "GetTag", Status: http.StatusForbidden})
		w.await(harness.HaveReason(api.ReasonPermissionDenied))
		w.staying(2)
		forbidden.Release()
		w.await(harness.BeReady())
		Expect(w.ids()).To(Equal(ids))
	})

	It("one whose cluster loses the tag waits for leaveAfter, in its place, and rejoins", func() {
		_, tag := w.tagGold(c0)
		w.ready(gold, best(1))
		ids, member := w.ids(), w.member(c0)
		Expect(w.Sim.AttachTag(w.cluster(c1), tag)).To(Succeed())
		Expect(w.Sim.DetachTag(w.cluster(c0), tag)).To(Succeed())
		w.Await(member, leavingSet())
		w.await(harness.HaveReason(api.ReasonMembersNotReady, "which is leaving", "leaveAfter"))
		Expect(w.plan(gold, best(1))).To(And(ContainSubstring("leaveAfter"), Not(ContainSubstring("to destroy"))))
		w.staying(1)

		Expect(w.Sim.AttachTag(w.cluster(c0), tag)).To(Succeed())
		w.await(harness.BeReady())
		w.Await(member, Not(leavingSet()))
		Expect(w.ids()).To(Equal(ids))

		w.change(leaveAfter(time.Second))
		Expect(w.Sim.DetachTag(w.cluster(c0), tag)).To(Succeed())
		Eventually(w.clusters).Should(Equal([]string{c1}))
	})

	It("one that is taken out of the list stays a live Pool until it is empty, and rejoins", func() {
		w.ready(in(c0, c1), limitedTo(500))
		ids, member := w.ids(), w.member(c1)
		vm := harness.Must(w.Sim.AddVM(simPool(member), "vm"))
		w.change(in(c0))
		Expect(w.Await(member, leavingSet()).DeletionTimestamp).To(BeNil())
		w.change(in(c0, c1))
		w.await(harness.BeReady())
		Expect(w.Await(member, Not(leavingSet())).UID).To(Equal(member.UID))

		w.change(in(c0))
		w.await(harness.HaveReason(api.ReasonMembersNotReady, "which is leaving", "NotEmpty"))
		harness.Await(w.Client, w.configMap(), HaveField("Data", Not(HaveKey(c1+".id"))))
		Expect(w.Sim.Rename(w.cluster(c1), "X")).To(Succeed())
		w.VC.Configure(ids[c1], harness.CPULimit(900))
		Eventually(w.limits).Should(Equal(amounts{c0: 500, "X": 500}))
		Expect(w.Sim.Destroy(vm)).To(Succeed())
		w.AwaitGone(member)
		Expect(w.clusters()).To(Equal([]string{c0}))
	})

	It("one that is leaving is given no VM", func() {
		w.ready(in(c0, c1), func(s *api.PoolSetSpec) {
			s.Template.Spec.VMs = &api.VMPolicy{Assign: api.AssignMove, Selectors: []api.VMSelector{{Name: "late"}}}
		})
		member := w.member(c1)
		harness.Must(w.Sim.AddVM(simPool(member), "vm"))
		w.change(in(c0))
		w.Await(member, leavingSet())
		late := harness.Must(w.Sim.AddVM(w.Sim.MustFind(harness.Cluster1+"/Resources"), "late"))
		w.Await(member, WithTransform(func(p *api.Pool) string { return harness.Message(p, api.ConditionVMsMisplaced) },
			ContainSubstring("leaving its set")))
		Expect(w.Sim.PoolOf(late)).NotTo(Equal(simPool(member)))
	})

	It("an Orphan that a person sets on a member stays", func() {
		w.ready(in(c0))
		stuck := w.member(c0)
		harness.Must(w.Sim.AddVM(simPool(stuck), "vm"))
		w.Edit(stuck, func(b *harness.PoolBuilder) { b.OnDelete(api.TerminationPolicyOrphan) })
		w.change(limitedTo(500))
		w.await(harness.BeReady())
		Expect(w.member(c0).Spec.TerminationPolicy).To(Equal(api.TerminationPolicyOrphan))

		w.change(in(c1))
		w.AwaitGone(stuck)
		Expect(w.ids()).To(HaveKeyWithValue(c0, stuck.Status.ID))
	})

	It("a Pool is adopted only if its pool has the template's name, and keeps its protection", func() {
		protected := func(name string) *harness.PoolBuilder {
			return w.Pool(name).Label("app", "shop").OnDelete(api.TerminationPolicyDoNotTerminate).CPUReservation(700)
		}
		db, namesake := w.Ready(protected("db")), w.Ready(protected("mine").Name("shop").ParentPath(harness.Cluster1))
		Expect(w.plan(in(c0, c1))).To(ContainSubstring("Pool db is left alone"))
		w.create(in(c0, c1))
		w.await(harness.HaveReason(api.ReasonSynced, "Pool db is left alone"))
		w.AwaitEvent(w.set, api.ReasonPoolNotAdopted, "db")
		Expect(w.Get(db)()).To(And(unowned(), HaveField("Generation", db.Generation)))
		Expect(w.Get(namesake)()).To(And(controlledBySet(), HaveField("Spec.TerminationPolicy", api.TerminationPolicyDoNotTerminate)))

		onlyDB := string(harness.Must(yaml.Marshal(protected("db").Build())))
		pruned, _ := w.Plugin(onlyDB, "plan", "-f", "-", "--prune", "--all")
		Expect(pruned.Stdout).To(ContainSubstring("Its member mine is DoNotTerminate, so it is released"), pruned.Stderr)
		w.Delete(w.set)
		Eventually(w.pools).Should(And(HaveLen(2), HaveEach(unowned())))
		Expect(w.ids()).To(Equal(map[string]string{c1: namesake.Status.ID}))
	})

	It("a DoNotTerminate set that was deleted while the webhook was down takes its members back", func() {
		w.ready(in(c0, c1), onDelete(api.TerminationPolicyDoNotTerminate))
		ids := w.ids()
		Expect(suite.Operator.Stop()).To(Succeed())
		w.Delete(w.set)
		Expect(suite.Operator.Start(ctx)).To(Succeed())
		w.AwaitGone(w.set)
		w.ready(in(c0, c1), onDelete(api.TerminationPolicyDoNotTerminate))
		Expect(w.pools()).To(And(HaveLen(2), HaveEach(controlledBySet())))
		Expect(w.ids()).To(Equal(ids))
	})
})
