// Package state_test runs the operator against an HTTP back end. The real
// servers, and OpenTofu, are in test/integration/state.
package state_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/internal/tfstate"
	"github.com/poolwright/poolwright/test/harness"
	"github.com/poolwright/poolwright/test/state/httpstate"
)

func TestState(t *testing.T) { harness.Run(t, "State") }

var suite = harness.NewSuite(sandbox.Options{NoControllerManager: true, NoVCenter: true,
	Operator: sandbox.OperatorOptions{Flags: []string{sandbox.NoLeaderElection}}})

func mirrored() types.GomegaMatcher {
	return harness.HaveCondition(api.ConditionStateSynced, metav1.ConditionTrue)
}

func notMirrored(reason api.Reason, phrases ...string) types.GomegaMatcher {
	return harness.HaveCondition(api.ConditionStateSynced, metav1.ConditionFalse, append(phrases, string(reason)+":")...)
}

// refuseStateFinalizer returns once the API server enforces a policy against that finalizer on one Pool.
func refuseStateFinalizer(pool *api.Pool) (allow func()) {
	GinkgoHelper()
	ctx := context.Background()
	policy := fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: no-finalizer}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [resource.vsphere.kubeform.com], apiVersions: ["*"], operations: [UPDATE], resources: [pools]}]
  validations:
    - expression: object.metadata.name != %q || !(%q in object.metadata.?finalizers.orValue([]))
      message: no finalizers here
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: no-finalizer}
spec: {policyName: no-finalizer, validationActions: [Deny]}
`, pool.Name, api.StateFinalizer)
	harness.Must(suite.Kubectl(ctx, policy, "apply", "-f", "-"))
	Eventually(func() string {
		return fmt.Sprint(suite.Kubectl(ctx, "", "patch", "pool", pool.Name, "-n", pool.Namespace, "--dry-run=server", "--type=merge",
			"-p", fmt.Sprintf(`{"metadata":{"finalizers":[%q]}}`, api.StateFinalizer)))
	}).Should(ContainSubstring("no finalizers here"))
	return func() { harness.Must(suite.Kubectl(ctx, policy, "delete", "-f", "-")) }
}

var _ = Describe("backendRef", func() {
	var (
		e      *harness.Env
		server *httpstate.Server
	)
	createSecret := func(e *harness.Env, name, kind string) {
		e.CreateObject(&core.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: name},
			Data: map[string][]byte{kind: harness.Must(json.Marshal(server.Config()))}})
	}
	entries := func() map[string]api.PoolSpecResource {
		found := map[string]api.PoolSpecResource{}
		if state := server.State(); state != "" {
			for _, in := range harness.Must(tfstate.Read(strings.NewReader(state))).Pools() {
				var r api.PoolSpecResource
				Expect(r.UnmarshalAttributes(in.Attributes)).To(Succeed())
				found[in.Name] = r
			}
		}
		return found
	}
	limitOf := func(name string, mhz int64) types.GomegaMatcher {
		return HaveKeyWithValue(name, HaveField("CpuLimit", HaveValue(Equal(mhz))))
	}
	web := func() *api.Pool {
		return e.Await(e.Create(e.Pool("web").CPULimit(1000).Backend("tf")), harness.BeReady(), mirrored())
	}

	BeforeEach(func() {
		server = httpstate.Start()
		DeferCleanup(server.Close)
		DeferCleanup(server.CloseClientConnections)
		e = suite.NewEnv()
		createSecret(e, "tf", "http")
	})

	It("follows a pool from creation to deletion, and keeps all else", func() {
		const rest = `"lineage":"kept","outputs":{"a":{"value":1,"type":"number"}},` +
			`"resources":[{"mode":"managed","type":"other","name":"web"}`
		server.SetState(`{"version":4,"serial":41,` + rest + `]}`)
		pool := web()
		Expect(entries()).To(And(limitOf("web", 1000), HaveKeyWithValue("web", HaveField("ID", pool.Status.ID))))

		e.Edit(pool, func(b *harness.PoolBuilder) { b.CPULimit(2000) })
		Eventually(entries).Should(limitOf("web", 2000))

		e.Delete(pool)
		e.AwaitGone(pool)
		Expect(server.State()).To(MatchJSON(`{"version":4,"serial":44,` + rest + `]}`))
		Expect(server.Holder()).To(BeEmpty())
	})

	It("lists the pool in the output, and follows its path", func() {
		pool := web()
		Expect(server.State()).To(ContainSubstring(`"web":{"id":%q,"path":%q`, pool.Status.ID, pool.Status.Path))
		e.Edit(pool, func(b *harness.PoolBuilder) { b.Name("shop") })
		Eventually(server.State).Should(ContainSubstring(`/Resources/shop"`))
	})

	It("leaves someone else's output of that name, and says so", func() {
		const theirs = `"outputs":{"pools":{"value":"theirs","type":"string"}}`
		server.SetState(`{"version":4,"serial":1,` + theirs + `}`)
		pool := web()
		e.Await(pool, harness.HaveCondition(api.ConditionStateSynced, metav1.ConditionTrue, string(api.ReasonStateOutputTaken)))
		e.AwaitEvent(pool, api.ReasonStateOutputTaken, `"pools"`)
		Expect(entries()).To(HaveKey("web"))
		e.Delete(pool)
		e.AwaitGone(pool)
		Expect(server.State()).To(ContainSubstring(theirs))
	})

	It("holds up only the Pool whose finalizer an admission policy refuses", func() {
		refused := e.Ready(e.Pool("refused"))
		allow := refuseStateFinalizer(refused)
		e.Edit(refused, func(b *harness.PoolBuilder) { b.Backend("tf") })
		e.Await(refused, notMirrored(api.ReasonFinalizerRefused, "no finalizers here"))
		web()
		Expect(entries()).To(And(HaveKey("web"), HaveLen(1)))
		allow()
		e.Await(refused, mirrored())
	})

	It("writes nothing when nothing changed, a restart included", func() {
		pool := web()
		e.Edit(pool, func(b *harness.PoolBuilder) { b.OnUpdate(api.UpdatePolicyDestroy) })
		e.Await(pool, harness.BeReady())
		Expect(suite.Operator.Stop()).To(Succeed())
		reads := server.Requests("GET")
		// As if the operator had been killed between its write and its unlock.
		instance, _, _ := strings.Cut(pool.Status.Binding.Owner, "/")
		server.SetHolder(fmt.Sprintf(`{"ID":"left","Who":"poolwright@%s","Created":"2020-01-01T00:00:00Z"}`, instance))
		Expect(suite.Operator.Start(context.Background())).To(Succeed())
		Eventually(server.Holder).Should(BeEmpty())
		Expect(server.Requests("GET")).To(BeNumerically(">", reads))
		Consistently(func() int { return server.Requests("POST") }).Should(Equal(1))
	})

	It("lets Pools share a state, and refuses a namesake", func() {
		server.SetHolder(`{"ID":"1","Who":"ann"}`)
		var pools []*api.Pool
		for _, name := range []string{"web", "db.prod", "1st"} {
			pools = append(pools, e.Create(e.Pool(name).Backend("tf")))
		}
		for _, pool := range pools {
			e.Await(pool, harness.BeReady(), notMirrored(api.ReasonStateLocked, `"ann"`))
		}
		server.SetHolder("")
		Eventually(entries).Should(And(HaveKey("web"), HaveKey("db_prod"), HaveKey("_1st")))
		Expect(server.Requests("POST")).To(Equal(1))

		before, other := server.State(), suite.NewEnvOn(e.VC)
		createSecret(other, "tf", "http")
		clash := other.Await(other.Create(other.Pool("web").Name("web2").Backend("tf")), harness.BeReady(),
			notMirrored(api.ReasonStateNameClash, e.Namespace+"/web"))
		other.Delete(clash)
		other.AwaitGone(clash)
		Expect(server.State()).To(Equal(before))
	})

	It("carries on with the entry that Kubeform wrote", func() {
		id := e.VC.CreatePool(e.VC.Root(harness.Cluster0), "web")
		server.SetState(`{"version":4,"terraform_version":"1.1.0","serial":0,"lineage":"l","outputs":{},` +
			`"resources":[{"mode":"managed","type":"vsphere_resource_pool",` +
			`"name":"web","provider":"p","instances":[{"schema_version":0,"attributes":{"id":"` + id + `","name":"web","cpu_limit":5}}]}]}`)
		pool := e.Await(e.Create(e.Pool("web").ID(id).Backend("tf")), harness.BeReady(), mirrored())
		Expect(entries()).To(And(HaveLen(1), limitOf("web", -1)))
		e.Delete(pool)
		e.AwaitGone(pool)
		Expect(entries()).To(BeEmpty())
	})

	It("changes and destroys a pool while the back end is down, and then catches up", func() {
		pool := web()
		server.Fail("", http.StatusServiceUnavailable)
		e.Edit(pool, func(b *harness.PoolBuilder) { b.CPULimit(2000) })
		e.Await(pool, harness.BeReady(), notMirrored(api.ReasonBackendFailed, "503"))
		Expect(e.VC.Pool(pool.Status.ID).CPU.Limit).To(BeEquivalentTo(2000))
		e.AwaitEvent(pool, api.ReasonBackendFailed, "Terraform state")

		e.Delete(pool)
		e.Await(pool, notMirrored(api.ReasonBackendFailed, "remove spec.backendRef"))
		Expect(e.VC.Pool(pool.Status.ID)).To(BeNil())
		server.Intercept(nil)
		e.AwaitGone(pool)
		Expect(entries()).To(BeEmpty())
	})

	It("keeps the entry for as long as the pool cannot be destroyed", func() {
		pool := web()
		child := e.VC.CreatePool(pool.Status.ID, "child")
		e.Delete(pool)
		e.Await(pool, harness.HaveReason(api.ReasonNotEmpty))
		Consistently(entries).Should(HaveKey("web"))
		e.VC.Destroy(child)
		e.AwaitGone(pool)
		Expect(entries()).To(BeEmpty())
	})

	DescribeTable("leaves the entry, and does not wait for a back end that hangs", func(leave func(*harness.PoolBuilder)) {
		pool := web()
		hanging, done := make(chan context.Context, 1), make(chan struct{})
		defer close(done)
		server.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			select {
			case hanging <- r.Context():
			default:
			}
			<-done
			return false
		})
		e.Edit(pool, func(b *harness.PoolBuilder) { b.OnUpdate(api.UpdatePolicyDestroy) })
		var request context.Context
		Eventually(hanging).Should(Receive(&request))
		e.Edit(pool, leave)
		e.Delete(pool)
		e.AwaitGone(pool)
		Expect(request.Err()).NotTo(HaveOccurred(), "the operator is still waiting for its answer")
		Expect(entries()).To(HaveKey("web"))
	},
		Entry("under Orphan", func(b *harness.PoolBuilder) { b.OnDelete(api.TerminationPolicyOrphan) }),
		Entry("without backendRef", func(b *harness.PoolBuilder) { b.With(func(p *api.Pool) { p.Spec.BackendRef = nil }) }))

	It("takes its condition and finalizer off with backendRef", func() {
		pool := web()
		e.Edit(pool, func(b *harness.PoolBuilder) { b.With(func(p *api.Pool) { p.Spec.BackendRef = nil }) })
		e.Await(pool, Not(mirrored()), HaveField("Finalizers", ConsistOf(api.Finalizer)))
	})

	It("never overwrites what it cannot parse, and does not wait for an entry that it never wrote", func() {
		server.SetState("{broken")
		createSecret(e, "remote", "remote")
		for secret, reason := range map[string]api.Reason{
			"tf": api.ReasonStateUnreadable, "remote": api.ReasonBackendNotSupported, "missing": api.ReasonSecretNotFound,
		} {
			pool := e.Await(e.Create(e.Pool(secret).Backend(secret)), harness.BeReady(), notMirrored(reason))
			e.Delete(pool)
			e.AwaitGone(pool)
		}
		Expect(server.State()).To(Equal("{broken"))
	})

	It("mirrors nothing for a Pool that only observes", func() {
		e.VC.CreatePool(e.VC.Root(harness.Cluster0), "web")
		e.Await(e.Create(e.Pool("web").Observe().Backend("tf")), harness.BeReady(), notMirrored(api.ReasonNotBound))
		Expect(server.Requests("GET")).To(BeZero())
		Expect(suite.Operator.Log()).NotTo(ContainSubstring(httpstate.Password))
	})
})
