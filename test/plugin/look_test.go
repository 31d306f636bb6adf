package plugin_test

import (
	"encoding/csv"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

func (e env) addVMs(id string, n int) {
	GinkgoHelper()
	for i := range n {
		harness.Must(e.Sim.AddVM(sim.PoolRef(id), fmt.Sprint(id, "-vm", i)))
	}
}

var _ = Describe("tree", func() {
	var e env
	BeforeEach(func() { e = env{suite.NewEnv()} })

	It("shows reservations, room, VMs and owners", func() {
		shop := e.Ready(fixedCPU(e.Pool("shop"), 4000))
		web := e.Ready(e.Pool("web").ParentRef("shop").CPUReservation(3000))
		e.addVMs(web.Status.ID, 2)
		e.VC.CreatePool(shop.Status.ID, "by hand\u009b2J\u202e")
		e.VC.SetAttribute(e.VC.CreatePool(shop.Status.ID, "theirs"), harness.OwnerAttribute, "other/ns/x")
		e.VC.SetAttribute(e.VC.CreatePool(shop.Status.ID, "forgotten"), harness.OwnerAttribute, e.VC.Pool(shop.Status.ID).Owner()+"-old")

		out := e.run(0, "", "tree").Stdout
		Expect(out).To(And(
			haveLine("└─ shop", "4000", "██████░░  75%", "0+2", e.Namespace+"/shop"),
			haveLine("   └─ web", "3000", " 2 ", "2000/81920", e.Namespace+"/web"),
			haveLine(`├─ by hand\u009b2J\u202e`, "UNMANAGED"),
			haveLine("├─ theirs", "ns/x of instance other"),
			haveLine("├─ forgotten", "UNMANAGED (was "+e.Namespace+"/shop-old)"),
			ContainSubstring(harness.Cluster2),
		))
		Expect(e.run(0, "", "tree", root0+"/shop/web", "-o", "wide").Stdout).
			To(And(haveLine(root0+"/shop/web", web.Status.ID), Not(ContainSubstring("theirs"))))
		for _, format := range []string{"text", "json"} {
			Expect(strings.ContainsAny(e.run(0, "", "tree", "-o", format).Stdout, "\x1b\u009b\u202e")).To(BeFalse())
		}
	})

	It("flags a higher level that gives each VM less, unless shares are scaled", func() {
		parent := e.VC.CreatePool(e.VC.Root(cluster0), "parent")
		e.addSizedVMs(e.VC.CreatePool(parent, "prod", level(types.SharesLevelHigh)), 8)
		e.addSizedVMs(e.VC.CreatePool(parent, "test", level(types.SharesLevelLow)), 1)
		Expect(e.run(1, "", "tree").Stderr).To(ContainSubstring("--secret"))
		Expect(e.run(0, "", "tree", "--secret", secret).Stdout).To(And(haveLine("prod", "1000/20480 !"),
			haveLine("! "+root0+"/parent/prod has more CPU shares (high) than its sibling test (low)",
				"get 48% of their CPU, against 97%")))

		scaled := And(haveLine("prod", "scaled"), Not(ContainSubstring("!")))
		e.Sim.SetScalableShares(e.Sim.MustFind(cluster0), true)
		Expect(e.run(0, "", "tree", "--secret", secret).Stdout).To(scaled)
		e.Sim.SetScalableShares(e.Sim.MustFind(cluster0), false)
		e.VC.Configure(parent, harness.Scaling("scaleCpuAndMemoryShares"))
		Expect(e.run(0, "", "tree", "--secret", secret).Stdout).To(scaled)
	})
})

var _ = Describe("top", func() {
	It("shows use against limits, and writes CSV whose cells stay text", func() {
		e := env{suite.NewEnv()}
		outer := e.Ready(e.Pool("1e3").Name(`=cmd|"a,b"`).CPULimit(2000).MemoryReservation(1024))
		inner := e.Ready(e.Pool("web").ParentRef("1e3"))
		e.Create(e.Pool("pending").ParentRef("typo"))
		e.addVMs(inner.Status.ID, 1)
		e.Sim.SetUsage(sim.PoolRef(outer.Status.ID),
			types.ResourcePoolQuickStats{OverallCpuUsage: 1900, HostMemoryUsage: 500, BalloonedMemory: 20, SwappedMemory: 3})
		e.Sim.SetUsage(sim.PoolRef(inner.Status.ID), types.ResourcePoolQuickStats{HostMemoryUsage: 600})

		out := e.run(0, "", "top", "--sort-by", "memory")
		Expect(out.Stdout).To(MatchRegexp(`web .*\n.* 1e3 +1900 \(95%\) +0 +2000 +500 +1024 +none +20 +3 +0\n`))
		Expect(out.Stderr).To(haveLine("pending is left out"))

		rows := harness.Must(csv.NewReader(strings.NewReader(e.run(0, "", "top", "-o", "csv").Stdout)).ReadAll())
		Expect(rows[1:]).To(Equal([][]string{
			{e.Namespace, "'1e3", root0 + `/=cmd|"a,b"`, "", "1900", "0", "2000", "500", "1024", "", "20", "3", "0", "1"},
			{e.Namespace, "web", root0 + `/=cmd|"a,b"/web`, e.Namespace + "/1e3", "0", "0", "", "600", "0", "", "0", "0", "1", "1"},
		}))
	})
})

var _ = Describe("export", func() {
	It("writes vCenter's values, every tag, and names that stay text", func() {
		e := env{suite.NewEnv()}
		const name = `${file("x")} %{if} "q"`
		shop := e.Ready(fixedCPU(e.Pool("9.shop").Name(name), 4000))
		web := e.Ready(e.Pool("web").Name("w*b").ParentRef("9.shop").CPUShareLevel("custom").CPUShares(3000))
		foreign := e.Sim.AddTag(e.Sim.AddCategory("backup", "SINGLE"), "daily")
		e.VC.AttachTag(web.Status.ID, foreign)

		out := e.run(0, "", "export").Stdout
		file, diagnostics := hclsyntax.ParseConfig([]byte(out), "pools.tf", hcl.InitialPos)
		Expect(diagnostics).To(BeEmpty())
		blocks := file.Body.(*hclsyntax.Body).Blocks
		Expect(blocks).To(HaveLen(4))
		constant := func(block int, attribute string) string {
			value, diagnostics := blocks[block].Body.Attributes[attribute].Expr.Value(nil)
			Expect(diagnostics).To(BeEmpty())
			return value.AsString()
		}
		Expect(constant(0, "id")).To(Equal(shop.Status.Path))
		Expect(constant(1, "name")).To(Equal(e.VC.Pool(shop.Status.ID).Name))
		Expect(constant(2, "id")).To(Equal("ResourcePool:"+web.Status.ID), "the provider would read the path as a pattern")
		Expect(out).To(And(haveLine("parent_resource_pool_id = vsphere_resource_pool._9_shop.id"), haveLine("cpu_expandable", "= false"),
			haveLine("cpu_shares", "= 3000"), haveLine("tags",
				foreign), haveLine("ignore_changes = [scale_descendants_shares]"), Not(ContainSubstring("memory_limit"))))

		Expect(e.run(0, "", "export", "web").Stdout).To(haveLine(`parent_resource_pool_id = "` + shop.Status.ID + `"`))
		Expect(e.run(1, "", "export", "typo").Stderr).To(ContainSubstring("not found"))

		other := harness.NewVCenter()
		e.CreateObject(sandbox.Secret(e.Namespace, "other", other.Sim))
		e.Ready(e.Pool("far").Secret("other"))
		Expect(e.run(1, "", "export").Stderr).To(ContainSubstring("several vCenters"))
	})
})
