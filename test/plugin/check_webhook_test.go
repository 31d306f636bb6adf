package plugin_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admission "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("check's test of the webhook", func() {
	It("passes while the API server reaches it, and stores nothing", func() {
		e := env{suite.NewEnv()}
		Expect(e.run(0, "", "check", "--webhook").Stdout).To(haveLine("ok", "webhook"))
		Expect(e.run(0, "", "check", "--secret", secret, "-o", "json").Stdout).To(ContainSubstring(`"test": "webhook"`))
		Expect(harness.Must(e.Kubectl("", "get", "pools", "-o=name")).Stdout).To(BeEmpty())
	})

	It("sees that the API server skips it", func() {
		e := env{suite.NewEnv()}
		hooks := &admission.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "poolwright"}}
		harness.Edit(suite.Client, hooks, func(c *admission.ValidatingWebhookConfiguration) {
			for _, hook := range c.Webhooks {
				hook.ClientConfig.Service.Name = "missing"
			}
		})
		DeferCleanup(func() {
			harness.Edit(suite.Client, hooks, func(c *admission.ValidatingWebhookConfiguration) {
				for _, hook := range c.Webhooks {
					hook.ClientConfig.Service.Name = "poolwright-webhook"
				}
			})
			Expect(suite.WaitForWebhook(ctx)).To(Succeed())
		})

		Eventually(func() string { return e.run(0, "", "check", "--secret", secret).Stdout }).
			Should(haveLine("warning", "webhook", "skips it", "hostNetwork"))
		Expect(e.run(1, "", "check", "--webhook").Stdout).To(haveLine("failed", "webhook", "skips it"))
	})

	It("does not blame the webhook when the user may not create a Pool", func() {
		e := env{suite.NewEnv()}
		nobody := harness.Must(suite.NewUser(ctx, e.Namespace))
		Expect(runAs(nobody, 1, "", "check", "--webhook").Stdout).To(haveLine("failed", "webhook", "not tested"))
	})
})
