package connect

import (
	"encoding/pem"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"github.com/poolwright/poolwright/providers"
)

const (
	awkwardPassword = ` p@ss:w/o%rd# 1 `
	cleanJSON       = `{"vsphere_server":"vc.example","user":"CORP\\ann","password":" p@ss:w/o%rd# 1 ","allow_unverified_ssl":true}`
)

func dataOf(pairs ...string) map[string][]byte {
	data := map[string][]byte{}
	for i := 0; i < len(pairs); i += 2 {
		data[pairs[i]] = []byte(pairs[i+1])
	}
	return data
}

// flatWith is a valid Secret of flat keys, but for the pairs.
func flatWith(pairs ...string) map[string][]byte {
	return dataOf(append([]string{"server", "vc.example", "username", `CORP\ann`, "password", awkwardPassword, "insecure", "true"},
		pairs...)...)
}

func TestSecretsAsPeopleWriteThem(t *testing.T) {
	utf16 := func(s string) string {
		encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		return encoded
	}
	want := providers.Credentials{Server: "vc.example:443", User: `CORP\ann`, Password: awkwardPassword, Insecure: true}
	for name, data := range map[string]map[string][]byte{
		"JSON":              dataOf("provider", cleanJSON),
		"JSON from Windows": dataOf("provider", "\ufeff"+strings.ReplaceAll(cleanJSON, ",", ",\r\n")+"\r\n"),
		"JSON in UTF-16":    dataOf("provider", utf16(cleanJSON)),
		"keys in another case": dataOf("provider",
			strings.NewReplacer("user", "User", "vsphere_server", "VSPHERE_SERVER").Replace(cleanJSON)),
		"a quoted boolean":       dataOf("provider", strings.Replace(cleanJSON, "true", `"True"`, 1)),
		"the old server key":     dataOf("provider", strings.Replace(cleanJSON, "vsphere_", "vcenter_", 1)),
		"both server keys":       dataOf("provider", `{"vcenter_server":"old",`+cleanJSON[1:]),
		"ignored Kubeform keys":  dataOf("provider", `{"persist_session":true,"vim_keep_alive":"10",`+cleanJSON[1:]),
		"JSON beside a flat key": dataOf("provider", cleanJSON, "password", "other"),
		"flat keys":              flatWith(),
		"flat keys from echo": flatWith("server", "vc.example\n", "username", "CORP\\ann\r\n", "password", awkwardPassword+"\n",
			"insecure", "true\n"),
		"flat keys in UTF-16": flatWith("password", utf16(awkwardPassword+"\r\n")),
	} {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(ParseSecret(data)).To(Equal(want)) })
	}
}

func TestServerSpellings(t *testing.T) {
	for written, want := range map[string]string{
		"VC.example": "vc.example:443", " vc.example:443 ": "vc.example:443", "vc.example:8443": "vc.example:8443",
		"https://vc.example/": "vc.example:443", "HTTPS://vc.example/sdk": "vc.example:443", "vc.example/sdk/": "vc.example:443",
		"192.0.2.1": "192.0.2.1:443", "2001:DB8:0::1": "[2001:db8::1]:443", "[2001:db8::1]": "[2001:db8::1]:443",
		"https://[2001:db8::1]:8443/sdk": "[2001:db8::1]:8443",
	} {
		NewWithT(t).Expect(ParseSecret(flatWith("server", written))).To(HaveField("Server", want), written)
	}
}

func TestTrustAndTimeout(t *testing.T) {
	g := NewWithT(t)
	server := httptest.NewTLSServer(nil)
	server.Close()
	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	g.Expect(ParseSecret(flatWith("ca.crt", "\ufeffsubject=x\r\n"+strings.ReplaceAll(ca, "\n", "\r\n")))).To(HaveField("CA", ca))
	g.Expect(ParseSecret(dataOf("provider", cleanJSON, "ca.crt", ca))).To(HaveField("CA", ca))

	thumbprint := strings.Repeat("AB:", 31) + "AB"
	for _, written := range []string{thumbprint, strings.Repeat("ab", 32) + "\n", "sha256 Fingerprint=" + thumbprint} {
		g.Expect(ParseSecret(flatWith("thumbprint", written))).To(HaveField("Thumbprint", thumbprint))
	}
	g.Expect(ParseSecret(flatWith("insecure", ""))).To(HaveField("Insecure", false))
	g.Expect(ParseSecret(dataOf("provider", `{"api_timeout":"10",`+cleanJSON[1:]))).To(HaveField("Timeout", 10*time.Minute))
	g.Expect(ParseSecret(dataOf("provider", `{"api_timeout":9000000000000,`+cleanJSON[1:]))).To(HaveField("Timeout", time.Hour))
}

func TestBadSecretsNameTheKeyAndNoValue(t *testing.T) {
	for want, data := range map[string]map[string][]byte{
		`either the key "provider", or`:      dataOf("pass", "hunter2"),
		`not valid JSON at byte 13`:          dataOf("provider", `{"password":hunter2}`),
		`key "password" must be a string`:    dataOf("provider", `{"password":["hunter2"]}`),
		`missing or empty; key "user" is`:    dataOf("provider", `{"password":"hunter2"}`),
		`key "user" holds a control`:         dataOf("provider", `{"user":"hunter2\nancy"}`),
		`key "api_timeout"`:                  dataOf("provider", `{"api_timeout":-1}`),
		`key "password" is missing`:          flatWith("password", "\n"),
		`key "insecure" must be true or`:     flatWith("insecure", "hunter2"),
		`key "server" must hold no user`:     flatWith("server", "https://ann:hunter2@vc.example"),
		`key "server" must be an https`:      flatWith("server", "http://hunter2"),
		`key "server" must be host, host:po`: flatWith("server", "ann:hunter2"),
		`key "server" must be host,`:         flatWith("server", "vc.example/hunter2"),
		`key "server" must have a port`:      flatWith("server", "hunter2:70000"),
		`key "ca.crt" must hold`:             flatWith("ca.crt", "hunter2"),
		`key "thumbprint" must be`:           flatWith("thumbprint", "hunter2"),
	} {
		_, err := ParseSecret(data)
		NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring(want), Not(ContainSubstring("hunter2")))))
	}
}
