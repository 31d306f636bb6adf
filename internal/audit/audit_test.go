package audit_test

import (
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/internal/audit"
	"github.com/poolwright/poolwright/internal/capacity"
	build "github.com/poolwright/poolwright/internal/capacity/capacitytest"
	"github.com/poolwright/poolwright/providers"
)

func TestAudit(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Audit")
}

const (
	none    = providers.Unlimited
	gb      = 1024
	cluster = "/DC/host/C"
	top     = cluster + "/Resources/"
)

// The cluster has 36 GHz and 192 GB on three hosts. A VM has 3 GHz and 4 GB.
var root, pool = build.Root, build.Pool

func input(root build.Builder) audit.Input {
	return audit.Input{Pools: slices.Collect(root.Cluster().RootPool.All()), HostsDown: 1, Kubernetes: &audit.Kubernetes{}}
}

func findingsOf(rule string, in audit.Input) []audit.Finding {
	return slices.DeleteFunc(audit.Run(in), func(f audit.Finding) bool { return f.Rule != rule })
}

func contents(mhz int64) func(*capacity.Pool) {
	return func(p *capacity.Pool) { p.Now.CPU.Reserved = mhz }
}

func roomFor(mhz int64) func(*capacity.Pool) {
	return func(p *capacity.Pool) { p.Now.CPU.Unreserved = mhz }
}

func swapped(mb int64) func(*capacity.Pool) { return func(p *capacity.Pool) { p.Now.SwappedMB = mb } }

func status(s providers.PoolStatus) func(*capacity.Pool) {
	return func(p *capacity.Pool) { p.Now.Status = s }
}

func prod() build.Builder { return pool("prod").Level(providers.SharesHigh).Running(16) }

