package plugin_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

// onRecording skips the spec where the dumps of real servers are absent.
func onRecording(name string) env {
	dir := filepath.Join(suite.Root, "..", "shared", "recordings", name)
	if _, err := os.Stat(dir); err != nil {
		Skip("the recordings of real servers are not part of the repository: " + err.Error())
	}
	return env{suite.NewEnv(sim.Options{From: dir})}
}

// takeOver checks, shows, imports, plans and applies a cluster's pools, and gives the methods that this wrote.
func (e env) takeOver(cluster string, names ...string) (methods []string) {
	GinkgoHelper()
	Expect(e.run(0, "", "check", "--secret", secret).Stdout).To(haveLine("ok", "privileges", cluster))
	tree := e.run(0, "", "tree", "--secret", secret).Stdout
	for _, name := range names {
		Expect(tree).To(ContainSubstring(name))
	}
	imported := e.run(0, "", "import", "--secret", secret, cluster).Stdout
	Expect(poolsIn(imported)).To(HaveLen(len(names)))
	Expect(e.plan(1, imported)).To(ContainSubstring("Plan: %d to take over.\n", len(names)))
	Expect(e.VC.Writes()).To(BeEmpty())

	e.apply(imported)
	var bound []sim.Ref
	for _, pool := range e.allReady() {
		bound = append(bound, sim.PoolRef(pool.Status.ID))
	}
	Expect(e.Sim.Pools()).To(ConsistOf(bound))
	Expect(e.plan(0, imported)).To(HavePrefix("No changes"))
	for _, write := range e.VC.Writes() {
		methods = append(methods, write.Method)
	}
	return methods
}

// liveAndDie takes a new Pool through its life below a pool that exists.
func (e env) liveAndDie(parent string) {
	GinkgoHelper()
	before := e.Sim.Pools()
	pool := e.Ready(e.Pool("new").ParentPath(parent).CPUReservation(100).CPULimit(3000))
	Expect(e.Sim.Pools()).To(HaveKeyWithValue(parent+"/new", sim.PoolRef(pool.Status.ID)))
	limit := func(mhz int64) {
		GinkgoHelper()
		Eventually(e.VC.Get(pool.Status.ID)).Should(HaveField("CPU.Limit", mhz))
	}
	limit(3000)
	e.Edit(pool, func(b *harness.PoolBuilder) { b.CPULimit(4000) })
	limit(4000)
	e.VC.Configure(pool.Status.ID, harness.CPULimit(500))
	limit(4000)
	e.Delete(pool)
	e.AwaitGone(pool)
	Expect(e.Sim.Pools()).To(Equal(before))
}

// verifies runs the operator's binary, with no cluster in reach.
func (e env) verifies(parent string) {
	GinkgoHelper()
	before := e.Sim.Pools()
	command := suite.Command(ctx, harness.Must(suite.OperatorBinary(ctx)), "verify", "--secret-file=-", "--parent", parent, "--yes")
	command.Env = []string{"HOME=" + GinkgoT().TempDir()}
	Expect(harness.Must(sandbox.Run(command, manifests(e.Secret()))).Stdout).To(HaveSuffix(" 0 failed.\n"))
	Expect(e.Sim.Pools()).To(Equal(before))
}

var _ = Describe("on a dump", func() {
	const define, mark = "AddCustomFieldDef", "SetField"

	It("takes over the pools of a recorded vCenter 8.0.1 with only marks written, and keeps a new one", func() {
		const cluster = "/SDDC-Datacenter/host/Cluster-1"
		e := onRecording("vcenter-8.0.1")
		Expect(e.takeOver(cluster, "Mgmt-ResourcePool", "Compute-ResourcePool")).To(ConsistOf(define, define, mark, mark))
		Expect(e.VC.Pool("resgroup-42").Owner()).To(ContainSubstring("/" + e.Namespace + "/"))
		e.liveAndDie(cluster + "/Resources/Compute-ResourcePool")
		e.verifies(cluster)
	})

	It("does the same on a recorded ESXi 8.0.1, which has no marks", func() {
		const host = "/ha-datacenter/host/esxi.test"
		e := onRecording("esxi-8.0.1")
		e.liveAndDie(host + "/Resources")

		By("taking over a pool made by hand, since the recording has only the root")
		e.VC.CreatePool("ha-root-pool", "by hand", harness.CPULimit(2000))
		e.Sim.ResetStats()
		Expect(e.takeOver(host, "by hand")).To(BeEmpty())
		e.verifies(host)
	})

	It("does the same on a dump that the simulator saved", func() {
		original, dir := harness.NewVCenter(), GinkgoT().TempDir()
		shop := original.CreatePool(original.Root(cluster0), "shop", harness.CPUReservation(4000), fixed)
		harness.Must(original.Sim.AddVM(sim.PoolRef(shop), "shop-1"))
		Expect(original.Sim.Save(dir)).To(Succeed())

		e := env{suite.NewEnv(sim.Options{From: dir})}
		Expect(e.takeOver(cluster0, "shop")).To(ConsistOf(define, define, mark))
		e.liveAndDie(root0 + "/shop")
		e.verifies(root0 + "/shop")
	})
})
