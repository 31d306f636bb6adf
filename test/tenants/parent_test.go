package tenants

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = It("puts a Pool with no parent in the one budget, where a second grant and a rebuild leave it", func() {
	t := newTenant()
	Expect(t.Client.Create(ctx, t.Pool("own").NoParent().Build())).To(MatchError(ContainSubstring("exactly one of parentPath")))
	manifest := t.pool("web").NoParent()
	web := t.Ready(manifest)
	Expect(web.Status.Path).To(Equal(budgetPath + "/web"))

	By("granting a second pool, ahead of the first")
	t.editAccount(func(a *api.VSphereAccountSpec) {
		a.Grants[0].Under = append([]api.GrantRoot{{Path: Cluster0}}, a.Grants[0].Under...)
	})
	Await(t.Client, t.grant(), HaveField("Status.BudgetCount", BeEquivalentTo(2)))
	t.Await(t.Create(t.pool("db").NoParent()), HaveReason(api.ReasonParentRequired, budgetPath, "parentPath"))
	t.VC.Move(web.Status.ID, t.VC.Root(Cluster0))
	Eventually(t.VC.Pools).Should(HaveKeyWithValue("DC0_C0/budget/web", web.Status.ID), "a move in vCenter is drift")

	By("applying it to a cluster that has lost its status")
	t.LosePools()
	rebuilt := t.Ready(manifest)
	Expect(rebuilt.Status).To(And(HaveField("ID", web.Status.ID), HaveField("Budget.PoolRef.Name", "budget")))

	By("withdrawing its budget, and leaving the namespace another")
	t.editAccount(func(a *api.VSphereAccountSpec) { a.Grants[0].Under = []api.GrantRoot{{Path: Cluster1}} })
	t.Await(rebuilt, HaveReason(api.ReasonNotGranted))
	Expect(t.VC.Pools()).To(HaveKeyWithValue("DC0_C0/budget/web", web.Status.ID))
})
