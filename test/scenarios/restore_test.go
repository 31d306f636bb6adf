package scenarios

import (
	"context"
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	gomegatypes "github.com/onsi/gomega/types"
	"github.com/vmware/govmomi/vim25/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

func beDisplaced(phrases ...string) gomegatypes.GomegaMatcher {
	return HaveCondition(api.ConditionVMsDisplaced, metav1.ConditionTrue, phrases...)
}

func remember(count int) gomegatypes.GomegaMatcher {
	return And(HaveField("Status.VMRecord", Not(BeNil())), HaveField("Status.VMRecord.Members", HaveLen(count)))
}

// fill adds VMs to a Pool's pool, and waits until its status has them.
func fill(pool *api.Pool, names ...string) (vms []sim.Ref) {
	GinkgoHelper()
	for _, name := range names {
		vms = append(vms, e.VC.AddVM(pool.Status.ID, sim.VMSpec{Name: name}))
	}
	e.Await(pool, remember(len(names)))
	return vms
}

// reborn returns a Pool once it is Ready with another pool.
func reborn(old *api.Pool, matchers ...gomegatypes.GomegaMatcher) *api.Pool {
	GinkgoHelper()
	return e.Await(old, append(matchers, BeReady(), HaveField("Status.ID", Not(Equal(old.Status.ID))))...)
}

func switchDRS(on bool) { e.Sim.SetDRS(e.Sim.MustFind(Cluster0), on) }

var _ = Describe("Restoring VMs", func() {
	It("brings back a tree of three levels with 200 VMs whose reservations fill the cluster", func() {
		// Each of the 200 VMs takes a two-hundredth of the cluster. The top pools have none of their own.
		const cpu, memory, overhead = sim.ClusterCPUMHz / 200, sim.ClusterMemoryMB / 200, sim.RecordedOverheadMB
		var pools []*api.Pool
		homes := map[sim.Ref]string{}
		add := func(b *PoolBuilder, own, inAll int64) {
			pool := e.Ready(b.Restore().Fixed().CPUReservation(inAll * cpu).MemoryReservation(inAll * memory))
			for i := range own {
				homes[e.VC.AddVM(pool.Status.ID, sim.VMSpec{
					Name: fmt.Sprint(pool.Name, "-", i), MemoryMB: 1024,
					CPUReservationMHz: cpu, MemoryReservationMB: memory - overhead, OverheadMB: overhead,
				})] = "DC0_C0" + pool.Status.Path[len(Cluster0+"/Resources"):]
			}
			pools = append(pools, pool)
		}
		for _, top := range []string{"prod", "test"} {
			add(e.Pool(top), 0, 100)
			add(e.Pool(top+"-shop").ParentRef(top), 10, 100)
			add(e.Pool(top+"-web").ParentRef(top+"-shop"), 60, 60)
			add(e.Pool(top+"-db").ParentRef(top+"-shop"), 30, 30)
		}
		for _, pool := range pools {
			if held, _ := e.Sim.Pool(ref(pool)); len(held.Vm) > 0 {
				e.Await(pool, remember(len(held.Vm)))
			}
		}
		switchDRS(false)
		e.Await(pools[2], beDisplaced("60 VMs", `"prod-web-`), HaveField("Status.DisplacedVMs", BeEquivalentTo(60)))
		switchDRS(true)

		for _, old := range pools {
			pool := reborn(old, Not(beDisplaced()))
			Expect(live(pool).CPU).To(And(HaveField("Reservation", *old.Spec.Resource.CpuReservation), HaveField("Expandable", false)))
			Expect(live(pool).Memory).
				To(And(HaveField("Reservation", *old.Spec.Resource.MemoryReservation), HaveField("Expandable", false)))
			Expect(e.Events(pool)()).NotTo(HaveEvent(api.ReasonDriftCorrected, "Put back"))
		}
		ids := e.VC.Pools()
		for vm, path := range homes {
			Expect(e.VC.PoolOf(vm)()).To(Equal(ids[path]), path)
		}
		Expect(e.VC.VMMoves()).To(HaveLen(200))
		e.AwaitEvent(pools[3], api.ReasonVMsRestored, "back into")
		Expect(e.VC.Stats().Collectors).To(Equal(1), "no Pool has selectors, so no VM is watched")
	})

	DescribeTable("survives either order in which DRS goes off", func(order sim.DRSOrder, halfway gomegatypes.GomegaMatcher) {
		old := e.Ready(e.Pool("web").Restore())
		vms := fill(old, "a")
		// No read can then let the VM be forgotten, however long the first half takes here.
		inject(sim.Fault{Method: "RetrievePropertiesEx", Fail: &types.SystemError{}, Match: func(call sim.Call) bool {
			return slices.Equal(call.Body.(*types.RetrievePropertiesEx).SpecSet[0].PropSet[0].PathSet, []string{"vm", "owner"})
		}})
		finish := e.Sim.BeginDRSOff(e.Sim.MustFind(Cluster0), order)
		e.Await(old, halfway)
		finish()
		switchDRS(true)
		Eventually(e.VC.PoolOf(vms[0])).Should(Equal(reborn(old).Status.ID))
	},
		Entry("the VMs first", sim.VMsFirst, HaveField("Status.VMs", HaveValue(BeZero()))),
		Entry("the pools first", sim.PoolsFirst, beDisplaced()),
	)

	It("is set after the event, and leaves a VM that a person has rehoused, or whose id names another", func() {
		old, lab := e.Ready(e.Pool("web")), e.VC.CreatePool(root(), "lab")
		vms := fill(old, "plain", "rehoused", "returned", "reused", "paused")
		Expect(suite.Operator.Stop()).To(Succeed())
		e.VC.Destroy(old.Status.ID)
		runOperatorWith()
		pool := reborn(old, beDisplaced("5 VMs", `"plain"`, "spec.vms.restore"))

		e.VC.MoveInto(lab, vms[1], vms[2])
		e.Await(pool, beDisplaced("3 VMs"))
		e.VC.MoveInto(root(), vms[2])
		Expect(e.Sim.SetInstanceUUID(vms[3], "another")).To(Succeed())
		Expect(e.Sim.SetAttribute(vms[4], "poolwright.paused", "yes")).NotTo(Succeed(), "the operator's own attribute is for pools")
		Must(e.Sim.DefineAttribute("poolwright.paused", "VirtualMachine"))
		Expect(e.Sim.SetAttribute(vms[4], "poolwright.paused", "yes")).To(Succeed())
		Expect(e.VC.VMMoves()).To(BeEmpty())

		change(pool, func(b *PoolBuilder) { b.Restore() })
		pool = e.Await(pool, beDisplaced("2 VMs", "another instanceUuid", "poolwright.paused"))
		Expect(e.VC.VMMoves()).To(ConsistOf(vms[0]))

		By("letting the rest go on a confirm token")
		confirm(pool, tokenIn(pool, api.ConditionVMsDisplaced))
		e.Await(pool, Not(beDisplaced()), HaveField("Status.DisplacedVMs", BeZero()))
		Expect(e.VC.VMMoves()).To(HaveLen(1))
	})

	It("stops in the middle of a batch for a pause, and goes on past a VM that vCenter refuses", func() {
		old := e.Ready(e.Pool("web").Restore())
		vms := fill(old, "a", "b", "c")
		e.Sim.Deny(sim.DefaultUser, "Resource.AssignVMToPool", vms[0])
		inject(sim.Fault{Method: "MoveIntoResourcePool", Target: vms[1], Times: 1, Before: func(sim.Call) {
			defer GinkgoRecover()
			e.Edit(old, func(b *PoolBuilder) { b.Annotation(api.PausedAnnotation, "true") })
		}})
		e.VC.Destroy(old.Status.ID)
		pool := reborn(old, beDisplaced("2 VMs", "paused"))
		Expect(e.VC.PoolOf(vms[2])()).To(Equal(root()))

		e.Edit(pool, func(b *PoolBuilder) { b.Annotation(api.PausedAnnotation, "false") })
		e.Await(pool, BeReady(), beDisplaced("1 VM.", "lacks Resource.AssignVMToPool", `"a"`))
		Expect(e.VC.PoolOf(vms[2])()).To(Equal(pool.Status.ID))
	})

	It("forgets members that were moved out, with one read for all Pools", func() {
		var pools []*api.Pool
		var vms []sim.Ref
		for _, name := range []string{"a", "b", "c", "d"} {
			pool := e.Ready(e.Pool(name).Restore())
			pools, vms = append(pools, pool), append(vms, fill(pool, name)...)
		}
		e.Sim.ResetStats()
		e.VC.MoveInto(root(), vms...)
		for _, pool := range pools {
			e.Await(pool, HaveField("Status.VMRecord", BeNil()))
		}
		Expect(calls("RetrievePropertiesEx")).To(BeNumerically("<", len(pools)))
		e.VC.Destroy(pools[0].Status.ID)
		Expect(reborn(pools[0])).NotTo(beDisplaced())
		Expect(e.VC.VMMoves()).To(BeEmpty())
	})

	It("reports for an observer whose pool is made anew, and moves nothing", func() {
		old := e.VC.CreatePool(root(), "web")
		pool := e.Ready(e.Pool("web").Observe().Restore())
		fill(pool, "a")
		e.VC.Destroy(old)
		e.VC.CreatePool(root(), "web")
		reborn(pool, beDisplaced("1 VM", "Observe"))
		Expect(writes()).To(BeEmpty())
	})

	It("counts once a VM that entered an empty pool just before it was removed", func() {
		pool := e.Ready(e.Pool("web").Restore())
		e.VC.AddVM(pool.Status.ID, sim.VMSpec{Name: "late"})
		e.VC.Destroy(pool.Status.ID)
		reborn(pool, HaveField("Status.DisplacedVMs", BeZero()))
	})

	It("clears a count with no ids, as the first release wrote it, once as many VMs are back", func(ctx context.Context) {
		pool := e.Ready(e.Pool("web").Restore())
		Expect(suite.Operator.Stop()).To(Succeed())
		pool.Status.DisplacedVMs = 2
		Expect(e.Client.Status().Update(ctx, pool)).To(Succeed())
		runOperatorWith()
		e.Await(pool, beDisplaced("held 2 VMs"))
		fill(pool, "a")
		Expect(e.Get(pool)()).To(beDisplaced())
		e.VC.AddVM(pool.Status.ID, sim.VMSpec{Name: "b"})
		e.Await(pool, Not(beDisplaced()), HaveField("Status.DisplacedVMs", BeZero()))
		Expect(e.VC.VMMoves()).To(BeEmpty())
	})
})

var _ = Describe("DriftCorrected", func() {
	It("names who made the change, and who removed the pool", func() {
		pool := e.Ready(e.Pool("web").CPULimit(3000))
		e.Sim.ActAs(`CORP\ann`)
		Expect(e.Sim.Rename(ref(pool), "mine")).To(Succeed())
		e.AwaitEvent(pool, api.ReasonDriftCorrected, `Changed by CORP\ann.`, "mine")
		e.Sim.ActAs(`CORP\bob`)
		Expect(e.Sim.Destroy(ref(pool))).To(Succeed())
		e.AwaitEvent(pool, api.ReasonDriftCorrected, `Changed by CORP\bob.`, "removed")
	})

	It("comes without a name, and holds up no repair, while vCenter's events hang", func() {
		pool := e.Ready(e.Pool("web").CPULimit(3000))
		query := inject(sim.Fault{Method: "QueryEvents", Hang: true})
		e.VC.Configure(pool.Status.ID, CPULimit(500))
		Eventually(query.Hits).ShouldNot(BeZero())
		e.VC.Configure(pool.Status.ID, CPULimit(600))
		Eventually(e.VC.Get(pool.Status.ID)).Should(HaveField("CPU.Limit", int64(3000)))
		e.AwaitEvent(pool, api.ReasonDriftCorrected, "DriftCorrected: Put back", "500")
	})
})
