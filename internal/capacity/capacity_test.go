package capacity_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/internal/capacity"
	build "github.com/poolwright/poolwright/internal/capacity/capacitytest"
	"github.com/poolwright/poolwright/providers"
)

func TestCapacity(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Capacity")
}

const (
	cpu  = capacity.CPU
	none = providers.Unlimited
)

func prod() build.Builder { return build.Pool("prod").Level(providers.SharesHigh).Running(16) }
func test() build.Builder { return build.Pool("test").Running(4) }

var _ = DescribeTable("the worst case on 36 GHz",
	func(root build.Builder, want ...int64) {
		var got []int64
		for _, child := range root.Cluster().RootPool.Children {
			got = append(got, child.Entitlement(cpu))
		}
		Expect(got).To(Equal(want))
	},
	Entry("fixed shares", build.Root(prod(), test()), int64(24_000), int64(12_000)),
	Entry("scaled shares", build.Root(prod(), test()).Scaling(), int64(32_000), int64(4000)),
	Entry("scaled, with a reservation", build.Root(prod(), test().Reserve(6000, 0)).Scaling(), int64(30_000), int64(6000)),
	Entry("a limit", build.Root(prod().Limits(10_000, none), test()), int64(10_000), int64(12_000)),
	Entry("a reservation above what the VMs can use", build.Root(prod(), test().Reserve(20_000, 0)), int64(24_000), int64(12_000)),
	Entry("VMs beside a pool", build.Root(prod()).Running(8), int64(18_000)),
	Entry("stopped and vCLS VMs",
		build.Root(prod(),
			build.Pool("idle").Running(4, build.Stopped).Running(1, func(vm *providers.VMSize) { vm.ClusterService = true })),
		int64(36_000), int64(0)),
)

var _ = Describe("Divide", func() {
	It("takes a reservation as a floor, and not as an extra", func() {
		parts := capacity.Divide(74_719, []capacity.Claim{{Weight: 4000, Floor: 59_774, Ceiling: 1e6}, {Weight: 4000, Ceiling: 1e6}})
		Expect(parts).To(HaveExactElements(BeNumerically("~", 59_774, 0.01), BeNumerically("~", 14_945, 0.01)))
	})

	It("hands what one cannot use to the others", func() {
		equal := capacity.Claim{Weight: 4000, Ceiling: 1e6}
		parts := capacity.Divide(146_147, []capacity.Claim{{Weight: 4000, Ceiling: 11_172}, equal, equal, equal, {Weight: 4000}})
		third := BeNumerically("~", 44_990, 2)
		Expect(parts).To(HaveExactElements(11_172.0, third, third, third, 0.0))
	})

	It("gives no more than there is, wastes nothing, and respects every ceiling and every floor that fits", func() {
		random := rand.New(rand.NewPCG(1, 2))
		for range 2000 {
			claims := make([]capacity.Claim, random.IntN(8))
			var floors, ceilings, total float64
			for i := range claims {
				ceiling := float64(random.IntN(4) * random.IntN(20_000))
				claims[i] = capacity.Claim{
					Weight: float64(random.IntN(4) * random.IntN(1e6)), Floor: ceiling * float64(random.IntN(3)) / 2, Ceiling: ceiling,
				}
				floors, ceilings = floors+claims[i].Floor, ceilings+ceiling
			}
			amount := float64(random.IntN(150_000))
			for i, part := range capacity.Divide(amount, claims) {
				total += part
				Expect(part).To(BeNumerically("<=", claims[i].Ceiling))
				if floors <= amount {
					Expect(part).To(BeNumerically(">=", claims[i].Floor))
				}
			}
			Expect(total).To(BeNumerically("~", min(amount, ceilings), 1e-6), "%v of %v", claims, amount)
		}
	})
})

