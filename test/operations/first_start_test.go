package operations

import (
	"regexp"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordination "k8s.io/api/coordination/v1"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/poolwright/poolwright/hack/sandbox"
	. "github.com/poolwright/poolwright/test/harness"
)

var raceError = regexp.MustCompile(`"level":"ERROR".*"logger":"(leaderelection|cert-rotation)".*`)

var _ = It("starts several replicas at once for the first time, with no error and before any certificate is mounted", func() {
	inOwnNamespace := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: sandbox.Namespace, Name: name}
	}
	Edit(suite.Client, &core.Secret{ObjectMeta: inOwnNamespace("poolwright-webhook-cert")}, func(s *core.Secret) { s.Data = nil })
	Expect(client.IgnoreNotFound(suite.Client.Delete(ctx, &coordination.Lease{ObjectMeta: inOwnNamespace("poolwright")}))).To(Succeed())

	options := sandbox.OperatorOptions{Flags: []string{"--webhook-cert-dir=" + GinkgoT().TempDir()}}
	replicas, errs := make([]*sandbox.Operator, 2), make([]error, 2)
	var starting sync.WaitGroup
	for i := range replicas {
		starting.Go(func() { replicas[i], errs[i] = suite.StartOperator(ctx, options) })
	}
	starting.Wait()
	for i, replica := range replicas {
		Expect(errs[i]).NotTo(HaveOccurred())
		DeferCleanup(replica.Stop)
	}

	Expect(suite.WaitForWebhook(ctx)).To(Succeed())
	Eventually(heldLeases).ShouldNot(BeEmpty())
	for _, replica := range replicas {
		// Not every error: what other specs left behind may name a vCenter that is gone.
		Expect(raceError.FindAllString(replica.Log(), -1)).To(BeEmpty())
	}
})