var _ = DescribeTable("a rule fires once",
	func(rule string, root build.Builder, severity audit.Severity, path, message string, lines ...string) {
		found := findingsOf(rule, input(root))
		Expect(found).To(HaveExactElements(And(
			HaveField("Severity", severity), HaveField("Path", path), HaveField("Message", ContainSubstring("%s", message)),
			HaveField("Fix", Not(BeEmpty())))))
		if len(lines) == 0 {
			Expect(found[0].Edit).To(BeNil())
		} else {
			Expect(found[0].Edit.Lines).To(Equal(lines))
		}
	},
	func(rule string, _ build.Builder, _ audit.Severity, _, message string, _ ...string) string {
		return rule + ": " + message
	},
	Entry(nil, "vms-beside-pools", root(pool("a").Running(9)).Running(4), audit.Warning, cluster,
		"4 running VMs (vm0, vm1, vm2, and 1 more) beside 1 pool with 9 VMs. Those outside the pools have 50%"),
	Entry(nil, "inverted-shares", root(prod().OwnedBy("shop"), pool("test").Running(4)), audit.Warning, top+"prod",
		"get 50% of their CPU, against 100%", "cpuShareLevel: custom", "cpuShares: 32000"),
	Entry(nil, "inverted-shares", root(pool("p", prod(), pool("test").Running(4)).OwnedBy("shop")), audit.Warning, top+"p/prod",
		"than its sibling test (normal)", "scaleDescendantsShares: scaleCpuAndMemoryShares"),
	Entry(nil, "memory-limit-swaps", root(pool("a").Running(3).Limits(none, 10*gb).OwnedBy("shop")), audit.Warning, top+"a",
		"limit is 10 GB, but its running VMs are given 12 GB", "memoryLimit: 13056"),
	Entry(nil, "memory-limit-swaps",
		root(pool("a", pool("b").Running(3).With(swapped(900))).Limits(none, 10*gb).With(swapped(900))).With(swapped(900)),
		audit.Critical, top+"a", "900 MB is swapped"),
	Entry(nil, "memory-limit-swaps", root(pool("a").Running(1).With(swapped(500))).With(swapped(500)), audit.Warning, top+"a",
		"500 MB is swapped"),
	Entry(nil, "cpu-limit-throttles", root(pool("a").Limits(4000, none).Using(5000, 0).OwnedBy("shop")), audit.Warning, top+"a",
		"ask for 5 GHz, and its CPU limit allows 4 GHz", "cpuLimit: 6300"),
	Entry(nil, "cpu-limit-throttles", root(pool("a").Limits(4000, none).Using(8000, 0)), audit.Critical, top+"a", "50% of that"),
	Entry(nil, "idle-reservation", root(pool("a").Reserve(9000, 0).Running(2, build.Stopped).OwnedBy("shop")), audit.Warning, top+"a",
		"9 GHz (25% of the cluster), and no VM runs in it", "cpuReservation: 0"),
	Entry(nil, "idle-reservation", root(pool("a", pool("b").Reserve(100, 0)).Reserve(100, 0)), audit.Info, top+"a/b", "100 MHz"),
	Entry(nil, "idle-reservation", root(pool("a").Reserve(8000, 0).Running(1).Using(2000, 0).OwnedBy("shop")), audit.Info, top+"a",
		"while its VMs ask for 2 GHz", "cpuReservation: 4000"),
	Entry(nil, "budget-nearly-full",
		root(pool("a").Reserve(10_000, 0).Limits(10_000, none).Fixed().With(contents(9100)).OwnedBy("shop")).With(roomFor(2000)),
		audit.Warning, top+"a", "9.1 GHz of its 10 GHz (91%)", "cpuReservation: 11400", "cpuLimit: 11400"),
	Entry(nil, "budget-nearly-full", root(pool("a").Reserve(10_000, 0).Fixed().With(contents(10_000)).OwnedBy("shop")),
		audit.Warning, top+"a", "(100%)"),
	Entry(nil, "overcommitted",
		root(pool("a").With(status(providers.PoolOvercommitted))).Reserve(36_000, 0).With(contents(40_000)).
			With(status(providers.PoolOvercommitted)),
		audit.Critical, cluster, "yellow: its contents reserve 40 GHz of 36 GHz"),
	Entry(nil, "overcommitted", root(pool("a").Reserve(1000, 0).Fixed().With(contents(2000)).With(status(providers.PoolInconsistent))),
		audit.Critical, top+"a", "red: its contents reserve 2 GHz of 1 GHz"),
	Entry(nil, "limit-above-parent", root(pool("a", pool("b", pool("c").Limits(5000, none).OwnedBy("shop"))).Limits(4000, none)),
		audit.Info, top+"a/b/c", "5 GHz, but a is limited to 4 GHz", "cpuLimit: -1"),
	Entry(nil, "limit-above-parent", root(pool("a").Limits(none, 1<<30)), audit.Info, top+"a", "but the cluster has 192 GB"),
	Entry(nil, "pool-as-folder", root(pool("a").Running(1)), audit.Info, top+"a", "holds 1 running VM."),
	Entry(nil, "no-failover-room", root(pool("a").Reserve(24_500, 0)), audit.Critical, cluster,
		"cannot lose 1 of its 3 usable hosts. Reservations come to 24.5 GHz against 24 GHz left."),
	Entry(nil, "no-failover-room", root().Using(0, 129*gb), audit.Warning, cluster, "Demand comes to 129 GB against 128 GB left"),
)

