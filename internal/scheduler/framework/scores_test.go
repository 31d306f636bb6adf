package framework

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/compute"
)

var _ = Describe("the scores on reservations", func() {
	pool := aPool("", "", reserving(1200, 2048))
	a := aTarget("a", "").sized(amount(8000, 32768), amount(2500, 4096))
	b := aTarget("b", "").sized(amount(12000, 16384), amount(7000, 6144))
	const shape = "shape: [{utilization: 0, score: 0}, {utilization: 60, score: 10}, {utilization: 100, score: 3}]"

	DescribeTable("are upstream's",
		func(plugin, args string, ofA, ofB int) {
			Expect(totals(only(plugin, args), pool, a, b)).To(Equal([]int64{int64(ofA), int64(ofB)}))
		},
		Entry(nil, "LeastAllocated", "", 67, 40),
		Entry(nil, "LeastAllocated", "resources: [{name: cpu, weight: 3}, {name: memory, weight: 1}]", 60, 35),
		Entry(nil, "MostAllocated", "", 32, 59),
		Entry(nil, "BalancedAllocated", "", 72, 81),
		Entry(nil, "BalancedAllocated", "resources: [{name: cpu, weight: 100}]", 72, 81),
		Entry(nil, "RequestedToCapacityRatio", shape, 55, 84),
		Entry("a curve is flat beyond its ends", "RequestedToCapacityRatio",
			"shape: [{utilization: 48, score: 2}, {utilization: 49, score: 9}]", 20, 90),
		Entry("a resource that scores 0 is left out", "RequestedToCapacityRatio",
			"shape: [{utilization: 20, score: 0}, {utilization: 21, score: 8}]", 80, 80),
		Entry("and all may be", "RequestedToCapacityRatio", "shape: [{utilization: 0, score: 0}]", 0, 0),
		Entry("a weight may be huge", "RequestedToCapacityRatio",
			shape+", resources: [{name: cpu, weight: 9000000000000000000}, {name: memory, weight: 1}]", 78, 85),
	)

	It("balance in floating point, and give a full target nothing", func() {
		t := aTarget("a", "").sized(amount(10, 10), compute.Amount{})
		Expect(totals(only("BalancedAllocated", ""), aPool("", "", reserving(4, 3)), t)).To(Equal([]int64{89}))
		Expect(totals(only("BalancedAllocated", ""), aPool("", "", reserving(10, 3)), t)).To(Equal([]int64{0}))
	})

	DescribeTable("are 0 with no capacity", func(plugin string) {
		Expect(totals(only(plugin, ""), aPool("", ""), aTarget("a", "").sized(compute.Amount{}, compute.Amount{}))).To(Equal([]int64{0}))
	}, Entry(nil, "LeastAllocated"), Entry(nil, "MostAllocated"), Entry(nil, "BalancedAllocated"))

	It("count no reservation as 100 MHz and 200 MB, placed Pools' too, but not in the fit", func() {
		empty := aPool("", "")
		Expect(totals(only("MostAllocated", ""), empty, aTarget("a", "", empty, empty).sized(amount(1000, 1000), compute.Amount{}))).
			To(Equal([]int64{(30 + 60) / 2}))
		Expect(passing(profile(""), empty, aTarget("a", "").sized(amount(1000, 1000), amount(1000, 1000)))).To(ConsistOf("a"))
	})

	It("add up by weight, with ties going to the lowest name", func() {
		d := decide(profile(""), pool, b, a, aTarget("a2", "").sized(amount(8000, 32768), amount(2500, 4096)))
		Expect(Targets(d.Ranked())).To(HaveExactElements(a, HaveField("Name", "a2"), b))
		Expect(d.Ranked()[0].Scores).To(Equal([]Score{
			{"LeastAllocated", 67, 1}, {"BalancedAllocated", 72, 1}, {"NodeAffinity", 0, 1}, {"InterPodAffinity", 0, 1},
			{"PodTopologySpread", 100, 2},
		}))
		Expect(d.Ranked()[0].Total).To(BeEquivalentTo(339))
	})
})

