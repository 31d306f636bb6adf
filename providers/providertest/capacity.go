package providertest

import (
	"context"
	"fmt"
	"time"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/providers"
)

// CapacityFixture is a Fixture whose first cluster has at least two equal hosts, and whose VMs can be sized and kept busy.
type CapacityFixture interface {
	Fixture
	// AddSizedVM makes a VM with the Name, Running, ClusterService, sizes and reservations of this one.
	// While it runs it asks for the demand, and consumes all its memory.
	AddSizedVM(pool providers.ID, vm providers.VMSize, demandMHz int64) providers.ID
	// EnterMaintenance takes one host of the first cluster out of use.
	EnterMaintenance()
	// ReserveForFailover has HA hold back a part of the first cluster. ScaleShares sets that cluster's switch.
	ReserveForFailover(percent int32)
	ScaleShares()
	// SetPast makes the VMs directly in a pool have used this much since a time.
	SetPast(pool providers.ID, since time.Time, cpuMHz, memoryMB int64)
	// LoseSamples makes a gap in a pool's history.
	LoseSamples(pool providers.ID, from, to time.Time)
	// LimitQueries sets the most pools times counters that the server takes in one query for history.
	LimitQueries(metrics int)
}

// DescribeCapacities declares the contract of providers.Capacities.
func DescribeCapacities(open providers.Opener, newFixture func() CapacityFixture) bool {
	return ginkgo.Describe("the contract for capacities", func() {
		var (
			c      *contract
			admin  CapacityFixture
			reader providers.Capacities
		)
		ginkgo.BeforeEach(func(ctx context.Context) {
			admin = newFixture()
			c = begin(ctx, open, admin)
			reader, _ = c.session.(providers.Capacities)
			Expect(reader).NotTo(BeNil())
		})

		ginkgo.It("gives hosts and switches, and reservations without HA's", func(ctx context.Context) {
			id := c.shown(c.root).Cluster
			read := func() providers.Capacity {
				all, err := reader.Capacity(ctx, []providers.ID{id, "domain-c99999"})
				Expect(all, err).To(HaveLen(1))
				return all[id]
			}
			before := read()
			Expect(before.EffectiveCPUMHz).To(And(BeNumerically(">", 0), BeNumerically("<", before.TotalCPUMHz)))
			Expect(before.Hosts).To(And(HaveLen(before.HostCount), HaveEach(HaveField("Usable", true))))
			Expect(before).To(And(HaveField("Scaling", providers.ScalingDisabled), HaveField("AdmissionControl", false)))

			settings := Defaults()
			settings.CPU.Reservation = 1000
			Expect(c.session.Create(ctx, c.root, "web", settings)).Error().To(Succeed())
			admin.EnterMaintenance()
			admin.ReserveForFailover(25)
			admin.ScaleShares()
			after := read()
			Expect(after.UsableHostCount).To(Equal(before.HostCount - 1))
			Expect(after.Hosts).To(ContainElement(HaveField("Usable", false)))
			Expect(after.EffectiveCPUMHz).To(BeNumerically("<", before.EffectiveCPUMHz))
			Expect(after.Reserved.CPUMHz).To(Equal(before.Reserved.CPUMHz + 1000))
			Expect(after).To(And(HaveField("Scaling", providers.ScalingEnabled), HaveField("AdmissionControl", true)))
		})

		ginkgo.It("gives the sizes of VMs, and what they ask of their pools", func(ctx context.Context) {
			web := c.CreatePool(c.root, "web")
			c.Configure(web, "", Limited(2000))
			big := admin.AddSizedVM(web, providers.VMSize{
				Name: "a/b", Running: true, VCPUs: 4, MemoryMB: 8192, StorageBytes: 5 << 30, CPU: providers.Allocation{Reservation: 500},
			}, 3000)
			stopped := admin.AddSizedVM(web, providers.VMSize{Name: "off", VCPUs: 1, MemoryMB: 512}, 700)
			agent := admin.AddSizedVM(c.root,
				providers.VMSize{Name: "vCLS", Running: true, ClusterService: true, VCPUs: 1, MemoryMB: 128}, 0)

			sizes, err := reader.VMSizes(ctx, []providers.ID{big, stopped, agent, "vm-99999"})
			Expect(sizes, err).To(HaveLen(3))
			Expect(sizes[big].Host).NotTo(BeEmpty())
			Expect(sizes[big]).To(Equal(providers.VMSize{
				Name: "a/b", Host: sizes[big].Host, Running: true, VCPUs: 4, MemoryMB: 8192, StorageBytes: 5 << 30,
				CPU:    providers.Allocation{Reservation: 500, Limit: providers.Unlimited, Level: providers.SharesNormal, Shares: 4000},
				Memory: providers.Allocation{Limit: providers.Unlimited, Level: providers.SharesNormal, Shares: 81920},
			}))
			Expect(sizes[stopped].Running).To(BeFalse())
			Expect(sizes[agent].ClusterService).To(BeTrue())

			Expect(reader.PoolStatistics(ctx, []providers.ID{web, "resgroup-99999"})).To(And(HaveLen(1), HaveKeyWithValue(web, And(
				HaveField("CPUDemandMHz", int64(3000)), HaveField("CPUUsedMHz", int64(2000)), HaveField("MemoryUsedMB", int64(8192)),
				HaveField("CPU.Reserved", int64(500)), HaveField("Status", providers.PoolHealthy)))))
			Expect(c.Writes()).To(BeZero())
		})
	})
}

