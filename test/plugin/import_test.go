package plugin_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

var awkwardNames = []string{
	"Production (50%)", "Dev/Test", `CORP\ops`, "100%2f", "web", "Web", "WEB!", "Zürich Süd", "生产", "测试", "true", "null", "1e3", "007", "~",
	"a: b # c", `"quoted" 'twice'`, "${var.x} %{if}", "*", "[x]?", "..", "---", " padded ", "<<", "🚀",
	strings.Repeat("long name ", 7) + "one", strings.Repeat("long name ", 7) + "two",
}

func customShares(n int32) harness.Setting {
	return func(s *types.ResourceConfigSpec) {
		s.CpuAllocation.Shares = &types.SharesInfo{Level: types.SharesLevelCustom, Shares: n}
	}
}

func level(l types.SharesLevel) harness.Setting {
	return func(s *types.ResourceConfigSpec) { s.CpuAllocation.Shares = &types.SharesInfo{Level: l} }
}

func fixed(s *types.ResourceConfigSpec) { s.CpuAllocation.ExpandableReservation = new(false) }

func (e env) grant(id, principal, role string) {
	GinkgoHelper()
	e.Sim.AddPrincipal(principal, true)
	permission := types.Permission{Principal: principal, Group: true, Propagate: true, RoleId: e.Sim.AddRole(role, "Resource.EditPool")}
	Expect(object.NewAuthorizationManager(e.VC.Client()).SetEntityPermissions(ctx, sim.PoolRef(id), []types.Permission{permission})).
		To(Succeed())
}

func poolsIn(stream string) map[string]api.Pool {
	GinkgoHelper()
	pools := map[string]api.Pool{}
	for _, document := range strings.Split("\n"+stream, "\n---\n")[1:] {
		pool := decode[api.Pool](document)
		Expect(pools).NotTo(HaveKey(pool.Name))
		pools[pool.Name] = pool
	}
	return pools
}

