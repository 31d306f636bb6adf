package vsphere_test

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/providers"
	"github.com/poolwright/poolwright/providers/providertest"
	"github.com/poolwright/poolwright/providers/vsphere"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

func newCapacityFixture() providertest.CapacityFixture { return startVCenter(sim.Options{Clusters: 1}) }

var (
	_ = providertest.DescribeCapacities(vsphere.Open, newCapacityFixture)
	_ = providertest.DescribePerformance(vsphere.Open, newCapacityFixture)
)

func (v *vCenter) AddSizedVM(pool providers.ID, vm providers.VMSize, demandMHz int64) providers.ID {
	spec := sim.VMSpec{
		Name: vm.Name, CPUs: int32(vm.VCPUs), MemoryMB: vm.MemoryMB, Stopped: !vm.Running,
		CPUReservationMHz: vm.CPU.Reservation, MemoryReservationMB: vm.Memory.Reservation,
	}
	if vm.ClusterService {
		spec.Kind = sim.ManagedVM
	}
	ref := must(v.sim.AddVMWith(v.ref(pool), spec))
	v.sim.SetDemand(ref, demandMHz, vm.MemoryMB)
	v.sim.SetStorage(ref, vm.StorageBytes)
	return v.id(ref)
}

func (v *vCenter) EnterMaintenance() {
	v.sim.SetMaintenance(v.sim.Hosts(v.sim.MustFind(cluster0))[0], true)
}
func (v *vCenter) ScaleShares()       { v.sim.SetScalableShares(v.sim.MustFind(cluster0), true) }
func (v *vCenter) LimitQueries(n int) { v.sim.SetQueryLimit(n) }

func (v *vCenter) ReserveForFailover(percent int32) {
	v.sim.SetHA(v.sim.MustFind(cluster0), sim.FailoverPercent(percent))
}

func (v *vCenter) SetPast(pool providers.ID, since time.Time, cpuMHz, memoryMB int64) {
	v.sim.SetHistory(v.ref(pool), since, sim.Steady(cpuMHz, memoryMB))
}

func (v *vCenter) LoseSamples(pool providers.ID, from, to time.Time) {
	v.sim.AddHistoryGap(from, to, v.ref(pool))
}

var _ = Describe("the history of use", func() {
	It("finds counters by name, skips a disabled interval, and learns the limit", func(ctx context.Context) {
		v := startVCenter(sim.Options{Clusters: 1})
		var pools []providers.ID
		for i := range 256 {
			pools = append(pools, v.CreatePool(v.root(), fmt.Sprint("p", i)))
		}
		v.SetPast(pools[255], time.Now().Add(-48*time.Hour), 700, 64)
		v.sim.RenumberCounters(11)
		v.sim.SetStatisticsLevel(5*time.Minute, 0)
		reader := v.open(ctx, providers.Options{}).(providers.Performance)
		v.requests()

		history := must(reader.UsageHistory(ctx, pools, 6*time.Hour, nil))
		Expect(history.Interval).To(Equal(30 * time.Minute))
		Expect(history.Samples[pools[255]][0]).To(And(HaveField("CPUMHz", int64(700)), HaveField("MemoryMB", int64(64))))
		Expect(v.requests()).To(HaveKeyWithValue("QueryPerf", 2))

		v.LimitQueries(64)
		must(reader.UsageHistory(ctx, pools, 6*time.Hour, nil))
		Expect(v.requests()).To(HaveKeyWithValue("QueryPerf", 8+3), "only the first batch is refused, and its halves")
	})

	It("is not kept by ESXi", func(ctx context.Context) {
		reader := startVCenter(sim.Options{ESXi: true}).open(ctx, providers.Options{}).(providers.Performance)
		Expect(errorOf(reader.UsageHistory(ctx, nil, time.Hour, nil))).To(failWith(providers.NotSupported))
	})
})
