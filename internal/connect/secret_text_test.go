package connect_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/internal/connect"
)

func TestAPasswordThatWouldArriveAsAnotherIsRefused(t *testing.T) {
	kubeform := func(password string) map[string][]byte {
		return map[string][]byte{"provider": []byte(`{"vsphere_server": "vc", "user": "ann", "password": "` + password + `"}`)}
	}
	flat := func(password string) map[string][]byte {
		return map[string][]byte{"server": []byte("vc"), "username": []byte("ann"), "password": []byte(password)}
	}
	g := NewWithT(t)
	for want, secrets := range map[string][]map[string][]byte{
		"is not UTF-8":              {kubeform("Z\xfcrich"), flat("Z\xfcrich")},
		"holds a control character": {kubeform(`foo\bar`), flat("p\x00w\x00")},
	} {
		for _, secret := range secrets {
			_, err := connect.ParseSecret(secret)
			g.Expect(err).To(MatchError(HavePrefix(`key "password" ` + want)))
		}
	}
	g.Expect(connect.ParseSecret(flat("word \r\n  \r\n"))).To(HaveField("Password", "word "))
	g.Expect(connect.ParseSecret(flat("Zürich\t<&>"))).To(HaveField("Password", "Zürich\t<&>"))
}