var _ = Describe("LoadAware", func() {
	pool := aPool("", "", reserving(1200, 2048))
	loaded := func(name string, cpu int64, age time.Duration) *Target {
		return aTarget(name,
			"").with(func(t *Target) {
			t.Load = &Load{Capacity: amount(20000, 65536), Used: amount(cpu, 45000), Age: age}
		})
	}

	It("scores measured use, with what is not yet in it", func() {
		p, t := only("LoadAware", "estimatedScalingFactors: {cpu: 80}"), loaded("a", 9000, 0)
		Expect(totals(p, pool, t)).To(Equal([]int64{39}))
		t.Assume(aPool("", "", reserving(5000, 0)))
		Expect(totals(p, pool, t)).To(Equal([]int64{(30 + 28) / 2}))
		t.Load.Capacity.Memory = 0
		Expect(totals(p, pool, t)).To(Equal([]int64{0}))
	})

	It("rules out use over the threshold, no sample, and on request an old one", func() {
		targets := []*Target{
			loaded("at", 9000, 30*time.Second), loaded("over", 9001, 0), loaded("old", 0, 31*time.Second), aTarget("unread", ""),
		}
		Expect(passing(only("LoadAware", "usageThresholds: {cpu: 45}"), pool, targets...)).To(ConsistOf("at", "old"))
		Expect(passing(only("LoadAware", "filterExpiredNodeMetrics: true"), pool, targets...)).To(ConsistOf("at", "over"))
		Expect(passing(only("LoadAware", "filterExpiredNodeMetrics: true, nodeMetricExpirationSeconds: 10"), pool, targets...)).
			To(ConsistOf("over"))
	})
})

var _ = Describe("LocalStoragePoolChecker", func() {
	t := aTarget("a", "").with(func(t *Target) {
		t.Load = &Load{Datastores: []Datastore{
			{[]string{"VMFS"}, 9000 << 30, 100 << 30}, {[]string{"VMFS", "gold"}, 2000 << 30, 900 << 30},
			{[]string{"vsan"}, 100 << 30, 100 << 30},
		}}
	})

	DescribeTable("scores the roomiest datastore of each class", func(args, asks string, want []int64) {
		Expect(totals(only("LocalStoragePoolChecker", args), aPool("", "storageGB: {"+asks+"}"), t)).To(Equal(want))
	},
		Entry(nil, "", "vmfs: 360", []int64{27}),
		Entry(nil, "score_policy: LeastAvailable", "vmfs: 360", []int64{73}),
		Entry(nil, "storage_class_weights: [{name: vsan, weight: 3}]", "gold: 360, vsan: 25", []int64{(27 + 3*75) / 4}),
		Entry(nil, "", "", []int64{0}),
		Entry(nil, "", "gold: 900", []int64{0}),
		Entry(nil, "", "gold: 901", nil),
		Entry(nil, "", "nfs: 1", nil),
	)
})

var _ = Describe("NodeLabel", func() {
	It("scores the preferences that hold", func() {
		Expect(totals(only("NodeLabel", "presentLabelsPreference: [ssd, gpu], absentLabelsPreference: [legacy]"), aPool("", ""),
			aTarget("a", "ssd="))).To(Equal([]int64{66}))
		Expect(totals(only("NodeLabel", ""), aPool("", ""), aTarget("a", "ssd="))).To(Equal([]int64{0}))
	})

	It("filters on keys alone", func() {
		Expect(passing(only("NodeLabel", "presentLabels: [ssd], absentLabels: [legacy]"), aPool("", ""),
			aTarget("a", "ssd=no"), aTarget("b", ""), aTarget("c", "ssd=,legacy=no"))).To(ConsistOf("a"))
	})
})

var _ = Describe("extended resources", func() {
	It("are kept by NodeResourcesAffinity for the Pools that ask", func() {
		s := resourcesAffinity{
			flow[api.NodeResourcesAffinityArgs]("resources: [{name: gpu, weight: 5}, {name: nvme, weight: 2}]").Resources,
		}
		c := &pluginContext{pool: aPool("", "extendedResources: {gpu: 1}")}
		Expect(s.score(c, []*Target{aTarget("a", "gpu=2"), aTarget("b", "gpu=a100,nvme=1"), aTarget("c", "gpu=0")})).
			To(Equal([]int64{100, 59, 0}))
		Expect(s.score(c, []*Target{aTarget("a", ""), aTarget("b", "")})).To(Equal([]int64{100, 100}))
	})

	It("are counted over a whole cluster, unless an extender looks after them", func() {
		pool := aPool("", "extendedResources: {x.io/gpu: 2}")
		targets := []*Target{
			aTarget("exact", "x.io/gpu=4", pool), aTarget("none", ""), aTarget("uncounted", "x.io/gpu=yes", pool),
			aTarget("shared", "x.io/gpu=3"), aTarget("sibling", "", pool).with(func(t *Target) { t.Cluster, t.Hidden = "shared", true }),
		}
		Expect(passing(profile(""), pool, targets...)).To(ConsistOf("exact", "uncounted"))
		Expect(passing(profile("extenders: [{urlPrefix: 'http://x', managedResources: [{name: x.io/gpu, ignoredByScheduler: true}]}]"),
			pool, targets...)).To(HaveLen(4))
	})
})
