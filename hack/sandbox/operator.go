package sandbox

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"sync/atomic"

	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

const (
	deploymentFile = "config/manager/deployment.yaml"

	// Without this, a program built with the race detector sleeps for a second as it exits.
	raceOptions = "GORACE=atexit_sleep_ms=0"
)

// Flags that many callers want.
const (
	// NoWebhook turns the webhook off.
	NoWebhook = "--webhook-address=0"
	// NoLeaderElection spares an operator the wait for the lease of one that was killed.
	NoLeaderElection = "--leader-elect=false"
)

var plainHTTP = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// OperatorOptions shape one operator process.
type OperatorOptions struct {
	// Flags come after the Deployment's and the sandbox's, so they win.
	Flags []string
	// Env comes after the Deployment's variables. None is inherited from this process.
	Env []string
	// Transport, if set, stands between the operator and the API server.
	// When it returns an error, the operator gets a 502.
	Transport func(next http.RoundTripper) http.RoundTripper
	// Deployment gives the arguments and the ServiceAccount. By default it is that of config/manager.
	Deployment *apps.Deployment
	// Binary is run in place of a build of this clone.
	Binary string
}

// Addresses are the loopback host:ports of one operator process.
type Addresses struct{ Webhook, Metrics, Health string }

// Operator is one replica, which can be stopped and started again, as a Pod's container can.
type Operator struct {
	// Options are read at each Start, all but Transport.
	Options OperatorOptions

	sandbox *Sandbox
	name    string
	server  string
	current atomic.Pointer[operatorRun]
}

type operatorRun struct {
	*Process
	addresses Addresses
}

var operatorCount atomic.Int32

// StartOperator starts one more replica or shard, and waits until it is ready.
func (s *Sandbox) StartOperator(ctx context.Context, options OperatorOptions) (*Operator, error) {
	o := &Operator{Options: options, sandbox: s, name: fmt.Sprintf("operator-%d", operatorCount.Add(1)), server: s.Config.Host}
	if options.Transport != nil {
		var err error
		if o.server, err = s.startProxy(options.Transport); err != nil {
			return nil, err
		}
	}
	if err := o.spawn(ctx); err != nil {
		return nil, err
	}
	s.mu.Lock()
	s.operators = append(s.operators, o)
	s.mu.Unlock()
	return o, o.WaitUntilReady(ctx)
}

// Start runs a stopped operator again, on new ports, and waits until it is ready.
func (o *Operator) Start(ctx context.Context) error {
	if err := o.Launch(ctx); err != nil {
		return err
	}
	return o.WaitUntilReady(ctx)
}

// Launch is Start without the wait.
func (o *Operator) Launch(ctx context.Context) error {
	if o.Running() {
		return errors.New("the operator is already running")
	}
	return o.spawn(ctx)
}

func (o *Operator) spawn(ctx context.Context) (err error) {
	s, binary, deployment := o.sandbox, o.Options.Binary, o.Options.Deployment
	if binary == "" {
		if binary, err = s.OperatorBinary(ctx); err != nil {
			return err
		}
	}
	if deployment == nil {
		if deployment, err = readDeployment(filepath.Join(s.Root, deploymentFile)); err != nil {
			return err
		}
	}
	pod := deployment.Spec.Template.Spec
	account, err := s.logIn(ctx, o.server, client.ObjectKey{Namespace: Namespace, Name: pod.ServiceAccountName})
	if err != nil {
		return err
	}

	run := &operatorRun{addresses: Addresses{Webhook: FreeAddress(), Metrics: FreeAddress(), Health: FreeAddress()}}
	cmd := exec.Command(binary, slices.Concat(pod.Containers[0].Args, []string{
		"--kubeconfig=" + account.Kubeconfig,
		"--webhook-address=" + run.addresses.Webhook,
		"--webhook-cert-dir=" + s.webhook.certDir,
		"--metrics-address=" + run.addresses.Metrics,
		"--health-address=" + run.addresses.Health,
		"--settle=3s",
	}, o.Options.Flags)...)
	cmd.Dir = s.Dir
	cmd.Env = append([]string{"POD_NAMESPACE=" + Namespace, "TMPDIR=" + s.Dir, "AWS_EC2_METADATA_DISABLED=true", raceOptions},
		append(plainEnv(pod.Containers[0]), o.Options.Env...)...)
	s.say("Starting the operator")
	if run.Process, err = s.Spawn(o.name, cmd); err != nil {
		return err
	}
	o.current.Store(run)
	return nil
}

