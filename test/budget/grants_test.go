package budget_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/test/harness"
)

// grantWrites counts the writes to PoolGrants, refused ones too.
type grantWrites struct {
	next http.RoundTripper
	sent *atomic.Int64
}

func (w grantWrites) RoundTrip(request *http.Request) (*http.Response, error) {
	if strings.Contains(request.URL.Path, "/poolgrants") && request.Method != http.MethodGet {
		w.sent.Add(1)
	}
	return w.next.RoundTrip(request)
}

var _ = It("writes 1,000 PoolGrants from one shard, and none at rest or at a restart", func(ctx context.Context) {
	const namespaces = 1000
	e := suite.NewEnv()
	e.VC.CreatePool(e.VC.Root(harness.Cluster0), "budget", harness.CPUReservation(4000))
	selected := map[string]string{"tenant": e.Namespace}
	var creating errgroup.Group
	creating.SetLimit(8)
	for i := range namespaces {
		creating.Go(func() error {
			return e.Client.Create(ctx, &core.Namespace{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("tenant-", i), Labels: selected}})
		})
	}
	Expect(creating.Wait()).To(Succeed())
	account := &api.VSphereAccount{
		ObjectMeta: metav1.ObjectMeta{Name: e.Namespace, Labels: map[string]string{"shard": "a"}},
		Spec: api.VSphereAccountSpec{SecretRef: api.Reference{Name: e.Namespace}, Grants: []api.Grant{{
			NamespaceSelector: metav1.LabelSelector{MatchLabels: selected},
			Under:             []api.GrantRoot{{Path: harness.Cluster0 + "/Resources/budget"}},
		}}},
	}
	e.CreateObject(sandbox.Secret(sandbox.Namespace, e.Namespace, e.Sim))
	e.CreateObject(account)
	// The other specs' operators would serve this account. It goes once this spec's have stopped, with its finalizer if any.
	DeferCleanup(func(ctx context.Context) {
		harness.Edit(e.Client, account, func(a *api.VSphereAccount) { a.Finalizers = nil })
		e.Delete(account)
		e.AwaitGone(account)
	})

	start := func(shard string, sent *atomic.Int64) *sandbox.Operator {
		return suite.NewOperator(sandbox.OperatorOptions{
			Flags:     []string{sandbox.NoLeaderElection, sandbox.NoWebhook, "--shard-selector=" + shard, "--resync=1s"},
			Transport: func(next http.RoundTripper) http.RoundTripper { return grantWrites{next, sent} },
		})
	}
	var byOwner, byOther atomic.Int64
	start("shard!=a", &byOther)
	owner := start("shard=a", &byOwner)
	Eventually(func() (current int, err error) {
		var grants api.PoolGrantList
		err = e.Client.List(ctx, &grants, client.MatchingFields{"metadata.name": account.Name})
		for _, grant := range grants.Items {
			if grant.Status.Phase == "Current" && grant.Status.Budgets[0].CPU.Left == 4000 {
				current++
			}
		}
		return current, err
	}, "5m", "2s").Should(Equal(namespaces))

	Expect(owner.Stop()).To(Succeed())
	byOwner.Store(0)
	e.Sim.ResetStats()
	Expect(owner.Start(ctx)).To(Succeed())
	passes := func(controller string) func() (float64, error) {
		return func() (float64, error) {
			metrics, err := owner.Metrics(ctx)
			return metrics.Sum("controller_runtime_reconcile_total", sandbox.Labels{"controller": controller}), err
		}
	}
	Eventually(passes("poolgrant")).Should(BeNumerically(">=", namespaces))
	e.VC.CreatePool(e.VC.Root(harness.Cluster1), "elsewhere")
	Eventually(passes("account")).Should(BeNumerically(">=", harness.Must(passes("account")())+3), "it has had some resyncs")
	Expect(byOwner.Load()).To(BeZero())
	Expect(byOther.Load()).To(BeZero())
	Expect(e.VC.Stats().Requests).NotTo(HaveKey("RetrievePropertiesEx"))
})
