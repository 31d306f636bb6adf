package plugin_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("plan --prune", func() {
	var e env
	BeforeEach(func() { e = env{suite.NewEnv()} })
	pool := func(name string) *harness.PoolBuilder { return e.Pool(name).Label("app", "shop") }
	prune := func(code int, files string, flags ...string) string {
		GinkgoHelper()
		return e.run(code, files, append([]string{"plan", "-f", "-", "--prune"}, flags...)...).Stdout
	}

	It("shows what each deletion destroys and waits for, and kubectl's pruning then does just that", func() {
		kept := manifests(pool("kept"))
		e.apply(kept, pool("parent"), pool("child").ParentRef("parent"), pool("busy"), pool("left").OnDelete(api.TerminationPolicyOrphan),
			e.Pool("unlabelled"))
		busy := e.Await(pool("busy").Build(), harness.BeReady())
		harness.Must(e.Sim.AddVM(sim.PoolRef(busy.Status.ID), "db-1"))
		e.Sim.ResetStats()

		Expect(e.plan(0, kept)).To(HavePrefix("No changes"))
		Expect(prune(1, kept, "-l", "app=shop")).To(And(
			haveLine("- Pool", "parent: destroy "+root0+"/parent"), haveLine("- Pool", "child: destroy "+root0+"/parent/child"),
			haveLine("busy: waits"), haveLine("NotEmpty", "db-1"), haveLine("left: let the object go"),
			Not(ContainSubstring("unlabelled")), HaveSuffix("Plan: 2 to destroy, 1 to release, 1 waiting, 1 unchanged.\n")))
		Expect(prune(1, kept, "--all")).To(haveLine("unlabelled: destroy"))
		Expect(e.VC.Writes()).To(BeEmpty())

		harness.Must(e.Kubectl(kept, "apply", "-f", "-", "--prune", "-l", "app=shop", "--wait=false",
			"--prune-allowlist", api.SchemeGroupVersion.String()+"/Pool"))
		Eventually(e.VC.Pools).Should(And(HaveLen(4), HaveKey("DC0_C0/kept"), HaveKey("DC0_C0/busy"), HaveKey("DC0_C0/left")))
	})

	It("follows a set to its members, and refuses what may not be deleted", func() {
		set := &api.PoolSet{ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: "batch"}, Spec: decode[api.PoolSetSpec](`
selector: {matchLabels: {app: batch}}
clusterAffinity: {clusterNames: [DC0_C1]}
template: {metadata: {labels: {app: batch}}, spec: {providerRef: {name: vcenter}, resource: {name: batch}}}`)}
		child, guarded := pool("child").ParentRef("parent"), pool("guarded").OnDelete(api.TerminationPolicyDoNotTerminate)
		e.apply(set, pool("parent"), child, guarded)
		e.awaitSet(set.Name)

		Expect(prune(0, manifests(set, pool("parent"), child, guarded), "--all")).To(HavePrefix("No changes"))
		Expect(prune(2, manifests(child), "--all")).To(And(
			haveLine("- PoolSet", "batch: delete the object"), haveLine("destroy "+harness.Cluster1+"/Resources/batch (set batch)"),
			haveLine("guarded: refused"), haveLine("DoNotTerminate"), haveLine("parent: waits"), haveLine("Pool child stays")))
	})

	It("needs files, and one of -l and --all", func() {
		for message, args := range map[string][]string{
			"--prune needs -f":      {"--prune", "--all"},
			"either -l or --all":    {"--prune", "-f", "-"},
			"--all is for --prune":  {"--all", "-f", "-"},
			"files hold no objects": {"--prune", "--all", "-f", "-"},
		} {
			Expect(e.run(2, "", append([]string{"plan"}, args...)...).Stderr).To(ContainSubstring(message))
		}
	})
})
