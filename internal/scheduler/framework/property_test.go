package framework

import (
	"fmt"
	"math"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/proptest"
)

func TestMain(m *testing.M) { proptest.Main(m, 100) }

// everyPlugin scores with all of them, and filters little.
const everyPlugin = `plugins: [{name: LeastAllocated},
	{name: MostAllocated, args: {resources: [{name: x.io/gpu, weight: 2}, {name: cpu, weight: 1}]}},
	{name: BalancedAllocated},
	{name: RequestedToCapacityRatio, args: {shape: [{utilization: 10, score: 10}, {utilization: 90, score: 0}]}},
	{name: LoadAware, args: {estimatedScalingFactors: {cpu: 80}}}, {name: LocalStoragePoolChecker}, {name: NodeAffinity},
	{name: NodeLabel, args: {presentLabelsPreference: [zone]}},
	{name: NodeResourcesAffinity, args: {resources: [{name: x.io/gpu, weight: 1}]}},
	{name: PodTopologySpread, args: {defaultConstraints: [{maxSkew: 2, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}]}},
	{name: InterPodAffinity}, {name: ServiceAffinity, args: {affinityLabels: [region]}},
	{name: ServiceAntiAffinity, args: {antiAffinityLabelsPreference: [zone, region]}}]`

var placements = []string{
	"", "storageGB: {vsan: 10}", "extendedResources: {x.io/gpu: 1}",
	"affinity: {" + preferred("podAffinity", "web", 100) + ", " + preferred("podAntiAffinity", "db", 3) + "}",
	"affinity: {" + required("podAffinity", "db") + "}",
	"affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 7, preference: {matchExpressions: [{key: zone, " +
		"operator: Exists}]}}]}}",
	"topologySpreadConstraints: [{maxSkew: 2147483647, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {}}]",
}

var (
	amounts = rapid.Custom(func(t *rapid.T) compute.Amount {
		size := rapid.OneOf(rapid.Int64Range(0, 5000), rapid.Int64Range(0, 1<<36))
		return compute.Amount{CPU: size.Draw(t, "cpu"), Memory: size.Draw(t, "memory")}
	})
	pools = rapid.Custom(func(t *rapid.T) *Pool {
		size := rapid.OneOf(rapid.Int64Range(0, 3), rapid.Int64Range(0, 2000), rapid.Int64Range(0, math.MaxInt64))
		return aPool(rapid.SampledFrom([]string{"", "app=web", "app=db"}).Draw(t, "labels"),
			rapid.SampledFrom(placements).Draw(t, "placement"),
			reserving(size.Draw(t, "cpu"), size.Draw(t, "memory")))
	})
	targets = rapid.Custom(func(t *rapid.T) []*Target {
		all := make([]*Target, rapid.IntRange(1, 6).Draw(t, "targets"))
		for i := range all {
			labels := rapid.SampledFrom([]string{"", "zone=x", "zone=y,x.io/gpu=3", "zone=z,x.io/gpu=many"}).Draw(t, "labels")
			reserved, store := amounts.Draw(t, "reserved"), amounts.Draw(t, "store")
			all[i] = aTarget(fmt.Sprint("t", i), labels,
				rapid.SliceOfN(pools, 0, 4).Draw(t, "pools")...).sized(reserved.Plus(amounts.Draw(t, "free")), reserved)
			all[i].Load = &Load{
				Capacity: amounts.Draw(t, "capacity"), Used: amounts.Draw(t, "used"),
				Datastores: []Datastore{{[]string{"vsan"}, store.CPU << 20, store.Memory << 20}},
			}
		}
		return all
	})
)

func TestScoresStayInRange(t *testing.T) {
	p, scored := profile(everyPlugin), 0
	rapid.Check(t, func(t *rapid.T) {
		for _, v := range decide(p, pools.Draw(t, "pool"), targets.Draw(t, "targets")...).Feasible() {
			scored++
			NewWithT(t).Expect(v.Scores).To(HaveEach(HaveField("Score", BeNumerically("~", 50, 50))))
		}
	})
	NewWithT(t).Expect(scored).To(BeNumerically(">", 20))
}