var _ = DescribeTable("a near miss gives nothing",
	func(rule string, root build.Builder) { Expect(findingsOf(rule, input(root))).To(BeEmpty()) },
	Entry("stopped VMs beside a pool", "vms-beside-pools", root(pool("a").Running(9)).Running(4, build.Stopped)),
	Entry("vCLS beside a pool", "vms-beside-pools",
		root(pool("a").Running(9)).Running(2, func(vm *providers.VMSize) { vm.ClusterService = true })),
	Entry("VMs beside an empty pool", "vms-beside-pools", root(pool("a")).Running(4)),
	Entry("VMs beside a vApp", "vms-beside-pools",
		root(pool("a").Running(1).With(func(p *capacity.Pool) { p.Kind = providers.KindVApp })).Running(4)),
	Entry("shares that keep up with the VMs", "inverted-shares", root(prod(), pool("test").Running(8))),
	Entry("scaled shares", "inverted-shares", root(prod(), pool("test").Running(4)).Scaling()),
	Entry("a memory limit at what the running VMs are given", "memory-limit-swaps",
		root(pool("a").Running(3).Running(5, build.Stopped).Limits(none, 12*gb))),
	Entry("a little old swap", "memory-limit-swaps", root(pool("a").Running(1).With(swapped(40)))),
	Entry("demand at the CPU limit", "cpu-limit-throttles", root(pool("a").Limits(4000, none).Using(4000, 0))),
	Entry("a reservation near demand", "idle-reservation", root(pool("a").Reserve(8000, 0).Running(1).Using(2100, 0))),
	Entry("a reservation that the VMs themselves take", "idle-reservation",
		root(pool("a").Reserve(9000, 0).Running(3, func(vm *providers.VMSize) { vm.CPU.Reservation = 3000 }).Using(100, 0))),
	Entry("a pool whose VMs are hidden", "idle-reservation",
		root(pool("a").Reserve(9000, 0).With(func(p *capacity.Pool) { p.Hidden = 2 }))),
	Entry("a budget at 90%", "budget-nearly-full", root(pool("a").Reserve(10_000, 0).Fixed().With(contents(9000)))),
	Entry("a full pool that can expand", "budget-nearly-full", root(pool("a").Reserve(10_000, 0).With(contents(10_000)))),
	Entry("a full, green cluster", "overcommitted", root().Reserve(36_000, 0).With(contents(36_000))),
	Entry("a limit equal to the parent's", "limit-above-parent", root(pool("a", pool("b").Limits(4000, none)).Limits(4000, none))),
	Entry("a pool with one setting", "pool-as-folder", root(pool("a").Level(providers.SharesLow), pool("b").Scaling(), pool("c").Fixed())),
	Entry("reservations and demand that just fit", "no-failover-room", root(pool("a").Reserve(24_000, 0)).Using(24_000, 128*gb)),
)

var _ = Describe("the audit", func() {
	It("finds nothing in a healthy cluster", func() {
		Expect(audit.Run(input(root(
			pool("prod").Level(providers.SharesHigh).Reserve(9000, 24*gb).Running(8).Using(11_000, 30*gb),
			pool("test").Level(providers.SharesLow).Limits(9000, none).Running(6).Using(4000, 20*gb),
		).Using(15_000, 50*gb)))).To(BeEmpty())
	})

	It("takes more hosts down, and growth", func() {
		in := input(root().Using(20_000, 0))
		in.GrowthPercent = 25
		Expect(audit.Run(in)).To(HaveExactElements(HaveField("Message", ContainSubstring("growing by 25%. Demand comes to 25 GHz"))))
		in.GrowthPercent, in.HostsDown = 0, 2
		Expect(audit.Run(in)).To(HaveLen(1))
		Expect(audit.Run(in, "no-failover-room")).To(BeEmpty())
		in.HostsDown = 3
		Expect(audit.Run(in)[0].Message).To(Equal("It has only 3 usable hosts, so nothing would be left. Demand comes to 20 GHz."))
		in.Pools[0].Cluster.Standalone = true
		Expect(audit.Run(in)).To(BeEmpty())
	})

	It("finds stale marks and displaced VMs, only with the list of all Pools", func() {
		in := input(root(pool("a").Fixed(), pool("b").Fixed()))
		in.Kubernetes.StaleMarks = map[*capacity.Pool]string{in.Pools[1]: "shop/a"}
		in.Kubernetes.Displaced = []audit.Displaced{
			{Path: top + "b", Manifest: capacity.Manifest{Namespace: "shop", Name: "b", Decides: true}, VMs: 2}, {Path: top + "c"},
		}
		Expect(audit.Run(in)).To(HaveExactElements(
			And(HaveField("Rule", "vms-displaced"), HaveField("Pool", "shop/b"), HaveField("Edit.Lines", ConsistOf("restore: Automatic"))),
			And(HaveField("Rule", "stale-mark"), HaveField("Path", top+"a"))))
		in.Kubernetes = nil
		Expect(audit.Run(in)).To(BeEmpty())
	})

	It("groups like findings, the most severe first", func() {
		groups := audit.Grouped(audit.Run(input(root(pool("a"), pool("b"), pool("c").Limits(10, none).Using(100, 0)))))
		Expect(groups).To(HaveExactElements(
			HaveField("Rule.Name", "cpu-limit-throttles"),
			And(HaveField("Rule.Name", "pool-as-folder"), HaveField("Findings", HaveLen(2)))))
	})
})
