package scenarios

import (
	"context"
	"fmt"
	"net"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	core "k8s.io/api/core/v1"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

// poolWithSecret makes a Secret and a Pool of one name. In a value, ADDRESS stands for the simulator's.
func poolWithSecret(name string, data values) *api.Pool {
	GinkgoHelper()
	secret := e.Secret()
	secret.Name, secret.Data = name, map[string][]byte{}
	for key, value := range data {
		secret.Data[key] = []byte(strings.ReplaceAll(value, "ADDRESS", e.Sim.URL().Host))
	}
	e.CreateObject(secret)
	return e.Create(e.Pool(name).Secret(name))
}

func flat(server, user, password string) values {
	return values{"server": server, "username": user, "password": password, "insecure": "true"}
}

var _ = Describe("A Secret", func() {
	// Spellings that share one login were read as one credential.
	expectOneLogin := func(spellings map[string]values) {
		GinkgoHelper()
		var pools []*api.Pool
		for name, data := range spellings {
			pools = append(pools, poolWithSecret(name, data))
		}
		for _, pool := range pools {
			e.Await(pool, BeReady())
		}
		Expect(e.VC.Stats()).To(And(HaveField("Logins", 1), HaveField("FailedLogins", 0)))
	}

	It("with JSON as editors and people write it is the same as a clean one", func() {
		const clean = "{\n\"vsphere_server\": \"ADDRESS\",\n\"user\": \"user\",\n\"password\": \"pass\",\n\"allow_unverified_ssl\": " +
			"true,\n\"api_timeout\": 10\n}"
		expectOneLogin(map[string]values{
			"clean":         {"provider": clean},
			"bom":           {"provider": "\ufeff" + clean},
			"crlf":          {"provider": strings.ReplaceAll(clean, "\n", "\r\n") + "\r\n"},
			"final-newline": {"provider": clean + "\n"},
			"other-case":    {"provider": strings.NewReplacer("vsphere_server", "VSphere_Server", "password", "PASSWORD").Replace(clean)},
			"quoted":        {"provider": strings.NewReplacer("true", `"true"`, "10", `"10"`).Replace(clean)},
		})
	})

	It("with the server as an address or a URL, or with final newlines, is the same as a clean one", func() {
		expectOneLogin(map[string]values{
			"clean":    flat("ADDRESS", "user", "pass"),
			"url":      flat("https://ADDRESS", "user", "pass"),
			"slash":    flat("https://ADDRESS/", "user", "pass"),
			"sdk":      flat("https://ADDRESS/sdk", "user", "pass"),
			"newlines": flat("ADDRESS\n", "user\r\n", "pass\n"),
		})
	})

	It("takes a host name for the server", func() {
		e.Await(poolWithSecret("named", flat("localhost:"+e.Sim.URL().Port(), "user", "pass")), BeReady())
	})

	It("takes an IPv6 literal for the server", func() {
		listener, err := net.Listen("tcp", "[::1]:0")
		if err != nil {
			Skip("this machine has no IPv6 loopback")
		}
		Expect(listener.Close()).To(Succeed())
		e = suite.NewEnv(sim.Options{Listen: "[::1]:0"})
		expectOneLogin(map[string]values{"address": flat("ADDRESS", "user", "pass"), "url": flat("https://ADDRESS/sdk", "user", "pass")})
	})

	It("takes a domain user and a password full of what URLs reserve, in both forms", func() {
		const user, password = `CORP\nancy`, ` p@ss:/w%20rd #1 <&>" `
		e.Sim.AddAccount(user, password)
		e.Await(poolWithSecret("flat", flat("ADDRESS", user, password)), BeReady())
		e.Await(poolWithSecret("json", values{
			"provider": fmt.Sprintf(`{"vsphere_server": "ADDRESS", "user": %q, "password": %q, "allow_unverified_ssl": true}`, user,
				password),
		}), BeReady())
	})

	It("can pin the certificate by thumbprint", func() {
		e.Await(poolWithSecret("pinned",
			values{"server": "ADDRESS", "username": "user", "password": "pass", "thumbprint": e.Sim.Thumbprint()}), BeReady())
	})

	const private = "hunter2-do-not-show"
	DescribeTable("that is bad is named in status without its values, and fixing it is all that the Pool needs",
		func(ctx context.Context, data values, reason api.Reason, phrase string) {
			pool := e.Await(poolWithSecret("faulty", data), HaveReason(reason, phrase, "faulty"), HavePhase(status.FailedStatus))
			e.AwaitEvent(pool, reason, phrase)
			Expect(e.VC.Stats().Logins).To(BeZero())
			if reason != api.ReasonLoginFailed {
				Expect(calls("Login")).To(BeZero(), "the password was sent")
			}
			shown := fmt.Sprint(pool.Status, Must(e.Events(pool)()), suite.Operator.Log(), Must(suite.Operator.Metrics(ctx)).Text)
			Expect(strings.Contains(shown, private)).To(BeFalse(), "the password was shown")

			mended := e.Secret()
			mended.Name = "faulty"
			Edit(e.Client, mended, func(secret *core.Secret) { secret.Data = mended.Data })
			e.Await(pool, BeReady())
		},
		Entry("broken JSON", values{"provider": `{"password": ` + private + `}`}, api.ReasonInvalidSecret, "at byte 14"),
		Entry("a key missing from the JSON", values{"provider": `{"user": "user", "password": "` + private + `"}`}, api.ReasonInvalidSecret,
			`"vsphere_server"`),
		Entry("a flat key missing", values{"server": "ADDRESS", "password": private}, api.ReasonInvalidSecret, `"username"`),
		Entry("a password inside the server", flat("https://user:"+private+"@ADDRESS", "user", "pass"), api.ReasonInvalidSecret,
			`"server"`),
		Entry("a wrong password", flat("ADDRESS", "user", private), api.ReasonLoginFailed, "password"),
		Entry("no word on the certificate", values{"server": "ADDRESS", "username": "user", "password": private},
			api.ReasonUntrustedCertificate, "thumbprint"),
		Entry("another certificate's thumbprint", values{
			"server": "ADDRESS", "username": "user", "password": private, "thumbprint": strings.Repeat("AB:", 31) + "AB",
		},
			api.ReasonUntrustedCertificate, "thumbprint"),
	)

	It("may arrive after its Pool", func() {
		pool := e.Create(e.Pool("web").Secret("late"))
		e.Await(pool, HaveReason(api.ReasonSecretNotFound, "late"))
		secret := e.Secret()
		secret.Name = "late"
		e.CreateObject(secret)
		e.Await(pool, BeReady())
	})
})
