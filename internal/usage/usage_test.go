package usage_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/internal/capacity"
	build "github.com/poolwright/poolwright/internal/capacity/capacitytest"
	"github.com/poolwright/poolwright/internal/usage"
	"github.com/poolwright/poolwright/providers"
)

func TestUsage(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Usage")
}

const (
	cpu = capacity.CPU
	gap = providers.NotMeasured
	top = "/DC/host/C/Resources/"
)

var (
	root, pool = build.Root, build.Pool
	start      = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
)

// historyOf takes, for each pool's name, one figure a step, which stands for both MHz and MB.
func historyOf(tree *capacity.Pool, step time.Duration, figures map[string][]int64) *usage.History {
	from := providers.UsageHistory{Start: start, Interval: step, Samples: map[providers.ID][]providers.UsageSample{}}
	for p := range tree.All() {
		for i, value := range figures[p.Name] {
			from.End = start.Add(time.Duration(len(figures[p.Name])) * step)
			from.Samples[p.ID] = append(from.Samples[p.ID],
				providers.UsageSample{End: start.Add(time.Duration(i+1) * step), Length: step, CPUMHz: value, MemoryMB: value})
		}
	}
	var history usage.History
	history.Add(slices.Collect(tree.All()), from)
	return &history
}

func group(tree build.Builder, by usage.Grouping, figures map[string][]int64) map[string]usage.Row {
	top := tree.Cluster().RootPool
	rows := map[string]usage.Row{}
	for _, row := range usage.Group([]*capacity.Pool{top}, historyOf(top, time.Hour, figures), by).Rows {
		rows[row.Name] = row
	}
	return rows
}

var _ = Describe("rows", func() {
	It("have each pool's own part, and the rest", func() {
		rows := group(root(pool("a", pool("b").Reserve(300, 0).Running(2)).Reserve(1000, 0).Running(1)).Running(3), usage.ByPool,
			map[string][]int64{"Resources": {7000, 9000}, "a": {3000, 5000}, "b": {2000, 2000}})
		Expect(rows).To(HaveLen(3))
		Expect(rows[top+"a"].Use[cpu]).To(Equal(usage.Statistics{Mean: 2000, P95: 3000, Peak: 3000, UnitHours: 4, Coverage: 1}))
		Expect(rows[top+"a"]).To(And(HaveField("Reserved", [2]int64{700, 0}), HaveField("VCPUs", int64(1))))
		Expect(rows[usage.Rest]).To(HaveField("VMs", int64(3)))
		Expect(rows[usage.Rest].Use[cpu].Mean).To(Equal(4000.0))
		Expect(usage.Prices{0.5, 0}.Cost(rows[top+"a/b"])).To(Equal(2.0))
	})

	It("never take a gap for zero, nor charge it to the parent", func() {
		rows := group(root(pool("a", pool("b"))), usage.ByPool,
			map[string][]int64{"Resources": {3000, 3000}, "a": {3000, 3000}, "b": {2000, gap}})
		Expect(rows[top+"a/b"].Use[cpu]).To(Equal(usage.Statistics{Mean: 2000, P95: 2000, Peak: 2000, UnitHours: 2, Coverage: 0.5}))
		Expect(rows[top+"a"].Use[cpu]).To(And(HaveField("UnitHours", 1.0), HaveField("Coverage", 0.5)))
		Expect(rows[usage.Rest].Use[cpu].UnitHours).To(Equal(3.0))
	})

	It("put a pool without a Pool, and a vApp, with their parent, whatever gaps they have", func() {
		vApp := pool("v").Running(1).With(func(p *capacity.Pool) { p.Kind = providers.KindVApp })
		figures := map[string][]int64{"Resources": {5000}, "a": {4000}, "c": {1000}}
		rows := group(root(pool("a", pool("b"), pool("c", vApp).OwnedBy("ml")).OwnedBy("shop")), usage.ByNamespace, figures)
		Expect([]float64{rows["shop"].Use[cpu].Mean, rows["ml"].Use[cpu].Mean, rows[usage.Rest].Use[cpu].Mean}).
			To(Equal([]float64{3000, 1000, 1000}))
		Expect(group(root(pool("c", vApp)), usage.ByPool, figures)[top+"c"]).
			To(And(HaveField("VMs", int64(1)), HaveField("Coverage()", 1.0)))
	})

	It("take the 95th percentile, and weigh samples of another length", func() {
		tree := root().Cluster().RootPool
		from := providers.UsageHistory{Start: start, End: start.Add(100 * time.Hour), Interval: time.Hour}
		samples := []providers.UsageSample{
			{End: start.Add(95 * time.Hour), Length: 95 * time.Hour, CPUMHz: 100},
			{End: start.Add(95*time.Hour + 15*time.Minute), Length: 15 * time.Minute, CPUMHz: 5000},
			{End: start.Add(96 * time.Hour), Length: 45 * time.Minute, CPUMHz: 1000},
			{End: start.Add(100 * time.Hour), Length: 4 * time.Hour, CPUMHz: 500},
		}
		from.Samples = map[providers.ID][]providers.UsageSample{tree.ID: samples}
		var history usage.History
		history.Add([]*capacity.Pool{tree}, from)
		Expect(history.Summarize(cpu, history.Of(tree, cpu))).To(And(HaveField("P95", 100.0), HaveField("Peak", 2000.0)))
	})

	It("add up to the cluster, by any grouping, at any nesting and with any gaps below it", func() {
		random := rand.New(rand.NewPCG(5, 6))
		byLabel, err := usage.ParseGrouping("label:team")
		Expect(err).NotTo(HaveOccurred())
		for round := range 200 {
			figures := map[string][]int64{}
			tree := randomTree(random, "Resources", 4, figures)
			tree.Kind = providers.KindRoot
			withGaps := round%2 == 1
			for p := range tree.All() {
				if withGaps && p != tree.Pool {
					figures[p.Name][random.IntN(steps)] = gap
				}
			}
			top := tree.Cluster().RootPool
			for _, by := range []usage.Grouping{usage.ByPool, usage.ByNamespace, usage.ByCluster, usage.ByTeam, byLabel} {
				table := usage.Group([]*capacity.Pool{top}, historyOf(top, time.Hour, figures), by)
				var hours, mean, want float64
				var reserved, vms int64
				for _, row := range table.Rows {
					hours, mean = hours+row.Use[cpu].UnitHours, mean+row.Use[cpu].Mean
					reserved, vms = reserved+row.Reserved[cpu], vms+row.VMs
				}
				for _, value := range figures["Resources"] {
					want += float64(value)
				}
				Expect(hours).To(BeNumerically("~", want/1000, 1e-6), by.Name)
				Expect(reserved).To(Equal(top.Reserved(cpu)))
				Expect(vms).To(BeEquivalentTo(top.RunningVMs))
				if !withGaps {
					Expect(mean).To(BeNumerically("~", want/steps, 1e-6))
				}
			}
		}
	})

	It("tell when a moved pool is counted twice", func() {
		tree := root(pool("old"), pool("new", pool("moved"))).Cluster().RootPool
		history := historyOf(tree, time.Hour, map[string][]int64{"Resources": {1000}, "old": {1000}, "new": {0}, "moved": {1000}})
		Expect(usage.Group([]*capacity.Pool{tree}, history, usage.ByPool).Excess()).To(Equal(1.0))
	})
})

