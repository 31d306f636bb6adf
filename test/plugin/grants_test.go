package plugin_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/test/harness"
)

// awaitLeft waits until the namespace's PoolGrant shows that much CPU left in its one budget.
func (e env) awaitLeft(account string, mhz int64) {
	GinkgoHelper()
	harness.Await(e.Client, &api.PoolGrant{ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: account}},
		harness.BeReady(), HaveField("Status.Budgets", ConsistOf(HaveField("CPU.Left", mhz))))
}

var _ = It("works from the PoolGrant for a tenant, and never ends in a raw RBAC error", func() {
	const budget = root0 + "/budget"
	e := env{suite.NewEnv()}
	e.VC.CreatePool(e.VC.CreatePool(e.VC.Root(cluster0), "budget", harness.CPUReservation(4000), fixed), "neighbour",
		harness.CPUReservation(1000))
	account := e.account(api.GrantRoot{Path: budget})
	account.Spec.Grants[0].TagCategories, account.Spec.Grants[0].VMFolders = []string{"env"}, []string{"/DC0/vm/shop"}
	e.CreateObject(account)
	e.awaitLeft(account.Name, 3000)
	tenant := harness.Must(suite.NewUser(ctx, e.Namespace, sandbox.Rights{Namespace: e.Namespace, ClusterRole: "poolwright-edit"}))
	pool := func(name string) *harness.PoolBuilder { return e.Pool(name).Account(account.Name).ParentPath(budget) }

	By("showing the budget before there is any Pool")
	Expect(runAs(tenant, 0, "", "tree").Stdout).To(haveLine(budget, "4000", "25%", "(budget from"))

	By("foreseeing each refusal that the operator then makes")
	e.apply(pool("web").CPUReservation(2000))
	e.awaitLeft(account.Name, 1000)
	elsewhere := harness.Must(suite.NewUser(ctx, "default", sandbox.Rights{Namespace: e.Namespace, ClusterRole: "poolwright-edit"}))
	shrinkAndNest := manifests(pool("web").CPUReservation(1500), pool("child").ParentRef("web"))
	Expect(runAs(elsewhere, 1, shrinkAndNest, "plan", "-f", "-").Stdout).
		To(HaveSuffix("Plan: 2 to store.\n"), "the files' namespace counts, though the context has another")
	refused := map[*harness.PoolBuilder]api.Reason{
		pool("above").ParentPath(cluster0):                                        api.ReasonNotGranted,
		pool("tag").Tags("cost/high"):                                             api.ReasonNotGranted,
		pool("attribute").Attributes(map[string]string{"team": "shop"}):           api.ReasonNotGranted,
		pool("role").Permissions(api.Permission{Principal: "ann", Role: "Admin"}): api.ReasonNotGranted,
		pool("folder").Folder("/DC0/vm/other/web"):                                api.ReasonNotGranted,
		pool("unparented").NoParent().CPUReservation(1001):                        api.ReasonInsufficientResources,
		pool("lost").ParentRef("nobody"):                                          api.ReasonParentNotFound,
		pool("greedy").CPUReservation(1001):                                       api.ReasonInsufficientResources,
		pool("borrows").ParentRef("web").CPUReservation(3001):                     api.ReasonInsufficientResources,
	}
	for builder, reason := range refused {
		out := runAs(tenant, 2, manifests(builder), "plan", "-f", "-").Stdout
		Expect(out).To(And(haveLine("    "+string(reason)+": "), Not(haveLine("Warning: NotGranted"))))
		stored := e.Await(e.Create(builder), harness.HaveReason(reason))
		if reason != api.ReasonInsufficientResources {
			Expect(out).To(ContainSubstring(harness.Message(stored, api.ConditionReady)))
		}
	}
	Expect(runAs(tenant, 2, manifests(pool("typo").Account("shpo")), "plan", "-f", "-").Stdout).To(haveLine("kubectl get poolgrants"))
	Expect(runAs(tenant, 1, manifests(pool("db").CPUReservation(2500), pool("web").CPUReservation(500)), "plan", "-f", "-").Stdout).
		To(haveLine("2 to store"))

	By("explaining a placement")
	placed := pool("placed").NoParent().CPUReservation(1500).With(func(p *api.Pool) { p.Spec.Placement = &api.Placement{} })
	Expect(runAs(tenant, 0, manifests(placed), "explain", "-f", "-").Stdout).
		To(And(haveLine("vCenter was not asked"), haveLine(budget, "1000", "no")))

	By("saying what to do about all that RBAC refuses")
	for _, try := range []struct {
		code  int
		stdin string
		args  []string
	}{
		{1, "", []string{"tree", "-A"}},
		{1, "", []string{"tree", "--secret", secret}},
		{2, "", []string{"plan", "-A"}},
		{1, "", []string{"explain", "web", "-n", "default"}},
		{2, manifests(harness.APool("default", "web")), []string{"plan", "-f", "-"}},
	} {
		out := runAs(tenant, try.code, try.stdin, try.args...)
		Expect(out.Stdout+out.Stderr).To(And(ContainSubstring("you may not"), Not(ContainSubstring("forbidden"))), "%v", try.args)
	}
})