// plainEnv gives the container's variables, but for those that only a kubelet could fill in.
func plainEnv(container core.Container) (env []string) {
	for _, variable := range container.Env {
		if variable.ValueFrom == nil {
			env = append(env, variable.Name+"="+variable.Value)
		}
	}
	return env
}

func readDeployment(file string) (*apps.Deployment, error) {
	manifest, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var deployment apps.Deployment
	return &deployment, yaml.UnmarshalStrict(manifest, &deployment)
}

// startProxy serves the API server through wrap. The caller's own token passes through.
func (s *Sandbox) startProxy(wrap func(http.RoundTripper) http.RoundTripper) (string, error) {
	target, err := url.Parse(s.Config.Host)
	if err != nil {
		return "", err
	}
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(s.Config))
	if err != nil {
		return "", err
	}
	certificate, err := tls.X509KeyPair(s.serving.cert, s.serving.key)
	if err != nil {
		return "", err
	}
	quiet := log.New(io.Discard, "", 0)
	server := httptest.NewUnstartedServer(&httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:     wrap(transport),
		FlushInterval: -1,
		ErrorLog:      quiet,
	})
	server.EnableHTTP2, server.Config.ErrorLog = true, quiet
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	server.StartTLS()
	s.onStop(func() { _ = server.Config.Close() })
	return server.URL, nil
}

// WaitUntilReady returns once the readiness probe passes.
func (o *Operator) WaitUntilReady(ctx context.Context) error {
	run := o.current.Load()
	return run.WaitFor(ctx, answers(plainHTTP, "http://"+run.addresses.Health+"/readyz"))
}

// Stop sends SIGTERM, and fails unless the operator then exits cleanly.
func (o *Operator) Stop() error { return o.current.Load().Stop() }

// Kill sends SIGKILL. The leader's lease stays taken until it expires.
func (o *Operator) Kill() { o.current.Load().Kill() }

// Restart is Stop, then Start.
func (o *Operator) Restart(ctx context.Context) error {
	if err := o.Stop(); err != nil {
		return err
	}
	return o.Start(ctx)
}

// PID is that of the latest process.
func (o *Operator) PID() int { return o.current.Load().PID() }

// Running reports whether the latest process is.
func (o *Operator) Running() bool { return o.current.Load().Running() }

// Exited is closed when the latest process ends.
func (o *Operator) Exited() <-chan struct{} { return o.current.Load().Exited() }

// Addresses are those of the latest process.
func (o *Operator) Addresses() Addresses { return o.current.Load().addresses }

// Log is the output of all its processes so far.
func (o *Operator) Log() string { return o.current.Load().Log() }

// LogPath is the file that holds Log.
func (o *Operator) LogPath() string { return o.current.Load().LogPath() }

// crashReport also matches the panics that controller-runtime and net/http recover from.
var crashReport = regexp.MustCompile(`(?m)^(WARNING: DATA RACE|panic: |fatal error: |.*(Observed a panic|panic serving))`)

// Crashes gives the first data race or panic in the log, if there is one.
func (o *Operator) Crashes() error {
	output := o.Log()
	found := crashReport.FindStringIndex(output)
	if found == nil {
		return nil
	}
	return fmt.Errorf("%s logged a data race or a panic:\n%.8000s", o.name, output[found[0]:])
}
