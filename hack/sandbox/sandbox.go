// Package sandbox runs etcd, kube-apiserver, kube-controller-manager, a
// simulated vCenter and the real operator binary on loopback. `make sandbox`,
// `make demo`, the end-to-end suites and the benchmark all stand on it.
//
// It does not use controller-runtime's envtest, which starts only etcd and kube-apiserver, and leaves the
// operator to run in the test's process as the administrator. Our tests need the garbage collector, the operator's
// own RBAC and certificate, a process that can be killed, and that no process outlives a test that is itself killed.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

// Namespace is the operator's own.
const Namespace = "poolwright-system"

// Options shape a Sandbox. The zero value starts everything.
type Options struct {
	// NoOperator leaves it to the caller to start one.
	NoOperator bool
	// NoInstall leaves the cluster empty: no CRDs, RBAC, webhook or operator.
	// After an install of your own, call RouteWebhook.
	NoInstall bool
	// NoControllerManager does without garbage collection, namespace deletion and role aggregation.
	NoControllerManager bool
	// NoVCenter does without the first simulator.
	NoVCenter bool

	// VCenter shapes the first simulator.
	VCenter sim.Options
	// Operator shapes the first operator.
	Operator OperatorOptions
	// APIServerFlags are added to kube-apiserver's.
	APIServerFlags []string
	// Progress is told of each step. It may be nil.
	Progress io.Writer
}

// Sandbox is a running cluster. Call Stop when done.
type Sandbox struct {
	// User is the cluster's administrator, with its Client, Config, Kubeconfig and Kubectl.
	*User
	// VCenter is the first simulator, unless Options left it out.
	VCenter *sim.VCenter
	// Operator is the first operator, unless Options left it out.
	Operator *Operator
	// Root is the top of the repository.
	Root string
	// Dir holds logs, keys and data. It goes when the sandbox does.
	Dir string
	// Programs is the folder with kubectl and the control plane.
	Programs string
	// HasControllerManager says whether one runs. setup-envtest brings none.
	HasControllerManager bool

	progress io.Writer
	group    *processGroup
	serving  keyPair
	webhook  *webhookService

	mu        sync.Mutex
	operators []*Operator
	cleanups  []func()
}

// Start returns once everything is ready. The context bounds the start only.
func Start(ctx context.Context, o Options) (*Sandbox, error) {
	s := &Sandbox{progress: o.Progress}
	if s.progress == nil {
		s.progress = io.Discard
	}
	if err := s.start(ctx, o); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

func (s *Sandbox) start(ctx context.Context, o Options) (err error) {
	if s.Root, err = Root(); err != nil {
		return err
	}
	if s.Programs, err = controlPlanePrograms(ctx, s.progress); err != nil {
		return err
	}
	if s.Dir, err = os.MkdirTemp("", "poolwright-sandbox-"); err != nil {
		return err
	}
	if s.group, err = newProcessGroup(s.Dir); err != nil {
		return err
	}
	s.onStop(s.group.close)

	s.say("Starting etcd and kube-apiserver")
	if err := s.startAPIServer(ctx, o.APIServerFlags); err != nil {
		return err
	}
	if err := s.startWebhookService(); err != nil {
		return err
	}
	if !o.NoInstall {
		if err := s.Install(ctx, s.Root); err != nil {
			return err
		}
	}
	// After the CRDs: the garbage collector looks for new kinds only every 30 seconds.
	if !o.NoControllerManager {
		if err := s.startControllerManager(); err != nil {
			return err
		}
	}
	if !o.NoVCenter {
		s.say("Starting the simulated vCenter")
		if s.VCenter, err = s.StartVCenter(o.VCenter); err != nil {
			return err
		}
	}
	if o.NoInstall || o.NoOperator {
		return nil
	}
	if s.Operator, err = s.StartOperator(ctx, o.Operator); err != nil {
		return err
	}
	if slices.Contains(o.Operator.Flags, NoWebhook) {
		return nil
	}
	return s.WaitForWebhook(ctx)
}

// StartVCenter starts another simulator, which stops with the sandbox.
func (s *Sandbox) StartVCenter(o sim.Options) (*sim.VCenter, error) {
	vcenter, err := sim.Start(o)
	if err != nil {
		return nil, fmt.Errorf("start the simulator: %w", err)
	}
	s.onStop(vcenter.Close)
	return vcenter, nil
}

// Operators lists every operator that was started, running or not.
func (s *Sandbox) Operators() []*Operator {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.operators)
}

// Stop ends every process and removes Dir. It fails if an operator did not
// stop cleanly, or ever logged a data race or a panic.
func (s *Sandbox) Stop() error {
	var errs []error
	for _, operator := range s.Operators() {
		errs = append(errs, operator.Stop(), operator.Crashes())
	}
	s.mu.Lock()
	cleanups := s.cleanups
	s.operators, s.cleanups = nil, nil
	s.mu.Unlock()
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
	return errors.Join(errs...)
}

func (s *Sandbox) onStop(cleanup func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, cleanup)
}

func (s *Sandbox) say(step string) { _, _ = fmt.Fprintln(s.progress, "==>", step) }

// User is someone who can reach the API server.
type User struct {
	// Client knows Kubernetes' kinds, CRDs and ours. It has no cache.
	Client client.WithWatch
	// Config has no rate limit.
	Config *rest.Config
	// Kubeconfig is the path of a file that says the same as Config.
	Kubeconfig string

	sandbox *Sandbox
}
