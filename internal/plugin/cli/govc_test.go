package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/providers"
)

func TestGovcCredentials(t *testing.T) {
	file := func(content string) string {
		path := filepath.Join(t.TempDir(), "file")
		NewWithT(t).Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
		return path
	}
	thumbprint := strings.Repeat("AB:", 19) + "AB"
	plain := providers.Credentials{Server: "vc.example.com:443", User: "ann@vsphere.local", Password: "s3cret"}
	insecure, pinned := plain, plain
	insecure.Insecure, pinned.Thumbprint = true, thumbprint
	const login = "ann@vsphere.local:s3cret@vc.example.com"
	for name, c := range map[string]struct {
		env  map[string]string
		want providers.Credentials
		err  string
	}{
		"a login in the address": {env: map[string]string{"GOVC_URL": login}, want: plain},
		"variables, which win": {want: insecure, env: map[string]string{
			"GOVC_URL": "https://x:y@vc.example.com/sdk", "GOVC_USERNAME": plain.User, "GOVC_PASSWORD": "s3cret", "GOVC_INSECURE": "1",
		}},
		"a password in a file from Windows": {want: plain, env: map[string]string{
			"GOVC_URL": "vc.example.com", "GOVC_USERNAME": plain.User, "GOVC_PASSWORD": file("\xef\xbb\xbfs3cret\r\n"),
		}},
		"a known host": {want: pinned, env: map[string]string{
			"GOVC_URL": login, "GOVC_TLS_KNOWN_HOSTS": file("other 00\r\nvc.example.com:443 " + thumbprint + "\r\n"),
		}},
		"nothing":        {err: "needs GOVC_URL"},
		"no password":    {env: map[string]string{"GOVC_URL": "ann@vc.example.com"}, err: "GOVC_PASSWORD is missing"},
		"plain HTTP":     {env: map[string]string{"GOVC_URL": "http://" + login}, err: "GOVC_URL must be an https address"},
		"a broken login": {env: map[string]string{"GOVC_URL": "ann:s3cret#1@vc.example.com"}, err: "GOVC_URL is not an address"},
		"a login that reads as a host": {err: "GOVC_URL is not an address", env: map[string]string{
			"GOVC_URL": "ann@vsphere.local:1/s3cret@vc.example.com", "GOVC_USERNAME": plain.User, "GOVC_PASSWORD": "s3cret",
		}},
		"no certificate": {env: map[string]string{"GOVC_URL": login, "GOVC_TLS_CA_CERTS": file("x")}, err: "GOVC_TLS_CA_CERTS must hold"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			got, err := cli.GovcCredentials(func(name string) string { return c.env[name] })
			if c.err != "" {
				g.Expect(err).To(MatchError(And(ContainSubstring(c.err), Not(ContainSubstring("s3cret")))))
			} else {
				g.Expect(got, err).To(Equal(c.want))
			}
		})
	}
}

func TestPeriod(t *testing.T) {
	g := NewWithT(t)
	var period cli.Period
	for text, want := range map[string]time.Duration{
		"30d": 720 * time.Hour, "2W": 336 * time.Hour, "1h30m": 90 * time.Minute, "0.5d": 12 * time.Hour, "5m": 5 * time.Minute,
	} {
		g.Expect(period.Set(text)).To(Succeed())
		g.Expect(time.Duration(period)).To(Equal(want))
	}
	for _, text := range []string{"", "30", "d", "-1d", "0d", "nand", "infd", "6M", "1e30d", "30 days"} {
		g.Expect(period.Set(text)).NotTo(Succeed(), text)
	}
}

func TestNumber(t *testing.T) {
	g := NewWithT(t)
	number := cli.Number{Most: 100, Suffix: "%"}
	g.Expect(number.Set("2.5%")).To(Succeed())
	g.Expect(number.Value).To(Equal(2.5))
	number.Whole = true
	for _, text := range []string{"", "2.5", "-1", "101", "NaN", "Inf", "0,5", "$3"} {
		g.Expect(number.Set(text)).NotTo(Succeed(), text)
	}
}
