package extender

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	protocol "k8s.io/kube-scheduler/extender/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/netguard"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/scheduler/framework"
	"github.com/poolwright/poolwright/providers"
)

func TestExtender(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Extender")
}

var ctx = context.Background()

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func aPool(text string) *framework.Pool {
	obj := &api.Pool{}
	Expect(yaml.UnmarshalStrict([]byte(text), obj)).To(Succeed())
	return framework.NewPool(obj)
}

// aDecision is on the targets a and b, which have that much CPU free, and each a Pool that can lend and one that cannot.
func aDecision(free int64) *framework.Decision {
	var targets []*framework.Target
	for _, name := range []string{"a", "b"} {
		lender, keeper := aPool("metadata: {uid: lends-"+name+"}"), aPool("metadata: {uid: keeps-"+name+"}")
		lender.Parent, lender.Lendable, keeper.Parent = providers.ID(name), compute.Amount{CPU: 5000}, providers.ID(name)
		targets = append(targets, &framework.Target{
			Name: name, ID: providers.ID(name), Labels: framework.TargetLabels{"zone": {"x"}, "x.io/gpu": {"4"}},
			Pools: []*framework.Pool{lender, keeper},
			Room: framework.Budgets{
				CPU: &framework.Budget{Reserved: 8000 - free, Unreserved: free}, Memory: &framework.Budget{Unreserved: 4096},
			},
		})
	}
	return must(framework.NewProfile(&api.PlacementPolicy{})).Filter(aPool(`
metadata: {name: web, namespace: shop, uid: u1, labels: {app: web}, annotations: {last-applied: private}}
spec:
  providerRef: {name: private}
  resource: {cpuReservation: 1200, memoryReservation: 2048}
  placement:
    priority: 7
    nodeSelector: {zone: x}
    extendedResources: {x.io/gpu: 1}
    affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {}, topologyKey: zone}]}}`), targets)
}

// secrets is a client.Reader of one Secret, named tls.
type secrets struct {
	client.Reader
	data map[string][]byte
}

func (s secrets) Get(_ context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	if key != (client.ObjectKey{Namespace: "shop", Name: "tls"}) {
		return apierrors.NewNotFound(core.Resource("secrets"), key.Name)
	}
	obj.(*core.Secret).Data = s.data
	return nil
}

func open(secret map[string][]byte, extenders ...api.Extender) (Chain, error) {
	policy := &api.PlacementPolicy{Spec: api.PlacementPolicySpec{Extenders: extenders}}
	policy.Namespace = "shop"
	chain, err := must(NewConfig([]string{"127.0.0.1"}, (&net.Dialer{}).DialContext, secrets{data: secret})).Open(ctx, policy, nil)
	DeferCleanup(chain.Close)
	return chain, err
}

// replying serves one reply, and gives an extender with every verb, and the requests that it gets.
func replying(reply string) (api.Extender, chan string) {
	requests := make(chan string, 8)
	return serving(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- r.Method + " " + r.URL.Path + " " + r.Header.Get("Content-Type") + "\n" + string(body)
		_, _ = io.WriteString(w, reply)
	}), requests
}

func serving(handler http.HandlerFunc) api.Extender {
	server := httptest.NewServer(handler)
	DeferCleanup(server.Close)
	return api.Extender{
		URLPrefix: server.URL + "/x//", FilterVerb: "filter", PrioritizeVerb: "score", Weight: 3, BindVerb: "bind", PreemptVerb: "preempt",
	}
}

func filter(chain Chain) (names []string, err error) {
	d := aDecision(5500)
	kept, err := chain.Filter(ctx, d, d.Feasible())
	for _, v := range kept {
		names = append(names, v.Target.Name)
	}
	return names, err
}

func failure(reason api.Reason, phrase string) types.GomegaMatcher {
	return WithTransform(problem.From, HaveValue(And(HaveField("Reason", reason), HaveField("Message", ContainSubstring(phrase)))))
}

