// Package scenarios shows what users can count on, through the real operator
// binary, a real API server and a simulated vCenter.
package scenarios

import (
	"context"
	"regexp"
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	kmapi "kmodules.xyz/client-go/api/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

func TestScenarios(t *testing.T) { Run(t, "Scenarios") }

const instance = "first-cluster"

var (
	usualFlags = []string{"--instance=" + instance, "--settle=2s", "--tag-poll=1s", "--forget-vms-after=3s"}
	poolWatch  = &watchGate{}
	suite      = NewSuite(sandbox.Options{NoVCenter: true, Operator: sandbox.OperatorOptions{Flags: usualFlags, Transport: poolWatch.wrap}})

	// e is each spec's own namespace and vCenter.
	e *Env
)

var _ = BeforeEach(func() {
	runOperatorWith()
	e = suite.NewEnv()
})

// runOperatorWith restarts the operator, unless it is running with just these extra flags.
func runOperatorWith(flags ...string) {
	GinkgoHelper()
	flags = slices.Concat(usualFlags, flags)
	if suite.Operator.Running() && slices.Equal(suite.Operator.Options.Flags, flags) {
		return
	}
	suite.Operator.Options.Flags = flags
	Expect(suite.Operator.Restart(context.Background())).To(Succeed())
}

func markOf(pool *api.Pool) string { return instance + "/" + pool.Namespace + "/" + pool.Name }

// live is a Pool's pool as vCenter holds it now.
func live(pool *api.Pool) *LivePool {
	GinkgoHelper()
	held := e.VC.Pool(pool.Status.ID)
	Expect(held).NotTo(BeNil(), "vCenter has no pool %q", pool.Status.ID)
	return held
}

func ref(pool *api.Pool) sim.Ref { return sim.PoolRef(pool.Status.ID) }

// root is the id of the first cluster's root pool.
func root() string { return e.Sim.MustFind(Cluster0 + "/Resources").Value }

// writes names the calls by which the operator has tried to change a pool.
func writes() []string { return writesTo(e.VC) }

func writesTo(vc *VCenter) []string {
	var methods []string
	for _, call := range vc.Writes() {
		if call.Method != "AddCustomFieldDef" {
			methods = append(methods, call.Method)
		}
	}
	return methods
}

func calls(method string) int { return e.VC.Stats().Requests[method] }

// inject puts a fault on the operator's calls.
func inject(fault sim.Fault) *sim.Injection {
	fault.Account = sim.DefaultUser
	injection := e.Sim.Inject(fault)
	DeferCleanup(injection.Release)
	return injection
}

// remove deletes a Pool and waits until it is gone.
func remove(pool *api.Pool) {
	GinkgoHelper()
	e.Delete(pool)
	e.AwaitGone(pool)
}

// change edits a Pool and returns it once vCenter agrees.
func change(pool *api.Pool, edit func(*PoolBuilder)) *api.Pool {
	GinkgoHelper()
	e.Edit(pool, edit)
	return e.Await(pool, BeReady())
}

var confirmLine = regexp.MustCompile(regexp.QuoteMeta(api.ConfirmAnnotation) + `: ([\w-]+)`)

// tokenIn copies the token out of a condition's message, as a person would.
func tokenIn(pool *api.Pool, condition kmapi.ConditionType) string {
	GinkgoHelper()
	message := Message(pool, condition)
	Expect(message).To(MatchRegexp(confirmLine.String()))
	return confirmLine.FindStringSubmatch(message)[1]
}

func confirm(pool *api.Pool, token string) {
	GinkgoHelper()
	e.Edit(pool, func(b *PoolBuilder) { b.Annotation(api.ConfirmAnnotation, token) })
}

// forget removes a Pool behind the operator's back, as the loss of a cluster does.
func forget(pool *api.Pool) {
	GinkgoHelper()
	Expect(suite.Operator.Stop()).To(Succeed())
	Edit(e.Client, pool, func(p *api.Pool) { p.Finalizers = nil })
	remove(pool)
}

// stallInventory keeps the operator's watch from hearing of changes in vCenter, until resume is called.
func stallInventory() (resume func()) {
	GinkgoHelper()
	watch := inject(sim.Fault{Method: "WaitForUpdatesEx", Hang: true})
	// A change ends the wait that is already under way.
	elsewhere := e.VC.CreatePool(e.VC.Root(Cluster2), "wakes-the-watch")
	Eventually(watch.Hits).ShouldNot(BeZero())
	e.VC.Destroy(elsewhere)
	return watch.Release
}
