package poolset

import (
	"errors"
	"maps"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers"
)

const (
	all     = "clusterAffinity: {}"
	inAB    = "clusterAffinity: {clusterNames: [a, b]}"
	inA     = "clusterAffinity: {clusterNames: [a]}"
	byGold  = "clusterAffinity: {labelSelector: {matchLabels: {tier: gold}}}"
	divided = ", division: Divided"
	packed  = divided + ", divideBy: Aggregated"
	aTwice  = ", weights: [{weight: 2, " + inA + "}, {weight: 1, " + all + "}]"
	// pastTheWait is longer than the default of leaveAfter.
	pastTheWait = 11 * time.Minute
)

func renameTag(s *stage) {
	platinum := providers.Tag{Category: "tier", Name: "platinum"}
	s.defined, s.tags["a"], s.tags["b"] = []providers.Tag{platinum}, []providers.Tag{platinum}, []providers.Tag{platinum}
}

func pollFallsBehind(s *stage) { s.polled = maps.Clone(s.tags) }

func hide(id providers.ID) change { return func(s *stage) { delete(s.clusters, id) } }

func pauseRoot(cluster providers.ID) change {
	return func(s *stage) {
		root := s.live["root-"+cluster]
		root.Paused = true
		s.live[root.ID] = root
	}
}

func onMembers(edit func(*api.Pool)) change {
	return func(s *stage) {
		for _, pool := range s.pools {
			edit(pool)
		}
	}
}

func terminationPolicy(policy api.TerminationPolicy) change {
	return onMembers(func(p *api.Pool) { p.Spec.TerminationPolicy = policy })
}

func orphan(cluster string, edit func(*api.Pool)) change {
	return func(s *stage) {
		pool := New(s.set, api.Member{Name: "mine", Cluster: "/dc/host/" + cluster})
		pool.OwnerReferences = nil
		edit(pool)
		s.pools[pool.Name] = pool
	}
}

