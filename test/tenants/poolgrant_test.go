package tenants

import (
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	gomega "github.com/onsi/gomega/types"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	. "github.com/poolwright/poolwright/test/harness"
)

// grant names the tenant's PoolGrant.
func (t *tenant) grant() *api.PoolGrant {
	return &api.PoolGrant{ObjectMeta: metav1.ObjectMeta{Namespace: t.Namespace, Name: t.account.Name}}
}

func (t *tenant) awaitBudget(matchers ...gomega.GomegaMatcher) *api.PoolGrant {
	GinkgoHelper()
	return Await(t.Client, t.grant(), BeReady(), HaveField("Status.Budgets", ConsistOf(And(matchers...))))
}

func asJSON(object any) string { return string(Must(json.Marshal(object))) }

var _ = Describe("a PoolGrant", func() {
	var t *tenant
	BeforeEach(func() { t = newTenant() })

	It("shows a tenant its budget, and what its own, a neighbour's and an orphaned pool take of it", func() {
		t.awaitBudget(HaveField("Path", budgetPath), HaveField("CPU", &api.BudgetRoom{Size: 8000, Left: 8000}),
			HaveField("TagCategories", []string{"env"}), HaveField("Attributes", []string{"team"}), HaveField("Roles",
				[]string{"PoolUser"}))

		neighbour := t.neighbour()
		neighbour.Ready(neighbour.pool("secret-project").CPUReservation(500))
		old := t.Ready(t.pool("old").CPUReservation(2000).OnDelete(api.TerminationPolicyOrphan))
		t.Ready(t.pool("web").CPUReservation(1000))
		t.Ready(t.pool("borrows").ParentRef("web").CPUReservation(1500))
		t.Delete(old)
		grant := t.awaitBudget(HaveField("CPU", &api.BudgetRoom{Size: 8000, Taken: 4000, Unowned: 2000, Left: 4000}))
		Expect(asJSON(grant)).NotTo(Or(ContainSubstring("secret-project"), ContainSubstring(neighbour.Namespace)))
		viewer := Must(suite.NewUser(ctx, t.Namespace, sandbox.Rights{Namespace: t.Namespace, ClusterRole: "view"}))
		Eventually(Latest(viewer.Client, grant)).ShouldNot(BeNil())
		Expect(Must(viewer.Kubectl(ctx, "", "get", "poolgrants", "-o", "wide")).Stdout).
			To(MatchRegexp(t.account.Name + ` +True +Synced +1 +` + budgetPath + ` +8000 +4000 +0 +0 +\["PoolUser"\] +\["env"\]`))

		By("following the budget as it grows and is renamed")
		t.platform.Edit(t.budget, func(p *PoolBuilder) { p.Name("bigger").CPUReservation(9000) })
		t.awaitBudget(HaveField("Path", Cluster0+"/Resources/bigger"), HaveField("CPU.Left", int64(5000)))
	})

	It("follows the namespace's labels and the account, and shows nothing of another's grant", func() {
		t.awaitBudget()
		t.label("nobody")
		t.AwaitGone(t.grant())
		t.label(t.account.Name)
		t.awaitBudget()

		t.editAccount(func(a *api.VSphereAccountSpec) {
			a.Grants[0].Roles = []string{"Auditor"}
			a.Grants = append(a.Grants, api.Grant{
				NamespaceSelector: metav1.LabelSelector{MatchLabels: map[string]string{"tenant": "someone-else"}},
				Under:             []api.GrantRoot{{Path: Cluster1 + "/Resources/theirs"}}, Roles: []string{"TheirRole"},
			})
		})
		Await(suite.Client, t.account, HaveReason(api.ReasonParentNotFound, "theirs"))
		Expect(asJSON(t.awaitBudget(HaveField("Roles", []string{"Auditor"})))).NotTo(MatchRegexp("(?i)their|someone-else"))

		By("listing a granted pool before it exists")
		t.editAccount(func(a *api.VSphereAccountSpec) {
			a.Grants[0].Under = []api.GrantRoot{{Path: Cluster1 + "/Resources/later"}}
		})
		Await(t.Client, t.grant(), HaveReason(api.ReasonParentNotFound))
		t.VC.CreatePool(t.VC.Root(Cluster1), "later", CPUReservation(700))
		t.awaitBudget(HaveField("CPU", &api.BudgetRoom{Size: 700, Left: 700, Expandable: true}))

		By("keeping its last figures while vCenter is away")
		t.Sim.SetDown(true)
		away := Await(t.Client, t.grant(), HaveReason(api.ReasonUnreachable),
			HaveField("Status.Budgets", HaveEach(HaveField("CPU.Size", int64(700)))))
		Expect(asJSON(away)).NotTo(ContainSubstring("Secret"))
		t.Sim.SetDown(false)

		t.platform.Delete(t.account)
		t.AwaitGone(t.grant())
	})

	It("opens nothing when it is edited, forged or deleted", func() {
		grant := t.awaitBudget()
		forbidden := MatchError(apierrors.IsForbidden, "Forbidden")
		Expect(t.Client.Status().Update(ctx, grant)).To(forbidden)
		Expect(t.Client.Delete(ctx, grant)).To(forbidden)

		By("having an administrator widen it")
		grant.Status.Budgets[0].Path, grant.Status.Budgets[0].ID = Cluster0+"/Resources", t.VC.Root(Cluster0)
		Expect(suite.Client.Status().Update(ctx, grant)).To(Succeed())
		t.Await(t.Create(t.pool("outside").ParentPath(Cluster0)), HaveReason(api.ReasonNotGranted, "describe poolgrant "+t.account.Name))
		t.awaitBudget(HaveField("Path", budgetPath))

		By("having an administrator delete it")
		t.platform.Delete(grant)
		t.Ready(t.pool("inside"))
		Expect(t.awaitBudget().UID).NotTo(Equal(grant.UID))

		By("having an administrator make one where there is no grant, and one for no account")
		stranger := t.neighbour()
		stranger.awaitBudget()
		stranger.label("nobody")
		stranger.AwaitGone(stranger.grant())
		for _, name := range []string{t.account.Name, "no-such-account"} {
			forged := &api.PoolGrant{ObjectMeta: metav1.ObjectMeta{Namespace: stranger.Namespace, Name: name}}
			t.platform.CreateObject(forged)
			stranger.AwaitGone(forged)
		}
		stranger.Await(stranger.Create(stranger.pool("web")), HaveReason(api.ReasonNotGranted, "kubectl get poolgrants"))
		Expect(t.VC.Pools()).To(HaveLen(2))
	})

	It("lets the webhook warn of what is outside the grant, and still admit it", func() {
		t.awaitBudget()
		warningsOf := func(pool *PoolBuilder) string {
			output := Must(t.user.Kubectl(ctx, asJSON(pool.Build()), "create", "--dry-run=server", "-f", "-"))
			Expect(output.ExitCode).To(BeZero(), output.Stderr)
			return output.Stderr
		}
		Expect(warningsOf(t.pool("web").Tags("env/prod"))).To(BeEmpty())
		Expect(warningsOf(t.pool("web").ParentPath(Cluster0))).To(HavePrefix("Warning: NotGranted: spec.parentPath is outside"))
		t.label("nobody")
		Eventually(warningsOf).WithArguments(t.pool("web")).Should(ContainSubstring("has no grant for the namespace"))
	})
})
