package operator

import (
	"context"
	"errors"
	"net/http"
	"time"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlconfig "sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/controllerenv"
	"github.com/poolwright/poolwright/webhooks"
)

func newManager(config *rest.Config, o *Options, shard labels.Selector, pools *controllerenv.CachedPools) (ctrl.Manager, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientscheme.AddToScheme(scheme), api.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	// No rate limit on our side: the API server's priority and fairness paces us.
	config = rest.CopyConfig(config)
	config.QPS, config.RateLimiter = -1, nil

	options := ctrl.Options{
		Scheme: scheme,
		Logger: o.Log,
		Cache:  cacheOptions(o, pools),
		Client: client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&core.Secret{}, &core.ConfigMap{}}}},
		// controller-runtime wants each controller's name once in a process, but tests run several managers in one.
		Controller: ctrlconfig.Controller{SkipNameValidation: new(true)},

		GracefulShutdownTimeout: new(o.Grace),

		Metrics:                metrics.Options{BindAddress: o.MetricsAddress, SecureServing: true, FilterProvider: guardMetrics},
		HealthProbeBindAddress: o.HealthAddress,
		PprofBindAddress:       o.PprofAddress,
	}
	if o.WebhookAddress != off {
		var err error
		if options.WebhookServer, err = webhookServer(config, o); err != nil {
			return nil, err
		}
	}
	mgr, err := ctrl.NewManager(config, options)
	if err != nil {
		return nil, err
	}

	err = errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("cache", cacheSynced(mgr)))
	if o.MetricsAddress != off {
		err = errors.Join(err, mgr.AddReadyzCheck("metrics", metricsStarted(o.MetricsAddress)))
	}
	if o.WebhookAddress != off {
		err = errors.Join(err, webhooks.Setup(mgr))
		if o.WebhookCert == certSelf {
			err = errors.Join(err, webhooks.RotateCertificate(mgr, o.Namespace, o.WebhookCertDir))
		}
	}
	if err != nil || !o.LeaderElect {
		return mgr, err
	}
	return withElection(mgr, o.Namespace, shard)
}

func webhookServer(config *rest.Config, o *Options) (webhook.Server, error) {
	host, port, err := splitAddress(o.WebhookAddress)
	if err != nil {
		return nil, err
	}
	if o.WebhookCert == certExternal {
		return webhooks.NewServer(host, port, o.WebhookCertDir), nil
	}
	return webhooks.NewServerFromSecret(config, o.Namespace, host, port)
}

func cacheSynced(mgr ctrl.Manager) healthz.Checker {
	return func(request *http.Request) error {
		ctx, cancel := context.WithTimeout(request.Context(), time.Second)
		defer cancel()
		if !mgr.GetCache().WaitForCacheSync(ctx) {
			return errors.New("still listing")
		}
		return nil
	}
}
