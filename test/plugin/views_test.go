package plugin_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbac "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/internal/plugin/views"
	"github.com/poolwright/poolwright/test/harness"
)

const policyAndSet = `apiVersion: resource.vsphere.kubeform.com/v1alpha1
kind: PlacementPolicy
metadata: {name: spread}
spec:
  plugins: [{name: LeastAllocated, weight: 2}]
---
apiVersion: resource.vsphere.kubeform.com/v1alpha1
kind: PoolSet
metadata: {name: shop}
spec:
  selector: {matchLabels: {app: shop}}
  clusterAffinity: {exclude: [DC0_C2]}
  clusters: 2
  policyRef: {name: spread}
  division: Divided
  template:
    metadata: {labels: {app: shop}}
    spec:
      providerRef: {name: vcenter}
      resource: {name: shop, cpuReservation: 3000}
`

func (e env) awaitSet(name string) *api.PoolSet {
	GinkgoHelper()
	set := &api.PoolSet{ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: name}}
	// Without a garbage collector the members stay, for the Env to remove.
	DeferCleanup(func() { e.Delete(set); e.AwaitGone(set) })
	return harness.Await(e.Client, set, harness.BeReady())
}

var _ = Describe("list and describe", Ordered, func() {
	var e env
	BeforeAll(func() {
		e = env{suite.NewEnv()}
		e.apply(policyAndSet, e.Pool("web").NoParent().With(func(p *api.Pool) {
			p.Spec.Placement = &api.Placement{PolicyRef: &api.Reference{Name: "spread"}}
		}),
			e.Pool("api").ParentRef("web").CPULimit(2000))
		e.awaitSet("shop")
		e.Await(e.Create(e.Pool("lost").ParentPath("/typo")), harness.HaveReason(api.ReasonParentNotFound))
	})
	names := func(args ...string) (found []string) {
		GinkgoHelper()
		list := decode[views.List](e.run(0, "", append([]string{"list", "-o", "json"}, args...)...).Stdout)
		for _, item := range list.Items {
			found = append(found, item.Name[:min(len(item.Name), 11)])
		}
		return append(found, fmt.Sprint("of ", list.ListMeta.TotalItems))
	}

	It("lists the three kinds", func() {
		Expect(e.run(0, "", "list").Stdout).To(And(
			haveLine("lost", "InProgress", "ParentNotFound"), haveLine("shop-dc0-c1", "Current", "1500", "shop", harness.Cluster1),
			haveLine("shop", "2/2", "Divided/Weights", "spread", "the best 2 of: every cluster except DC0_C2"),
			MatchRegexp(`spread .* 1 +1 +Never .* LeastAllocated`), HaveSuffix("Total: 7\n")))
	})

	It("filters, sorts on several keys, and counts before it pages", func() {
		Expect(names("pools", "--filter-by", "phase=Current,name=dc0")).To(Equal([]string{"shop-dc0-c0", "shop-dc0-c1", "of 2"}))
		Expect(names("pools", "--sort-by", "-phase,-name", "--items-per-page", "3")).
			To(Equal([]string{"lost", "web", "shop-dc0-c1", "of 5"}))
		Expect(names("pools", "--sort-by", "d,phase,d,name", "--items-per-page", "3", "--page", "2")).
			To(Equal([]string{"shop-dc0-c0", "api", "of 5"}))
		Expect(names("-l", "app=shop", "-A", "--filter-by", "namespace,"+e.Namespace)).To(HaveLen(3))
	})

	It("describes a set, a policy and a Pool", func() {
		Expect(e.run(0, "", "describe", "set", "shop").Stdout).To(And(
			haveLine("Cluster affinity:", "except DC0_C2"), haveLine("Policy:", "spread"), haveLine("shop-dc0-c0", cluster0, "1500",
				"Current"), haveLine("SuccessfulCreatePool")))
		Expect(e.run(0, "", "describe", "policy/spread").Stdout).
			To(And(haveLine("LeastAllocated, weight 2"), haveLine("web", "Current"), haveLine("shop", "2/2")))
		Expect(e.run(0, "", "describe", "web").Stdout).
			To(And(haveLine("chosen by the policy spread"), haveLine("api", "/web/api"), haveLine("Created")))
		Expect(decode[views.Detail](e.run(0, "", "describe", "policy", "spread", "-o", "yaml").Stdout).Policy.Pools).
			To(Equal([]string{"web"}))
		Expect(e.run(1, "", "describe", "set", "typo").Stderr).To(ContainSubstring("not found"))
	})

	It("lists what the user may not read beside the rest, once", func() {
		user := harness.Must(suite.NewUser(ctx, e.Namespace, sandbox.Rights{Namespace: e.Namespace, Rules: []rbac.PolicyRule{
			{APIGroups: []string{api.SchemeGroupVersion.Group}, Resources: []string{
				"poolsets", "placementpolicies",
			}, Verbs: []string{"get", "list"}},
		}}))
		list := decode[views.List](runAs(user, 0, "", "list", "-o", "json").Stdout)
		Expect(list.Items).To(HaveLen(2))
		Expect(list.Errors).To(ConsistOf(haveLine(`cannot list resource "pools"`)))
		Expect(runAs(user, 0, "", "list", "sets", "-A").Stdout).To(And(haveLine("shop", "2/2"), haveLine("Error:", "at the cluster scope")))
		Expect(runAs(user, 0, "", "describe", "set", "shop").Stdout).
			To(And(haveLine("shop-dc0-c0", "1500"), haveLine("Error:", `"pools"`), haveLine("Error:", `"events"`)))
		Expect(runAs(user, 1, "", "describe", "web").Stderr).To(ContainSubstring("you may not get pools"))
	})

	It("runs under kubectl, and completes names", func() {
		dir := GinkgoT().TempDir()
		Expect(os.Symlink(harness.Must(suite.PluginBinary(ctx)), filepath.Join(dir, "kubectl-pool"))).To(Succeed())
		cmd := exec.CommandContext(ctx, filepath.Join(suite.Programs, "kubectl"), "pool", "list", "sets", "-n", e.Namespace, "--kubeconfig",
			suite.Kubeconfig)
		cmd.Env = []string{"PATH=" + dir, "HOME=" + dir}
		Expect(harness.Must(sandbox.Run(cmd, "")).Stdout).To(HaveSuffix("Total: 1\n"))

		Expect(runAs(suite.User, 0, "", "__complete", "-n", e.Namespace, "top", "w").Stdout).To(HavePrefix("web\n:"))
		Expect(runAs(suite.User, 0, "", "__complete", "-n", e.Namespace, "describe", "set", "").Stdout).To(HavePrefix("shop\n:"))
		Expect(runAs(suite.User, 0, "", "__complete", "-n", e.Namespace, "tree", "--secret", "").Stdout).To(HavePrefix("vcenter\n:"))
	})
})
