package plugin_test

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/internal/audit"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

const auditor = "auditor"

// govc runs the plugin with govc's variables for an account with the Read-only role, and with no kubeconfig.
func govc(v *sim.VCenter, code int, args ...string) sandbox.Output {
	GinkgoHelper()
	cmd := suite.Command(ctx, harness.Must(suite.PluginBinary(ctx)), append(args, "--govc")...)
	cmd.Env = append(cmd.Env, "KUBECONFIG="+filepath.Join(GinkgoT().TempDir(), "none"),
		"GOVC_URL="+v.URL().Host, "GOVC_USERNAME="+auditor, "GOVC_PASSWORD=reads", "GOVC_INSECURE=1")
	out, _ := sandbox.Run(cmd, "")
	GinkgoWriter.Printf("$ kubectl pool %s\n%.6000s%.3000s", strings.Join(args, " "), out.Stdout, out.Stderr)
	Expect(out.ExitCode).To(Equal(code))
	return out
}

func audited(options sim.Options) *sim.VCenter {
	v := harness.Must(sim.Start(options))
	DeferCleanup(v.Close)
	v.AddAccount(auditor, "reads")
	v.SetGlobalRole(auditor, sim.RoleReadOnly)
	return v
}

func findingsIn(out sandbox.Output) (found []string) {
	GinkgoHelper()
	for _, f := range decode[struct{ Findings []audit.Finding }](out.Stdout).Findings {
		found = append(found, fmt.Sprint(f.Rule, " ", f.Severity, " ", strings.TrimPrefix(f.Path, "/DC0/host/")))
	}
	return found
}

// column sums a column of CSV, over the rows whose column onlyEmpty, if there is one, is empty.
func column(text, name, onlyEmpty string) (sum float64) {
	GinkgoHelper()
	rows := harness.Must(csv.NewReader(strings.NewReader(text)).ReadAll())
	for _, row := range rows[1:] {
		cell := row[slices.Index(rows[0], name)]
		if cell != "" && (onlyEmpty == "" || row[slices.Index(rows[0], onlyEmpty)] == "") {
			sum += harness.Must(strconv.ParseFloat(cell, 64))
		}
	}
	return sum
}

