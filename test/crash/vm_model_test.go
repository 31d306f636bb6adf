package crash

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

// The tree is shop, with web and db below it, and lab. Each selects the VMs whose names begin with its own, and web and db
// also those that end in "both". lab never asks for a move.
var (
	vmPools  = []string{"shop", "web", "db", "lab"}
	vmLeaves = vmPools[1:]
	vmNames  = []string{"web-1", "web-2", "db-1", "shop-1", "lab-1", "x-both", "plain-1", "plain-2", "web-tolerant", "db-paused"}
)

var _ = Describe("the model of VMs", func() {
	for seed := *firstSeed; seed < *firstSeed+uint64(*runs+1)/2; seed++ {
		It(fmt.Sprintf("holds for seed %d", seed), func() {
			m := newVMModel()
			random := rand.New(rand.NewPCG(seed, 1))
			for range *steps / 2 {
				d := dice{rand.New(rand.NewPCG(random.Uint64(), 0))}
				GinkgoWriter.Printf("%s %s\n", time.Now().Format("15:04:05.000"), pick(d, vmActions...)(m, d))
				time.Sleep(time.Duration(pick(d, 0, 2, 30, 100, 300)) * time.Millisecond)
				m.judge.expectQuiet()
			}
			m.expectAllReturn(dice{random})
		})
	}
})

type vmModel struct {
	*world
	operator *inProcess
	judge    *moveJudge
	cluster  sim.Ref
	vms      map[string]sim.Ref
}

func newVMModel() *vmModel {
	m := &vmModel{world: newWorld(), vms: map[string]sim.Ref{}}
	m.cluster, m.judge = m.Sim.MustFind(harness.Cluster0), newMoveJudge(m.world)
	m.operator = startInProcess(operatorConfig(), m.Namespace)
	for _, name := range vmPools {
		b := m.Pool(name).Select(api.VMSelector{Name: name + "-*"})
		if name == "web" || name == "db" {
			b.ParentRef("shop").CPUReservation(1000).Select(api.VMSelector{Name: name + "-*"}, api.VMSelector{Name: "*both"})
		}
		m.Ready(b)
	}
	harness.Must(m.Sim.DefineAttribute("poolwright.paused", "VirtualMachine"))
	for _, name := range vmNames {
		spec := sim.VMSpec{Name: name, CPUReservationMHz: 100, OverheadMB: sim.RecordedOverheadMB}
		if name == "web-tolerant" {
			spec.Kind = sim.FaultTolerantVM
		}
		m.vms[name] = harness.Must(m.Sim.AddVMWith(m.cluster, spec))
		m.judge.name(m.vms[name], name)
	}
	Expect(m.Sim.SetAttribute(m.vms["db-paused"], "poolwright.paused", "yes")).To(Succeed())
	return m
}

var vmActions = []func(*vmModel, dice) string{
	(*vmModel).moveByHand, (*vmModel).moveByHand, (*vmModel).moveByHand, (*vmModel).moveByHand, (*vmModel).moveByHand,
	(*vmModel).setPolicies, (*vmModel).setPolicies, (*vmModel).setPolicies,
	(*vmModel).destroyByHand, (*vmModel).flipDRS, (*vmModel).spoilMove,
}

// poolOf finds a Pool's pool by its path. It is the zero Ref while there is none.
func (m *vmModel) poolOf(name string) sim.Ref {
	if name == "web" || name == "db" {
		name = "shop/" + name
	}
	return m.Sim.Pools()[harness.Cluster0+"/Resources/"+name]
}

// moveByHand spares a pool that is not marked yet, which a VM would keep from being recognised after a crash.
func (m *vmModel) moveByHand(d dice) string {
	vm, place := pick(d, vmNames...), pick(d, "root", "root", "shop", "web", "db", "lab", "yard")
	if place == "yard" && m.poolOf(place) == (sim.Ref{}) {
		m.handMade(m.cluster, place, -1)
	}
	into := m.poolOf(place)
	if place != "yard" && m.Sim.Attribute(into, harness.OwnerAttribute) == "" {
		place, into = "root", m.cluster
	}
	m.judge.housed(m.vms[vm], place)
	return fmt.Sprintf("by hand: move %s into %s: %v", vm, place, m.Sim.Move(m.vms[vm], into))
}

