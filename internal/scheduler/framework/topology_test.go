package framework

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/compute"
)

var web = aPool("app=web", "")

func deleting(p *api.Pool) { p.DeletionTimestamp = &metav1.Time{} }

func madeAt(second int64) func(*api.Pool) {
	return func(p *api.Pool) { p.CreationTimestamp = metav1.NewTime(time.Unix(second, 0)) }
}

var _ = Describe("PodTopologySpread", func() {
	spreading := func(when string) string {
		return "topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: " + when +
			", labelSelector: {matchLabels: {app: web}}}]"
	}
	uneven := []*Target{
		aTarget("a", "zone=x", times(5, web)...), aTarget("b", "zone=y", web, web), aTarget("c", "zone=z", web),
		aTarget("d", "", times(9, web)...),
	}

	It("scores the emptier domains higher, and a target with no domain 0", func() {
		Expect(totals(only("PodTopologySpread", ""), aPool("app=web", spreading("ScheduleAnyway")), uneven...)).
			To(Equal([]int64{12, 75, 100, 0}))
	})

	It("filters by skew, counting the Pool if it matches, under any policy", func() {
		Expect(passing(only("MostAllocated", ""), aPool("app=web", spreading("DoNotSchedule")), uneven...)).To(ConsistOf("c"))
		Expect(passing(profile(""), aPool("app=db", spreading("DoNotSchedule")), uneven...)).To(ConsistOf("b", "c"))
	})

	It("takes the minimum over full domains, but not over those that the Pool may not use", func() {
		held, full := aTarget("a", "zone=x,tier=gold", web), aTarget("b", "zone=y").sized(compute.Amount{}, compute.Amount{})
		Expect(passing(profile(""), aPool("app=web", spreading("DoNotSchedule"), reserving(1, 1)), held, full)).To(BeEmpty())
		Expect(passing(profile(""), aPool("app=web", spreading("DoNotSchedule")+", nodeSelector: {tier: gold}"), held, full)).
			To(ConsistOf("a"))
		full.Excluded.Reason = "not selected"
		Expect(passing(profile(""), aPool("app=web", spreading("DoNotSchedule")), held, full)).To(ConsistOf("a"))
	})

	It("counts no Pool of another namespace, or that is being deleted", func() {
		crowded := aTarget("a", "zone=x", aPool("app=web", "", deleting), aPool("app=web", "", inNamespace("other")))
		Expect(passing(profile(""), aPool("app=web", spreading("DoNotSchedule")), crowded, aTarget("b", "zone=y"))).To(HaveLen(2))
	})

	It("gives the default constraints to a Pool of a service that has none of its own", func() {
		p := only("PodTopologySpread", "defaultConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]")
		Expect(passing(p, web, uneven...)).To(ConsistOf("c"))
		Expect(passing(p, aPool("", ""), uneven...)).To(HaveLen(4))
		Expect(passing(p, aPool("app=web", spreading("ScheduleAnyway")), uneven...)).To(HaveLen(4))
	})
})

func required(side, app string) string {
	return fmt.Sprintf("%s: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {matchLabels: {app: %s}}, "+
		"topologyKey: zone}]}", side, app)
}

func preferred(side, app string, weight int) string {
	return fmt.Sprintf("%s: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: %d, podAffinityTerm: {labelSelector: "+
		"{matchLabels: {app: %s}}, topologyKey: zone}}]}", side, weight, app)
}

func affinity(labels, sides string, changes ...func(*api.Pool)) *Pool {
	return aPool(labels, "affinity: {"+sides+"}", changes...)
}