func TestOrderOfTargetsDoesNotMatter(t *testing.T) {
	p := profile(everyPlugin)
	rapid.Check(t, func(t *rapid.T) {
		pool, all := pools.Draw(t, "pool"), targets.Draw(t, "targets")
		shuffled := rapid.Permutation(all).Draw(t, "order")
		NewWithT(t).Expect(decide(p, pool, shuffled...).Ranked()).To(Equal(decide(p, pool, all...).Ranked()))
	})
}

func TestSelectorsMatchAsKubernetesOwnDo(t *testing.T) {
	words := rapid.SampledFrom([]string{"a", "b", "c"})
	expressions := rapid.Custom(func(t *rapid.T) metav1.LabelSelectorRequirement {
		e := metav1.LabelSelectorRequirement{Key: words.Draw(t, "key"), Values: rapid.SliceOfN(words, 0, 2).Draw(t, "values")}
		operators := []metav1.LabelSelectorOperator{metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn}
		if len(e.Values) == 0 {
			operators = []metav1.LabelSelectorOperator{metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist}
		}
		e.Operator = rapid.SampledFrom(operators).Draw(t, "operator")
		return e
	})
	rapid.Check(t, func(t *rapid.T) {
		selector := &metav1.LabelSelector{
			MatchLabels:      rapid.MapOfN(words, words, 0, 1).Draw(t, "labels"),
			MatchExpressions: rapid.SliceOfN(expressions, 0, 2).Draw(t, "expressions"),
		}
		for _, set := range rapid.SliceOfN(rapid.MapOfN(words, words, 0, 3), 5, 5).Draw(t, "sets") {
			want := must(metav1.LabelSelectorAsSelector(selector)).Matches(labels.Set(set))
			NewWithT(t).Expect(newPoolSelector(selector).matches(&Pool{labels: internLabels(set)})).To(Equal(want))
		}
	})
}

// tree is vSphere's admission rule for one resource, worked out from the reservations themselves.
type tree struct {
	reservation, placed int64
	expandable          bool
	children            []*tree
}

func (n *tree) used() int64 {
	used := n.placed
	for _, child := range n.children {
		used += max(child.reservation, child.used())
	}
	return used
}

func (n *tree) admitted() bool {
	for _, child := range n.children {
		if !child.admitted() {
			return false
		}
	}
	return n.expandable || n.used() <= n.reservation
}

func TestCapacityIsNeverExceededNorWasted(t *testing.T) {
	p := profile("")
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		root := &tree{reservation: rapid.Int64Range(0, 200).Draw(t, "capacity")}
		nodes, parents := []*tree{root}, []int{0}
		for range rapid.IntRange(0, 5).Draw(t, "pools") {
			i := rapid.IntRange(0, len(nodes)-1).Draw(t, "parent")
			child := &tree{reservation: rapid.Int64Range(0, 60).Draw(t, "reservation"), expandable: rapid.Bool().Draw(t, "expandable")}
			if nodes[i].children = append(nodes[i].children, child); !root.admitted() {
				child.reservation = 0
			}
			nodes, parents = append(nodes, child), append(parents, i)
		}
		var all []*Target
		for i, n := range nodes {
			own := max(0, n.reservation-n.used())
			budget := &Budget{Reserved: n.used(), Unreserved: own, Own: own}
			if n.expandable {
				budget.Parent = all[parents[i]].Room.CPU
				budget.Unreserved += budget.Parent.Unreserved
			}
			all = append(all, aTarget(fmt.Sprint(i), "").with(func(t *Target) { t.Room.CPU = budget }))
		}

		for _, request := range rapid.SliceOfN(rapid.Int64Range(1, 40), 1, 12).Draw(t, "requests") {
			pool := aPool("", "", reserving(request, 0))
			d := decide(p, pool, all...)
			for i, n := range nodes {
				n.placed += request
				g.Expect(d.Verdicts[i].Feasible()).To(Equal(root.admitted()), "target %d", i)
				n.placed -= request
			}
			if ranked := d.Ranked(); len(ranked) > 0 {
				ranked[0].Target.Assume(pool)
				nodes[ranked[0].Target.Name[0]-'0'].placed += request
			}
		}
	})
}
