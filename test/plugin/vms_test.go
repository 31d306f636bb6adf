package plugin_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("A Pool's VMs", func() {
	It("are listed, planned, restored as planned, and found in its history", func() {
		e := env{suite.NewEnv()}
		web := func() *harness.PoolBuilder {
			return e.Pool("web").CPUReservation(40_000).MemoryLimit(4096).Select(api.VMSelector{Name: "web-*"})
		}
		e.apply(web())
		old, root := e.allReady()[0], e.VC.Root(cluster0)
		lost := e.VC.AddVM(old.Status.ID, sim.VMSpec{Name: "lost $(x)", CPUReservationMHz: 30_000, MemoryMB: 1024})
		e.Await(&old, HaveField("Status.VMRecord", Not(BeNil())))
		stray := e.VC.AddVM(root, sim.VMSpec{Name: "web-1", MemoryMB: 2048})
		e.VC.AddVM(root, sim.VMSpec{Name: "web-huge", MemoryMB: 8192})
		e.VC.AddVM(root, sim.VMSpec{Name: "web-vcls", Kind: sim.ManagedVM})
		e.Await(&old, HaveField("Status.MisplacedVMs", BeEquivalentTo(3)))
		Expect(e.run(0, "", "vms", "web").Stdout).To(And(
			haveLine("lost $(x)", lost.Value, "member"), haveLine("web-1", "stray", root0), haveLine("web-huge", "stray", "memoryLimit")))
		Expect(e.run(0, "", "vms", "web", "-o", "govc").Stdout).To(And(
			ContainSubstring("govc vm.migrate -pool ResourcePool:%s VirtualMachine:%s  #", old.Status.ID, stray.Value),
			haveLine(`# "web-vcls"`, "stays", "vCLS")))
		Expect(e.run(0, "", "tree").Stdout).To(haveLine("web", "3 misplaced"))

		By("losing the pool, which no longer fits beside its own VM")
		e.Sim.ActAs(`CORP\ann`)
		Expect(e.Sim.Destroy(sim.PoolRef(old.Status.ID))).To(Succeed())
		e.Await(&old, harness.HaveReason(api.ReasonInsufficientResources, "spec.vms.restore"),
			HaveField("Status.DisplacedVMs", BeEquivalentTo(1)))
		Expect(e.run(0, "", "vms", "web").Stdout).To(haveLine("lost $(x)", "displaced", root0))
		Expect(e.run(0, "", "history", "web").Stdout).To(haveLine(`CORP\ann`, old.Status.ID, `destroyed "web"`))
		Expect(e.plan(2, web())).To(haveLine("the displaced VM", "lost $(x)", "stays", "spec.vms.restore"))
		Expect(e.plan(1, web().Restore().Assign())).To(And(
			haveLine("move the displaced VM", "lost $(x)", "back from "+root0), haveLine("move the VM", "web-1"),
			haveLine("web-huge", "stays", "memoryLimit"), haveLine("web-vcls", "stays", "vCLS"), Not(ContainSubstring("refused"))))
		Expect(e.VC.VMMoves()).To(BeEmpty())

		e.apply(web().Restore().Assign())
		Eventually(e.VC.VMMoves).Should(ConsistOf(lost, stray))
		Expect(e.run(0, "", "history", "web", "--since", "1d").Stdout).To(And(
			haveLine("(Poolwright)", old.Status.ID, `created "web"`), haveLine("(Poolwright)", `moved the VM "web-1"`)))
	})

	It("are restored after an import with --restore-vms", func() {
		e := env{suite.NewEnv()}
		e.VC.CreatePool(e.VC.Root(cluster0), "web")
		Expect(decode[api.Pool](e.run(0, "", "import", "--secret", secret, cluster0, "--restore-vms").Stdout).Spec.VMs).
			To(Equal(&api.VMPolicy{Restore: api.RestoreAutomatic}))
	})
})
