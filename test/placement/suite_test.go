// Package placement_test runs the operator's scheduler against a real API server and the simulator.
package placement_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

func TestPlacement(t *testing.T) { harness.Run(t, "Placement") }

var suite = harness.NewSuite(sandbox.Options{
	NoControllerManager: true, NoVCenter: true,
	Operator: sandbox.OperatorOptions{Flags: []string{
		// Specs count requests, and a poll of usage would add one at any moment.
		sandbox.NoLeaderElection, "--allowed-extenders=127.0.0.1", "--tag-poll=300ms", "--usage-poll=0",
	}},
})

// env has clusters of 10,000 MHz and 10,000 MB.
type env struct{ *harness.Env }

func newEnv(clusters int) env {
	GinkgoHelper()
	return env{suite.NewEnv(sim.Options{Clusters: clusters, CPUMHz: 10000, MemoryMB: 10000})}
}

// asking starts a Pool that reserves so many MHz and MB, with a placement in YAML's flow style.
func (e env) asking(name string, amount int64, placement string) *harness.PoolBuilder {
	GinkgoHelper()
	spec := &api.Placement{}
	Expect(yaml.UnmarshalStrict([]byte("{"+placement+"}"), spec)).To(Succeed())
	return e.Pool(name).NoParent().CPUReservation(amount).MemoryReservation(amount).With(func(p *api.Pool) { p.Spec.Placement = spec })
}

const underPolicy = "policyRef: {name: policy}"

func (e env) aPolicy(spec string) *api.PlacementPolicy {
	GinkgoHelper()
	policy := &api.PlacementPolicy{}
	policy.Namespace, policy.Name = e.Namespace, "policy"
	Expect(yaml.UnmarshalStrict([]byte("{"+spec+"}"), &policy.Spec)).To(Succeed())
	return policy
}

// policy stores the policy that underPolicy names.
func (e env) policy(spec string) *api.PlacementPolicy {
	GinkgoHelper()
	policy := e.aPolicy(spec)
	e.CreateObject(policy)
	return policy
}

// fill has someone else reserve part of a cluster.
func (e env) fill(cluster string, amount int64) string {
	GinkgoHelper()
	return e.VC.CreatePool(e.VC.Root(cluster), fmt.Sprint("theirs-", amount), harness.CPUReservation(amount),
		harness.MemoryReservation(amount))
}

// tag makes a category, and puts one of its tags on each cluster.
func (e env) tag(category string, names map[string]string) {
	GinkgoHelper()
	id, tags := e.Sim.AddCategory(category, "SINGLE"), map[string]string{}
	for cluster, name := range names {
		if tags[name] == "" {
			tags[name] = e.Sim.AddTag(id, name)
		}
		Expect(e.Sim.AttachTag(e.Sim.MustFind(cluster), tags[name])).To(Succeed())
	}
}

// parentOf asks vCenter for the path of a Pool's parent from its cluster, such as DC0_C1.
func (e env) parentOf(pool *api.Pool) string {
	GinkgoHelper()
	for path, id := range e.VC.Pools() {
		if id == pool.Status.ID {
			return path[:strings.LastIndex(path, "/")]
		}
	}
	return ""
}

func (e env) land(b *harness.PoolBuilder) string {
	GinkgoHelper()
	return e.parentOf(e.Ready(b))
}

func (e env) pools() []api.Pool {
	GinkgoHelper()
	var list api.PoolList
	Expect(e.Client.List(context.Background(), &list, client.InNamespace(e.Namespace))).To(Succeed())
	return list.Items
}

// killAt kills the operator while calls hang, and forgets those calls, which the simulator lists as failed.
func (e env) killAt(hang *sim.Injection) {
	GinkgoHelper()
	Eventually(hang.Hits).Should(BeNumerically(">", 0))
	suite.Operator.Kill()
	Eventually(func() int { return len(e.refusedWrites()) - hang.Hits() }).Should(BeZero())
	hang.Release()
	e.Sim.ResetStats()
}

// refusedWrites are those that vCenter turned down, which is what overbooking would show as.
func (e env) refusedWrites() []string {
	var methods []string
	for _, call := range e.VC.Writes() {
		if call.Failed {
			methods = append(methods, call.Method)
		}
	}
	return methods
}