var _ = DescribeTable("A set's choice of members", func(spec, want string, changes ...change) {
	s := newStage(spec)
	for _, change := range changes {
		change(s)
	}
	c, err := s.choice()
	Expect(err).NotTo(HaveOccurred())
	Expect(s.describe(c)).To(Equal(want))
	names := map[string]bool{}
	for _, m := range c.Record {
		names[m.Name] = true
	}
	Expect(names).To(HaveLen(len(c.Record)), "two entries have one name")
},
	Entry("takes every cluster", all, "a:900 new, b:900 new, c:900 new"),
	Entry("takes those with a tag", byGold+divided, "a:450 new, b:450 new"),
	Entry("takes the emptiest", all+", clusters: 2", "a:900 new, b:900 new"),
	Entry("leaves out a cluster that no weight matches", all+divided+", weights: [{weight: 2, "+inA+"}]", "a:900 new"),
	Entry("leaves out a cluster with DRS off", inAB, "b:900 new",
		func(s *stage) { s.changeCluster("a", func(c *providers.Cluster) { c.DRS = false }) }),
	Entry("does not revisit a choice", "clusterAffinity: {clusterNames: [c]}", "c:900", choose, edit(all+", clusters: 1")),
	Entry("gives up an empty pool first", inAB, "a:900 deleted, b:900", choose, addVM("b"), edit(inAB+", clusters: 1")),

	Entry("deletes at once what an edit takes out", inAB+divided, "a:900, b:450 deleted", choose, edit(inA+divided)),
	Entry("keeps what an edit takes out while it has a VM", inAB, "a:900, b:900 NotEmpty", choose, addVM("b"), edit(inA)),
	Entry("takes that back", inAB, "a:900, b:900", choose, addVM("b"), edit(inA), choose, edit(inAB)),
	Entry("lets an Orphan go with its VM", inAB, "a:900, b:900 deleted",
		choose, addVM("b"), terminationPolicy(api.TerminationPolicyOrphan), edit(inA)),
	Entry("lets no DoNotTerminate go", inAB, "a:900, b:900 FailedDeletePool",
		choose, terminationPolicy(api.TerminationPolicyDoNotTerminate), edit(inA)),
	Entry("lets no paused member go", inAB, "a:900, b:900 Paused",
		choose, onMembers(func(p *api.Pool) { p.Annotations[api.PausedAnnotation] = "true" }), edit(inA)),
	Entry("lets none go that is paused from above", inAB, "a:900, b:900 Paused", choose, pauseRoot("b"), edit(inA)),
	Entry("lets none go under --read-only", inAB, "a:900, b:900 Paused", choose, func(s *stage) { s.readOnly = true }, edit(inA)),
	Entry("lets no leaving member go that it cannot see", inAB, "a:900, b:900 ClusterNotVisible",
		choose, addVM("b"), edit(inA), choose, hide("b")),

	Entry("waits when a tag is detached, and moves no share", byGold+divided, "a:450, b:450 Deselected", choose, tag("b")),
	Entry("waits when the last is detached", byGold, "a:900 Deselected, b:900 Deselected", choose, tag("a"), tag("b")),
	Entry("waits though the selection is edited in another way", byGold, "a:900, b:900 Deselected",
		choose, tag("b"), edit("clusterAffinity: {exclude: [c], labelSelector: {matchLabels: {tier: gold}}}")),
	Entry("waits if it does not know its last selection", inAB, "a:900, b:900 Deselected",
		choose, change(func(s *stage) { s.set.Status.Selection = nil }), edit(inA)),
	Entry("picks no replacement meanwhile", byGold+", clusters: 1", "a:900 Deselected",
		choose, tag("a"), choose, wait(9*time.Minute)),
	Entry("picks one afterwards", byGold+", clusters: 1", "a:900 deleted, b:900 new",
		choose, tag("a"), choose, wait(pastTheWait)),
	Entry("starts the wait anew once the tag has been back", byGold, "a:900, b:900 Deselected",
		choose, tag("b"), choose, tag("b", gold), choose, wait(pastTheWait), tag("b")),
	Entry("pushes no member out for one that waits", byGold+", clusters: 2", "a:900 Deselected, b:900",
		choose, tag("a"), choose, edit(byGold+", clusters: 1")),

	Entry("shrinks no member for a newcomer while another waits", byGold+divided, "a:450, b:450 Deselected",
		choose, tag("b"), tag("c", gold)),
	Entry("gives the newcomer that share afterwards", byGold+divided, "a:450, b:450 deleted, c:450 new",
		choose, tag("b"), tag("c", gold), choose, wait(pastTheWait)),
	Entry("makes no member with nothing while the only one waits", byGold+packed, "a:900 Deselected", choose, tag("a")),
	Entry("makes none with nothing while the only one is hidden", byGold+packed, "a:900", choose, hide("a")),
	Entry("shrinks no member for a newcomer while another is kept", inAB+divided, "a:450, b:450",
		choose, edit("clusterAffinity: {clusterNames: [a, bb, c]}"+divided)),
	Entry("lets a newcomer join meanwhile if nothing is divided", byGold, "a:900, b:900 Deselected, c:900 new",
		choose, tag("b"), tag("c", gold)),

	Entry("keeps a renamed cluster", inAB+divided, "a:450, b:450", choose, rename("b", "x"), choose, wait(pastTheWait)),
	Entry("keeps one that only a weight names", all+divided+", weights: [{weight: 1, "+inAB+"}]", "a:450, b:450",
		choose, rename("b", "x")),
	Entry("keeps the shares when a weight's cluster is renamed", all+divided+aTwice, "a:450, b:225, c:225", choose, rename("a", "x")),
	Entry("keeps them when a weight's tag is renamed", all+divided+", weights: [{weight: 1, "+byGold+"}]", "a:450, b:450",
		choose, renameTag),
	Entry("divides afresh once that weight is edited", all+divided+aTwice, "a:300, b:300, c:300",
		choose, rename("a", "x"), choose, edit(all+divided)),
	Entry("divides afresh once an amount is edited", all+divided+aTwice, "a:300, b:300, c:300",
		choose, rename("a", "x"), choose, func(s *stage) { s.set.Spec.Template.Spec.Resource.CpuLimit = new(int64(900)) }),
	Entry("lets a cluster join though a weight names one that is still to come",
		byGold+divided+", weights: [{weight: 5, clusterAffinity: {clusterNames: [d]}}, {weight: 1, "+all+"}]", "a:300, b:300, c:300 new",
		choose, tag("c", gold)),
	Entry("keeps those of a renamed tag", byGold, "a:900, b:900", choose, renameTag, choose, wait(pastTheWait)),
	Entry("keeps one that a typo replaced", inAB, "a:900, b:900", choose, edit("clusterAffinity: {clusterNames: [a, cc]}")),
	Entry("lets it go once the typo is corrected", inAB, "a:900, b:900 deleted, c:900 new",
		choose, edit("clusterAffinity: {clusterNames: [a, cc]}"), choose, edit("clusterAffinity: {clusterNames: [a, c]}")),
	Entry("keeps its number while a name is missing", inAB, "a:900, b:900",
		choose, edit("clusterAffinity: {clusterNames: [a, b, cc]}, clusters: 1")),
	Entry("keeps the share of a cluster that it cannot see", inAB+divided, "a:450, b:450", choose, hide("b")),
	Entry("keeps a cluster that it cannot read", byGold, "a:900, b:900", choose, tag("b"),
		func(s *stage) { s.changeCluster("b", func(c *providers.Cluster) { c.Unreadable = "name" }) }),
	Entry("follows a rename with a member that has no pool yet", all, "a:900, b:900, c:900",
		choose, onMembers(func(p *api.Pool) { p.Status = api.PoolStatus{} }), rename("b", "x")),
	Entry("tells two clusters apart that swap their names", inA, "a:900 Deselected, b:900 new",
		choose, rename("a", "b"), rename("b", "a")),

	Entry("makes no member on the last poll's tags", byGold, "a:900 new", pollFallsBehind, tag("b")),
	Entry("deletes none on them", inAB, "a:900, b:900", choose, tag("b"), pollFallsBehind, tag("b", gold), edit(byGold)),

	Entry("adopts a Pool for the template's pool", inA, "a:900 adopted", orphan("a", func(*api.Pool) {})),
	Entry("adopts none for another pool", inA, "a:900 new", orphan("a", func(p *api.Pool) { p.Spec.Resource.Name = new("db") })),
	Entry("adopts none that only observes", inA, "a:900 new",
		orphan("a", func(p *api.Pool) { p.Spec.ManagementPolicy = api.ManagementPolicyObserve })),
	Entry("adopts none in another cluster", inA, "a:900 new", orphan("b", func(*api.Pool) {})),
	Entry("takes back an earlier set's DoNotTerminate member", inA, "a:900 adopted", choose,
		terminationPolicy(api.TerminationPolicyDoNotTerminate), func(s *stage) { s.set.UID, s.set.Status = "next", api.PoolSetStatus{} }),
)