const steps = 6

func randomTree(random *rand.Rand, name string, depth int, figures map[string][]int64) build.Builder {
	var children []build.Builder
	total := make([]int64, steps)
	for i := range random.IntN(depth + 1) {
		child := randomTree(random, fmt.Sprint(name, i), depth-1, figures)
		children = append(children, child)
		for step := range total {
			total[step] += figures[child.Name][step]
		}
	}
	for step := range total {
		total[step] += random.Int64N(5000)
	}
	figures[name] = total
	b := pool(name, children...).Running(random.IntN(3)).Reserve(random.Int64N(1000), 0)
	if random.IntN(2) == 0 && depth < 4 {
		b.OwnedBy(fmt.Sprint("ns", random.IntN(3))).Manifest.Labels = map[string]string{"team": []string{"", "x", "y"}[random.IntN(3)]}
	}
	return b
}

var _ = DescribeTable("advice",
	func(p build.Builder, days int, used int64, tooShort int, want ...string) {
		tree := root(p).Cluster().RootPool
		history := historyOf(tree, 2*time.Hour, map[string][]int64{"a": slices.Repeat([]int64{used}, days*12)})
		advice, skipped := usage.Advise([]*capacity.Pool{tree}, history)
		var lines []string
		for _, a := range advice {
			for _, change := range a.Changes {
				lines = append(lines, fmt.Sprintf("%s: %d", change.Field, change.To))
			}
		}
		Expect(lines).To(HaveExactElements(want))
		Expect(skipped).To(Equal(tooShort))
	},
	Entry("lowers unused reservations", pool("a").Reserve(8000, 8192), 14, int64(1000), 0,
		"cpuReservation: 1200", "memoryReservation: 1280"),
	Entry("needs 14 days", pool("a").Reserve(8000, 8192), 13, int64(1000), 1),
	Entry("leaves one that is nearly right", pool("a").Reserve(1400, 0), 30, int64(1000), 0),
	Entry("keeps what the contents reserve, stopped VMs too",
		pool("a").Reserve(8000, 0).With(func(p *capacity.Pool) { p.Now.CPU.Reserved = 3000 }).
			Running(1, build.Stopped, func(vm *providers.VMSize) { vm.CPU.Reservation = 2000 }),
		30, int64(1000), 0, "cpuReservation: 5000"),
	Entry("raises a CPU limit that is reached, and never proposes a memory limit", pool("a").Limits(1000, 1000), 30, int64(990), 0,
		"cpuLimit: 1500"),
)

var _ = DescribeTable("advice frees only what the cluster gets back",
	func(parentReserves, parentUses, want int64) {
		trees := []*capacity.Pool{root(pool("a", pool("b").Reserve(5000, 0)).Reserve(parentReserves, 0)).Cluster().RootPool}
		steady := func(used int64) []int64 { return slices.Repeat([]int64{used}, 14) }
		advice, _ := usage.Advise(trees, historyOf(trees[0], 24*time.Hour, map[string][]int64{"a": steady(parentUses), "b": steady(1000)}))
		Expect(advice).To(ContainElement(HaveField("Path", top+"a/b")))
		Expect(usage.Freed(trees, advice, cpu)).To(Equal(want))
	},
	Entry("in a parent that has expanded", int64(0), int64(1000), int64(3800)),
	Entry("in a parent that keeps its reservation", int64(10_000), int64(9000), int64(0)),
	Entry("in a parent that is lowered too", int64(10_000), int64(1000), int64(5000)),
)
