package cluster

import (
	"net"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	core "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

// tenant is the namespace of the Pools.
const tenant = "poolwright-test"

var _ = Describe("On real nodes, Poolwright", Ordered, func() {
	var vc *VCenter
	var web *api.Pool
	ready := func(b *PoolBuilder) *api.Pool {
		GinkgoHelper()
		pool := b.Build()
		Eventually(cluster.Create).WithArguments(ctx, pool).Should(Succeed())
		return Await(cluster, pool, BeReady())
	}
	// undoesDrift shows that some replica leads and works.
	undoesDrift := func() {
		GinkgoHelper()
		vc.Configure(web.Status.ID, CPULimit(500))
		Eventually(vc.Get(web.Status.ID)).Should(HaveField("CPU.Limit", int64(3000)))
	}
	pool := func(args ...string) (string, error) { return run("", plugin, append(args, "--namespace", tenant)...) }
	awaitWebhook := func() {
		GinkgoHelper()
		Eventually(pool).WithArguments("check", "--webhook").Should(MatchRegexp(`ok +webhook`))
	}

	BeforeAll(func() {
		vc = NewVCenter(sim.Options{Listen: net.JoinHostPort(os.Getenv("HOST_ADDRESS"), "0")})
		kubectl("create", "namespace", tenant)
		DeferCleanup(removeEverything)
		Expect(cluster.Create(ctx, sandbox.Secret(tenant, SecretName, vc.Sim))).To(Succeed())
	})
	JustAfterEach(showOperatorOnFailure)

	It("installs by kustomize, and starts with no error", func() {
		Must(run(manifest, "kubectl", "apply", "-f", "-"))
		awaitRollout()
		expectCleanFirstStart()
	})

	It("makes pools, and undoes an edit in vCenter", func() {
		web = ready(APool(tenant, "web").CPULimit(3000))
		ready(APool(tenant, "child").ParentRef("web"))
		Expect(vc.Pools()).To(HaveLen(2))
		undoesDrift()
	})

	It("answers through its webhook", func() {
		awaitWebhook()
		Expect(cluster.Create(ctx, APool(tenant, "bad").Tags("bare").Build(), client.DryRunAll)).
			To(MatchError(ContainSubstring("admission webhook")))
	})

	It("is seen by the plugin", func() {
		Expect(pool("list")).To(MatchRegexp(`web .*Synced`))
		Expect(pool("tree")).To(ContainSubstring(tenant + "/child"))
		Expect(pool("plan")).Error().NotTo(HaveOccurred())
		versions := Must(pool("version"))
		GinkgoWriter.Print(versions)
		Expect(versions).To(MatchRegexp(`(?m)^Operator: +\S+$`))
	})

	It("serves metrics to a token that may read them, and to no other", func() {
		kubectl("create", "serviceaccount", "scraper", "--namespace", tenant)
		kubectl("create", "clusterrolebinding", tenant, "--clusterrole=poolwright-metrics-reader", "--serviceaccount="+tenant+":scraper")
		scrape := metricsOf(leader())
		Eventually(scrape).WithArguments(strings.TrimSpace(kubectl("create", "token", "scraper", "--namespace", tenant))).
			Should(ContainSubstring(`pool_namespace=%q,reason="Synced"} 2`, tenant))
		Expect(scrape("wrong")).To(ContainSubstring("Unauthorized"))
	})

	It("fails over when the leader is killed", func() {
		killed := leader()
		system("delete", "pod", killed, "--force", "--grace-period=0")
		Eventually(leader).ShouldNot(BeElementOf("", killed))
		undoesDrift()
		awaitRollout()
	})

	It("is removed with its empty pools", func() {
		kubectl("delete", "pools", "--all", "--namespace", tenant, "--timeout="+patience.String())
		Expect(vc.Pools()).To(BeEmpty())
		Await(cluster, sandbox.Secret(tenant, SecretName, vc.Sim), HaveField("Finalizers", BeEmpty()))
		Must(run(manifest, "kubectl", "delete", "-f", "-", "--timeout="+patience.String()))
		Expect(crds()).To(BeEmpty())
	})

	It("installs by Helm, on the port that private GKE admits", func() {
		helm("install", "poolwright", chart, "--create-namespace", "--set", "image.repository="+repository, "--set-string",
			"image.tag="+tag,
			"--set", "webhook.port=10250")
		awaitRollout()
		expectCleanFirstStart()
		awaitWebhook()
		web = ready(APool(tenant, "web").CPULimit(3000))
	})

	It("is upgraded to the node's network, keeps its certificate and writes nothing to vCenter", func() {
		certificate := func() string { return system("get", "secret/poolwright-webhook-cert", "-o=jsonpath={.data}") }
		before, writes := certificate(), len(vc.Writes())
		// One replica, as a second would need a second node for the same ports.
		helm("upgrade", "poolwright", chart, "--reset-then-reuse-values",
			"--set", "hostNetwork=true,replicas=1,webhook.port=19443,metrics.port=18443,health.port=18081")
		Eventually(pods).Should(ConsistOf(HaveField("Spec.HostNetwork", true)))
		awaitRollout()
		awaitWebhook()
		unchanged := certificate() == before // A matcher would print the Secret.
		Expect(unchanged).To(BeTrue(), "the certificate changed")

		// Once the new pod has undone an edit, it has been through the Pool, and that repair must be its only write.
		undoesDrift()
		Expect(vc.Writes()).To(HaveLen(writes + 1))
	})

	It("is uninstalled, and leaves the Pool and its pool", func() {
		live := vc.Pool(web.Status.ID)
		helm("uninstall", "poolwright")
		Eventually(pods).Should(BeEmpty())
		Expect(Latest(cluster, web)()).To(HaveField("DeletionTimestamp", BeNil()))
		Expect(vc.Pool(web.Status.ID)).To(Equal(live))

		out, err := pool("check", "--webhook")
		Expect(err).To(HaveOccurred())
		Expect(out).To(MatchRegexp(`failed +webhook`))
	})
})

// removeEverything leaves the cluster as it was, wherever the specs stopped. The operator goes first, so that it
// cannot put back the finalizers that are then removed by hand.
func removeEverything() {
	timeout := "--timeout=" + patience.String()
	kubectl("delete", "namespace", sandbox.Namespace, "--ignore-not-found", timeout)
	const letGo = `--patch={"metadata":{"finalizers":null}}`
	if len(crds()) > 0 {
		for _, pool := range strings.Fields(kubectl("get", "pools."+api.SchemeGroupVersion.Group, "--namespace", tenant, "-o=name")) {
			kubectl("patch", pool, "--namespace", tenant, "--type=merge", letGo)
		}
	}
	var secrets core.SecretList
	Expect(cluster.List(ctx, &secrets, client.InNamespace(tenant))).To(Succeed())
	for _, secret := range secrets.Items {
		kubectl("patch", "secret", secret.Name, "--namespace", tenant, "--type=merge", letGo)
	}
	kubectl("delete", "namespace/"+tenant, "clusterrolebinding/"+tenant, "--ignore-not-found", timeout)
	Must(run(manifest, "kubectl", "delete", "-f", "-", "--ignore-not-found", timeout))
}
