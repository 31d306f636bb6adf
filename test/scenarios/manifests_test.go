package scenarios

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = DescribeTable("The samples turn Ready with only address, credentials and parent id changed",
	func(verb ...string) {
		e.Delete(e.Secret())
		adapt := strings.NewReplacer(
			"vcenter.example.com", e.Sim.URL().Host, "poolwright@vsphere.local", sim.DefaultUser,
			"password: replace-me", fmt.Sprintf("password: %s\n  thumbprint: %q", sim.DefaultPassword, e.Sim.Thumbprint()),
			"replace-me", sim.DefaultPassword, "resgroup-8", root(),
		)
		var manifest strings.Builder
		for _, name := range []string{"secret", "kubeform", "pools/web", "pools/database", "pools/tree"} {
			manifest.WriteString("---\n" +
				adapt.Replace(string(Must(os.ReadFile(filepath.Join(suite.Root, "config/samples", name+".yaml"))))))
		}
		Expect(Must(e.Kubectl(manifest.String(), append(verb, "-f", "-")...)).Stderr).To(BeEmpty())
		Must(e.Kubectl("", "wait", "pools", "--all", "--for=condition=Ready", "--timeout=1m"))

		pools := e.VC.Pools()
		Expect(slices.Collect(maps.Keys(pools))).To(ConsistOf(
			"DC0_C0/nightly-reports", "DC0_C0/web", "DC0_C0/database",
			"DC0_C1/Research", "DC0_C1/Research/Models", "DC0_C1/Research/CI%2fCD"))
		Expect(e.VC.Pool(pools["DC0_C0/nightly-reports"])).To(And(
			HaveField("CPU", Allocation{Limit: -1, Level: "custom", Shares: 2500}),
			HaveField("Memory", Allocation{Limit: 24576, Expandable: true, Level: "low", Shares: 81920}),
		))
		Expect(e.VC.Pool(pools["DC0_C0/web"]).CPU).
			To(Equal(Allocation{Reservation: 1500, Limit: 6000, Expandable: true, Level: "normal", Shares: 4000}))
		Expect(Must(e.Kubectl("", "get", "pool", "web", "-o", "wide")).Stdout).To(
			MatchRegexp(`web +True +Synced +Current +/DC0/host/DC0_C0/Resources/web +%s +1500 `, pools["DC0_C0/web"]))
	},
	Entry("by kubectl apply", "apply"),
	Entry("by kubectl create", "create"),
	Entry("by server-side apply", "apply", "--server-side"),
)

var _ = Describe("A manifest", func() {
	It("may give a pool any name: it is created once, as typed, and its path works as a parentPath", func() {
		// Each name is followed by vCenter's spelling of it. As globs, several would match their neighbours.
		names := [][2]string{
			{"Web Servers", "Web Servers"}, {"Büro été", "Büro été"}, {"生产环境", "生产环境"},
			{"Dev/Test", "Dev%2fTest"}, {`CORP\apps`, "CORP%5capps"}, {"50%", "50%25"}, {"Dev%2fTest", "Dev%252fTest"},
			{"Web*", "Web*"}, {"[a-z]", "[a-z]"}, {"a", "a"}, {"<R&D>", "<R&D>"}, {"..", ".."},
			{strings.Repeat("é", 79), strings.Repeat("é", 79)},
		}
		var pools, children []*api.Pool
		for i, name := range names {
			pools = append(pools, e.Create(e.Pool(fmt.Sprint("pool-", i)).Name(name[0])))
		}
		for i, name := range names {
			pools[i] = e.Await(pools[i], BeReady())
			Expect(live(pools[i]).Name).To(Equal(name[1]))
			Expect(pools[i].Status.Observed.Name).To(HaveValue(Equal(name[0])))
			Expect(pools[i].Status.Path).To(Equal(Cluster0 + "/Resources/" + name[1]))
			children = append(children, e.Create(e.Pool(fmt.Sprint("child-", i)).ParentPath(pools[i].Status.Path)))
		}
		for i, child := range children {
			Expect(live(e.Await(child, BeReady())).Parent).To(Equal(pools[i].Status.ID))
		}
		Expect(calls("CreateResourcePool")).To(Equal(2 * len(names)))
		Expect(calls("UpdateConfig")).To(BeZero())
	})

	It("may write parentPath with or without its outer slashes and Resources, and through a host folder", func() {
		e = suite.NewEnv(sim.Options{HostFolder: "F0"})
		const cluster = "/DC0/host/F0/DC0_C0"
		for i, path := range []string{cluster, cluster + "/", cluster[1:], cluster + "/Resources", cluster[1:] + "/Resources/"} {
			pool := e.Ready(e.Pool(fmt.Sprint("pool-", i)).ParentPath(path))
			Expect(live(pool).Parent).To(Equal(e.VC.Root(cluster)))
			Expect(pool.Status.Path).To(Equal(cluster + "/Resources/" + pool.Name))
		}
	})

	It("is refused, by field and with the fix, and nothing reaches vCenter", func(ctx context.Context) {
		for refusal, b := range map[string]*PoolBuilder{
			`spec.resource.cpuLimit: .*raise the limit`:            e.Pool("web").CPUReservation(2000).CPULimit(1000),
			`spec.resource.memoryReservation: .*must be 0 or more`: e.Pool("web").MemoryReservation(-1),
			`spec.resource.memoryLimit: .*-1 for no limit`:         e.Pool("web").MemoryLimit(-2),
			`spec.resource.name: .*1 to 79 characters`:             e.Pool("web").Name(strings.Repeat("n", 80)),
			`spec.resource.tags\[0\]: .*category/name`:             e.Pool("web").Tags("prod"),
			`spec.parentPath: .*set exactly one`:                   e.Pool("web").NoParent(),
			`spec.parentPath: .*exactly one of parentPath`: e.Pool("web").ParentRef("shop").With(func(p *api.Pool) {
				p.Spec.ParentPath = Cluster0
			}),
		} {
			Expect(e.Client.Create(ctx, b.Build())).To(MatchError(MatchRegexp(refusal)))
		}
		Expect(e.VC.Stats().Total()).To(BeZero())
	})

	It("in a dry run gets its warning about units, and has no effect", func() {
		manifest := Must(yaml.Marshal(e.Pool("web").CPULimit(8).Build()))
		Expect(Must(e.Kubectl(string(manifest), "apply", "--dry-run=server", "-f", "-")).Stderr).To(ContainSubstring("MHz, not cores"))
		Consistently(e.VC.Stats).Should(HaveField("Total()", 0))
	})
})
