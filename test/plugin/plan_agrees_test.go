package plugin_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

// printedPlan is what a program reads from plan -o json.
type printedPlan struct {
	Items []struct {
		Name           string
		Diffs, Applied []struct{ Field, Old, New string }
		Refusal        *struct {
			Reason  api.Reason
			Message string
		}
	}
}

// fieldsOf is a pool as vCenter holds it, in the words of a plan.
func (e env) fieldsOf(id string) map[string]string {
	pool := e.VC.Pool(id)
	fields := map[string]string{"name": strconv.Quote(pool.Name), `customAttributes["team"]`: strconv.Quote(pool.Attributes["team"])}
	for prefix, a := range map[string]harness.Allocation{"cpu": pool.CPU, "memory": pool.Memory} {
		fields[prefix+"Reservation"], fields[prefix+"Limit"] = fmt.Sprint(a.Reservation), fmt.Sprint(a.Limit)
		fields[prefix+"Expandable"], fields[prefix+"ShareLevel"] = fmt.Sprint(a.Expandable), a.Level
	}
	parent := root0
	for path, other := range e.VC.Pools() {
		if other == pool.Parent {
			parent += strings.TrimPrefix(path, "DC0_C0")
		}
	}
	fields["parent"] = strconv.Quote(parent)
	return fields
}

func oneOf[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }

