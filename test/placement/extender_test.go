package placement_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	core "k8s.io/api/core/v1"
	protocol "k8s.io/kube-scheduler/extender/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	. "github.com/poolwright/poolwright/test/harness"
)

// verb serves one call of an extender, which knows only kube-scheduler's types.
func verb[Args, Result any](answer func(Args) Result) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		defer GinkgoRecover()
		var args Args
		if json.NewDecoder(r.Body).Decode(&args) == nil {
			_ = json.NewEncoder(w).Encode(answer(args))
		}
	}
}

func serve(verbs map[string]http.HandlerFunc) string {
	mux := http.NewServeMux()
	for name, handler := range verbs {
		mux.Handle("POST /"+name, handler)
	}
	server := httptest.NewServer(mux)
	DeferCleanup(server.Close)
	DeferCleanup(server.CloseClientConnections)
	return server.URL
}

var _ = Describe("an extender", func() {
	It("changes the outcome by filtering, scoring and refusing to bind", func() {
		e := newEnv(3)
		url := serve(map[string]http.HandlerFunc{
			"filter": verb(func(args protocol.ExtenderArgs) protocol.ExtenderFilterResult {
				result := protocol.ExtenderFilterResult{Nodes: &core.NodeList{}, FailedNodes: protocol.FailedNodesMap{}}
				for _, node := range args.Nodes.Items {
					if node.Name == "dc0-c0.dc0" ||
						args.Pod.Spec.Containers[0].Resources.Requests.Cpu().MilliValue() > node.Status.Allocatable.Cpu().MilliValue()/2 {
						result.FailedNodes[node.Name] = "keep half free"
					} else {
						result.Nodes.Items = append(result.Nodes.Items, node)
					}
				}
				return result
			}),
			"score": verb(func(protocol.ExtenderArgs) protocol.HostPriorityList {
				return protocol.HostPriorityList{{Host: "dc0-c2.dc0", Score: 7}}
			}),
			"bind": verb(func(args protocol.ExtenderBindingArgs) protocol.ExtenderBindingResult {
				if args.PodName == "unwelcome" && args.Node == "dc0-c2.dc0" {
					return protocol.ExtenderBindingResult{Error: "not there"}
				}
				return protocol.ExtenderBindingResult{}
			}),
		})
		e.policy(fmt.Sprintf("extenders: [{urlPrefix: %q, filterVerb: filter, prioritizeVerb: score, weight: 3, bindVerb: bind}]", url))
		Expect(e.land(e.asking("web", 1000, underPolicy))).To(Equal("DC0_C2"))
		Expect(e.land(e.asking("unwelcome", 1000, underPolicy))).To(Equal("DC0_C1"))
		e.Await(e.Create(e.asking("big", 5000, underPolicy)),
			HaveReason(api.ReasonUnschedulable, "3: ruled out by an extender: keep half free"))
	})

	It("chooses whom to borrow from", func() {
		e := newEnv(2)
		preempt := verb(func(args protocol.ExtenderPreemptionArgs) protocol.ExtenderPreemptionResult {
			victims := &protocol.MetaVictims{Pods: []*protocol.MetaPod{{UID: string(args.NodeNameToVictims["dc0-c1.dc0"].Pods[0].UID)}}}
			return protocol.ExtenderPreemptionResult{NodeNameToMetaVictims: map[string]*protocol.MetaVictims{"dc0-c1.dc0": victims}}
		})
		url := serve(map[string]http.HandlerFunc{"preempt": preempt})
		e.policy(fmt.Sprintf("preemption: LowerPriority, extenders: [{urlPrefix: %q, preemptVerb: preempt}]", url))
		low, higher := e.Ready(e.asking("low", 10000, "preemptible: true")), e.Ready(e.asking("higher", 10000,
			"preemptible: true, priority: 1"))
		Expect(e.land(e.asking("web", 1000, underPolicy+", priority: 2"))).To(Equal("DC0_C1"))
		Expect([]int64{e.reserved(low)(), e.reserved(higher)()}).To(Equal([]int64{10000, 9000}))
	})

	It("holds up only its own Pools while it hangs, and its answer is checked against what was placed meanwhile", func() {
		e := newEnv(1)
		var calls atomic.Int32
		answer := make(chan struct{})
		url := serve(map[string]http.HandlerFunc{"filter": verb(func(args protocol.ExtenderArgs) protocol.ExtenderFilterResult {
			calls.Add(1)
			<-answer
			return protocol.ExtenderFilterResult{Nodes: args.Nodes}
		})})
		e.policy(fmt.Sprintf("extenders: [{urlPrefix: %q, filterVerb: filter, httpTimeout: 1m, managedResources: [{name: "+
			"example.com/fpga, ignoredByScheduler: true}]}]", url))
		slow := e.Create(e.asking("slow", 6000, underPolicy+", extendedResources: {example.com/fpga: 1}"))
		func() {
			defer close(answer)
			Eventually(calls.Load).Should(BeEquivalentTo(1))
			e.Ready(e.asking("same-policy", 6000, underPolicy))
		}()
		e.Await(slow, HaveReason(api.ReasonUnschedulable, "too little unreserved"))
		Expect(e.refusedWrites()).To(BeEmpty())
	})

	It("loses nothing by timing out or answering nonsense", func() {
		e := newEnv(1)
		url := serve(map[string]http.HandlerFunc{
			"hang": func(_ http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				<-r.Context().Done()
			},
			"nonsense": func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<html>")) },
		})
		policy := e.policy(fmt.Sprintf("extenders: [{urlPrefix: %q, filterVerb: hang, httpTimeout: 100ms}]", url))
		pool := e.Await(e.Create(e.asking("web", 10000, underPolicy)), HaveReason(api.ReasonExtenderFailed, "did not answer within 100ms"),
			HavePhase("InProgress"))
		edit := func(to api.Extender) {
			to.URLPrefix = url
			Edit(e.Client, policy, func(p *api.PlacementPolicy) { p.Spec.Extenders[0] = to })
		}
		edit(api.Extender{BindVerb: "nonsense", Ignorable: true})
		e.Await(pool, HaveReason(api.ReasonExtenderFailed, "other than the protocol's JSON"))
		Expect(e.VC.Writes()).To(BeEmpty())

		// The whole cluster is asked for, so room that a failed bind kept would show.
		edit(api.Extender{FilterVerb: "nonsense", Ignorable: true})
		e.Await(pool, BeReady())
	})

	It("is not called unless --allowed-extenders lists it", func() {
		e := newEnv(1)
		var calls atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
		DeferCleanup(server.Close)
		policy := e.policy(fmt.Sprintf("extenders: [{urlPrefix: %q, filterVerb: filter, ignorable: true}]",
			strings.Replace(server.URL, "127.0.0.1", "localhost", 1)))
		Await(e.Client, policy, HaveReason(api.ReasonEndpointNotAllowed, "--allowed-extenders"), HavePhase("Failed"))
		e.Await(e.Create(e.asking("web", 0, underPolicy)), HaveReason(api.ReasonEndpointNotAllowed, "--allowed-extenders"))
		Expect(calls.Load()).To(BeZero())
	})
})
