// Package crash proves that no interruption leaks, doubles or harms a pool:
// at every write of every operation, and under random mixes of everything.
package crash

import (
	"context"
	"testing"

	admission "k8s.io/api/admissionregistration/v1"

	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/test/harness"
)

func TestCrash(t *testing.T) { harness.Run(t, "Crashes") }

var ctx = context.Background()

var suite = harness.NewSuite(sandbox.Options{NoOperator: true, NoControllerManager: true, NoVCenter: true}, func(s *harness.Suite) {
	// The operator is dead half the time, and none of this is about admission.
	Expect(s.Client.DeleteAllOf(ctx, &admission.ValidatingWebhookConfiguration{})).To(Succeed())
})

// instance is every operator's --instance.
const instance = "crash"
