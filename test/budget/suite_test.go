// Package budget_test holds the operator to its exact counts of vCenter requests and writes to Pools.
package budget_test

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"sync"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

func TestBudget(t *testing.T) { harness.Run(t, "Budget") }

var suite = harness.NewSuite(sandbox.Options{NoOperator: true, NoControllerManager: true, NoVCenter: true})

type counts = map[string]int

const watchReply = "WaitForUpdatesEx"

var poolPath = regexp.MustCompile(`/namespaces/[^/]+/pools/([^/]+)`)

// poolWrites stands between the operator and the API server, and counts by Pool. A refused write counts too.
type poolWrites struct {
	next http.RoundTripper
	mu   sync.Mutex
	sent counts
}

func (w *poolWrites) RoundTrip(request *http.Request) (*http.Response, error) {
	if match := poolPath.FindStringSubmatch(request.URL.Path); match != nil && request.Method != http.MethodGet {
		w.mu.Lock()
		w.sent[match[1]]++
		w.mu.Unlock()
	}
	return w.next.RoundTrip(request)
}

// fleet is a number of Pools with an operator and a vCenter of their own.
type fleet struct {
	*harness.Env
	operator *sandbox.Operator
	writes   *poolWrites
	pools    []*api.Pool
}

func newFleet() *fleet {
	f := &fleet{writes: &poolWrites{sent: counts{}}}
	f.operator = suite.NewOperator(sandbox.OperatorOptions{
		// A poll would add to the counts of whichever spec it fell in.
		Flags:     []string{sandbox.NoLeaderElection, "--usage-poll=0", "--tag-poll=1h"},
		Transport: func(next http.RoundTripper) http.RoundTripper { f.writes.next = next; return f.writes },
	})
	f.Env = suite.NewEnv()
	f.VC.Client() // The test logs in now, outside the counts.
	f.Sim.ResetStats()
	return f
}

// stats covers the operator's account, and what it asks before it logs in.
func (f *fleet) stats() sim.Stats { return f.Sim.Stats(sim.DefaultUser, "") }

// apply creates the Pools at once, and returns when all are Ready.
func (f *fleet) apply(n int, shape func(*harness.PoolBuilder) *harness.PoolBuilder) {
	GinkgoHelper()
	for range n {
		f.pools = append(f.pools, f.Create(shape(f.Pool(fmt.Sprint("pool-", len(f.pools))).CPULimit(1000))))
	}
	f.awaitReady()
}

func plain(b *harness.PoolBuilder) *harness.PoolBuilder { return b }

func (f *fleet) awaitReady() {
	GinkgoHelper()
	for i, pool := range f.pools {
		f.pools[i] = f.Await(pool, harness.BeReady())
	}
}

// passes is how many reconciles of Pools this operator process has ended.
func (f *fleet) passes() (int, error) {
	metrics, err := f.operator.Metrics(context.Background())
	return int(metrics.Sum("controller_runtime_reconcile_total", sandbox.Labels{"controller": "pool"})), err
}

// spent waits for the operator to finish what it is doing, then gives its requests and writes since the last call.
func (f *fleet) spent() (requests, writes counts) {
	GinkgoHelper()
	Eventually(func() (float64, error) {
		metrics, err := f.operator.Metrics(context.Background())
		pool := sandbox.Labels{"controller": "pool"}
		return metrics.Sum("workqueue_depth", pool) + metrics.Sum("controller_runtime_active_workers", pool), err
	}).Should(BeZero())
	requests = f.stats().Requests
	delete(requests, watchReply)
	f.Sim.ResetStats()
	f.writes.mu.Lock()
	defer f.writes.mu.Unlock()
	writes = maps.Clone(f.writes.sent)
	clear(f.writes.sent)
	return requests, writes
}

func (f *fleet) deleteAll() {
	GinkgoHelper()
	Expect(f.Client.DeleteAllOf(context.Background(), &api.Pool{}, client.InNamespace(f.Namespace))).To(Succeed())
	for _, pool := range f.pools {
		f.AwaitGone(pool)
	}
}
