package operations

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

// The tests look at certificates themselves, or at the metrics behind a self-signed one.
var anyCertificate = &tls.Config{InsecureSkipVerify: true}

var _ = Describe("a running operator", Ordered, ContinueOnFailure, func() {
	var operator *sandbox.Operator
	BeforeAll(func() {
		operator = startOperator("--log-level=debug")
		Expect(suite.WaitForWebhook(ctx)).To(Succeed())
	})

	It("serves metrics only to those who are bound to the reader role", func() {
		anonymous := &http.Client{Transport: &http.Transport{TLSClientConfig: anyCertificate, DisableKeepAlives: true}}
		response := Must(anonymous.Get("https://" + operator.Addresses().Metrics + "/metrics"))
		defer response.Body.Close()
		Expect(response).To(HaveHTTPStatus(http.StatusUnauthorized))

		_, err := operator.MetricsAs(ctx, &sandbox.User{Config: &rest.Config{BearerToken: "not-a-token"}})
		Expect(err).To(MatchError(ContainSubstring("401")))
		_, err = operator.MetricsAs(ctx, Must(suite.NewUser(ctx, "default")))
		Expect(err).To(MatchError(ContainSubstring("403")))

		reader := Must(suite.NewUser(ctx, "default", sandbox.Rights{ClusterRole: "poolwright-metrics-reader"}))
		Eventually(func() (sandbox.Metrics, error) { return operator.MetricsAs(ctx, reader) }).
			Should(HaveField("Families", HaveKey("controller_runtime_reconcile_total")))
	})

	It("counts Pools, drift, requests and logins, and shows the watch's health", func() {
		e := suite.NewEnv()
		web := e.Ready(e.Pool("web").CPULimit(1000))
		e.Await(e.Create(e.Pool("big").CPUReservation(10_000_000)), HaveReason(api.ReasonInsufficientResources))
		e.VC.Configure(web.Status.ID, CPULimit(500))
		e.AwaitEvent(web, api.ReasonDriftCorrected)
		e.Edit(web, func(p *PoolBuilder) { p.Annotation(api.PausedAnnotation, "true") })

		server := e.Sim.URL().Host
		expect := func(name string, labels sandbox.Labels, want int) {
			GinkgoHelper()
			Eventually(metric(operator, name, labels)).Should(BeEquivalentTo(want), "%s%v", name, labels)
		}
		expect("poolwright_pools", sandbox.Labels{"namespace": e.Namespace, "phase": "Current", "reason": "Synced"}, 1)
		expect("poolwright_pools", sandbox.Labels{"namespace": e.Namespace, "phase": "Failed", "reason": "InsufficientResources"}, 1)
		expect("poolwright_pools_paused", sandbox.Labels{"namespace": e.Namespace}, 1)
		expect("poolwright_drift_corrections_total", sandbox.Labels{"namespace": e.Namespace}, 1)
		expect("poolwright_vcenter_logins_total", sandbox.Labels{"server": server, "result": "success"}, 1)
		expect("poolwright_vcenter_requests_total", sandbox.Labels{"server": server, "method": "CreateResourcePool", "result": "success"},
			1)
		expect("poolwright_vcenter_request_duration_seconds", sandbox.Labels{"server": server, "method": "UpdateConfig"}, 1)
		Expect(metric(operator, "poolwright_vcenter_requests_total",
			sandbox.Labels{"server": server, "result": "InsufficientResources"})()).To(BeNumerically(">", 0))

		healthy := func() []float64 {
			return Must(operator.Metrics(ctx)).Values("poolwright_vcenter_watch_healthy", sandbox.Labels{"server": server})
		}
		Expect(healthy()).To(Equal([]float64{1}))
		e.Sim.SetDown(true)
		Eventually(healthy).Should(Equal([]float64{0}))
		e.Sim.SetDown(false)
		Eventually(healthy).Should(Equal([]float64{1}))
	})

	It("lets dry runs have no side effect", func() {
		e := suite.NewEnv()
		pool := e.Ready(e.Pool("web"))
		Await(e.Client, e.Secret(), beInUse)
		writes := e.VC.Writes()

		Expect(e.Client.Create(ctx, e.Pool("other").Build(), client.DryRunAll)).To(Succeed())
		Must(e.Kubectl(string(Must(json.Marshal(e.Pool("web").CPULimit(500).Build()))), "apply", "--server-side", "--dry-run=server", "-f",
			"-"))
		Expect(e.Client.Delete(ctx, pool, client.DryRunAll)).To(Succeed())

		Consistently(e.VC.Writes).Should(HaveLen(len(writes)))
		Expect(poolsOf(e)).To(ConsistOf(HaveField("ResourceVersion", pool.ResourceVersion)))
	})

	It("holds Secrets while Pools name them, and changes nothing else in them", func() {
		e := suite.NewEnv()
		manifest := `{"apiVersion":"v1","kind":"Secret","metadata":{"name":"%s","labels":{"a":"b"},"annotations":{"c":"d"},` +
			`"finalizers":["example.com/theirs"]},"stringData":{"e":"f"}}`
		var before []*core.Secret
		for _, name := range []string{"provider", "backend"} {
			Must(e.Kubectl(fmt.Sprintf(manifest, name), "apply", "-f", "-"))
			before = append(before,
				Must(Latest(e.Client, &core.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: name}})()))
		}
		pool := e.Create(e.Pool("web").Secret("provider").Backend("backend"))
		for _, secret := range before {
			Await(e.Client, secret, beInUse)
		}

		e.Delete(before[0])
		e.AwaitEvent(before[0], api.ReasonInUse, "Pool "+e.Namespace+"/web", "in place")
		e.Edit(pool, func(p *PoolBuilder) { p.Secret(SecretName).With(func(p *api.Pool) { p.Spec.BackendRef = nil }) })
		Await(e.Client, e.Secret(), beInUse)
		for _, secret := range before {
			Expect(Await(e.Client, secret, Not(beInUse))).To(And(HaveField("Data", secret.Data), HaveField("Finalizers", secret.Finalizers),
				HaveField("Labels", secret.Labels), HaveField("Annotations", secret.Annotations)))
		}
	})

	It("shows no password in logs, events, status or metrics", func() {
		const right, wrong = "right-Zq9x", "wrong-Zq9x"
		e := suite.NewEnv(sim.Options{User: "ann", Password: right})
		pool := e.Ready(e.Pool("web"))
		var shown []string
		for _, step := range []struct {
			key, value string
			reason     api.Reason
		}{
			{"password", wrong, api.ReasonLoginFailed},
			{"server", "https://ann:" + right + "@" + e.Sim.URL().Host, api.ReasonInvalidSecret},
			{"provider", `{"password":` + right + `}`, api.ReasonInvalidSecret},
		} {
			last := Message(pool, api.ConditionReady)
			e.EditSecret(func(data map[string][]byte) { data[step.key] = []byte(step.value) })
			pool = e.Await(pool, HaveReason(step.reason), Not(HaveReason(step.reason, last)))
			e.AwaitEvent(pool, step.reason)
			shown = append(shown, string(Must(json.Marshal(pool))), Must(operator.Metrics(ctx)).Text)
		}
		shown = append(shown, operator.Log(), Must(e.Kubectl("", "get", "events", "-o", "yaml")).Stdout)
		for _, password := range []string{right, wrong} {
			Expect(shown).
				NotTo(ContainElement(Or(ContainSubstring(password),
					ContainSubstring(base64.RawStdEncoding.EncodeToString([]byte(password))))))
		}
	})

	It("has logged only JSON, and was refused nothing by its RBAC", func() {
		for line := range strings.Lines(operator.Log()) {
			var entry struct{ Time, Level, Msg string }
			Expect(json.Unmarshal([]byte(line), &entry)).To(Succeed(), line)
			Expect(entry.Level).To(BeElementOf("DEBUG", "INFO", "WARN", "ERROR"), line)
			Expect(line).NotTo(ContainSubstring("is forbidden: User"))
		}
	})
})
