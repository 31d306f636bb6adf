// Package kubeform_test follows docs/from-kubeform.md on a cluster that Kubeform has left, and then docs/leaving.md.
package kubeform_test

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/yaml"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/internal/plugin/cmd/plan"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

func TestKubeform(t *testing.T) { harness.Run(t, "Kubeform") }

var (
	suite = harness.NewSuite(sandbox.Options{NoInstall: true, NoControllerManager: true, NoVCenter: true})
	ctx   = context.Background()
)

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// follow runs the nth shell block under a heading of a page, in a scratch copy of the clone's top.
func follow(page, heading string, n int) sandbox.Output {
	GinkgoHelper()
	_, section, _ := strings.Cut(string(harness.Must(os.ReadFile(filepath.Join(suite.Root, "docs", page)))), "\n## "+heading)
	section, _, _ = strings.Cut(section, "\n## ")
	blocks := shellBlock.FindAllStringSubmatch(section, -1)
	Expect(len(blocks)).To(BeNumerically(">", n), "%s has no such block under %q", page, heading)

	dir := GinkgoT().TempDir()
	Expect(os.CopyFS(filepath.Join(dir, "config"), os.DirFS(filepath.Join(suite.Root, "config")))).To(Succeed())
	Expect(os.Symlink(harness.Must(suite.PluginBinary(ctx)), filepath.Join(dir, "kubectl-pool"))).To(Succeed())
	cmd := suite.Command(ctx, "sh", "-ec", "PATH=$PWD:$PATH\n"+blocks[n][1])
	cmd.Dir = dir
	out, _ := sandbox.Run(cmd, "")
	GinkgoWriter.Printf("%s%s%s", blocks[n][1], out.Stdout, out.Stderr)
	return out
}

func step(heading string, n int) string {
	GinkgoHelper()
	out := follow("from-kubeform.md", heading, n)
	Expect(out.ExitCode).To(BeZero(), out.Stderr)
	return out.Stdout
}

