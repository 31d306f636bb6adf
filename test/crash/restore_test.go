package crash

import (
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

const moveVM = "vCenter: MoveIntoResourcePool"

// withVMs puts the VMs a and b in the pool, by one call so that one write records both.
func withVMs(reservationMHz int64) func(*trial) {
	return func(t *trial) {
		root := t.VC.Root(harness.Cluster0)
		a := t.VC.AddVM(root, sim.VMSpec{Name: "a"})
		b := t.VC.AddVM(root, sim.VMSpec{Name: "b", Stopped: true, CPUReservationMHz: reservationMHz})
		t.VC.MoveInto(t.id, a, b)
		Expect(t.Sim.SetPower(b, true)).To(Succeed())
		t.Await(t.pool, HaveField("Status.VMs", HaveValue(BeEquivalentTo(2))))
	}
}

func (t *trial) poolOfVM(name string) string {
	return t.Sim.PoolOf(t.Sim.MustFind("/DC0/vm/" + name)).Value
}

func destroyByHand(t *trial) { Expect(t.Sim.Destroy(sim.PoolRef(t.id))).To(Succeed()) }

var vmOperations = []operation{
	{
		name: "a restore of VMs whose reservations are in the pool's way",
		start: func(t *trial) *harness.PoolBuilder {
			return bare(t).CPULimit(-1).CPUReservation(40_000).Fixed().Restore()
		},
		arrange: withVMs(30_000),
		begin:   destroyByHand,
		outcome: func(t *trial, g Gomega) {
			id := t.expectAsWritten(g, t.pool, "DC0_C0/web")
			g.Expect(t.VC.Pools()).To(HaveLen(2), "that pool and the bystander")
			madeOnce(t, g, id)
			g.Expect([]string{t.poolOfVM("a"), t.poolOfVM("b")}).To(HaveEach(id))
			g.Expect(t.VC.Pool(id).CPU.Expandable).To(BeFalse())
			g.Expect(t.Get(t.pool)()).NotTo(HaveField("Status.Conditions", ContainElement(HaveField("Type", api.ConditionVMsDisplaced))))
		},
		includes: []string{create, mark, recordAhead, moveVM, "vCenter: UpdateConfig"},
	},
	{
		name:    "a restore, of which a person then rehouses one VM",
		start:   func(t *trial) *harness.PoolBuilder { return bare(t).Restore() },
		arrange: withVMs(0),
		begin:   destroyByHand,
		undisturbed: func(t *trial, g Gomega) {
			g.Expect(t.expectAsWritten(g, t.pool, "DC0_C0/web")).To(And(Not(Equal(t.id)), Equal(t.poolOfVM("b"))))
		},
		meanwhile: func(t *trial) {
			Expect(t.Sim.Move(t.Sim.MustFind("/DC0/vm/b"), t.handMade(t.Sim.MustFind(harness.Cluster0), "lab", -1))).To(Succeed())
		},
		outcome: func(t *trial, g Gomega) {
			g.Expect(t.poolOfVM("a")).To(Equal(t.expectAsWritten(g, t.pool, "DC0_C0/web")))
			g.Expect(t.poolOfVM("b")).To(Equal(t.VC.Pools()["DC0_C0/lab"]))
		},
		includes: []string{create, moveVM},
	},
}
