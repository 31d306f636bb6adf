// Package upgrade_test stores one of everything with the released operator, and then hands it to today's.
package upgrade_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/released"
	"github.com/poolwright/poolwright/hack/sandbox"
	. "github.com/poolwright/poolwright/test/harness"
)

func TestUpgrade(t *testing.T) { Run(t, "Upgrade") }

var suite = NewSuite(sandbox.Options{NoInstall: true, NoControllerManager: true, NoVCenter: true})

// Short periods let every poll and every periodic pass happen several times while the test looks.
var flags = []string{"--resync=1s", "--tag-poll=300ms", "--usage-poll=300ms"}

var _ = Describe("An upgrade from the last release", Ordered, func() {
	var (
		w        *world
		operator *sandbox.Operator

		// What the released operator left.
		pools      []api.Pool
		inVCenter  map[string]string
		state      string
		configMaps core.ConfigMapList
		series     []string
	)

	BeforeAll(func(ctx context.Context) {
		By("running the release")
		source := Must(released.Source(ctx, suite.Root))
		programs := Must(released.Build(ctx, source))
		Expect(suite.Install(ctx, source)).To(Succeed())
		var outcomeLost atomic.Bool
		old := suite.NewOperator(sandbox.OperatorOptions{Binary: programs.Operator, Flags: flags, Transport: losingBindings(&outcomeLost)})
		Expect(suite.WaitForWebhook(ctx)).To(Succeed())

		w = storeOneOfEverything()
		outcomeLost.Store(true)
		w.leaveACreateInFlight()
		Eventually(seriesOf).WithArguments(old).Should(ContainElement(HavePrefix("poolwright_pool_vms")))
		series = seriesOf(old)
		Expect(old.Stop()).To(Succeed())
		pools, inVCenter, state = w.pools(), w.VC.Pools(), w.backend.State()
		Expect(w.Client.List(ctx, &configMaps, client.InNamespace(w.Namespace))).To(Succeed())

		By("swapping in today's CRDs, RBAC and binary")
		Expect(suite.Install(ctx, suite.Root)).To(Succeed())
		// A pass that finds nothing to do leaves no trace. So take from each object one thing that is only reported,
		// and that no operator can put back without having looked at vCenter.
		forget := func(object client.Object, field string) {
			patch := client.RawPatch(types.MergePatchType, []byte(`{"status":{"`+field+`":null}}`))
			Expect(w.Client.Status().Patch(ctx, object, patch)).To(Succeed())
		}
		for _, pool := range pools {
			forget(pool.DeepCopy(), "childPools")
		}
		forget(w.set.DeepCopy(), "readyMembers")
		w.Sim.ResetStats()
		reads := w.backend.Requests(http.MethodGet)
		operator = suite.NewOperator(sandbox.OperatorOptions{Flags: flags})
		Expect(suite.WaitForWebhook(ctx)).To(Succeed())
		for _, pool := range pools {
			if pool.Status.ID != "" {
				w.Await(&pool, HaveField("Status.ChildPools", Not(BeNil())))
			}
		}
		Await(w.Client, w.set, BeReady(), HaveField("Status.ReadyMembers", w.set.Status.ReadyMembers))
		Eventually(w.backend.Requests).WithArguments(http.MethodGet).Should(BeNumerically(">", reads))
	})

	It("keeps each Pool's pool, record and reason", func() {
		for _, was := range pools {
			if was.Name == inFlight {
				continue
			}
			By(was.Name)
			reason := api.FindCondition(was.Status.Conditions, api.ConditionReady).Reason
			now := w.Await(&was, HaveReason(api.Reason(reason)))
			Expect(now.UID).To(Equal(was.UID))
			Expect(now.Spec).To(Equal(was.Spec))
			Expect(now.Finalizers).To(ContainElements(was.Finalizers))
			if was.DeletionTimestamp != nil {
				// Deletion raises the generation, and only today's operator goes on applying the manifest of a Pool that waits.
				was.Status.Binding.AppliedGeneration = now.Generation
			}
			Expect(remembered(now)).To(ContainElements(remembered(&was)))
		}
		Expect(w.pools()).To(HaveLen(len(pools)))
	})

	It("finishes the create that was in flight, with the pool that it made", func() {
		w.Await(w.Pool(inFlight).Build(), BeReady(), HaveField("Status.ID", w.inFlightID), HaveField("Status.Intent", BeNil()))
	})

	It("leaves the state's entries and the set's ConfigMap as they were", func() {
		w.Await(w.Pool("web").Build(), HaveCondition(api.ConditionStateSynced, metav1.ConditionTrue))
		// The state is written once more, to add the output "pools".
		Eventually(w.backend.State).Should(ContainSubstring(`"pools"`))
		var was, now struct {
			Lineage   string
			Resources []any
		}
		Expect(errors.Join(json.Unmarshal([]byte(state), &was), json.Unmarshal([]byte(w.backend.State()), &now))).To(Succeed())
		Expect(was.Resources).To(HaveLen(1))
		Expect(now).To(Equal(was))
		Expect(configMaps.Items).NotTo(BeEmpty())
		for _, was := range configMaps.Items {
			Expect(Must(Latest(w.Client, &was)()).Data).To(Equal(was.Data))
		}
	})

	It("writes nothing to vCenter", func() {
		passes := func() float64 {
			return Must(operator.Metrics(context.Background())).Sum("controller_runtime_reconcile_total",
				sandbox.Labels{"controller": "pool"})
		}
		Eventually(passes).Should(BeNumerically(">", passes()+float64(2*len(pools))))
		Expect(w.VC.Writes()).To(BeEmpty())
		Expect(w.VC.Pools()).To(Equal(inVCenter))
	})

	It("goes on to repair drift and to repay the loan, and reports it in the same metrics", func() {
		web := w.Await(w.Pool("web").Build(), BeReady())
		w.VC.Configure(web.Status.ID, CPULimit(500))
		Eventually(w.VC.Get(web.Status.ID)).Should(HaveField("CPU.Limit", int64(3000)))
		w.Delete(w.Pool("borrower").Build())
		w.Await(w.Pool("lender").Build(), BeReady(), HaveField("Status.Loan", BeNil()))
		Eventually(seriesOf).WithArguments(operator).Should(ContainElements(series))
	})
})