// DescribePerformance declares the contract of providers.Performance.
func DescribePerformance(open providers.Opener, newFixture func() CapacityFixture) bool {
	return ginkgo.Describe("the contract for performance", func() {
		const day = 24 * time.Hour
		var (
			c      *contract
			admin  CapacityFixture
			reader providers.Performance
		)
		ginkgo.BeforeEach(func(ctx context.Context) {
			admin = newFixture()
			c = begin(ctx, open, admin)
			reader, _ = c.session.(providers.Performance)
			Expect(reader).NotTo(BeNil())
		})

		ginkgo.It("gives the finest samples that span the period, with children included and gaps marked", func(ctx context.Context) {
			shop := c.CreatePool(c.root, "shop")
			web, fresh := c.CreatePool(shop, "web"), c.CreatePool(shop, "fresh")
			now := time.Now()
			admin.SetPast(shop, now.Add(-400*day), 100, 1024)
			admin.SetPast(web, now.Add(-400*day), 200, 2048)
			admin.LoseSamples(web, now.Add(-10*day), now.Add(-9*day))

			history, err := reader.UsageHistory(ctx, []providers.ID{shop, web, fresh, "resgroup-99999"}, 30*day, nil)
			Expect(history, err).To(HaveField("Interval", 2*time.Hour))
			Expect(history.End.Sub(history.Start)).To(Equal(30 * day))
			Expect(history.Samples).To(HaveLen(2))
			Expect(len(history.Samples[shop])).To(BeNumerically("~", 360, 1))
			Expect(history.Samples[shop][0]).To(And(HaveField("CPUMHz", int64(300)), HaveField("MemoryMB", int64(3072)),
				HaveField("Length", 2*time.Hour)))
			var missing []providers.UsageSample
			Expect(history.Samples[web][:300]).To(ContainElement(HaveField("CPUMHz", providers.NotMeasured), &missing))
			Expect(missing).To(HaveLen(12))

			Expect(reader.UsageHistory(ctx, []providers.ID{shop}, time.Hour, nil)).To(HaveField("Interval", 5*time.Minute))
			history, err = reader.UsageHistory(ctx, []providers.ID{shop}, 1000*day, nil)
			Expect(history.End.Sub(history.Start), err).To(Equal(365 * day))
			Expect(c.Writes()).To(BeZero())
		})

		ginkgo.It("splits its queries to fit the server's limit, and fails if nothing fits", func(ctx context.Context) {
			var pools []providers.ID
			for i := range 20 {
				pools = append(pools, c.CreatePool(c.root, fmt.Sprint("p", i)))
				admin.SetPast(pools[i], time.Now().Add(-day), 100, 100)
			}
			admin.LimitQueries(7)
			done := 0
			Expect(reader.UsageHistory(ctx, pools, time.Hour, func(n int) { done = n })).To(HaveField("Samples", HaveLen(20)))
			Expect(done).To(Equal(20))

			admin.LimitQueries(1)
			Expect(reader.UsageHistory(ctx, pools[:1], time.Hour, nil)).To(HaveField("Refused", pools[:1]))
			Expect(ErrorOf(reader.UsageHistory(ctx, pools, time.Hour, nil))).To(FailWith(providers.NotSupported))
		})
	})
}
