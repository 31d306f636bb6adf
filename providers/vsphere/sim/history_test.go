package sim_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/performance"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

var _ = Describe("statistics", func() {
	It("keep history by level and interval, oldest first, with the newest sample missing", func() {
		l := start(sim.Options{Clusters: 1})
		pool := create(l.root, "a").Reference()
		l.SetHistory(pool, time.Now().AddDate(0, 0, -3), sim.Steady(500, 2))
		manager := performance.NewManager(l.client.Client)
		counters := must(manager.CounterInfoByName(ctx))
		query := func(interval int32) ([]types.BasePerfEntityMetricBase, error) {
			ids := []types.PerfMetricId{
				{CounterId: counters["mem.consumed.average"].Key}, {CounterId: counters["mem.granted.average"].Key},
			}
			return manager.Query(ctx, []types.PerfQuerySpec{{Entity: pool, IntervalId: interval, MaxSample: 1, MetricId: ids}})
		}
		metric := must(query(300))[0].(*types.PerfEntityMetric)
		Expect(metric.SampleInfo).To(HaveLen(288), "a day is kept, and maxSample is ignored")
		Expect(metric.Value).To(HaveLen(1))
		values := metric.Value[0].(*types.PerfMetricIntSeries).Value
		Expect([]int64{values[0], values[287]}).To(Equal([]int64{2048, -1}))

		l.SetStatisticsLevel(5*time.Minute, 2)
		Expect(must(query(300))[0]).To(HaveField("Value", HaveLen(2)))
		Expect(query(20)).Error().To(failWith(&types.InvalidArgument{}))
		l.SetQueryLimit(1)
		Expect(query(300)).Error().To(MatchError(ContainSubstring("vpxd.stats.maxQueryMetrics")))
	})

	It("follow VMs' demand through limits, and through a move", func() {
		l := start(sim.Options{Clusters: 1})
		capped := create(l.root, "a", limit(1000), func(s *types.ResourceConfigSpec) { s.MemoryAllocation.Limit = new(int64(600)) })
		vm := must(l.AddVM(capped.Reference(), "vm"))
		l.SetDemand(vm, 2000, 1000)
		stats := func() types.ResourcePoolQuickStats {
			return *l.read(l.root, "summary").Summary.GetResourcePoolSummary().QuickStats
		}
		Expect(stats()).To(Equal(types.ResourcePoolQuickStats{
			OverallCpuDemand: 2000, OverallCpuUsage: 1000, HostMemoryUsage: 600, BalloonedMemory: 300, SwappedMemory: 100,
		}))
		Expect(l.move(vm, l.root)).To(Succeed())
		Expect(stats()).To(Equal(types.ResourcePoolQuickStats{OverallCpuDemand: 2000, OverallCpuUsage: 2000, HostMemoryUsage: 1000}))
	})
})
