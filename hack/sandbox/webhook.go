package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	admission "k8s.io/api/admissionregistration/v1"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

const webhookSecret = "poolwright-webhook-cert"

// webhookService plays the two parts of a node that the webhook needs: the
// Service's proxy, and the kubelet that mounts the certificate's Secret.
type webhookService struct {
	port    int32
	certDir string
}

func (s *Sandbox) startWebhookService() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s.webhook = &webhookService{port: int32(listener.Addr().(*net.TCPAddr).Port), certDir: filepath.Join(s.Dir, "webhook-cert")}
	ctx, cancel := context.WithCancel(context.Background())
	s.onStop(func() { cancel(); _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go s.forward(conn)
		}
	}()
	go wait.UntilWithContext(ctx, s.mountCertificate, time.Second)
	return os.Mkdir(s.webhook.certDir, 0o700)
}

// forward joins conn to the first operator whose webhook listens.
func (s *Sandbox) forward(conn net.Conn) {
	defer conn.Close()
	for _, operator := range s.Operators() {
		run := operator.current.Load()
		if !run.Running() {
			continue
		}
		backend, err := net.Dial("tcp", run.addresses.Webhook)
		if err != nil {
			continue
		}
		go func() {
			_, _ = io.Copy(backend, conn)
			_ = backend.Close()
		}()
		_, _ = io.Copy(conn, backend)
		return
	}
}

// mountCertificate copies the Secret into certDir for as long as one watch lasts.
// A failure shows as an operator that never turns ready, and says why in its log.
func (s *Sandbox) mountCertificate(ctx context.Context) {
	watch, err := s.Client.Watch(ctx, &core.SecretList{}, client.InNamespace(Namespace),
		client.MatchingFields{"metadata.name": webhookSecret})
	if err != nil {
		return
	}
	defer watch.Stop()
	for event := range watch.ResultChan() {
		secret, ok := event.Object.(*core.Secret)
		if !ok || len(secret.Data[core.TLSCertKey]) == 0 {
			continue
		}
		// The certificate goes last, as the operator takes it to mean that the key is there.
		for _, name := range []string{"ca.crt", core.TLSPrivateKeyKey, core.TLSCertKey} {
			if WriteFile(filepath.Join(s.webhook.certDir, name), secret.Data[name]) != nil {
				return
			}
		}
	}
}

// WriteFile replaces a file in one step, so that no reader sees half of it.
func WriteFile(path string, content []byte) error {
	if err := os.WriteFile(path+".new", content, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// RouteWebhook points every webhook that is served from Namespace at the
// sandbox's operators. The Service becomes an alias of loopback and keeps its
// name, so the API server checks the operator's own certificate, as in a cluster.
func (s *Sandbox) RouteWebhook(ctx context.Context) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var configurations admission.ValidatingWebhookConfigurationList
		if err := s.Client.List(ctx, &configurations); err != nil {
			return err
		}
		for _, configuration := range configurations.Items {
			for _, webhook := range configuration.Webhooks {
				if ref := webhook.ClientConfig.Service; ref != nil && ref.Namespace == Namespace {
					ref.Port = &s.webhook.port
					if err := s.aliasLoopback(ctx, ref.Name); err != nil {
						return err
					}
				}
			}
			if err := s.Client.Update(ctx, &configuration); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Sandbox) aliasLoopback(ctx context.Context, name string) error {
	var service core.Service
	if err := s.Client.Get(ctx, client.ObjectKey{Namespace: Namespace, Name: name}, &service); err != nil {
		return err
	}
	service.Spec = core.ServiceSpec{Type: core.ServiceTypeExternalName, ExternalName: "127.0.0.1", Ports: service.Spec.Ports}
	return s.Client.Update(ctx, &service)
}

// WaitForWebhook returns once the API server consults the webhook. As its
// failure policy is Ignore, the only sign of that is a warning which it alone gives.
func (s *Sandbox) WaitForWebhook(ctx context.Context) error {
	var warned warningFlag
	config := rest.CopyConfig(s.Config)
	config.WarningHandlerWithContext = &warned
	c, err := client.New(config, client.Options{Scheme: s.Client.Scheme(), Mapper: s.Client.RESTMapper()})
	if err != nil {
		return err
	}
	err = poll(ctx, func(ctx context.Context) error {
		probe := &api.Pool{
			ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: "webhook-probe"},
			Spec: api.PoolSpec{
				ProviderRef: core.LocalObjectReference{Name: "none"},
				ParentPath:  "/none",
				Resource:    api.PoolSpecResource{Name: new("probe"), CpuLimit: new(int64(8))},
			},
		}
		if err := c.Create(ctx, probe, client.DryRunAll); err != nil || warned.Load() {
			return err
		}
		return errors.New("a Pool with a CPU limit of 8 MHz drew no warning")
	})
	if err != nil {
		return fmt.Errorf("wait for the webhook: %w", err)
	}
	return nil
}

type warningFlag struct{ atomic.Bool }

func (w *warningFlag) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	if strings.Contains(text, "cpuLimit") {
		w.Store(true)
	}
}