var _ = Describe("import", func() {
	var e env
	BeforeEach(func() { e = env{suite.NewEnv()} })

	It("brings in 200 pools with awkward names, and changes nothing but the marks", func() {
		settings := [][]harness.Setting{
			nil, {harness.CPULimit(9000)}, {customShares(1234), harness.MemoryLimit(4096)},
			{level(types.SharesLevelHigh), harness.MemoryReservation(1)}, {harness.CPUReservation(10)},
		}
		ids := []string{e.VC.Root(cluster0)}
		for i := range 200 {
			name := providers.EscapeName(awkwardNames[i%len(awkwardNames)])
			own := settings[i%len(settings)]
			if i == 199 {
				own = []harness.Setting{harness.CPULimit(0)} // a limit, not "unset"
			}
			ids = append(ids, e.VC.CreatePool(ids[i/len(awkwardNames)*19], name, own...))
		}
		e.VC.AttachTag(ids[1], e.Sim.AddTag(e.Sim.AddCategory("env", "SINGLE"), "prod"))
		Expect(e.Sim.SetAttribute(sim.PoolRef(ids[2]), "cost center", "yes")).To(Succeed())
		e.grant(ids[3], `CORP\shop-devs`, "PoolUser")

		imported := e.run(0, "", "import", "--secret", secret, cluster0)
		Expect(strings.Split(strings.TrimSpace(imported.Stderr), "\n")).
			To(ConsistOf(haveLine(`take over the attribute "cost center" on 1 pool`)))
		Expect(poolsIn(imported.Stdout)).To(HaveLen(200))
		Expect(imported.Stdout).NotTo(ContainSubstring("resgroup-"))
		Expect(e.VC.Stats().Total()).To(BeNumerically("<", 40), "requests are batched")
		Expect(e.plan(1, imported.Stdout)).To(ContainSubstring("Plan: 200 to take over.\n"))
		Expect(e.VC.Writes()).To(BeEmpty())
		Expect(e.VC.Stats().Sessions).To(BeZero(), "the plugin logs out")

		e.apply(imported.Stdout)
		var bound []string
		for _, pool := range e.allReady() {
			bound = append(bound, pool.Status.ID)
		}
		Expect(bound).To(ConsistOf(ids[1:]))
		marks := 0
		for _, write := range e.VC.Writes() {
			if write.Method != "AddCustomFieldDef" {
				Expect(write.Body).To(HaveField("Value", ContainSubstring("/"+e.Namespace+"/")), write.Method)
				marks++
			}
		}
		Expect(marks).To(Equal(200))
		Expect(e.plan(0, imported.Stdout)).To(Equal("No changes: 200 objects checked.\n"))
		e.run(0, "", "plan")
	})

	It("writes only what differs from the defaults", func() {
		shop := e.VC.CreatePool(e.VC.Root(cluster0), "Shop", harness.CPUReservation(4000), fixed,
			harness.Scaling("scaleCpuAndMemoryShares"))
		web := e.VC.CreatePool(shop, "Web%2fAPI", customShares(3000))
		e.VC.AttachTag(web, e.Sim.AddTag(e.Sim.AddCategory("env", "SINGLE"), "prod"))
		Expect(e.Sim.SetAttribute(sim.PoolRef(web), "team", "shop")).To(Succeed())
		Expect(e.Sim.SetAttribute(sim.PoolRef(web), harness.PausedAttribute, "x")).To(Succeed())
		e.grant(web, `CORP\shop-devs`, "PoolUser")

		want := strings.ReplaceAll(string(harness.Must(os.ReadFile("testdata/imported.yaml"))), "NAMESPACE", e.Namespace)
		Expect(e.run(0, "", "import", "--secret", secret, root0+"/Shop/").Stdout).To(Equal(want))

		bare := poolsIn(e.run(0, "", "import", "--secret", secret, root0+"/Shop/Web%2FAPI", "--without", "tags,attributes,permissions",
			"--termination-policy", "delete").Stdout)["web-api"].Spec
		Expect(bare.ParentPath).To(Equal(root0 + "/Shop"))
		Expect(bare.TerminationPolicy).To(Equal(api.TerminationPolicyDelete))
		Expect([]any{bare.Resource.Tags, bare.Resource.Attributes(), bare.Permissions}).To(HaveEach(BeEmpty()))
		Expect(decode[api.PoolList](e.run(0, "", "import", "--secret", secret, root0+"/Shop", "--subtree=false", "-o",
			"json").Stdout).Items).To(HaveLen(1))
	})

	It("leaves out what no new Pool can own, and says why", func() {
		root := e.VC.Root(cluster0)
		managed := e.Ready(e.Pool("web").Name("managed"))
		e.VC.CreatePool(managed.Status.ID, "web")
		harness.Must(e.Sim.AddVApp(sim.PoolRef(root), "app"))
		namespace := e.VC.CreatePool(root, "k8s")
		e.VC.CreatePool(namespace, "guest")
		e.Sim.SetNamespace(sim.PoolRef(namespace), "k8s")
		e.VC.SetAttribute(e.VC.CreatePool(root, "theirs"), harness.OwnerAttribute, "other/ns/\x7fx")

		out := e.run(0, "", "import", "--secret", secret, "/DC0")
		pools := poolsIn(out.Stdout)
		Expect(pools).To(HaveLen(2))
		Expect(pools["managed-web"].Spec.ParentRef.Name).To(Equal("web"))
		Expect(out.Stderr).
			To(And(haveLine("/managed", "already manages"), haveLine("/app", "vApp"), haveLine("/guest", "inside a vSphere Namespace"),
				haveLine("/theirs", `other/ns/\x7fx`, "OwnedElsewhere")))
	})

	It("never gives one name to two pools in separate imports", func() {
		e.VC.CreatePool(e.VC.Root(cluster0), "prod")
		e.VC.CreatePool(e.VC.Root(harness.Cluster1), "prod")
		Expect(poolsIn(e.run(0, "", "import", "--secret", secret, cluster0).Stdout +
			e.run(0, "", "import", "--secret", secret, harness.Cluster1).Stdout)).
			To(And(HaveKey("dc0-c0-prod"), HaveKey("dc0-c1-prod")))
	})

	It("names namesakes by their cluster, and keeps the name of a pool that has a Pool", func() {
		for _, cluster := range []string{cluster0, harness.Cluster1} {
			e.VC.CreatePool(e.VC.CreatePool(e.VC.CreatePool(e.VC.Root(cluster), "Production"), "DB"), "logs")
		}
		out := e.run(0, "", "import", "--secret", secret, "/").Stdout
		Expect(poolsIn(out)).To(And(HaveKey("dc0-c0-db"), HaveKey("dc0-c1-db")))
		Expect(out).To(ContainSubstring("name: dc0-c0-db # " + root0 + "/Production/DB\n"))

		e.Ready(e.Pool("db-e99540").Name("DB").ParentPath(root0 + "/Production").TakeOverByName())
		pools := poolsIn(e.run(0, "", "import", "--secret", secret, "/").Stdout)
		Expect(pools).To(And(Not(HaveKey("dc0-c0-db")), HaveKey("dc0-c1-db")))
		Expect(pools["dc0-c0-logs"].Spec.ParentRef.Name).To(Equal("db-e99540"))
	})

	It("writes observers, a file for each, and overwrites no edit", func() {
		e.VC.CreatePool(e.VC.CreatePool(e.VC.Root(cluster0), "shop"), "web", harness.CPULimit(3000))
		dir := filepath.Join(GinkgoT().TempDir(), "pools")
		args := []string{"import", "--secret", secret, cluster0, "--management-policy", "observe", "--output-dir", dir}
		Expect(e.run(0, "", args...).Stdout).To(HavePrefix("Wrote 2 files"))
		e.run(0, "", args...)
		harness.Must(e.Kubectl("", "apply", "-f", dir))
		Expect(e.allReady()).To(And(HaveLen(2), HaveEach(HaveField("Spec.ManagementPolicy", api.ManagementPolicyObserve))))
		Expect(e.VC.Writes()).To(BeEmpty())

		e.RemovePools()
		Expect(os.Remove(filepath.Join(dir, "shop.yaml"))).To(Succeed())
		edited := writeFile(dir, "web.yaml", "# mine")
		Expect(e.run(1, "", args...).Stderr).To(haveLine("web.yaml exists and differs"))
		Expect(os.ReadDir(dir)).To(HaveLen(1))
		Expect(os.ReadFile(edited)).To(BeEquivalentTo("# mine"))
	})

	It("writes for a tenant only what its grant covers", func() {
		budget := e.VC.CreatePool(e.VC.Root(cluster0), "budget")
		web := e.VC.CreatePool(budget, "web")
		e.VC.CreatePool(e.VC.Root(cluster0), "theirs")
		e.VC.AttachTag(web, e.Sim.AddTag(e.Sim.AddCategory("env", "SINGLE"), "prod"))
		e.VC.AttachTag(web, e.Sim.AddTag(e.Sim.AddCategory("billing", "SINGLE"), "gold"))
		Expect(e.Sim.SetAttribute(sim.PoolRef(web), "Last Backup", "Monday")).To(Succeed())
		e.grant(web, `CORP\admins`, "PoolAdmin")
		account := e.account(api.GrantRoot{Path: root0 + "/budget"})
		account.Spec.Grants[0].TagCategories = []string{"env"}
		e.CreateObject(account)

		out := e.run(0, "", "import", "--account", account.Name, cluster0)
		Expect(out.Stderr).To(And(haveLine("/theirs is left out", "grants"), haveLine("/budget is left out"),
			haveLine(`tag "billing/gold" is left out`), haveLine(`attribute "Last Backup" is left out`), haveLine(`role "PoolAdmin"`)))
		e.apply(out.Stdout)
		Expect(e.allReady()).To(ConsistOf(And(HaveField("Status.ID", web), HaveField("Status.Account", account.Name),
			HaveField("Spec.Resource.Tags", ConsistOf("env/prod")))))
		Expect(e.run(1, "", "import", "--account", "typo", cluster0).Stderr).To(ContainSubstring(`no VSphereAccount "typo"`))
	})

	It("says what is wrong with its arguments", func() {
		e.VC.CreatePool(e.VC.Root(cluster0), "web")
		for message, args := range map[string][]string{
			"did you mean " + root0 + "/web": {"--secret", secret, cluster0 + "/web"},
			"give a cluster such as":         {"--secret", secret, "/DC0/host/DC0_C*"},
			"--secret NAME":                  {cluster0},
			`"typo" does not exist`:          {"--secret", "typo", cluster0},
			"give either a path":             {"--secret", secret},
			"choose one of Orphan":           {"--termination-policy", "Keep"},
		} {
			out := e.run(1, "", append([]string{"import"}, args...)...)
			Expect(out.Stderr).To(ContainSubstring(message))
			Expect(out.Stdout).To(BeEmpty())
		}
	})

	Describe("--from-state", func() {
		instance := func(key, id, name, parent string) string {
			return fmt.Sprintf(`{"index_key": %s, "attributes": {"id": %q, "name": %q, "parent_resource_pool_id": %q, `+
				`"cpu_limit": -1, "memory_limit": 8192, "cpu_shares": 0}}`, key, id, name, parent)
		}
		resource := func(module, name string, instances ...string) string {
			return fmt.Sprintf(`{"module": %q, "mode": "managed", "type": "vsphere_resource_pool", "name": %q, "instances": [%s]}`, module,
				name, strings.Join(instances, ","))
		}
		state := func(resources ...string) string {
			return `{"version": 4, "serial": 1, "resources": [` + strings.Join(resources, ",") + `]}`
		}
		fromState := []string{"import", "--secret", secret, "--from-state", "-"}

		It("reads modules, count and for_each, and prints one removed block for each resource", func() {
			root, limit := e.VC.Root(cluster0), harness.MemoryLimit(8192)
			top := e.VC.CreatePool(root, "top", limit)
			a, b := e.VC.CreatePool(top, "a", limit), e.VC.CreatePool(top, "b", harness.MemoryLimit(1024))
			c := e.VC.CreatePool(a, "c%2fd", limit)
			e.VC.CreatePool(top, "not in the state")
			document := state(
				resource(`module.env["a]"].module.pools[0]`, "each", instance(`"x"`, c, "c%2fd", a)),
				resource("", "counted", instance("0", a, "a", top), instance("1", b, "b", top)),
				resource("", "top", instance("null", top, "top", root)),
			)

			out := e.run(0, "\ufeff"+document, fromState...)
			pools := poolsIn(out.Stdout)
			Expect(pools).To(HaveLen(4))
			Expect(pools["top"].Spec.ParentPath).To(Equal(cluster0))
			Expect(pools["c-d"].Spec.ParentRef.Name).To(Equal("a"))
			Expect(*pools["b"].Spec.Resource.MemoryLimit).To(BeEquivalentTo(1024))
			Expect(out.Stderr).To(haveLine("/top/b", "has changed in vCenter"))
			Expect(strings.Count(out.Stderr, "Warning")).To(Equal(1))
			e.apply(out.Stdout)

			var blocks []string
			for _, from := range []string{
				"module.env.module.pools.vsphere_resource_pool.each", "vsphere_resource_pool.counted", "vsphere_resource_pool.top",
			} {
				blocks = append(blocks, "removed {\n  from = "+from+"\n  lifecycle {\n    destroy = false\n  }\n}\n")
			}
			Expect(out.Stderr).To(HaveSuffix(strings.Join(blocks, "\n")))
			Expect(e.run(0, document, append(fromState, "-o", "hcl")...).Stdout).To(Equal(strings.Join(blocks, "\n")))
		})

		It("lets Terraform forget no pool that got no Pool", func() {
			root := e.VC.Root(cluster0)
			out := e.run(0, state(
				resource("", "gone", instance("null", "resgroup-9001", "gone", root)),
				resource("", "half", instance("0", e.VC.CreatePool(root, "here"), "here", root),
					instance("1", "resgroup-9002", "lost", "resgroup-9003")),
			), fromState...)
			Expect(*poolsIn(out.Stdout)["gone"].Spec.Resource.MemoryLimit).To(BeEquivalentTo(8192))
			Expect(out.Stderr).
				To(And(haveLine("/gone", "applying it creates the pool"), haveLine("vsphere_resource_pool.half gets no removed block"),
					ContainSubstring("from = vsphere_resource_pool.gone"), Not(ContainSubstring("from = vsphere_resource_pool.half"))))
		})

		It("finds pools by their cluster's name when vCenter was rebuilt", func() {
			e.VC.CreatePool(e.VC.Root(harness.Cluster1), "top", harness.MemoryLimit(8192))
			out := e.run(0, state(
				`{"mode": "data", "type": "vsphere_datacenter", "name": "dc",
				  "instances": [{"attributes": {"id": "datacenter-9", "name": "DC0"}}]}`,
				`{"mode": "data", "type": "vsphere_compute_cluster", "name": "c",
				  "instances": [{"attributes": {"datacenter_id": "datacenter-9", "name": "DC0_C1", "resource_pool_id": "resgroup-9000"}}]}`,
				resource("", "leaf", instance("null", "resgroup-9003", "leaf", "resgroup-9002")),
				resource("", "middle", instance("null", "resgroup-9002", "middle", "resgroup-9001")),
				resource("", "top", instance("null", "resgroup-9001", "top", "resgroup-9000")),
			), fromState...)
			Expect(e.plan(1, out.Stdout)).
				To(And(haveLine("create "+harness.Cluster1+"/Resources/top/middle/leaf"),
					HaveSuffix("Plan: 2 to create, 1 to take over.\n")))
		})

		It("reads version 3, as it is and as a newer Terraform pulls it", func() {
			attributes := fmt.Sprintf(`{"id": "resgroup-9002", "name": "web", "parent_resource_pool_id": %q, "cpu_limit": "2000"}`,
				e.VC.Root(cluster0))
			for _, document := range []string{
				`{"version": 3, "modules": [{"path": ["root"], "resources": {"vsphere_resource_pool.web": {"primary": {"attributes": ` +
					attributes + `}}}}]}`,
				state(resource("", "web", `{"attributes_flat": `+attributes+`}`)),
			} {
				out := e.run(0, document, fromState...)
				Expect(poolsIn(out.Stdout)).
					To(HaveKeyWithValue("web", HaveField("Spec.Resource.CpuLimit", HaveValue(BeEquivalentTo(2000)))))
				Expect(out.Stderr).To(ContainSubstring("from = vsphere_resource_pool.web"))
			}
		})

		It("refuses state that it cannot trust", func() {
			root := e.VC.Root(cluster0)
			id := e.VC.CreatePool(root, "web")
			for message, document := range map[string]string{
				`vCenter calls it "web"`:  state(resource("", "db", instance("null", id, "db", root))),
				"not in this vCenter":     state(resource("", "db", instance("null", "resgroup-9001", "db", "resgroup-9002"))),
				"not a Terraform address": state(resource("", "x\n}\nresource \"evil\" \"y\" {", instance("null", id, "web", root))),
				"manages no":              state(),
				"version 2":               `{"version": 2}`,
			} {
				out := e.run(1, document, fromState...)
				Expect(out.Stderr).To(ContainSubstring(message))
				Expect(out.Stdout).To(BeEmpty())
			}
			huge := writeFile(GinkgoT().TempDir(), "huge.tfstate", "{")
			Expect(os.Truncate(huge, 257<<20)).To(Succeed())
			Expect(e.run(1, "", "import", "--secret", secret, "--from-state", huge).Stderr).To(haveLine("huge.tfstate", "256 MiB"))
		})
	})
})