func (m *vmModel) setPolicies(d dice) string {
	name := pick(d, "shop", "web", "db")
	restore := pick(d, api.RestoreAutomatic, api.RestoreAutomatic, api.RestoreManual)
	assign := pick(d, api.AssignMove, api.AssignMove, api.AssignReport)
	m.setPolicy(name, restore, assign)
	return fmt.Sprintf("set %s to %s and %s", name, restore, assign)
}

// setPolicy changes the limit too, so that each call is an edit, which ends every back-off.
func (m *vmModel) setPolicy(name string, restore api.RestorePolicy, assign api.AssignPolicy) {
	m.judge.asked(name, restore, assign)
	harness.Edit(m.Client, m.Pool(name).Build(), func(pool *api.Pool) {
		pool.Spec.VMs.Restore, pool.Spec.VMs.Assign, pool.Spec.Resource.CpuLimit = restore, assign, new(10_000+pool.Generation)
	})
}

func (m *vmModel) destroyByHand(d dice) string {
	name := pick(d, vmPools...)
	return fmt.Sprintf("by hand: destroy %s: %v", name, m.Sim.Destroy(m.poolOf(name)))
}

func (m *vmModel) flipDRS(d dice) string {
	dead, order := d.IntN(2) == 0, pick(d, sim.VMsFirst, sim.PoolsFirst)
	if dead {
		m.operator.stop()
		defer m.operator.start()
	}
	finish := m.Sim.BeginDRSOff(m.cluster, order)
	time.Sleep(time.Duration(pick(d, 0, 50, 300)) * time.Millisecond)
	finish()
	m.Sim.SetDRS(m.cluster, true)
	return fmt.Sprintf("DRS off, %s, and on; the operator is dead: %t", order, dead)
}

func (m *vmModel) spoilMove(dice) string {
	m.judge.loseNext.Store(true)
	return "lose the reply to the next move"
}

// expectAllReturn deals the VMs out among the leaves, and has DRS go off and on while the operator is dead.
// Whatever came before, each VM that may return must then do so, and no other.
func (m *vmModel) expectAllReturn(d dice) {
	for _, name := range vmPools[:3] {
		m.setPolicy(name, api.RestoreAutomatic, api.AssignMove)
	}
	m.setPolicy("lab", api.RestoreManual, api.AssignReport)
	for _, name := range vmPools {
		Eventually(func(g Gomega) {
			g.Expect(m.Get(m.Pool(name).Build())()).To(And(harness.BeReady(), HaveField("Status.ID", m.poolOf(name).Value)))
		}).Should(Succeed())
	}
	homes := map[string]string{}
	for _, vm := range vmNames {
		homes[vm] = pick(d, vmLeaves...)
		m.judge.housed(m.vms[vm], homes[vm])
	}
	Eventually(func(g Gomega) {
		// A move that was already on its way may undo ours.
		for vm, home := range homes {
			g.Expect(m.Sim.Move(m.vms[vm], m.poolOf(home))).To(Succeed())
		}
		recorded := map[string]string{}
		for _, name := range vmPools {
			status := harness.Must(m.Get(m.Pool(name).Build())()).Status
			g.Expect(status.DisplacedVMs).To(BeZero(), name)
			for _, vm := range vmNames {
				if status.VMRecord != nil && slices.Contains(status.VMRecord.Members, m.vms[vm].Value) {
					recorded[vm] += name
				}
			}
		}
		g.Expect(recorded).To(Equal(homes))
	}).WithPolling(200 * time.Millisecond).Should(Succeed())

	m.operator.stop()
	for vm, home := range homes {
		Expect(m.Sim.Move(m.vms[vm], m.poolOf(home))).To(Succeed())
	}
	m.Sim.SetDRS(m.cluster, false)
	m.Sim.SetDRS(m.cluster, true)
	m.operator.start()
	asDealt := func(g Gomega) {
		for _, vm := range slices.Sorted(maps.Keys(homes)) {
			want := m.poolOf(homes[vm])
			if homes[vm] == "lab" || vm == "web-tolerant" || vm == "db-paused" {
				want = m.Sim.MustFind(harness.Cluster0 + "/Resources")
			}
			g.Expect(m.Sim.PoolOf(m.vms[vm])).To(Equal(want), "%s was in %s", vm, homes[vm])
		}
	}
	Eventually(asDealt).Should(Succeed())
	Consistently(asDealt).Should(Succeed())
	m.judge.expectQuiet()
}