var _ = DescribeTable("A set names as missing", func(affinity string, want ...string) {
	c, err := newStage("clusterAffinity: {" + affinity + "}").choice()
	Expect(c.Missing, err).To(ConsistOf(want))
},
	Entry(nil, "clusterNames: [a, /dc/host/b, /old/host/c], exclude: [d]", `the cluster "/old/host/c"`, `the cluster "d"`),
	Entry(nil, "labelSelector: {matchLabels: {tier: gold, vsphere.kubeform.com/datacenter: old}}", `the datacenter "old"`),
	Entry(nil, "labelSelector: {matchExpressions: [{key: tier, operator: In, values: [gold, tin]}]}", `the tag "tier/tin"`),
	Entry(nil, "labelSelector: {matchExpressions: [{key: gpu, operator: Exists}, {key: old, operator: DoesNotExist}]}",
		`the category "gpu"`),
	Entry(nil, "fieldSelector: {matchExpressions: [{key: zone, operator: In, values: [east]}]}",
		`the tag "topology.kubernetes.io/zone/east"`),
)

var _ = It("A choice fails, and has no fewer members, if tags are needed and cannot be read", func() {
	s := newStage(byGold)
	Expect(s.choice()).To(HaveField("Chosen", HaveLen(2)))
	s.tagFailure = errors.New("down")
	Expect(s.choice()).Error().To(MatchError(s.tagFailure))
	edit("clusterAffinity: {exclude: [a, b]}")(s)
	Expect(s.choice()).To(HaveField("Chosen", HaveLen(1)))
})

var _ = It("A cluster that takes the name of one that is gone keeps its own member", func() {
	s := newStage("clusterAffinity: {exclude: [c]}")
	choose(s)
	ofB := s.set.Status.Members[1].Name
	hide("a")(s)
	delete(s.live, "pool-a")
	rename("b", "a")(s)
	Expect(s.choice()).To(HaveField("Chosen", ConsistOf(HaveField("Name", ofB))))
})
