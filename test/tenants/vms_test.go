package tenants

import (
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("A tenant's VMs", func() {
	everyVM := api.VMSelector{Name: "*"}
	// told is all that a tenant can read about one of its Pools.
	told := func(t *tenant, pool *api.Pool) string {
		GinkgoHelper()
		return string(Must(json.Marshal([]any{Must(t.Get(pool)()).Status, Must(t.platform.Events(pool)())})))
	}

	It("are only those that it is granted: it can neither move nor name another's", func() {
		t := newTenant()
		other, vc := t.neighbour(), t.VC
		t.editAccount(func(spec *api.VSphereAccountSpec) { spec.Grants[0].VMFolders = []string{"/DC0/vm/shop"} })
		root, theirs := vc.Root(Cluster0), other.Ready(other.pool("theirs"))
		below := vc.CreatePool(theirs.Status.ID, "below")
		hidden := []sim.Ref{
			vc.AddVM(root, sim.VMSpec{Name: "secret-root", Folder: "shopping"}),
			vc.AddVM(theirs.Status.ID, sim.VMSpec{Name: "secret-neighbour", Folder: "shop"}),
			vc.AddVM(below, sim.VMSpec{Name: "secret-below", Folder: "shop"}),
		}
		inFolder, inBudget := vc.AddVM(root, sim.VMSpec{Name: "a", Folder: "shop/eu"}), vc.AddVM(t.budget.Status.ID, sim.VMSpec{Name: "b"})

		// Its pool lies below the neighbour's, so that only the grant keeps it from the VM above.
		pool := t.Ready(t.pool("mine").ParentPath(theirs.Status.Path).Select(everyVM).Assign())
		// The moves come first: once an observer's selector matches these VMs too, they would rightly stay.
		Eventually(vc.VMMoves).Should(ContainElements(inFolder, inBudget))
		observers := []*api.Pool{
			t.Ready(t.pool("theirs").Observe()), t.Ready(t.pool("below").ParentPath(theirs.Status.Path).Observe().Select(everyVM)),
		}
		Consistently(vc.VMMoves).Should(HaveLen(2))
		for _, pool := range append(observers, pool) {
			Expect(told(t, pool)).NotTo(ContainSubstring("secret"))
			for _, vm := range hidden {
				Expect(told(t, pool)).NotTo(MatchRegexp(`\b%s\b`, vm.Value))
			}
		}
	})

	It("are still recorded, and none is moved, while its manifest oversteps the grant", func() {
		t := newTenant()
		pool := t.Ready(t.pool("web").Restore())
		leaves := t.VC.AddVM(pool.Status.ID, sim.VMSpec{Name: "leaves"})
		t.Await(pool, HaveField("Status.VMRecord", Not(BeNil())))
		t.Edit(pool, func(b *PoolBuilder) { b.Tags("cost/high").Select(everyVM).Assign() })
		t.Await(pool, HaveCondition(api.ConditionReady, metav1.ConditionFalse, "outside what"))

		t.VC.MoveInto(t.VC.CreatePool(t.VC.Root(Cluster0), "elsewhere"), leaves)
		enters := t.VC.AddVM(pool.Status.ID, sim.VMSpec{Name: "enters"})
		t.VC.AddVM(t.budget.Status.ID, sim.VMSpec{Name: "stray"})
		t.Await(pool, HaveField("Status.VMRecord", And(Not(BeNil()), HaveField("Members", HaveExactElements(enters.Value)))),
			HaveCondition(api.ConditionVMsMisplaced, metav1.ConditionTrue, "manifest is refused"))
		Expect(t.VC.VMMoves()).To(BeEmpty())
	})

	It("come back without vmFolders, through the platform's budget, and it learns no user's name", func() {
		t := newTenant()
		t.platform.Edit(t.budget, func(b *PoolBuilder) { b.Restore().CPUReservation(40_000) })
		t.platform.Await(t.budget, BeReady())
		old := t.Ready(t.pool("web").CPUReservation(30_000).Restore())
		vm := t.VC.AddVM(old.Status.ID, sim.VMSpec{Name: "a", CPUReservationMHz: 30_000})
		t.Await(old, HaveField("Status.VMRecord", Not(BeNil())))

		t.Sim.ActAs(`CORP\ann`)
		Expect(t.Sim.Rename(sim.PoolRef(old.Status.ID), "renamed")).To(Succeed())
		t.platform.AwaitEvent(old, api.ReasonDriftCorrected, "renamed")
		t.Sim.SetDRS(t.Sim.MustFind(Cluster0), false)
		t.Await(old, HaveCondition(api.ConditionVMsDisplaced, metav1.ConditionTrue, `"a"`))
		t.Sim.SetDRS(t.Sim.MustFind(Cluster0), true)

		pool := t.Await(old, BeReady(), HaveField("Status.DisplacedVMs", BeZero()))
		Expect(t.VC.PoolOf(vm)()).To(Equal(pool.Status.ID))
		t.platform.Await(t.budget, BeReady(), HaveField("Status.Observed.CpuExpandable", HaveValue(BeFalse())))
		Expect(told(t, pool)).NotTo(ContainSubstring("CORP"))
	})
})