var _ = Describe("InterPodAffinity", func() {
	It("scores both ways, with the hard weight", func() {
		newcomer := affinity("app=new", preferred("podAffinity", "web", 25)+", "+preferred("podAntiAffinity", "db", 30))
		targets := []*Target{
			aTarget("a", "zone=x", web, web), aTarget("b", "zone=y", aPool("app=db", "")),
			aTarget("c", "zone=z", affinity("", required("podAffinity", "new"))),
		}
		Expect(totals(only("InterPodAffinity", "hardPodAffinityWeight: 7"), newcomer, targets...)).To(Equal([]int64{100, 0, 46}))
		Expect(totals(only("InterPodAffinity", "hardPodAffinityWeight: 0"), newcomer, targets...)).To(Equal([]int64{100, 0, 37}))
		Expect(totals(only("InterPodAffinity", ""), aPool("app=new", ""), targets...)).To(Equal([]int64{0, 0, 100}))
	})

	It("stretches from 0, and heeds a placed Pool's preferences", func() {
		Expect(totals(only("InterPodAffinity", ""), web,
			aTarget("a", "zone=x", affinity("", preferred("podAffinity", "web", 40))),
			aTarget("b", "zone=y", affinity("", preferred("podAffinity", "web", 10))),
		)).To(Equal([]int64{100, 25}))
		Expect(totals(only("InterPodAffinity", ""), web, aTarget("a", "zone=x", affinity("", preferred("podAntiAffinity", "web", 40))),
			aTarget("b", "zone=y"))).To(Equal([]int64{0, 100}))
	})

	zones := func(inX ...*Pool) []*Target {
		return []*Target{
			aTarget("holder", "zone=x", inX...).with(func(t *Target) { t.Hidden = true }), aTarget("x", "zone=x"), aTarget("y", "zone=y"),
			aTarget("unzoned", ""),
		}
	}
	elsewhere := func(p *api.Pool) {
		p.Namespace, p.Spec.Placement.Affinity.PodAntiAffinity.Required[0].Namespaces = "other", []string{"shop"}
	}
	DescribeTable("filters", func(pool *Pool, targets []*Target, want ...string) {
		Expect(passing(profile(""), pool, targets...)).To(ConsistOf(want))
	},
		Entry("to the domain of a required Pool", affinity("", required("podAffinity", "web")), zones(web), "x"),
		Entry("to nothing if there is none", affinity("", required("podAffinity", "web")), zones()),
		Entry("unless it is the first of its own kind", affinity("app=web", required("podAffinity", "web")), zones(), "x", "y"),
		Entry("away from an unwanted Pool", affinity("", required("podAntiAffinity", "web")), zones(web), "y", "unzoned"),
		Entry("away from a Pool that does not want it", web, zones(affinity("", required("podAntiAffinity", "web"))), "y", "unzoned"),
		Entry("within the namespace", web, zones(affinity("", required("podAntiAffinity", "web"), inNamespace("other"))), "x", "y",
			"unzoned"),
		Entry("or those listed", web, zones(affinity("", required("podAntiAffinity", "web"), elsewhere)), "y", "unzoned"),
		Entry("which a tenant cannot list", web,
			zones(affinity("", required("podAntiAffinity", "web"), elsewhere, func(p *api.Pool) { p.Spec.AccountRef = &api.Reference{} })),
			"x", "y", "unzoned"),
	)
})

var _ = Describe("a service", func() {
	It("is spread by ServiceAntiAffinity", func() {
		p := only("ServiceAntiAffinity", "antiAffinityLabelsPreference: [zone]")
		targets := []*Target{
			aTarget("a", "zone=x", times(5, web)...), aTarget("b", "zone=y,rack=1", web, web, aPool("app=db", "")), aTarget("c", "", web),
		}
		Expect(totals(p, web, targets...)).To(Equal([]int64{37, 75, 0}))
		Expect(totals(p, aPool("app=new", ""), targets...)).To(Equal([]int64{100, 100, 0}))
		Expect(totals(only("ServiceAntiAffinity", "antiAffinityLabelsPreference: [zone, rack]"), web, targets...)).
			To(Equal([]int64{18, 75, 0}))
	})

	It("is kept together by ServiceAffinity, where the selector or else its oldest Pool says", func() {
		p := profile("serviceLabel: svc, plugins: [{name: ServiceAffinity, args: {affinityLabels: [zone, rack]}}]")
		targets := []*Target{
			aTarget("a", "zone=x", aPool("svc=1", "", madeAt(2))), aTarget("b", "zone=y", aPool("svc=1", "", madeAt(1))),
			aTarget("c", "zone=y,rack=1"),
		}
		Expect(passing(p, aPool("svc=1", ""), targets...)).To(ConsistOf("b", "c"))
		Expect(passing(p, aPool("svc=1", "nodeSelector: {zone: x}"), targets...)).To(ConsistOf("a"))
		Expect(passing(p, aPool("svc=2", ""), targets...)).To(HaveLen(3))
	})
})

var _ = Describe("NodeAffinity", func() {
	targets := []*Target{aTarget("a", "gen=3,ssd=yes"), aTarget("b", "gen=5"), aTarget("c", "")}

	It("requires any one term", func() {
		Expect(passing(profile(""), affinity("", `nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
			{matchExpressions: [{key: gen, operator: Gt, values: ["4"]}]},
			{matchExpressions: [{key: gen, operator: DoesNotExist}]}]}}`), targets...)).To(ConsistOf("b", "c"))
	})

	It("scores preferences against the best", func() {
		Expect(totals(only("NodeAffinity", ""), affinity("", `nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [
			{weight: 10, preference: {matchExpressions: [{key: gen, operator: Exists}]}},
			{weight: 30, preference: {matchExpressions: [{key: ssd, operator: Exists}]}}]}`),
			targets...)).To(Equal([]int64{100, 25, 0}))
	})
})
