package operations

import (
	"encoding/json"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = It("rebuilds a lost cluster as docs/rebuild.md says", func() {
	old := suite.NewEnv()
	operator := startOperator(sandbox.NoWebhook)
	shop, web, db := old.Pool("shop"), old.Pool("web").ParentRef("shop").CPULimit(1000), old.Pool("db").ParentRef("shop")
	old.Ready(shop)
	old.Ready(db)
	webID := old.Ready(web).Status.ID
	Must(old.Sim.AddVM(sim.PoolRef(webID), "web-1"))
	pools := old.VC.Pools()

	By("finding the instance, in vCenter as in the cluster")
	instance, _, _ := strings.Cut(old.VC.Pool(webID).Owner(), "/")
	Expect(Must(suite.Kubectl(ctx, "", "-n", sandbox.Namespace, "get", "configmap", "poolwright", "-o",
		"jsonpath={.data.instance}")).Stdout).To(Equal(instance))
	Expect(operator.Stop()).To(Succeed())
	old.Sim.ResetStats()
	writes := len(old.VC.Writes())

	By("applying the manifests, one changed meanwhile, to a new cluster that lacks the instance")
	cluster := Must(sandbox.Start(ctx, sandbox.Options{
		NoVCenter: true, NoControllerManager: true,
		Operator: sandbox.OperatorOptions{Flags: []string{sandbox.NoWebhook, sandbox.NoLeaderElection}},
	}))
	DeferCleanup(cluster.Stop)
	restartWith := func(flags ...string) {
		cluster.Operator.Options.Flags = append(flags, sandbox.NoWebhook, sandbox.NoLeaderElection)
		Expect(cluster.Operator.Restart(ctx)).To(Succeed())
	}
	Expect(cluster.Client.Create(ctx, &core.Namespace{ObjectMeta: metav1.ObjectMeta{Name: old.Namespace}})).To(Succeed())
	Expect(cluster.Client.Create(ctx, old.Secret())).To(Succeed())
	for _, pool := range []*PoolBuilder{web.CPULimit(2000), db, shop} {
		Must(cluster.Kubectl(ctx, string(Must(json.Marshal(pool.Build()))), "apply", "-f", "-"))
	}
	Await(cluster.Client, shop.Build(), HaveReason(api.ReasonOwnedElsewhere, "--instance="+instance))

	By("looking first, read-only")
	restartWith("--instance="+instance, "--read-only")
	Expect(Await(cluster.Client, db.Build(), BeReady()).Status.ID).To(Equal(pools["DC0_C0/shop/db"]))
	Await(cluster.Client, web.Build(), HaveReason(api.ReasonPaused, "cpuLimit"))
	Expect(old.VC.Writes()).To(HaveLen(writes))

	By("letting it write")
	restartWith("--instance=" + instance)
	Expect(Await(cluster.Client, web.Build(), BeReady()).Status.ID).To(Equal(webID))
	Expect(old.VC.Pool(webID)).To(And(HaveField("CPU.Limit", BeEquivalentTo(2000)), HaveField("VMs", HaveLen(1))))
	Expect(old.VC.Pools()).To(Equal(pools))
})