var _ = Describe("filter", func() {
	It("is sent the Pool as a Pod and the targets as Nodes, and nothing private", func() {
		e, requests := replying(`{"nodes": {"items": [{"metadata": {"name": "b"}}]}, "failedNodes": {"a": "too\n\u001bhot"}}`)
		d := aDecision(5500)
		Expect(must(open(nil, e)).Filter(ctx, d, d.Feasible())).To(HaveExactElements(HaveField("Target.Name", "b")))
		Expect(d.Verdicts[0].Reason).To(Equal("ruled out by an extender: too hot"))

		line, body, _ := strings.Cut(<-requests, "\n")
		Expect(line).To(Equal("POST /x/filter application/json"))
		Expect(body).To(And(HavePrefix(`{"Pod":{`), HaveSuffix(`"NodeNames":null}`), Not(ContainSubstring("private"))))
		var args protocol.ExtenderArgs
		Expect(json.Unmarshal([]byte(body), &args)).To(Succeed())
		Expect(json.Marshal(args.Pod)).To(MatchYAML(`
metadata: {name: web, namespace: shop, uid: u1, labels: {app: web}}
spec:
  priority: 7
  nodeSelector: {zone: x}
  affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {}, topologyKey: zone}]}}
  containers: [{name: pool, resources: {requests: {cpu: 1200m, memory: 2Gi, x.io/gpu: "1"}, limits: {x.io/gpu: "1"}}}]
status: {}`))
		node := args.Nodes.Items[0]
		Expect(node.Labels).To(HaveKeyWithValue("zone", "x"))
		Expect(node.Status.Conditions).
			To(HaveExactElements(And(HaveField("Type", core.NodeReady), HaveField("Status", core.ConditionTrue))))
		Expect(json.Marshal(node.Status.Capacity)).To(MatchJSON(`{"cpu": "8", "memory": "4Gi", "x.io/gpu": "4"}`))
		Expect(json.Marshal(node.Status.Allocatable)).To(MatchJSON(`{"cpu": "5500m", "memory": "4Gi", "x.io/gpu": "4"}`))
	})

	It("uses names only if nodeCacheCapable", func() {
		e, requests := replying(`{"NodeNames": ["a"]}`)
		Expect(filter(must(open(nil, e)))).To(BeEmpty())
		<-requests
		e.NodeCacheCapable = true
		Expect(filter(must(open(nil, e)))).To(ConsistOf("a"))
		Expect(<-requests).To(HaveSuffix(`"Nodes":null,"NodeNames":["a","b"]}`))
	})

	It("asks ignorable extenders last, and about what is left", func() {
		last, requests := replying(`{"NodeNames": ["a"]}`)
		first, _ := replying(`{"NodeNames": ["a"]}`)
		last.Ignorable, last.NodeCacheCapable, first.NodeCacheCapable = true, true, true
		Expect(filter(must(open(nil, last, first)))).To(ConsistOf("a"))
		Expect(<-requests).To(HaveSuffix(`["a"]}`))
	})

	say := func(reply string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, reply) }
	}
	DescribeTable("fails, unless it is ignorable,", func(handler http.HandlerFunc, phrase string) {
		e := serving(handler)
		_, err := filter(must(open(nil, e)))
		Expect(err).To(failure(api.ReasonExtenderFailed, phrase))
		Expect(len(err.Error())).To(BeNumerically("<", 500))
		e.Ignorable = true
		Expect(filter(must(open(nil, e)))).To(ConsistOf("a", "b"))
	},
		Entry("on its own error", say(`{"Error": "`+strings.Repeat("no ", 999)+`"}`), "reported an error: no no"),
		Entry("on a target that it invented", say(`{"Nodes": {"items": [{"metadata": {"name": "c"}}]}}`), `passed "c"`),
		Entry("on nonsense", say(`[1]`), "other than the protocol's JSON"),
		Entry("on no reply", say(""), "other than the protocol's JSON"),
		Entry("on a huge reply", say("{}"+strings.Repeat(" ", maxReplyBytes)), "more than 4 MiB"),
		Entry("on any status but 200", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusCreated) }),
			"status 201"),
		Entry("on a redirect", http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect).ServeHTTP, "status 307"),
		Entry("on a cut connection", http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
			"broke off"),
	)

	It("goes through the guard", func() {
		e, requests := replying("{}")
		config := must(NewConfig([]string{"127.0.0.1"}, connect.Dialer(must(netguard.New([]string{"127.0.0.1:1"}))), nil))
		_, err := filter(must(config.Open(ctx, &api.PlacementPolicy{Spec: api.PlacementPolicySpec{Extenders: []api.Extender{e}}}, nil)))
		Expect(err).To(failure(api.ReasonEndpointNotAllowed, "--allowed-endpoints"))
		Expect(requests).To(BeEmpty())
	})
})

