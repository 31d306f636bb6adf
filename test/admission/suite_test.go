package admission_test

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionregistration "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/test/harness"
)

func TestAdmission(t *testing.T) { harness.Run(t, "Admission") }

// unchecked is the label of a Pool that the webhook does not see, as when it is down.
const unchecked = "schema-only"

var suite = harness.NewSuite(sandbox.Options{NoControllerManager: true, NoVCenter: true}, func(s *harness.Suite) {
	hooks := &admissionregistration.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "poolwright"}}
	harness.Edit(s.Client, hooks, func(c *admissionregistration.ValidatingWebhookConfiguration) {
		for i := range c.Webhooks {
			c.Webhooks[i].ObjectSelector.MatchExpressions = []metav1.LabelSelectorRequirement{
				{Key: unchecked, Operator: metav1.LabelSelectorOpDoesNotExist},
			}
		}
	})
	Eventually(s.Client.Create).WithArguments(context.Background(), aPool().Tags("bare").Label(unchecked, "").Build(), client.DryRunAll).
		Should(Succeed())
})

func aPool() *harness.PoolBuilder { return harness.APool("default", "web") }

func resource(edit func(*api.PoolSpecResource)) *harness.PoolBuilder {
	return aPool().With(func(p *api.Pool) { edit(&p.Spec.Resource) })
}

func admit(b *harness.PoolBuilder) error {
	return suite.Client.Create(context.Background(), b.Build(), client.DryRunAll)
}

func expectRefusal(err error, phrases ...string) {
	GinkgoHelper()
	for _, phrase := range phrases {
		Expect(err).To(MatchError(ContainSubstring(phrase)))
	}
}