var _ = Describe("answers with only govc's variables and the Read-only role", Ordered, ContinueOnFailure, func() {
	var v *sim.VCenter
	BeforeAll(func() {
		v = audited(sim.Options{})
		Expect(v.AddEstate()).To(Succeed())
	})
	AfterEach(func() {
		Expect(v.Writes()).To(BeEmpty())
		Expect(v.Stats().Sessions).To(BeZero())
	})

	It("find the estate's planted mistakes, and nothing else", func() {
		out := govc(v, 1, "audit", "-o", "json", "--fail-on", "critical")
		Expect(findingsIn(out)).To(ConsistOf(
			"memory-limit-swaps critical DC0_C0/Resources/Analytics/warehouse", "budget-nearly-full warning DC0_C0/Resources/Payments",
			"idle-reservation warning DC0_C0/Resources/Old CRM", "vms-beside-pools warning DC0_C1",
			"inverted-shares warning DC0_C1/Resources/Shop", "cpu-limit-throttles warning DC0_C1/Resources/Platform/builds",
			"no-failover-room warning DC0_C2"))
		Expect(out.Stderr).To(And(haveLine("Skipped vms-displaced and stale-mark", "--govc"), haveLine("DC0_H0", "standalone")))
		Expect(govc(v, 0, "audit", root0+"/Shop", root0+"/Analytics", "--fail-on", "info", "--skip", "memory-limit-swaps").Stdout).
			To(Equal("No findings in 7 pools of 1 cluster.\n"))
		Expect(govc(v, 0, "audit", cluster0, "--hosts-down", "2", "--growth", "30%").Stdout).
			To(haveLine("cannot lose 2 of its 6 usable hosts after growing by 30%"))
	})

	It("give use that adds up to the clusters', prices it, and advises", func() {
		prices := []string{"--cpu-price", "0.02", "--memory-price", "0.005", "-o", "csv"}
		var byPool, byCluster string
		// The period ends with the last whole sample of two hours, so both runs must fall between the same two.
		for lastSample := (time.Time{}); !lastSample.Equal(time.Now().Truncate(2 * time.Hour)); {
			lastSample = time.Now().Truncate(2 * time.Hour)
			byPool = govc(v, 0, append([]string{"usage"}, prices...)...).Stdout
			byCluster = govc(v, 0, append([]string{"usage", "--by", "cluster"}, prices...)...).Stdout
		}
		for _, name := range []string{"cpu_ghz_hours", "memory_gb_hours", "cpu_reserved_mhz", "vms", "vcpus", "storage_gb", "cost"} {
			Expect(column(byPool, name, "")).To(And(BeNumerically(">", 0), BeNumerically("~", column(byCluster, name, ""), 0.1)), name)
		}
		Expect(govc(v, 0, "usage", cluster0, "--advise").Stdout).To(And(
			MatchRegexp(`Analytics/dashboards.* (29|30)%`), haveLine("Shop/web", " 97%"),
			MatchRegexp(`Old CRM.*\n  cpuReservation: 0  # now 32000`),
			ContainSubstring("hide short peaks"), Not(ContainSubstring("memoryLimit"))))
	})

	It("include the report, tree, check and import", func() {
		file := filepath.Join(GinkgoT().TempDir(), "report.html")
		Expect(govc(v, 0, "report", "-o", file).Stdout).To(ContainSubstring("1 problem needs attention now"))
		Expect(os.ReadFile(file)).To(ContainSubstring("Analytics / warehouse"))
		Expect(govc(v, 0, "tree").Stdout).
			To(haveLine("! /DC0/host/DC0_C1/Resources/Shop has more CPU shares", "the cluster's DRS settings"))
		Expect(govc(v, 1, "check", cluster0).Stdout).To(And(haveLine("ok", "login", auditor), ContainSubstring("Resource.CreatePool")))
		Expect(govc(v, 0, "import", root0+"/Platform").Stdout).To(And(ContainSubstring("name: vcenter"), haveLine("cpuReservation: 24000")))
	})

	It("refuse a bad flag by name, before any login", func() {
		v.ResetStats()
		for _, args := range [][]string{
			{"audit", "--skip", "typo"}, {"audit", "--hosts-down", "-1"}, {"usage", "--since", "30"}, {"usage", "--cpu-price", "0,02"},
			{"usage", "--since", "7d", "--advise"}, {"usage", "--by", "label:team"}, {"report", "-o", "json"},
		} {
			code := map[string]int{"audit": 2, "usage": 1, "report": 1}[args[0]]
			Expect(govc(v, code, args...).Stderr).To(ContainSubstring(args[1]))
		}
		Expect(v.Stats().Total()).To(BeZero())
	})

	It("say what the account may not read", func() {
		pool, _ := v.Pool(v.MustFind(root0 + "/Shop/web"))
		v.Deny(auditor, "System.Read", append(slices.Clone(pool.Vm), v.Hosts(v.MustFind(cluster0))[5])...)
		out := govc(v, 0, "audit", cluster0, "-o", "json")
		Expect(findingsIn(out)).NotTo(ContainElement(ContainSubstring("Shop/web")))
		Expect(out.Stderr).To(And(haveLine("may not read 12 of the VMs", "Shop/web"), haveLine("may not read every host of "+cluster0)))
	})
})

