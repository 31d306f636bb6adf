package argocd

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("An Application", func() {
	It("has a health for every kind, leaves a set's members alone, and deletes them all", func() {
		p := newProject()
		p.CreateObject(sandbox.Secret(sandbox.Namespace, "account", p.Sim))
		p.writeText("pools.yaml", string(harness.Must(os.ReadFile("../testdata/other_kinds.yaml"))))
		p.create()
		p.awaitSettled()
		p.awaitComparison()
		Expect(p.status()).To(HaveField("Resources", And(HaveLen(4), HaveEach(HaveField("Health.Message", HavePrefix("Synced"))))))
		Expect(p.VC.Pools()).To(HaveLen(4))

		p.replace("resource: {name: everywhere}", "resource: {name: everywhere, cpuReservation: 400000}")
		p.push()
		Eventually(p.status).
			Should(HaveField("Resources", ContainElement(And(HaveField("Kind", "PoolSet"), HaveField("Health.Status", "Degraded")))))

		Expect(p.app.Delete(ctx)).To(Succeed())
		p.awaitDeleted()
		Expect(p.VC.Pools()).To(BeEmpty())
	})

	It("can hold the install itself, and leaves the webhook's certificate alone", func() {
		p := newProject()
		certificate := func() string {
			return harness.Must(suite.Kubectl(ctx, "", "-n", sandbox.Namespace, "get", "secret/poolwright-webhook-cert",
				"-o=jsonpath={.data}")).Stdout
		}
		before := certificate()
		p.writeText("pools.yaml", harness.Must(suite.Kubectl(ctx, "", "kustomize", filepath.Join(suite.Root, "config/default"))).Stdout)
		p.create()

		// Never Healthy: nothing here runs the Deployment.
		Eventually(p.status).Should(And(HaveField("Sync.Status", "Synced"), HaveField("OperationState.Phase", "Succeeded")))
		Expect(certificate()).To(And(ContainSubstring("tls.crt"), Equal(before)))
		Expect(suite.WaitForWebhook(ctx)).To(Succeed())
	})
})
