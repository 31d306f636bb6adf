package plugin_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("a tenant who cannot read the Secret", func() {
	It("gets what status has, and is told what is missing", func() {
		e := env{suite.NewEnv()}
		e.VC.CreatePool(e.VC.CreatePool(e.VC.Root(cluster0), "budget", harness.CPUReservation(4000), fixed), "neighbour")
		account := e.account(api.GrantRoot{Path: root0 + "/budget"})
		shop := func() *harness.PoolBuilder {
			return fixedCPU(e.Pool("shop").Account(account.Name).ParentPath(root0+"/budget"), 3000)
		}
		child := func(name string, mhz int64) *harness.PoolBuilder {
			return e.Pool(name).Account(account.Name).ParentRef("shop").CPUReservation(mhz)
		}
		e.apply(account, shop(), child("web", 1000))
		web := e.Await(child("web", 0).Build(), harness.BeReady())
		e.addVMs(web.Status.ID, 2)
		e.Await(web, HaveField("Status.VMs", HaveValue(BeEquivalentTo(2))))
		tenant := harness.Must(suite.NewUser(ctx, e.Namespace, sandbox.Rights{Namespace: e.Namespace, ClusterRole: "poolwright-edit"}))
		e.Sim.ResetStats()
		says := haveLine("you may not read the credentials of VSphereAccount " + account.Name)

		e.awaitLeft(account.Name, 1000)
		tree := runAs(tenant, 0, "", "tree")
		Expect(tree.Stdout).To(And(
			haveLine(root0+"/budget", "4000", "75%", "(budget from "+account.Name+")"), haveLine("└─ shop", "3000", "0+2"),
			haveLine("└─ web", "1000", "?", "2000/81920"), Not(ContainSubstring("neighbour"))))
		top := runAs(tenant, 0, "", "top")
		Expect(top.Stdout).To(MatchRegexp(`web +\? +1000 +none`))
		export := runAs(tenant, 0, "", "export")
		Expect(export.Stdout).To(haveLine("cpu_reservation", "= 3000"))
		Expect([]string{tree.Stderr, top.Stderr, export.Stderr, runAs(tenant, 1, "", "check").Stderr}).To(HaveEach(says))

		Expect(runAs(tenant, 0, manifests(shop(), child("web", 1000)), "plan", "-f", "-").Stdout).
			To(And(says, haveLine("cannot show"), haveLine("No changes")))
		Expect(runAs(tenant, 1, manifests(child("web", 2000).Name("www"), child("db", 1000)), "plan", "-f", "-").Stdout).To(And(
			haveLine("cpuReservation: 1000 -> 2000"), haveLine("Warning: The path", "/web will no longer work",
				"2 VMs"), haveLine("db: new object")))
		Expect(runAs(tenant, 1, manifests(shop().Name("store")), "plan", "-f", "-").Stdout).
			To(haveLine("Warning: The path", "/shop will no longer work", "2 VMs"))
		Expect(runAs(tenant, 2, manifests(child("db", 2001)), "plan", "-f", "-").Stdout).
			To(haveLine("InsufficientResources", "3001 MHz", "3000 MHz"))

		By("giving the room of pruned pools back, to the budget and to a fixed Pool")
		inBudget := func(name string) *harness.PoolBuilder {
			return e.Pool(name).Account(account.Name).ParentPath(root0 + "/budget").CPUReservation(1000)
		}
		e.apply(inBudget("a"), child("c", 2000))
		e.awaitLeft(account.Name, 0)
		replaced := manifests(shop(), child("web", 1000), inBudget("b"), child("d", 2000))
		Expect(runAs(tenant, 1, replaced, "plan", "-f", "-", "--prune", "--all").Stdout).
			To(HaveSuffix("Plan: 2 to destroy, 2 to store, 2 unchanged.\n"))

		e.Await(e.Create(child("greedy", 9000)), harness.HaveReason(api.ReasonInsufficientResources))
		Expect(runAs(tenant, 2, "", "plan").Stdout).To(And(haveLine("greedy: refused"), HaveSuffix("1 refused, 4 unchanged.\n")))
		Expect(e.VC.Stats().Logins).To(BeZero())

		By("showing an administrator all of it")
		Expect(e.run(0, "", "tree").Stdout).To(haveLine("neighbour", "UNMANAGED"))
	})
})
