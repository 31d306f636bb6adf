// Package operations tests the operator as a process: replicas, shards, signals, flags, metrics and certificates.
package operations

import (
	"context"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordination "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	. "github.com/poolwright/poolwright/test/harness"
)

func TestOperations(t *testing.T) { Run(t, "Operations") }

// Each spec or container starts the operators that it is about.
var suite = NewSuite(sandbox.Options{NoOperator: true, NoVCenter: true, NoControllerManager: true})

var ctx = context.Background()

func startOperator(flags ...string) *sandbox.Operator {
	GinkgoHelper()
	return suite.NewOperator(sandbox.OperatorOptions{Flags: flags})
}

// metric sums the series that have the labels, for Eventually.
func metric(o *sandbox.Operator, name string, labels sandbox.Labels) func() (float64, error) {
	return func() (float64, error) {
		m, err := o.Metrics(ctx)
		return m.Sum(name, labels), err
	}
}

func awaitLeading(o *sandbox.Operator) {
	GinkgoHelper()
	Eventually(metric(o, "leader_election_master_status", nil)).WithPolling(200 * time.Millisecond).Should(BeEquivalentTo(1))
}

func heldLeases() []coordination.Lease {
	GinkgoHelper()
	var all coordination.LeaseList
	Expect(suite.Client.List(ctx, &all, client.InNamespace(sandbox.Namespace))).To(Succeed())
	var held []coordination.Lease
	for _, lease := range all.Items {
		if *lease.Spec.HolderIdentity != "" {
			held = append(held, lease)
		}
	}
	return held
}

func poolsOf(e *Env) []api.Pool {
	GinkgoHelper()
	var pools api.PoolList
	Expect(e.Client.List(ctx, &pools, client.InNamespace(e.Namespace))).To(Succeed())
	return pools.Items
}

func numbered(i int) string { return fmt.Sprintf("pool-%03d", i) }

var beInUse = HaveField("Finalizers", ContainElement(api.InUseFinalizer))
