package webhooks

import (
	"fmt"
	"sync/atomic"

	"github.com/open-policy-agent/cert-controller/pkg/rotator"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
)

// The names that every install uses.
const (
	serviceName       = "poolwright-webhook"
	secretName        = "poolwright-webhook-cert"
	configurationName = "poolwright"
)

// rotators numbers the controllers, whose names must be unique in a process that runs several managers.
var rotators atomic.Int32

// +kubebuilder:rbac:groups="",resources=secrets,verbs=list;watch,namespace=poolwright-system
// +kubebuilder:rbac:groups="",resources=secrets,resourceNames=poolwright-webhook-cert,verbs=update,namespace=poolwright-system
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=validatingwebhookconfigurations,verbs=list;watch
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=validatingwebhookconfigurations,resourceNames=poolwright,verbs=update

// RotateCertificate keeps a valid certificate in the Secret that is mounted
// at certDir, and its CA in the webhook configuration. The rotator stops the
// manager if no certificate shows in certDir within about ten minutes.
func RotateCertificate(mgr ctrl.Manager, namespace, certDir string) error {
	return rotator.AddRotator(mgr, &rotator.CertRotator{
		SecretKey:      types.NamespacedName{Namespace: namespace, Name: secretName},
		CertDir:        certDir,
		CAName:         "poolwright-ca",
		CAOrganization: "poolwright",
		DNSName:        serviceName + "." + namespace + ".svc",
		Webhooks:       []rotator.WebhookInfo{{Name: configurationName, Type: rotator.Validating}},
		ControllerName: fmt.Sprintf("cert-rotator-%d", rotators.Add(1)),
		FieldOwner:     "poolwright",
		IsReady:        make(chan struct{}),
	})
}