var _ = DescribeTable("prioritize adds", func(reply string, toA, toB int) {
	e, _ := replying(reply)
	d := aDecision(5500)
	must(open(nil, e)).Prioritize(ctx, d)
	Expect([]int64{d.Verdicts[0].Total, d.Verdicts[1].Total}).To(Equal([]int64{int64(toA), int64(toB)}))
},
	Entry("score times weight times 10", `[{"Host": "a", "Score": 7}]`, 210, 0),
	Entry("nothing if a score is out of range", `[{"Host": "a", "Score": 7}, {"Host": "b", "Score": 11}]`, 0, 0),
	Entry("nothing on nonsense", `{}`, 0, 0),
)

var _ = It("bind approves or refuses, and is never ignorable", func() {
	d := aDecision(5500)
	bind := func(reply string) (string, error) {
		e, requests := replying(reply)
		e.Ignorable = true
		defer func() {
			Expect(<-requests).To(HaveSuffix(`{"PodName":"web","PodNamespace":"shop","PodUID":"u1","Node":"a"}`))
		}()
		return must(open(nil, e)).Bind(ctx, d.Pool(), d.Verdicts[0].Target)
	}
	Expect(bind(`{"Error": ""}`)).To(BeEmpty())
	Expect(bind(`{"Error": "frozen"}`)).To(HaveSuffix("would not bind it: frozen"))
	Expect(bind("null")).Error().To(failure(api.ReasonExtenderFailed, "answered null"))
})

var _ = Describe("preempt", func() {
	preempt := func(e api.Extender) ([]*framework.Candidate, error) {
		d := aDecision(0)
		return must(open(nil, e)).Preempt(ctx, d, d.Candidates())
	}

	It("keeps the targets that the extender answers for", func() {
		e, requests := replying(`{"NodeNameToMetaVictims": 
			{"b": {"Pods": [{"UID": "lends-b"}, {"UID": "lends-b"}], "NumPDBViolations": 2}}}`)
		e.FilterVerb, e.NodeCacheCapable = "", true
		Expect(preempt(e)).
			To(HaveExactElements(And(HaveField("Verdict.Target.Name", "b"), HaveField("Victims", HaveLen(1)),
				HaveField("Violations", int64(2)))))
		Expect(<-requests).To(ContainSubstring(`"NodeNameToVictims":null,"NodeNameToMetaVictims":{"a":{"Pods":[{"UID":"lends-a"}]`))
	})

	It("borrows nothing where the filter would say no", func() {
		e, requests := replying(`{"Nodes": {"items": [{"metadata": {"name": "b"}}]}}`)
		e.PreemptVerb = ""
		Expect(preempt(e)).To(HaveExactElements(HaveField("Verdict.Target.Name", "b")))
		Expect(<-requests).To(ContainSubstring(`"allocatable":{"cpu":"1200m"`))
	})

	DescribeTable("fails, unless it is ignorable, on", func(victims, phrase string) {
		e, _ := replying(`{"NodeNameToMetaVictims": ` + victims + "}")
		e.FilterVerb = ""
		Expect(preempt(e)).Error().To(failure(api.ReasonExtenderFailed, phrase))
		e.Ignorable = true
		Expect(preempt(e)).To(HaveLen(2))
	},
		Entry("a victim on another target", `{"a": {"Pods": [{"UID": "lends-b"}]}}`, "named a victim"),
		Entry("a victim that did not opt in", `{"a": {"Pods": [{"UID": "keeps-a"}]}}`, "named a victim"),
		Entry("a null victim", `{"a": {"Pods": [null]}}`, "named a victim"),
		Entry("another target", `{"c": {}}`, "not offered"),
	)
})

