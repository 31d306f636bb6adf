package placement_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("A placed Pool with displaced VMs", func() {
	lose := func(e env, pool *api.Pool, reservationMHz int64, remove string) sim.Ref {
		GinkgoHelper()
		vm := e.VC.AddVM(pool.Status.ID, sim.VMSpec{Name: "a", CPUReservationMHz: reservationMHz})
		e.Await(pool, HaveField("Status.VMRecord", Not(BeNil())))
		e.VC.Destroy(remove)
		return vm
	}

	It("keeps its cluster though it no longer fits there, and keeps others out of the room that it lacks", func() {
		e := newEnv(2)
		old := e.Ready(e.asking("web", 8000, ""))
		home := e.parentOf(old)
		vm := lose(e, old, 5000, old.Status.ID)
		e.Await(old, HaveReason(api.ReasonInsufficientResources))
		Expect(e.land(e.asking("first", 8000, ""))).NotTo(Equal(home))
		e.Await(e.Create(e.asking("second", 3000, "")), HaveReason(api.ReasonUnschedulable))

		e.Edit(old, func(b *PoolBuilder) { b.Restore() })
		pool := e.Await(old, BeReady())
		Expect(e.parentOf(pool)).To(Equal(home))
		Expect(e.VC.PoolOf(vm)()).To(Equal(pool.Status.ID))
	})

	It("waits for a parent that was lost with it", func() {
		e := newEnv(1)
		e.policy("parentSelector: {matchLabels: {role: parent}}")
		left := e.Ready(e.Pool("left").Label("role", "parent"))
		old := e.Ready(e.asking("web", 1000, underPolicy).Restore())
		e.Ready(e.Pool("right").Label("role", "parent"))
		e.Edit(left, func(b *PoolBuilder) { b.Label("role", "retired") })
		vm := lose(e, old, 0, left.Status.ID)
		pool := e.Await(old, BeReady(), HaveField("Status.ID", Not(Equal(old.Status.ID))))
		Expect(e.parentOf(pool)).To(Equal("DC0_C0/left"))
		Eventually(e.VC.PoolOf(vm)).Should(Equal(pool.Status.ID))
	})
})