var _ = Describe("moving from Kubeform", Ordered, func() {
	var c *cluster
	var before map[string]*harness.LivePool
	BeforeAll(func() {
		c, before = layOut(), map[string]*harness.LivePool{}
		for _, id := range c.vc.Pools() {
			before[id] = c.vc.Pool(id)
		}
	})
	await := func(name string, matchers ...OmegaMatcher) *api.Pool {
		GinkgoHelper()
		return harness.Await(suite.Client, c.pools[name], matchers...)
	}
	awaitGone := func(name string) {
		GinkgoHelper()
		Eventually(func() error { _, err := harness.Latest(suite.Client, c.pools[name])(); return err }).
			Should(MatchError(apierrors.IsNotFound, "IsNotFound"), name)
	}
	patch := func(name, json string) error {
		_, err := suite.Kubectl(ctx, "", "-n", c.pools[name].Namespace, "patch", "pool", name, "--type=merge", "-p", json)
		return err
	}
	takenOver := []string{"agrees", "child", "state-only", "no-state"}
	stopped := map[string]api.Reason{
		"drifted": api.ReasonTakeoverWouldChange, "omitted": api.ReasonTakeoverWouldChange, "attributes": api.ReasonTakeoverWouldChange,
		"invalid": api.ReasonInvalidSpec, "removed": api.ReasonNotFound, "leaked": api.ReasonAlreadyExists,
		"deleted-full": api.ReasonNotEmpty,
	}

	It("shows it all beforehand, on Kubeform's CRD", func() {
		out := follow("from-kubeform.md", "1.", 0)
		Expect(out.ExitCode).To(Equal(2))
		for _, phrase := range []string{
			"agrees as it is", "cpuLimit: 500 -> 2000", "memoryLimit: 8192 -> -1", "No controller has made a pool",
			"was deleted under Kubeform", `the VM "straggler"`,
			"kubectl delete validatingwebhookconfiguration resource-vsphere-kubeform-com", "Poolwright has not run",
		} {
			Expect(out.Stdout).To(ContainSubstring(phrase))
		}

		var report plan.Report
		out, _ = suite.Plugin(ctx, "", "plan", "-A", "-o", "yaml")
		Expect(yaml.Unmarshal([]byte(out.Stdout), &report)).To(Succeed())
		want := map[string]string{
			"skipped": "create", "unwanted": "create", "deleted": "destroy", "deleted-kept": "destroy", "deleted-gone": "release",
		}
		for _, name := range takenOver {
			want[name] = "take over"
		}
		for name, reason := range stopped {
			want[name] = string(reason)
		}
		got := map[string]string{}
		for _, item := range report.Items {
			if got[item.Name] = string(item.Action); item.Refusal != nil {
				got[item.Name] = string(item.Refusal.Reason)
			}
		}
		Expect(got).To(Equal(want))
		Expect(harness.Must(suite.Plugin(ctx, "", "tree", "-n", "demo")).Stdout).To(ContainSubstring("demo/agrees"))
		Expect(harness.Must(suite.Plugin(ctx, "", "list", "-A")).Stdout).To(HaveSuffix("Total: 16\n"))
		Expect(c.vc.Writes()).To(BeEmpty())
	})

	It("can edit Pools only once Kubeform's webhook is gone", func() {
		touch := func() error { return patch("agrees", `{"metadata":{"labels":{"touched":"yes"}}}`) }
		Expect(touch()).To(MatchError(ContainSubstring("pool.resource.vsphere.kubeform.com")))
		step("2.", 0)
		Eventually(touch).Should(Succeed())
	})

	It("applies the CRDs over Kubeform's, with the objects in place", func() {
		step("3.", 0)
		Eventually(func() error { return patch("deleted-kept", `{"spec":{"terminationPolicy":"Orphan"}}`) }).Should(Succeed())
		Expect(suite.Client.Delete(ctx, c.pools["unwanted"])).To(Succeed())
		await("agrees", HaveField("UID", c.pools["agrees"].UID), HaveField("Spec", c.pools["agrees"].Spec))
	})

	It("does what the plan said", func() {
		step("4.", 0)
		Expect(suite.WaitForCRDs(ctx)).To(Succeed())
		Expect(suite.RouteWebhook(ctx)).To(Succeed())
		harness.Must(suite.StartOperator(ctx, sandbox.OperatorOptions{}))

		for _, name := range takenOver {
			pool := await(name, harness.BeReady())
			Expect(pool.Status.ID).To(Equal(c.id(name)))
			Expect(pool.Finalizers).To(ConsistOf(api.Finalizer))
			Expect(pool.Spec).To(Equal(c.pools[name].Spec))
			Expect(c.vc.Pool(pool.Status.ID).Owner()).To(HaveSuffix("/demo/" + name))
		}
		for name, reason := range stopped {
			await(name, harness.HaveReason(reason))
		}
		await("skipped", harness.BeReady())
		for _, name := range []string{"deleted", "deleted-kept", "deleted-gone"} {
			awaitGone(name)
		}
		Expect(step("4.", 1)).To(MatchRegexp(`agrees +Current`))

		By("changing nothing else in vCenter")
		Expect(c.vc.Pool(c.id("deleted"))).To(BeNil())
		delete(before, c.id("deleted"))
		for id, was := range before {
			now := c.vc.Pool(id)
			delete(now.Attributes, harness.OwnerAttribute)
			Expect(now).To(Equal(was))
		}
		Expect(c.vc.Pools()).To(HaveLen(len(before) + 1))
		for _, write := range c.vc.Writes() {
			Expect(write.Method).To(BeElementOf("AddCustomFieldDef", "SetField", "CreateResourcePool", "Destroy_Task"))
		}
	})

	It("goes on with each remedy of the manual", func() {
		Expect(patch("omitted", `{"spec":{"resource":{"memoryLimit":8192}}}`)).To(Succeed())
		Expect(patch("invalid", `{"spec":{"resource":{"cpuShares":null}}}`)).To(Succeed())
		Expect(patch("leaked", `{"spec":{"takeoverPolicy":"ByName"}}`)).To(Succeed())
		Expect(patch("removed", `{"spec":{"state":null,"resource":{"id":null}}}`)).To(Succeed())
		for _, name := range []string{"drifted", "attributes"} {
			words := strings.Fields(harness.Message(await(name), api.ConditionReady))
			Expect(patch(name, `{"metadata":{"annotations":{"`+api.ConfirmAnnotation+`":"`+words[len(words)-1]+`"}}}`)).To(Succeed())
		}
		straggler := sim.Ref{Type: "VirtualMachine", Value: c.vc.Pool(c.id("deleted-full")).VMs[0]}
		c.vc.MoveInto(c.id("agrees"), straggler)

		for _, name := range []string{"omitted", "invalid", "leaked", "removed", "drifted", "attributes"} {
			await(name, harness.BeReady(), HaveField("Finalizers", ConsistOf(api.Finalizer)))
		}
		awaitGone("deleted-full")
		Expect(c.vc.Pool(c.id("deleted-full"))).To(BeNil())
		Expect(c.vc.Pool(c.id("drifted")).CPU.Limit).To(BeEquivalentTo(2000))
		Expect(c.vc.Pool(c.id("omitted")).Memory.Limit).To(BeEquivalentTo(8192))
		Expect(harness.Must(suite.Plugin(ctx, "", "plan", "-A")).Stdout).To(Equal("No changes: 11 objects checked.\n"))
	})

	It("leaves again, and takes only its marks along", func() {
		pools := c.vc.Pools()
		c.vc.Sim.ResetStats()
		for _, heading := range []string{"1.", "3."} {
			out := follow("leaving.md", heading, 0)
			Expect(out.ExitCode).To(BeZero(), out.Stderr)
		}
		Expect(harness.Must(suite.Kubectl(ctx, "", "get", "pools", "-A", "-o", "name")).Stdout).To(BeEmpty())
		Expect(c.vc.Pools()).To(Equal(pools))
		for _, id := range pools {
			Expect(c.vc.Pool(id).Owner()).To(BeEmpty())
		}
		Expect(c.vc.Writes()).To(HaveEach(HaveField("Method", "SetField")))
	})
})
