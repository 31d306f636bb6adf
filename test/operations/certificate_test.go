package operations

import (
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/open-policy-agent/cert-controller/pkg/rotator"
	admission "k8s.io/api/admissionregistration/v1"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/poolwright/poolwright/hack/sandbox"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("the webhook's certificate", func() {
	secret := &core.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: sandbox.Namespace, Name: "poolwright-webhook-cert"}}
	stored := func() map[string][]byte { return Must(Latest(suite.Client, secret)()).Data }
	served := func(o *sandbox.Operator) func() *x509.Certificate {
		return func() *x509.Certificate {
			conn := Must(tls.Dial("tcp", o.Addresses().Webhook, anyCertificate))
			defer conn.Close()
			return conn.ConnectionState().PeerCertificates[0]
		}
	}
	expiringWithin := func(d time.Duration) OmegaMatcher { return HaveField("NotAfter", BeTemporally("<", time.Now().Add(d))) }

	It("is made, renewed before it expires, and left alone when it is external", func() {
		operator := startOperator()
		first, oldCA := served(operator)(), stored()["ca.crt"]

		By("making a new CA for an empty Secret, and serving under it without a restart")
		Edit(suite.Client, secret, func(s *core.Secret) { s.Data = nil })
		Eventually(served(operator)).ShouldNot(HaveField("Raw", first.Raw))
		caPEM := stored()["ca.crt"]
		Expect(caPEM).NotTo(Equal(oldCA))
		Await(suite.Client, &admission.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "poolwright"}},
			HaveField("Webhooks", HaveEach(HaveField("ClientConfig.CABundle", caPEM))))
		Expect(suite.WaitForWebhook(ctx)).To(Succeed())
		Expect(operator.Stop()).To(Succeed())

		By("serving whatever is mounted, under --webhook-cert=external")
		external := startOperator("--webhook-cert=external")
		ca := Must(tls.X509KeyPair(caPEM, stored()["ca.key"]))
		issuer := rotator.CertRotator{DNSName: first.DNSNames[0], ExtKeyUsages: &first.ExtKeyUsage}
		cert, key, err := issuer.CreateCertPEM(&rotator.KeyPairArtifacts{Cert: ca.Leaf, Key: ca.PrivateKey.(*rsa.PrivateKey)},
			time.Now().Add(-time.Hour), time.Now().Add(time.Hour))
		Expect(err).NotTo(HaveOccurred())
		Edit(suite.Client, secret, func(s *core.Secret) { s.Data[core.TLSCertKey], s.Data[core.TLSPrivateKeyKey] = cert, key })
		Eventually(served(external)).Should(expiringWithin(2 * time.Hour))
		Consistently(stored).Should(HaveKeyWithValue(core.TLSCertKey, cert))

		By("renewing one that is about to expire, under the same CA")
		Expect(operator.Start(ctx)).To(Succeed())
		Eventually(served(operator)).ShouldNot(expiringWithin(300 * 24 * time.Hour))
		Expect(stored()).To(HaveKeyWithValue("ca.crt", caPEM))
	})
})