func randomPool(random *rand.Rand, name string, depth int) build.Builder {
	var children []build.Builder
	for i := range random.IntN(depth + 1) {
		children = append(children, randomPool(random, fmt.Sprint(i), depth-1))
	}
	levels := []providers.ShareLevel{providers.SharesLow, providers.SharesNormal, providers.SharesHigh}
	pool := build.Pool(name, children...).Running(random.IntN(5)).Level(levels[random.IntN(3)])
	pool.Reserve(int64(random.IntN(2)*random.IntN(3000)), 0)
	if random.IntN(4) == 0 {
		pool.Limits(pool.Settings.CPU.Reservation+int64(random.IntN(20_000)), none)
	}
	if random.IntN(5) == 0 {
		pool.Scaling()
	}
	return pool
}

var _ = It("keeps children within their parent, their limit and their VMs' size, and at their reservation, in any tree", func() {
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		cluster := build.Root(randomPool(random, "a", 3), randomPool(random, "b", 3)).Cluster()
		admissible := cluster.Reserved(cpu) <= cluster.Effective(cpu)
		for pool := range cluster.RootPool.All() {
			limit, limited := pool.Limit(cpu)
			admissible = admissible && (!limited || pool.Reserved(cpu) <= limit)
		}
		for pool := range cluster.RootPool.All() {
			var children int64
			for _, child := range pool.Children {
				children += child.Entitlement(cpu)
			}
			Expect(children).To(BeNumerically("<=", pool.Entitlement(cpu)+int64(len(pool.Children))), "each is rounded")
			Expect(pool.Entitlement(cpu)).To(BeNumerically("<=", min(pool.Size(cpu), cluster.Effective(cpu))))
			if limit, ok := pool.Limit(cpu); ok {
				Expect(pool.Entitlement(cpu)).To(BeNumerically("<=", limit))
			}
			if admissible && len(pool.Children) == 0 {
				Expect(pool.Entitlement(cpu)).To(BeNumerically(">=", min(pool.Allocation(cpu).Reservation, pool.Size(cpu))))
			}
		}
	}
})

var _ = DescribeTable("inversions",
	func(root build.Builder, want ...capacity.Cause) {
		var causes []capacity.Cause
		for _, inversion := range root.Cluster().RootPool.Inversions() {
			causes = append(causes, inversion.Cause())
		}
		Expect(causes).To(HaveExactElements(want))
	},
	Entry("many VMs dilute high shares", build.Root(prod(), test()), capacity.Diluted),
	Entry("scaling cures that", build.Root(prod(), test()).Scaling()),
	Entry("a limit", build.Root(prod().Limits(10_000, none), test()).Scaling(), capacity.Limited),
	Entry("the sibling's reservation", build.Root(prod(), test().Reserve(12_000, 0)).Scaling(), capacity.OutReserved),
	Entry("none while every VM can have all it asks for",
		build.Root(build.Pool("prod").Level(providers.SharesHigh).Running(8), build.Pool("test").Running(1))),
	Entry("none between equal shares", build.Root(prod().Level(providers.SharesNormal), test())),
	Entry("none from a pool with hidden VMs", build.Root(prod(), test().With(func(p *capacity.Pool) { p.Hidden = 1 }))),
)

var _ = Describe("what is left when hosts fail", func() {
	It("is without the largest usable hosts", func() {
		cluster := build.Root().ClusterOf("C", 4)
		cluster.Capacity.Hosts[1].CPUMHz *= 2
		cluster.Capacity.Hosts[3].Usable = false
		cluster.Capacity.EffectiveCPUMHz = 40_000
		Expect([]int64{cluster.Left(cpu, 0), cluster.Left(cpu, 1), cluster.Left(cpu, 2), cluster.Left(cpu, 9)}).
			To(Equal([]int64{40_000, 20_000, 10_000, 0}))
	})

	It("takes hidden hosts to be of one size", func() {
		cluster := build.Root().Cluster()
		cluster.Capacity.Hosts = nil
		Expect(cluster.Left(cpu, 1)).To(BeEquivalentTo(24_000))
	})
})