// losingBindings fails, once lost is set, every write that would record which pool a create made.
func losingBindings(lost *atomic.Bool) func(http.RoundTripper) http.RoundTripper {
	return func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if !lost.Load() || !strings.HasSuffix(r.URL.Path, "/"+inFlight+"/status") {
				return next.RoundTrip(r)
			}
			body, err := io.ReadAll(r.Body)
			if err != nil || bytes.Contains(body, []byte(`"binding"`)) {
				return nil, errors.New("the connection broke")
			}
			r.Body = io.NopCloser(bytes.NewReader(body))
			return next.RoundTrip(r)
		})
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// remembered gives, as path=value, what a Pool's status stores for later passes. A later release may add to it.
func remembered(pool *api.Pool) []string {
	var stored any
	encoded := Must(json.Marshal([]any{pool.Status.Record, pool.Status.Placement, pool.Status.Loan}))
	Expect(json.Unmarshal(encoded, &stored)).To(Succeed())
	var lines []string
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, inner := range value {
				walk(path+"."+key, inner)
			}
		case []any:
			for _, inner := range value {
				walk(path, inner)
			}
		default:
			lines = append(lines, path+"="+string(Must(json.Marshal(value))))
		}
	}
	walk("status", stored)
	return lines
}

// seriesOf gives each of our metrics that has a series, once with each of its labels.
func seriesOf(operator *sandbox.Operator) []string {
	series := map[string]bool{}
	for name, family := range Must(operator.Metrics(context.Background())).Families {
		if strings.HasPrefix(name, "poolwright_") {
			for _, label := range family.GetMetric()[0].GetLabel() {
				series[name+" "+family.GetType().String()+" "+label.GetName()] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(series))
}