var _ = Describe("answers", func() {
	It("do not take a pool for idle when no pool's statistics can be read", func() {
		v := audited(sim.Options{Clusters: 1, NoStandaloneHost: true})
		spec := types.DefaultResourceConfigSpec()
		spec.CpuAllocation.Reservation = new(int64(12_000))
		busy := harness.Must(v.CreatePool(v.MustFind(cluster0), "busy", spec))
		v.SetDemand(harness.Must(v.AddVMWith(busy, sim.VMSpec{Name: "vm", CPUs: 4})), 9000, 0)
		for _, pool := range []sim.Ref{v.MustFind(root0), busy} {
			v.SetUnreadable(pool, "runtime", &types.SystemError{})
		}
		out := govc(v, 0, "audit", "-o", "json")
		Expect(findingsIn(out)).NotTo(ContainElement(ContainSubstring("idle-reservation")))
		Expect(out.Stderr).To(haveLine("may not read 2 of the VMs and pools"))
	})

	It("say what ESXi lacks", func() {
		v := audited(sim.Options{ESXi: true})
		Expect(govc(v, 0, "audit").Stdout).To(HavePrefix("No findings"))
		out := govc(v, 0, "usage", "--cpu-price", "1")
		Expect(out.Stdout).To(haveLine("total", "?", "0%", "?"))
		Expect(out.Stderr).To(ContainSubstring("ESXi host has no history"))
	})

	DescribeTable("work on a recording of a real server", func(name string, want ...string) {
		dir := filepath.Join(suite.Root, "..", "shared", "recordings", name)
		if _, err := os.Stat(dir); err != nil {
			Skip("the recordings of real servers are not part of the repository: " + err.Error())
		}
		v := audited(sim.Options{From: dir})
		Expect(findingsIn(govc(v, 0, "audit", "-o", "json"))).To(HaveExactElements(want))
		Expect(column(govc(v, 0, "usage", "-o", "csv").Stdout, "vcpus", "")).To(BeNumerically(">", 0))
		Expect(govc(v, 0, "report", "-o", "-").Stdout).To(And(ContainSubstring("In use now"), Not(MatchRegexp(`NaN|="-\d[\d.]*%`))))
	},
		Entry("vCenter", "vcenter-8.0.1", "no-failover-room critical /SDDC-Datacenter/host/Cluster-1",
			"pool-as-folder info /SDDC-Datacenter/host/Cluster-1/Resources/Compute-ResourcePool"),
		Entry("ESXi", "esxi-8.0.1"),
	)

	It("read the use of 1,000 pools in 30 requests", func() {
		v := audited(sim.Options{Clusters: 1})
		for i := range 1000 {
			pool := harness.Must(v.CreatePool(v.MustFind(cluster0), fmt.Sprint("p", i), types.DefaultResourceConfigSpec()))
			v.SetHistory(pool, time.Now().AddDate(0, 0, -1), sim.Steady(10, 10))
		}
		Expect(column(govc(v, 0, "usage", "-o", "csv").Stdout, "cpu_mean_mhz", "")).To(Equal(10_000.0))
		GinkgoWriter.Println(v.Stats().Requests)
		Expect(v.Stats().Total()).To(BeNumerically("<=", 30))
	})

	It("name Pools, give their lines, group by their labels, and find stale marks and displaced VMs", func() {
		e := env{suite.NewEnv()}
		shop := e.Ready(e.Pool("shop").CPULimit(1000).Label("cost-center", "4711"))
		lost := e.Ready(e.Pool("lost").CPULimit(1000))
		e.Sim.SetDemand(harness.Must(e.Sim.AddVM(sim.PoolRef(shop.Status.ID), "busy")), 1600, 0)
		e.Sim.SetHistory(sim.PoolRef(shop.Status.ID), time.Now().AddDate(0, 0, -40), sim.Steady(1000, 1024))
		e.VC.SetAttribute(e.VC.CreatePool(shop.Status.ID, "forgotten"), harness.OwnerAttribute, e.VC.Pool(shop.Status.ID).Owner()+"-old")
		e.addVMs(lost.Status.ID, 1)
		status := func(get func(api.PoolStatus) int32) func() int32 {
			return func() int32 {
				return get(decode[api.Pool](harness.Must(e.Kubectl("", "get", "pool", "lost", "-o", "json")).Stdout).Status)
			}
		}
		Eventually(status(func(s api.PoolStatus) int32 { return *s.VMs })).Should(BeEquivalentTo(1))
		Expect(e.Sim.Destroy(sim.PoolRef(lost.Status.ID))).To(Succeed())
		Eventually(status(func(s api.PoolStatus) int32 { return s.DisplacedVMs })).Should(BeEquivalentTo(1))

		Expect(e.run(0, "", "audit").Stdout).To(And(
			haveLine(root0+"/shop (Pool "+e.Namespace+"/shop)"), ContainSubstring("under spec.resource:\n      cpuLimit: 2000\n"),
			haveLine("marked as the pool of "+e.Namespace+"/shop-old"),
			haveLine("CRITICAL", "vms-displaced"), haveLine("restore: Automatic")))
		astray := e.run(0, "", "audit", "--operator-namespace", e.Namespace)
		Expect(astray.Stdout).To(haveLine("CRITICAL", "vms-displaced"))
		Expect(astray.Stderr).To(haveLine("Skipped stale-mark", "namespace "+e.Namespace, "--operator-namespace"))
		Expect(e.run(0, "", "usage", "--by", "label:cost-center", "--cpu-price", "1").Stdout).To(haveLine("4711", "99%", "718.00"))
	})

	It("are not stopped by a mark that someone has typed", func() {
		e := env{suite.NewEnv()}
		e.Sim.AddAccount(auditor, "reads")
		e.Sim.SetGlobalRole(auditor, sim.RoleReadOnly)
		instance := strings.TrimSuffix(e.VC.Pool(e.Ready(e.Pool("web")).Status.ID).Owner(), "/"+e.Namespace+"/web")
		for i, mark := range []string{"/teams/web", instance + "/shop/", instance + "//web", instance + "/shop/50%"} {
			e.VC.SetAttribute(e.VC.CreatePool(e.VC.Root(cluster0), fmt.Sprint("typed-", i)), harness.OwnerAttribute, mark)
		}
		Expect(e.run(0, "", "usage").Stdout).To(ContainSubstring("typed-3"))
		Expect(govc(e.Sim, 0, "usage").Stdout).To(ContainSubstring("typed-0"))
	})

	DescribeTable("take the mark of a Pool that was applied during the login for a live one", func(command []string, shown, absent string) {
		e := env{suite.NewEnv()}
		e.Ready(e.Pool("early"))
		login := e.Sim.Inject(sim.Fault{Method: "Login", Hang: true})
		answered := make(chan sandbox.Output, 1)
		go func() {
			out, _ := suite.User.Plugin(ctx, "", append([]string{"-n", e.Namespace}, command...)...)
			answered <- out
		}()
		Eventually(login.Hits).Should(Equal(1))
		e.Ready(e.Pool("late"))
		login.Release()
		Eventually(answered).Should(Receive(HaveField("Stdout", And(ContainSubstring(shown), Not(ContainSubstring(absent))))))
	},
		Entry("in audit", []string{"audit"}, "pools of", "stale-mark"),
		Entry("in tree", []string{"tree", "-A"}, "/late", "UNMANAGED (was"),
	)

	It("warn in plan of a change that leaves no room for a lost host, or turns shares around", func() {
		e := env{suite.NewEnv()}
		const twoOfThreeHosts = sim.ClusterCPUMHz * 2 / 3
		Expect(e.plan(1, e.Pool("a").CPUReservation(twoOfThreeHosts))).NotTo(ContainSubstring("one host down"))
		Expect(e.plan(1, e.Pool("a").CPUReservation(twoOfThreeHosts), e.Pool("b").CPUReservation(1000))).
			To(haveLine("Warning: "+cluster0+" will have 33 GHz of CPU reserved", "only 32 GHz with one host down"))

		prod := e.Ready(e.Pool("prod"))
		e.addSizedVMs(prod.Status.ID, 8)
		e.addSizedVMs(e.VC.CreatePool(e.VC.Root(cluster0), "test"), 1)
		Expect(e.plan(1, e.Pool("prod").CPUShareLevel("high"))).To(haveLine("After this, " + root0 + "/prod has more CPU shares (high)"))
	})

	It("let top sort by throttling and by unused reservations, and sum to every VM once", func() {
		e := env{suite.NewEnv()}
		a, b := e.Ready(e.Pool("a").CPUReservation(12_000)), e.Ready(e.Pool("b").ParentRef("a").CPULimit(1000))
		e.Ready(e.Pool("c").CPUReservation(24_000))
		e.addVMs(a.Status.ID, 1)
		e.addVMs(e.VC.CreatePool(b.Status.ID, "by-hand"), 2)
		e.Sim.SetDemand(harness.Must(e.Sim.AddVM(sim.PoolRef(b.Status.ID), "busy")), 4000, 0)
		e.Sim.SetDemand(harness.Must(e.Sim.AddVM(sim.PoolRef(a.Status.ID), "free")), 2000, 0)
		Eventually(func() float64 { return column(e.run(0, "", "top", "-o", "csv").Stdout, "total_vms", "included_in") }).Should(Equal(5.0))
		Expect(e.run(0, "", "top", "--sort-by", "throttled").Stdout).To(MatchRegexp(` b .* 75%\n.* a .* 50%\n.* c .* 0%\n`))
		Expect(e.run(0, "", "top", "--sort-by", "over-reserved").Stdout).To(MatchRegexp(` c .* 50%\n.* a .* 12%\n.* b .* 0%\n`))
	})
})

// addSizedVMs adds VMs of 9 GHz, so that six of them ask for more than a cluster has.
func (e env) addSizedVMs(id string, n int) {
	GinkgoHelper()
	for i := range n {
		harness.Must(e.Sim.AddVMWith(sim.PoolRef(id), sim.VMSpec{Name: fmt.Sprint(id, "-vm", i), CPUs: 4}))
	}
}
