package vsphere_test

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/soap"

	"github.com/poolwright/poolwright/providers"
	"github.com/poolwright/poolwright/providers/vsphere"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

var _ = Describe("trust in the server", func() {
	type trust struct {
		ca, pin  string
		insecure bool
	}

	DescribeTable("a certificate", func(ctx context.Context, t trust, accepted bool) {
		v, other := startVCenter(sim.Options{}), startVCenter(sim.Options{})
		block, _ := pem.Decode(v.sim.CertificatePEM())
		creds := v.Credentials()
		creds.Insecure = t.insecure
		creds.CA = map[string]string{"right": creds.CA, "wrong": other.Credentials().CA}[t.ca]
		creds.Thumbprint = map[string]string{
			"right": v.sim.Thumbprint(), "wrong": other.sim.Thumbprint(),
			"sha1": soap.ThumbprintSHA1(must(x509.ParseCertificate(block.Bytes))),
		}[t.pin]
		if accepted {
			Expect(open(ctx, creds, providers.Options{}).Server().Thumbprint).To(Equal(v.sim.Thumbprint()))
			return
		}
		Expect(errorOf(vsphere.Open(ctx, creds, providers.Options{Dial: direct}))).
			To(And(failWith(providers.UntrustedCertificate), HaveField("Thumbprint", v.sim.Thumbprint())))
		Expect(v.sim.Stats().Total()).To(BeZero())
	},
		Entry("is verified by default", trust{}, false),
		Entry("passes with its CA", trust{ca: "right"}, true),
		Entry("passes with its SHA-256 pin", trust{pin: "right"}, true),
		Entry("passes with its SHA-1 pin", trust{pin: "sha1"}, true),
		Entry("passes when insecure", trust{insecure: true}, true),
		Entry("fails another CA, even when insecure", trust{ca: "wrong", insecure: true}, false),
		Entry("fails another pin, even when insecure", trust{pin: "wrong", insecure: true}, false),
		Entry("fails another pin, even with its CA", trust{ca: "right", pin: "wrong"}, false),
		Entry("fails another CA, even with its pin", trust{ca: "wrong", pin: "right"}, false),
	)

	It("checks the name against a CA, and dials only through Options.Dial", func(ctx context.Context) {
		v := startVCenter(sim.Options{})
		creds := v.Credentials()
		creds.Server = "vcenter.invalid:443"
		options := providers.Options{Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return direct(ctx, network, v.sim.URL().Host)
		}}
		Expect(errorOf(vsphere.Open(ctx, creds, options))).
			To(And(failWith(providers.UntrustedCertificate), MatchError(ContainSubstring("vcenter.invalid"))))

		creds.CA, creds.Thumbprint = "", v.sim.Thumbprint()
		session := must(vsphere.Open(ctx, creds, options))
		Expect(session.AttachedTags(ctx, v.root())).To(BeEmpty())
		Expect(session.Close(ctx)).To(Succeed())
	})

	DescribeTable("a server that is no vCenter", func(ctx context.Context, status int, message string) {
		var requests atomic.Int32
		server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
			_, _ = w.Write([]byte("<private>page</private>"))
		}))
		defer server.Close()
		creds := providers.Credentials{Server: strings.TrimPrefix(server.URL, "https://"), Insecure: true}
		_, err := vsphere.Open(ctx, creds, providers.Options{Dial: direct})
		Expect(err).To(And(failWith(providers.Unreachable), MatchError(ContainSubstring(message))))
		Expect(err.Error()).NotTo(ContainSubstring("private"))
		Expect(requests.Load()).To(BeEquivalentTo(1))
	},
		Entry("is not quoted", http.StatusOK, "not one of the vSphere API"),
		Entry("is not followed elsewhere", http.StatusFound, "302 Found"),
		Entry("gives its status", http.StatusServiceUnavailable, "503 Service Unavailable"),
	)
})
