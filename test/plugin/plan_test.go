package plugin_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"
	"golang.org/x/text/encoding/unicode"
	core "k8s.io/api/core/v1"
	rbac "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/internal/plugin/cmd/plan"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

// fixedCPU makes a budget: what is inside can reserve this much and no more.
func fixedCPU(b *harness.PoolBuilder, mhz int64) *harness.PoolBuilder {
	return b.CPUReservation(mhz).Fixed()
}

var _ = Describe("plan", func() {
	var e env
	BeforeEach(func() { e = env{suite.NewEnv()} })

	// agrees previews Pools, applies them, and expects the operator to end up where the preview said.
	agrees := func(code int, pools ...*harness.PoolBuilder) map[string]*plan.Item {
		GinkgoHelper()
		var objects []any
		for _, pool := range pools {
			objects = append(objects, pool)
		}
		report := decode[plan.Report](e.run(code, manifests(objects...), "plan", "-f", "-", "-o", "json").Stdout)
		Expect(report.Items).To(HaveLen(len(pools)))
		harness.Must(e.Kubectl(manifests(objects...), "apply", "-f", "-"))
		items := map[string]*plan.Item{}
		for _, item := range report.Items {
			if pool := e.Pool(item.Name).Build(); item.Refusal == nil {
				e.Await(pool, harness.BeReady(), HaveField("Status.Path", item.Path))
			} else {
				e.Await(pool, harness.HaveReason(item.Refusal.Reason))
			}
			items[item.Name] = item
		}
		return items
	}
	reason := func(r api.Reason) OmegaMatcher { return HaveField("Refusal.Reason", r) }

	It("plans a new tree whose namespace and Secret are only in the files, and stores nothing", func() {
		ns := e.Namespace + "-new"
		credentials := sandbox.Secret(ns, secret, e.Sim)
		out := runAs(suite.User, 1, manifests(
			harness.APool(ns, "prod").Name("Production (50%)").ParentRef("shop").CPUReservation(3000),
			harness.APool(ns, "deep").ParentPath(root0+"/shop/Production (50%25)"),
			fixedCPU(harness.APool(ns, "shop"), 4000),
			credentials, &core.Namespace{ObjectMeta: metav1.ObjectMeta{Name: ns}},
			"apiVersion: example.com/v1\nkind: Other\nmetadata: {name: x}\n",
		), "plan", "-f", "-").Stdout
		Expect(out).To(And(
			ContainSubstring("+ Pool %s/prod: create %s/shop/Production (50%%25)\n    cpuReservation: 3000 MHz\n", ns, root0),
			haveLine("+ Pool", "deep: create", "(50%25)/deep"), haveLine("Secret", "new object"),
			HaveSuffix("Plan: 3 to create, 2 to store.\n"),
			Not(ContainSubstring("password")),
		))
		Expect(e.Client.Get(ctx, client.ObjectKey{Name: ns}, &core.Namespace{})).To(MatchError(ContainSubstring("not found")))
		Expect(e.Client.Get(ctx, client.ObjectKey{Namespace: "default", Name: "shop"}, &api.Pool{})).
			To(MatchError(ContainSubstring("not found")))
		Expect(e.VC.Writes()).To(BeEmpty())
	})

	DescribeTable("shows old and new values, also for a line that was removed", func(flags ...string) {
		pool := e.Pool("web").CPULimit(2000).MemoryLimit(4096)
		harness.Must(e.Kubectl(manifests(pool), append([]string{"apply", "-f", "-"}, flags...)...))
		stored := e.Await(pool.Build(), harness.BeReady())
		e.Sim.ResetStats()
		Expect(e.plan(0, pool)).To(Equal("No changes: 1 object checked.\n"))
		Expect(e.plan(1, e.Pool("web").CPULimit(3000).OnDelete(api.TerminationPolicyOrphan))).To(Equal(
			"~ Pool " + e.Namespace + "/web: update " + root0 + "/web\n" +
				"    cpuLimit: 2000 -> 3000 MHz\n    memoryLimit: 4096 -> -1 (no limit)\n" +
				"    spec.terminationPolicy: unset -> \"Orphan\"\n\nPlan: 1 to update.\n"))
		Expect(e.plan(1, pool.Label("team", "shop"))).
			To(And(haveLine("vCenter stays as it is"), haveLine(`metadata.labels.team: unset -> "shop"`)))
		Expect(e.Get(stored)()).To(HaveField("ResourceVersion", stored.ResourceVersion))
		Expect(e.VC.Writes()).To(BeEmpty())

		By("keeping an annotation that was never in the file")
		harness.Must(e.Kubectl("", "annotate", "pool", "web", api.PausedAnnotation+"=true"))
		paused := e.plan(1, e.Pool("web").CPULimit(3000))
		harness.Must(e.Kubectl("", "annotate", "pool", "web", api.PausedAnnotation+"-"))
		Expect(paused).To(And(Not(ContainSubstring("metadata.annotations")), HaveSuffix("Plan: 1 waiting.\n")))
	},
		Entry("after kubectl apply"),
		Entry("after a server-side apply", "--server-side", "--field-manager=argocd-controller"),
	)

	It("adds up reservations as vCenter does", func() {
		budget := fixedCPU(e.Pool("budget"), 4000)
		a := e.Pool("a").ParentRef("budget").CPUReservation(3000)
		agrees(1, a, budget)

		By("refusing a child that the budget has no room for, even through an expandable pool")
		items := agrees(2, e.Pool("mid").ParentRef("budget"), e.Pool("b").ParentRef("mid").CPUReservation(1001), e.Pool("c").ParentRef("b"))
		Expect(items["b"].Refusal.Message).To(haveLine("asks to reserve 1001 MHz", "/budget/mid has 1000 MHz"))
		Expect(items["c"]).To(reason(api.ReasonParentNotReady))

		By("admitting it once a sibling, later in the file, shrinks")
		agrees(1, e.Pool("b").ParentRef("mid").CPUReservation(1001), e.Pool("c").ParentRef("b"), a.CPUReservation(2999))

		By("refusing a budget below what is inside it, and more than the cluster has")
		items = agrees(2, fixedCPU(e.Pool("budget"), 3999), e.Pool("big").MemoryReservation(1<<30))
		Expect(items["budget"].Refusal.Message).To(haveLine("3999 MHz", "reserves 4000 MHz"))
		Expect(items["big"]).To(reason(api.ReasonInsufficientResources))
	})

	It("counts new siblings together", func() {
		out := e.plan(2, fixedCPU(e.Pool("budget"), 4000), e.Pool("a").ParentRef("budget").CPUReservation(3000),
			e.Pool("b").ParentRef("budget").CPUReservation(3000))
		Expect(out).To(And(haveLine("InsufficientResources", "has 1000 MHz"), HaveSuffix("Plan: 2 to create, 1 refused.\n")))
	})

	It("foresees the operator's refusals", func() {
		root := e.VC.Root(cluster0)
		e.VC.CreatePool(root, "taken")
		e.VC.CreatePool(root, "differs", harness.CPULimit(500))
		e.Sim.SetDRS(e.Sim.MustFind(harness.Cluster2), false)
		agrees(1, e.Pool("stays"), e.Pool("replaced"), e.Pool("paused"))
		items := agrees(2,
			e.Pool("taken"), e.Pool("differs").TakeOverByName(), e.Pool("lost").ParentPath("/DC0/host/typo"),
			e.Pool("no-drs").ParentPath(harness.Cluster2),
			e.Pool("no-secret").Secret("typo"), e.Pool("no-tag").Tags("env/typo"), e.Pool("x").ParentRef("y"), e.Pool("y").ParentRef("x"),
			e.Pool("stays").ParentPath(harness.Cluster1), e.Pool("replaced").ParentPath(harness.Cluster1).OnUpdate(api.UpdatePolicyDestroy),
			e.Pool("paused").CPULimit(500).Annotation(api.PausedAnnotation, "true"),
		)
		for name, want := range map[string]api.Reason{
			"taken": api.ReasonAlreadyExists, "differs": api.ReasonTakeoverWouldChange, "lost": api.ReasonParentNotFound,
			"no-drs":    api.ReasonDRSDisabled,
			"no-secret": api.ReasonSecretNotFound, "no-tag": api.ReasonTagNotFound, "x": api.ReasonParentCycle,
			"stays": api.ReasonReplacementRequired, "paused": api.ReasonPaused,
		} {
			Expect(items[name]).To(reason(want), name)
		}
		Expect(items["replaced"].Action).To(Equal(plan.Replace))

		By("printing the token that the operator takes, as it has the operator's instance")
		token := items["differs"].Refusal.Message[strings.LastIndex(items["differs"].Refusal.Message, " ")+1:]
		Expect(agrees(1, e.Pool("differs").TakeOverByName().Annotation(api.ConfirmAnnotation, token))["differs"].Action).
			To(Equal(plan.TakeOver))

		By("calling a paused change a change, not a failure")
		Expect(e.run(1, "", "plan", "paused").Stdout).To(And(haveLine("waits"), haveLine("cpuLimit: -1 -> 500")))
	})

	It("foresees two Pools that want one pool, and a missing privilege", func() {
		Expect(e.plan(2, e.Pool("a").Name("same"), e.Pool("b").Name("same"))).To(haveLine("OwnedElsewhere", e.Namespace+"/a"))
		e.Sim.Deny(e.Sim.URL().User.Username(), "Resource.CreatePool")
		Expect(agrees(2, e.Pool("web"))["web"].Refusal.Message).To(ContainSubstring("Resource.CreatePool"))
	})

	It("reports every object that the API server would reject, and the server's warnings", func() {
		typo := strings.Replace(manifests(e.Pool("typo").CPULimit(500)), "cpuLimit", "cpuLimt", 1)
		badSecret := "apiVersion: v1\nkind: Secret\nmetadata: {name: vcenter}\nstringData: {password: hunter2, insecure: true}\n"
		out := e.run(2, manifests(typo, e.Pool("low").CPUReservation(900).CPULimit(500), e.Pool("cores").CPULimit(8), badSecret), "plan",
			"-f", "-")
		Expect(out.Stdout).
			To(And(haveLine("Rejected", "spec.resource.cpuLimt"), haveLine("Rejected", "is below cpuReservation"),
				haveLine("Warning", "MHz, not cores"),
				haveLine("stringData", "in quotes"), HaveSuffix("1 to create, 3 refused.\n")))
		Expect(out.Stdout + out.Stderr).NotTo(ContainSubstring("hunter2"))
	})

	It("knows about permissions, tags and attributes", func() {
		e.Sim.AddPrincipal(`CORP\ann`, false)
		e.Sim.AddRole("PoolUser", "Resource.EditPool")
		e.Sim.AddTag(e.Sim.AddCategory("env", "SINGLE"), "prod")
		e.VC.DefineAttribute("team")
		e.apply(e.Pool("web"))
		full := e.Pool("web").Tags("env/prod").Attributes(map[string]string{"team": "shop"}).Permissions(api.Permission{
			Principal: `CORP\ann`, Role: "PoolUser",
		})
		Expect(e.plan(1, full)).
			To(And(haveLine(`tags: none -> "env/prod"`), haveLine(`"team"`, `"" -> "shop"`), haveLine(`CORP\ann`, `none -> "PoolUser"`)))
		agrees(1, full)
		Expect(e.plan(1, e.Pool("web"))).To(haveLine(`CORP\ann`, `"PoolUser" -> none`))
		Expect(e.plan(2, full.Permissions(api.Permission{Principal: `CORP\ann`, Role: "Typo"}))).To(haveLine("RoleNotFound", "Typo"))
	})

	It("warns of a limit below present use, and of a new path for VMs", func() {
		e.apply(e.Pool("shop"), e.Pool("web").ParentRef("shop"), e.Pool("empty"))
		web := e.Sim.MustFind(root0 + "/shop/web")
		harness.Must(e.Sim.AddVM(web, "vm"))
		e.Sim.SetUsage(web, types.ResourcePoolQuickStats{OverallCpuUsage: 1500, HostMemoryUsage: 3000})
		e.allReady()

		Expect(e.plan(1, e.Pool("web").ParentRef("shop").CPULimit(1000).MemoryLimit(2048))).To(And(
			haveLine("Warning: cpuLimit 1000 MHz is below the 1500 MHz in use"), haveLine("Warning: memoryLimit 2048 MB is below the "+
				"3000 MB in use")))
		Expect(e.plan(1, e.Pool("shop").Name("store"))).To(haveLine("Warning: The path "+root0+"/shop will no longer work", "1 VM"))
		Expect(e.plan(1, e.Pool("web").ParentRef("empty"))).To(haveLine("Warning: The path " + root0 + "/shop/web"))
		Expect(e.plan(1, e.Pool("web").ParentRef("shop").CPULimit(1500), e.Pool("empty").Name("void"))).NotTo(ContainSubstring("Warning"))
	})

	It("shows where placed Pools would land, and that the room runs out", func() {
		placed := func(name string) *harness.PoolBuilder {
			return e.Pool(name).NoParent().CPUReservation(30000).With(func(p *api.Pool) { p.Spec.Placement = &api.Placement{} })
		}
		Expect(e.plan(2, placed("a"), placed("b"), placed("c"), placed("d"))).To(And(
			haveLine("create", "DC0_C0/Resources/"), haveLine("create", "DC0_C1/Resources/"), haveLine("create", "DC0_C2/Resources/"),
			haveLine("Unschedulable"), HaveSuffix("Plan: 3 to create, 1 refused.\n")))
	})

	It("says that a placed Pool would have to borrow", func() {
		policy := &api.PlacementPolicy{
			ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: "one"},
			Spec: api.PlacementPolicySpec{
				ClusterAffinity: api.ClusterAffinity{ClusterNames: []string{"DC0_C0"}}, Preemption: api.PreemptionLowerPriority,
			},
		}
		placed := func(name string, priority int32) *harness.PoolBuilder {
			return e.Pool(name).NoParent().CPUReservation(30000).With(func(p *api.Pool) {
				p.Spec.Placement = &api.Placement{PolicyRef: &api.Reference{Name: "one"}, Priority: priority, Preemptible: true}
			})
		}
		e.apply(policy, placed("low", 1))
		Expect(e.plan(1, placed("high", 2))).To(And(haveLine("create "+root0+"/high"), haveLine("only by borrowing")))
		Expect(e.plan(2, placed("equal", 1))).To(haveLine("Unschedulable"))
	})

	It("shows what a set would do in each cluster", func() {
		Expect(e.plan(1, policyAndSet)).To(And(
			haveLine("+ Pool",
				"create "+root0+"/shop (set shop)"), haveLine("cpuReservation: 1500"), HaveSuffix("Plan: 2 to create, 2 to store.\n")))
		e.apply(policyAndSet)
		e.awaitSet("shop")
		Expect(e.plan(0, policyAndSet)).To(Equal("No changes: 4 objects checked.\n"))

		Expect(e.plan(1, strings.Replace(policyAndSet, "exclude: [DC0_C2]", "exclude: [DC0_C0]", 1))).To(And(
			haveLine("- Pool",
				"destroy "+root0+"/shop"), haveLine("create "+harness.Cluster2), HaveSuffix("1 to create, 1 to destroy, 1 to store, 2 "+
				"unchanged.\n")))
		Expect(e.plan(1, strings.Replace(policyAndSet, "3000", "5000", 1))).
			To(And(haveLine("cpuReservation: 1500 -> 2500"), Not(ContainSubstring("undoes"))))
		Expect(e.plan(2, strings.Replace(policyAndSet, "3000", "200000", 1))).To(haveLine("InsufficientResources"))
	})

	It("follows a budget, a grant and a tenant's Pool that come in one commit, and then a narrower grant", func() {
		account := e.account(api.GrantRoot{
			PoolRef: &api.NamespacedReference{Namespace: e.Namespace, Reference: api.Reference{Name: "budget"}},
		})
		inside := e.Pool("inside").Account(account.Name).ParentPath(root0 + "/budget").CPUReservation(1000)
		commit := []any{inside, account, fixedCPU(e.Pool("budget"), 1000)}
		Expect(e.plan(1, commit...)).To(HaveSuffix("Plan: 2 to create, 1 to store.\n"))
		Expect(e.plan(2, append(commit, e.Pool("outside").Account(account.Name))...)).To(haveLine("NotGranted"))

		e.apply(commit...)
		account.Spec.Grants = nil
		Expect(e.plan(2, account)).To(And(haveLine("spec.grants"), haveLine("inside: refused"), haveLine("NotGranted")))
	})

	It("shows that a changed Secret stops the stored Pools, but none of its values", func() {
		e.apply(e.Pool("web"))
		other := harness.NewVCenter()
		Expect(e.plan(2, sandbox.Secret(e.Namespace, secret, other.Sim))).To(And(
			haveLine("data.server: (hidden) -> (another value)"), haveLine("web: refused"), haveLine("VCenterChanged")))

		By("showing the same to one who may read the Secret but not patch it")
		readSecrets := []rbac.PolicyRule{{APIGroups: []string{""}, Resources: []string{"secrets"}, Verbs: []string{"get"}}}
		reader := harness.Must(suite.NewUser(ctx, e.Namespace,
			sandbox.Rights{Namespace: e.Namespace, ClusterRole: "poolwright-edit"},
			sandbox.Rights{Namespace: e.Namespace, Rules: readSecrets}))
		Expect(runAs(reader, 2, manifests(sandbox.Secret(e.Namespace, secret, other.Sim)), "plan", "-f", "-").Stdout).To(And(
			haveLine("data.server: (hidden) -> (another value)"), haveLine("web: refused"), haveLine("VCenterChanged")))
	})

	It("sends the stored password to no server that only a file names", func() {
		other := harness.NewVCenter()
		redirect := "apiVersion: v1\nkind: Secret\nmetadata: {name: vcenter}\nstringData: {server: '" + other.Sim.URL().Host +
			"', ca.crt: '', insecure: 'true'}\n"
		Expect(e.plan(2, redirect, e.Pool("web"))).To(haveLine("keeps the stored password"))
		Expect(other.Sim.Stats().Total()).To(BeZero())
	})

	It("tries a wrong password once for all its Pools", func() {
		e.Sim.SetPassword(e.Sim.URL().User.Username(), "another")
		Expect(e.plan(2, e.Pool("a"), e.Pool("b"), e.Pool("c"))).To(And(haveLine("LoginFailed"), HaveSuffix("Plan: 3 refused.\n")))
		Expect(e.Sim.Stats().FailedLogins).To(Equal(1))
	})

	It("reads folders and files as people save them", func() {
		dir := GinkgoT().TempDir()
		windows := strings.ReplaceAll("---\n# nothing\n---\n"+manifests(e.Pool("a").Name("Zürich")), "\n", "\r\n")
		writeFile(dir, "a.YAML", harness.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)))
		writeFile(dir, "sub/b.yml",
			"\ufeffapiVersion: v1\nkind: List\nitems:\n- "+strings.ReplaceAll(manifests(e.Pool("b").ParentRef("a")), "\n", "\n  "))
		writeFile(dir, "README.md", "# not a manifest: at: all")
		Expect(e.run(1, "", "plan", "-f", dir).Stdout).To(HaveSuffix("Plan: 1 to create.\n"))
		Expect(e.run(1, "", "plan", "-R", "-f", dir).Stdout).To(haveLine("create " + root0 + "/Zürich/b"))
	})

	It("fails with 2, never with 1, when it cannot plan", func() {
		for message, args := range map[string][]string{
			"does not exist": {"-f", "typo.yaml"}, "hold no objects": {"-f", "-"}, "unknown flag": {"--typo"}, "not found": {"typo"},
			"put -f before each": {"-f", "a", "b"},
		} {
			Expect(e.run(2, "", append([]string{"plan"}, args...)...).Stderr).To(ContainSubstring(message))
		}
		Expect(e.run(2, manifests(harness.APool("other", "web")), "plan", "-f", "-").Stderr).To(haveLine("in namespace other"))
		Expect(runAs(suite.User, 2, manifests(harness.APool("typo", "web")), "plan", "-f", "-").Stdout).
			To(haveLine(`namespaces "typo" not found`))
	})

	It("does not take a pool that it cannot see for one that is gone", func() {
		pool := e.Ready(e.Pool("web"))
		e.Sim.Deny(e.Sim.URL().User.Username(), "System.Read", sim.PoolRef(pool.Status.ID))
		Expect(e.run(2, "", "plan").Stdout).To(And(haveLine("PermissionDenied"), Not(ContainSubstring("create"))))
	})
})
