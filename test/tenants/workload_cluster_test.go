package tenants

import (
	"os"
	"path/filepath"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = It("gives a tenant with only the edit role all that docs/workload-cluster.md promises", func() {
	const account = `CORP\shop-capi`
	t := newTenant()
	t.Sim.AddPrincipal(account, false)
	role := t.Sim.AddRole("ClusterNodes", "Resource.AssignVMToPool")
	t.editAccount(func(a *api.VSphereAccountSpec) {
		a.Grants[0].Roles, a.Grants[0].VMFolders = []string{"ClusterNodes"}, []string{"/DC0/vm/shop"}
	})
	t.platform.Edit(t.budget, func(p *PoolBuilder) { p.MemoryReservation(16384) })
	kubectl := func(stdin string, args ...string) string { return Must(t.user.Kubectl(ctx, stdin, args...)).Stdout }

	By("finding the account and the budget")
	t.awaitBudget(HaveField("Memory.Left", int64(16384)), HaveField("VMFolders", HaveLen(1)))
	accountName := kubectl("", "get", "poolgrants", "-o", "jsonpath={.items[0].metadata.name}")

	By("applying the page's Pool, which has no parent")
	page := string(Must(os.ReadFile(filepath.Join(suite.Root, "docs", "workload-cluster.md"))))
	manifest := regexp.MustCompile("(?s)```yaml\n(apiVersion: resource.*?)```").FindStringSubmatch(page)[1]
	manifest = regexp.MustCompile(`, namespace: shop`).ReplaceAllString(manifest, "")
	kubectl(regexp.MustCompile(`accountRef: \{name: shop`).ReplaceAllString(manifest, "accountRef: {name: "+accountName), "apply", "-f",
		"-")
	pool, published := t.Await(t.pool("prod").Build(), BeReady()), configMap(t.Namespace, "prod-vsphere")
	Expect(Latest(t.Client, published)()).To(HaveField("Data", Equal(map[string]string{
		"server": t.Sim.URL().Host, "datacenter": "DC0", "cluster": Cluster0,
		"resourcePool": budgetPath + "/prod", "resourcePoolID": pool.Status.ID, "folder": "/DC0/vm/shop/prod",
	})))
	folder := t.Sim.MustFind("/DC0/vm/shop/prod")
	for _, object := range []sim.Ref{folder, sim.PoolRef(pool.Status.ID)} {
		Expect(t.Sim.Permissions(object)).To(ConsistOf(And(entry(account, role), HaveField("Propagate", true))))
	}

	By("going on after the platform team renames the budget")
	t.platform.Edit(t.budget, func(p *PoolBuilder) { p.Name("retail") })
	Await(t.Client, published, HaveField("Data", HaveKeyWithValue("resourcePool", Cluster0+"/Resources/retail/prod")))
	t.Edit(pool, func(p *PoolBuilder) { p.CPUReservation(5000) })
	t.Await(pool, BeReady(), HaveField("Status.ID", pool.Status.ID))
	t.awaitBudget(HaveField("Path", Cluster0+"/Resources/retail"), HaveField("CPU.Left", int64(3000)))

	t.Delete(pool)
	t.AwaitGone(pool)
	Expect(t.Sim.Permissions(folder)).To(BeEmpty())
	if suite.HasControllerManager {
		t.AwaitGone(published)
	}
})
