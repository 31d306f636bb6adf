package webhooks

import (
	"context"
	"crypto/tls"
	"sync"
	"sync/atomic"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

// NewServerFromSecret makes a server that watches the Secret which RotateCertificate fills. It serves a new
// certificate at once, where the kubelet takes a minute or more to bring one to the mounted files.
func NewServerFromSecret(config *rest.Config, namespace, host string, port int) (webhook.Server, error) {
	cluster, err := coreclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	s := &secretServer{
		secret: cache.NewListWatchFromClient(cluster.RESTClient(), "secrets", namespace,
			fields.OneTermEqualSelector("metadata.name", secretName)),
		loaded: make(chan struct{}),
	}
	s.Server = webhook.NewServer(webhook.Options{Host: host, Port: port, TLSOpts: []func(*tls.Config){func(c *tls.Config) {
		c.GetCertificate = func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return s.certificate.Load(), nil }
	}}})
	return s, nil
}

type secretServer struct {
	webhook.Server
	secret      cache.ListerWatcher
	certificate atomic.Pointer[tls.Certificate]
	// loaded is closed once there is a certificate.
	loaded chan struct{}
}

func (s *secretServer) Start(ctx context.Context) error {
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: s.secret, ObjectType: &core.Secret{},
		Handler: cache.ResourceEventHandlerFuncs{AddFunc: s.load, UpdateFunc: func(_, secret any) { s.load(secret) }},
	})
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	watching.Go(func() { informer.RunWithContext(ctx) })

	ctrl.Log.WithName("webhook").Info("Reading the certificate", "secret", secretName)
	select {
	case <-ctx.Done():
		return nil
	case <-s.loaded:
		return s.Server.Start(ctx)
	}
}

// load keeps the last good certificate while the Secret has none, since the rotator is about to write a new one.
func (s *secretServer) load(object any) {
	data := object.(*core.Secret).Data
	certificate, err := tls.X509KeyPair(data[core.TLSCertKey], data[core.TLSPrivateKeyKey])
	if err != nil {
		return
	}
	if s.certificate.Swap(&certificate) == nil {
		close(s.loaded)
	}
}