var _ = Describe("plan agrees with the operator", func() {
	var e env
	BeforeEach(func() { e = env{suite.NewEnv()} })

	// previewAndApply expects the operator to end on the refusal that the plan printed, word for word, and to leave in
	// vCenter just the values that the plan said it would.
	previewAndApply := func(id string, manifest *harness.PoolBuilder) (reason api.Reason, applied int) {
		GinkgoHelper()
		want := e.fieldsOf(id)
		out, _ := e.Plugin(manifests(manifest), "plan", "-f", "-", "-o", "json")
		GinkgoWriter.Print(out.Stdout, out.Stderr)
		item := decode[printedPlan](out.Stdout).Items[0]
		changes, reason, message := item.Diffs, api.ReasonSynced, ""
		if item.Refusal != nil {
			changes, reason, message = item.Applied, item.Refusal.Reason, item.Refusal.Message
		}
		for _, change := range changes {
			Expect(want).To(HaveKeyWithValue(change.Field, change.Old))
			want[change.Field] = change.New
		}
		harness.Must(e.Kubectl(manifests(manifest), "apply", "-f", "-"))
		e.Await(manifest.Build(), harness.HaveReason(reason, message))
		Expect(e.fieldsOf(id)).To(Equal(want))
		return reason, len(changes)
	}
	stored := func(manifest *harness.PoolBuilder) string {
		GinkgoHelper()
		e.apply(manifest)
		return e.Await(manifest.Build()).Status.ID
	}

	It("on random edits, refused ones included, field by field", func() {
		harness.Must(e.Sim.DefineAttribute("team", ""))
		e.apply(fixedCPU(e.Pool("small"), 1000).MemoryReservation(1024), fixedCPU(e.Pool("large"), 3000).MemoryReservation(4096),
			e.Pool("taken").ParentRef("small").CPUReservation(500))
		id := stored(e.Pool("web"))
		random, reasons, partly := rand.New(rand.NewPCG(3, 0)), map[api.Reason]bool{}, 0
		for range 12 {
			manifest := e.Pool("web").ParentRef(oneOf(random, "small", "large")).Name(oneOf(random, "web", "api", "taken")).
				CPUReservation(oneOf[int64](random, 0, 500, 2000, 4000)).CPULimit(oneOf[int64](random, -1, 4000, 5000)).
				MemoryReservation(oneOf[int64](random, 0, 1024, 2048)).MemoryLimit(oneOf[int64](random, -1, 2048, 8192)).
				CPUShareLevel(oneOf(random, "low", "normal", "high")).Attributes(map[string]string{"team": oneOf(random, "shop", "ops")})
			if random.IntN(3) == 0 {
				manifest.Fixed()
			}
			reason, applied := previewAndApply(id, manifest)
			reasons[reason] = true
			if reason != api.ReasonSynced && applied > 0 {
				partly++
			}
		}
		Expect(slices.Collect(maps.Keys(reasons))).To(ConsistOf(api.ReasonSynced, api.ReasonInsufficientResources, api.ReasonAlreadyExists))
		Expect(partly).To(BeNumerically(">", 2))
	})

	It("on the part of a refused edit that is applied, and warns of it", func() {
		harness.Must(e.Sim.DefineAttribute("team", ""))
		id := stored(e.Pool("web"))
		e.Sim.SetUsage(sim.PoolRef(id), types.ResourcePoolQuickStats{HostMemoryUsage: 4096, GuestMemoryUsage: 4096})
		edit := e.Pool("web").CPUReservation(sim.ClusterCPUMHz + 1).MemoryLimit(1024).Attributes(map[string]string{"team": "shop"})
		Expect(e.plan(2, edit)).To(And(
			haveLine("memoryLimit: -1 -> 1024", "applied"), haveLine("team", "applied"), Not(haveLine("cpuReservation:", "applied")),
			haveLine("Warning", "balloon and swap"),
		))
		_, applied := previewAndApply(id, edit)
		Expect(applied).To(Equal(2))
	})

	It("on a deleted Pool whose grant is withdrawn while its create may still land", func() {
		// The sandbox's operator waits only seconds for a lost create, and could let the Pool go before plan has read it.
		DeferCleanup(func() { restartOperatorWith() })
		restartOperatorWith("--settle=10m")
		account := e.account(api.GrantRoot{Path: cluster0})
		e.CreateObject(account)
		e.Sim.Inject(sim.Fault{Method: "CreateResourcePool", Drop: true})
		pool := e.Await(e.Create(e.Pool("web").Account(account.Name)), harness.HaveReason(api.ReasonCreatePending))
		e.Delete(pool)
		harness.Edit(e.Client, account, func(a *api.VSphereAccount) {
			a.Spec.Grants[0].NamespaceSelector.MatchLabels = map[string]string{"team": "another"}
		})
		e.Await(pool, harness.HaveReason(api.ReasonCreatePending))
		Expect(e.run(1, "", "plan", "web").Stdout).To(haveLine(string(api.ReasonCreatePending)))
	})

	It("on a Pool whose create is on its way", func() {
		create := e.Sim.Inject(sim.Fault{Method: "CreateResourcePool", Hang: true})
		pool := e.Create(e.Pool("web"))
		Eventually(create.Hits).Should(Equal(1))
		Expect(e.run(1, "", "plan", "web").Stdout).To(HaveSuffix("Plan: 1 to create.\n"))
		create.Release()
		e.Await(pool, harness.BeReady())
	})

	It("on a Pool whose lost pool is being made anew", func() {
		pool := e.Ready(e.Pool("web"))
		create := e.Sim.Inject(sim.Fault{Method: "CreateResourcePool", Hang: true})
		Expect(e.Sim.Destroy(sim.PoolRef(pool.Status.ID))).To(Succeed())
		Eventually(create.Hits).Should(Equal(1))
		Expect(e.run(1, "", "plan", "web").Stdout).To(HaveSuffix("Plan: 1 to create.\n"))
		create.Release()
		e.Await(pool, harness.BeReady())
	})

	It("on a Pool that is deleted while its create is on its way", func() {
		create := e.Sim.Inject(sim.Fault{Method: "CreateResourcePool", Hang: true})
		pool := e.Create(e.Pool("web"))
		Eventually(create.Hits).Should(Equal(1))
		e.Delete(pool)
		Expect(e.run(1, "", "plan", "web").Stdout).To(haveLine(string(api.ReasonCreatePending)))
		create.Release()
	})

	It("on a swap of names", func() {
		e.apply(e.Pool("blue"), e.Pool("green"))
		Expect(e.plan(1, e.Pool("blue").Name("green"), e.Pool("green").Name("blue"))).
			To(And(haveLine(`name: "blue" -> "green"`), haveLine(`name: "green" -> "blue"`), HaveSuffix("Plan: 2 to update.\n")))
	})

	It("on a second pool beside one of another letter case", func() {
		e.VC.CreatePool(e.VC.Root(cluster0), "Finance")
		Expect(e.plan(1, e.Pool("finance").TakeOverByName())).To(haveLine("Warning", root0+"/Finance", "letter case"))
	})

	It("on the Pools whose path a renamed budget breaks", func() {
		e.apply(e.Pool("budget"))
		tenant := env{suite.NewEnvOn(e.VC)}
		budget := &api.NamespacedReference{Namespace: e.Namespace, Reference: api.Reference{Name: "budget"}}
		account := tenant.account(api.GrantRoot{PoolRef: budget})
		tenant.CreateObject(account)
		web := tenant.Ready(tenant.Pool("web").Account(account.Name).ParentPath(root0 + "/budget"))

		renamed := e.Pool("budget").Name("shop")
		Expect(e.plan(1, renamed)).To(haveLine("Warning", "parentPath", tenant.Namespace+"/web"))
		e.apply(renamed)
		tenant.Await(web, harness.HaveReason(api.ReasonParentNotFound, root0+"/budget"))

		By("keeping to that after another edit, and saying nothing of any other path outside the grant")
		tenant.Edit(web, func(b *harness.PoolBuilder) { b.CPULimit(3000) })
		tenant.Await(web, harness.HaveReason(api.ReasonParentNotFound),
			HaveField("Status.Observed.CpuLimit", HaveValue(BeEquivalentTo(3000))))
		tenant.Edit(web, func(b *harness.PoolBuilder) { b.ParentPath(root0 + "/guess") })
		tenant.Await(web, harness.HaveReason(api.ReasonNotGranted))
	})
})
