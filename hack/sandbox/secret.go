package sandbox

import (
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

// Secret gives the flat Secret that logs in to a simulator as its first account, with TLS verified.
func Secret(namespace, name string, vcenter *sim.VCenter) *core.Secret {
	endpoint := vcenter.URL()
	password, _ := endpoint.User.Password()
	return &core.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Data: map[string][]byte{
			"server":   []byte(endpoint.Host),
			"username": []byte(endpoint.User.Username()),
			"password": []byte(password),
			"ca.crt":   vcenter.CertificatePEM(),
		},
	}
}
