package vsphere_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

var _ = Describe("the meter", func() {
	It("gives a pool's use in MHz and MB", func(ctx context.Context) {
		v := startVCenter(sim.Options{})
		s := v.open(ctx, providers.Options{})
		settings := defaults()
		settings.CPU.Reservation, settings.Memory.Reservation = 1000, 2048
		id := must(s.Create(ctx, v.root(), "web", settings))
		v.sim.SetUsage(v.ref(id),
			types.ResourcePoolQuickStats{OverallCpuUsage: 1, HostMemoryUsage: 2, BalloonedMemory: 3, SwappedMemory: 4})
		usage := must(s.Usage(ctx, []providers.ID{id, v.root()}))
		Expect(usage[id]).To(And(HaveField("CPUUsedMHz", int64(1)), HaveField("MemoryUsedMB", int64(2)),
			HaveField("BalloonedMB", int64(3)), HaveField("SwappedMB", int64(4))))
		Expect(usage[v.root()].CPU).To(Equal(providers.Room{Reserved: 1000, Unreserved: sim.ClusterCPUMHz - 1000}))
		Expect(usage[v.root()].Memory).To(Equal(providers.Room{Reserved: 2048, Unreserved: sim.ClusterMemoryMB - 2048}))
	})

	It("finds no room in an overcommitted tree, and says so of each of its pools", func(ctx context.Context) {
		v := startVCenter(sim.Options{})
		s := v.open(ctx, providers.Options{})
		settings := defaults()
		settings.CPU.Reservation = sim.ClusterCPUMHz
		must(s.Create(ctx, v.root(), "all", settings))
		idle := must(s.Create(ctx, v.root(), "idle", defaults()))
		Expect(s.Usage(ctx, []providers.ID{idle})).To(HaveEach(HaveField("Overcommitted", false)))
		v.sim.SetConnected(v.sim.Hosts(v.sim.MustFind(cluster0))[0], false)
		for _, id := range []providers.ID{v.root(), idle} {
			Expect(s.Usage(ctx, []providers.ID{id})).
				To(ConsistOf(And(HaveField("CPU.Unreserved", BeZero()), HaveField("Overcommitted", true))))
		}
	})

	It("leaves out hosts and datastores in maintenance", func(ctx context.Context) {
		v := startVCenter(sim.Options{})
		cluster := v.sim.MustFind(cluster0)
		v.sim.SetMaintenance(v.sim.Hosts(cluster)[0], true)
		v.sim.SetDatastoreMaintenance(v.sim.MustFind("/DC0/datastore/LocalDS_0"), true)
		Expect(v.open(ctx, providers.Options{}).Load(ctx, []providers.ID{v.id(cluster)})).
			To(ConsistOf(And(HaveField("CPUCapacityMHz", sim.Raw(sim.ClusterCPUMHz)*2/3), HaveField("Datastores", BeEmpty()))))
	})

	It("gives the load and the datastores of clusters in one request", func(ctx context.Context) {
		v := startVCenter(sim.Options{})
		busy, other := v.sim.MustFind(cluster0), v.sim.MustFind("/DC0/host/DC0_C1")
		v.sim.SetLoad(busy, 3000, 6000)
		fast := providers.Datastore{
			ID: v.id(v.sim.AddDatastore("fast", 1000, 400, busy)), Name: "fast", Type: "OTHER", CapacityBytes: 1000, FreeBytes: 400,
		}
		s := v.open(ctx, providers.Options{})
		v.requests()
		loads := must(s.Load(ctx, []providers.ID{v.id(busy), v.id(other), "domain-c999"}))
		Expect(v.requests()).To(Equal(map[string]int{"RetrievePropertiesEx": 1}))
		Expect(loads).To(HaveLen(2))
		Expect(loads[v.id(busy)]).To(And(HaveField("CPUUsedMHz", int64(3000)), HaveField("MemoryUsedMB", int64(6000)),
			HaveField("CPUCapacityMHz", sim.Raw(sim.ClusterCPUMHz)), HaveField("MemoryCapacityMB", sim.Raw(sim.ClusterMemoryMB)),
			HaveField("Datastores", ContainElement(fast))))
		Expect(loads[v.id(other)].Datastores).NotTo(ContainElement(fast))

		v.AttachTag(fast.ID, v.AddTag("tier", "gold", false))
		Expect(s.AttachedTags(ctx, fast.ID)).To(ConsistOf(HaveField("Name", "gold")))
	})
})