var _ = It("verifies TLS, and takes its CA and key from the policy or a Secret", func() {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = json.NewEncoder(w).Encode(protocol.ExtenderFilterResult{NodeNames: new([]string{"a", "b"}[:1+len(r.TLS.PeerCertificates)])})
	}))
	server.TLS, server.Config.ErrorLog = &tls.Config{ClientAuth: tls.RequestClientCert}, log.New(io.Discard, "", 0)
	server.StartTLS()
	DeferCleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	key := pem.EncodeToMemory(&pem.Block{
		Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)),
	})
	try := func(settings api.ExtenderTLS, secret map[string][]byte) ([]string, error) {
		chain, err := open(secret,
			api.Extender{URLPrefix: server.URL, EnableHTTPS: true, FilterVerb: "f", NodeCacheCapable: true, TLSConfig: settings})
		if err != nil {
			return nil, err
		}
		return filter(chain)
	}
	fromSecret := api.ExtenderTLS{SecretRef: &api.Reference{Name: "tls"}}

	Expect(try(api.ExtenderTLS{}, nil)).Error().To(failure(api.ReasonExtenderFailed, "has a certificate that"))
	Expect(try(api.ExtenderTLS{CAData: ca, ServerName: "other.test"}, nil)).Error().
		To(failure(api.ReasonExtenderFailed, "has a certificate that"))
	Expect(try(api.ExtenderTLS{Insecure: true}, nil)).To(HaveLen(1))
	Expect(try(api.ExtenderTLS{CAData: ca}, nil)).To(HaveLen(1))
	Expect(try(fromSecret, map[string][]byte{"ca.crt": append([]byte("\ufeff"), ca...), "tls.crt": ca, "tls.key": key})).To(HaveLen(2))
	Expect(try(fromSecret, map[string][]byte{"ca.crt": ca, "tls.crt": ca})).Error().To(failure(api.ReasonInvalidSecret, "no matching PEM"))
	Expect(try(fromSecret, map[string][]byte{"ca.crt": key})).Error().To(failure(api.ReasonInvalidSecret, "no PEM certificate in ca.crt"))
	Expect(try(fromSecret, nil)).Error().To(failure(api.ReasonInvalidSecret, "has none of"))
	Expect(try(api.ExtenderTLS{SecretRef: &api.Reference{Name: "gone"}}, nil)).Error().To(failure(api.ReasonSecretNotFound, "gone"))
})

var _ = Describe("--allowed-extenders", func() {
	DescribeTable("matches", func(entry, url string, want bool) {
		Expect(must(parseAllowlist([]string{entry})).allows(url)).To(Equal(want))
	},
		Entry(nil, " ", "http://a.test", false),
		Entry(nil, "A.test", "https://a.test.:8443/x", true),
		Entry(nil, "a.test", "https://a.test.other.test", false),
		Entry(nil, "a.test:443", "https://a.test", true),
		Entry(nil, "a.test:443", "http://a.test", false),
		Entry(nil, "*.a.test", "http://b.a.test", true),
		Entry(nil, "*.a.test", "http://ba.test", false),
		Entry(nil, "*.a.test", "http://[::1%25.a.test]", false),
		Entry(nil, "[::1]:80", "http://[::1]", true),
		Entry(nil, "https://a.test/sched/", "https://a.test:443/sched", true),
		Entry(nil, "https://a.test/sched", "https://a.test/sched/gpu", true),
		Entry(nil, "https://a.test/sched", "https://a.test/scheduler", false),
		Entry(nil, "https://a.test", "http://a.test:443", false),
		Entry(nil, "https://a.test", "https://a.test:8443", false),
	)

	DescribeTable("refuses", func(entry string) {
		Expect(parseAllowlist([]string{entry})).Error().To(MatchError(ContainSubstring("write a URL")))
	}, Entry(nil, "*"), Entry(nil, "a*.test"), Entry(nil, "10.0.0.0/8"), Entry(nil, "ftp://a.test"), Entry(nil, "a.test:port"))
})
