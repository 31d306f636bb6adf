// Package webhooks serves admission over TLS, on every replica. The rules are in the API package.
package webhooks

import (
	"context"
	"crypto/tls"
	"fmt"
	"path/filepath"
	"time"

	core "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

// admitted is a kind that has a webhook.
type admitted interface {
	SetupWebhookWithManager(ctrl.Manager) error
}

// Setup serves each of our kinds that has a webhook, and keeps the replica unready until it listens.
func Setup(mgr ctrl.Manager) error {
	for kind := range mgr.GetScheme().KnownTypes(api.SchemeGroupVersion) {
		obj, err := mgr.GetScheme().New(api.SchemeGroupVersion.WithKind(kind))
		if err != nil {
			return err
		}
		switch obj := obj.(type) {
		case *api.Pool:
			err = setupWithGrants(mgr, obj, func(pool *api.Pool) *api.PoolSpec { return &pool.Spec })
		case *api.PoolSet:
			err = setupWithGrants(mgr, obj, func(set *api.PoolSet) *api.PoolSpec { return &set.Spec.Template.Spec })
		case admitted:
			err = obj.SetupWebhookWithManager(mgr)
		}
		if err != nil {
			return fmt.Errorf("set up the webhook for %s: %w", kind, err)
		}
	}
	return mgr.AddReadyzCheck("webhook", mgr.GetWebhookServer().StartedChecker())
}

// NewServer makes a server that takes its certificate from certDir, and waits for it to be mounted there.
func NewServer(host string, port int, certDir string) webhook.Server {
	return patientServer{webhook.NewServer(webhook.Options{Host: host, Port: port, CertDir: certDir}), certDir}
}

type patientServer struct {
	webhook.Server
	certDir string
}

func (s patientServer) Start(ctx context.Context) error {
	for told := false; ; told = true {
		_, err := tls.LoadX509KeyPair(filepath.Join(s.certDir, core.TLSCertKey), filepath.Join(s.certDir, core.TLSPrivateKeyKey))
		if err == nil {
			return s.Server.Start(ctx)
		}
		if !told {
			ctrl.Log.WithName("webhook").Info("Waiting for the certificate to be mounted", "cause", err.Error())
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(100 * time.Millisecond):
		}
	}
}
