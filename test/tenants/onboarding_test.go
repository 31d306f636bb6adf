package tenants

import (
	"os"
	"path/filepath"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = It("onboards a team with the one commit in docs/tenants.md, holds it to its budget, and removes it", func() {
	if !suite.HasControllerManager {
		Skip("without kube-controller-manager no namespace is ever deleted")
	}
	page := Must(os.ReadFile(filepath.Join(suite.Root, "docs", "tenants.md")))
	blocks := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	commit, firstPool := blocks[0][1], blocks[1][1]

	platform := suite.NewEnvIn(sandbox.Namespace, NewVCenter())
	platform.Sim.AddPrincipal(`CORP\shop-devs`, true)
	role := platform.Sim.AddRole("PoolUser", "Resource.AssignVMToPool")
	Must(suite.Kubectl(ctx, commit, "apply", "-f", "-"))
	budget, account := APool(sandbox.Namespace, "shop").Build(), &api.VSphereAccount{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}

	By("building a tree as a member of the team, without waiting for the budget")
	config := rest.CopyConfig(suite.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: "ann", Groups: []string{"shop-devs"}}
	team := *platform
	team.Namespace, team.Client = "shop", Must(client.NewWithWatch(config, client.Options{Scheme: suite.Client.Scheme()}))
	Eventually(func() (sandbox.Output, error) {
		return suite.Kubectl(ctx, firstPool, "--as=ann", "--as-group=shop-devs", "apply", "-f", "-")
	}).Should(HaveField("ExitCode", 0))
	front := team.Ready(team.Pool("front").Account("shop").ParentRef("web").CPUReservation(1000))
	Expect(front.Status.Path).To(Equal(Cluster0 + "/Resources/shop/web/front"))
	budget = platform.Await(budget, BeReady())
	Await(suite.Client, account, BeReady())
	Expect(platform.Sim.Permissions(sim.PoolRef(budget.Status.ID))).To(ConsistOf(entry(`CORP\shop-devs`, role)))

	By("asking for more than is left")
	batch := team.Create(team.Pool("batch").Account("shop").ParentPath(budget.Status.Path).CPUReservation(7000))
	batch = team.Await(batch, HaveReason(api.ReasonInsufficientResources, "shop", "7000"))
	GinkgoWriter.Println(Message(batch, api.ConditionReady))

	By("finding no way to raise the budget")
	forbidden := MatchError(apierrors.IsForbidden, "Forbidden")
	Expect(team.Client.Update(ctx, budget)).To(forbidden)
	Expect(team.Client.Delete(ctx, account)).To(forbidden)
	Expect(team.Client.Get(ctx, client.ObjectKeyFromObject(platform.Secret()), &core.Secret{})).To(forbidden)
	Expect(team.Client.Status().Update(ctx, front)).To(forbidden)
	Expect(team.Client.Update(ctx, &core.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}})).To(forbidden)
	team.Await(team.Create(team.Pool("raise").Account("shop").Name("shop").ID(budget.Status.ID).CPUReservation(20000)),
		HaveReason(api.ReasonNotGranted))
	Expect(platform.VC.Pool(budget.Status.ID).CPU.Reservation).To(BeEquivalentTo(8000))

	By("having the platform team raise it")
	platform.Edit(budget, func(p *PoolBuilder) { p.CPUReservation(9000) })
	team.Await(batch, BeReady())

	By("removing everything at once, the Secret too")
	platform.Delete(platform.Secret())
	Must(suite.Kubectl(ctx, commit, "delete", "--timeout=2m", "-f", "-"))
	platform.AwaitGone(platform.Secret())
	Expect(platform.VC.Pools()).To(BeEmpty())
	Eventually(platform.VC.Stats).Should(HaveField("Sessions", 0))
})
