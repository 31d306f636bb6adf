package operator

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	ctrl "sigs.k8s.io/controller-runtime"
	ctrlelection "sigs.k8s.io/controller-runtime/pkg/leaderelection"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// These are controller-runtime's defaults, which replicas of earlier releases use too.
const (
	leaseDuration = 15 * time.Second
	renewDeadline = 10 * time.Second
	retryPeriod   = 2 * time.Second
)

var errLeaseLost = errors.New("leader election lost")

// Leader election, which still reports through the core events.
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=get;create;update,namespace=poolwright-system
// +kubebuilder:rbac:groups="",resources=events,verbs=create;patch,namespace=poolwright-system

// electedManager is a manager whose controllers run only while this replica holds the lease. It stands in for the
// manager's own election, which takes the release of its lease for a loss, and so logs an error at every clean shutdown.
type electedManager struct {
	ctrl.Manager
	elector *leaderelection.LeaderElector
	// elected is closed when this replica gets the lease, and ended when it no longer has it or tries for it.
	elected, ended chan struct{}
}

func withElection(mgr ctrl.Manager, namespace string, shard labels.Selector) (ctrl.Manager, error) {
	m := &electedManager{Manager: mgr, elected: make(chan struct{}), ended: make(chan struct{})}
	lock, err := ctrlelection.NewResourceLock(rest.CopyConfig(mgr.GetConfig()), mgr, ctrlelection.Options{
		LeaderElection: true, LeaderElectionNamespace: namespace, LeaderElectionID: leaseName(shard), RenewDeadline: renewDeadline,
	})
	if err != nil {
		return nil, err
	}
	m.elector, err = leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Name: leaseName(shard), Lock: lock, ReleaseOnCancel: true,
		LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(context.Context) { close(m.elected) },
			OnStoppedLeading: func() { close(m.ended) },
		},
	})
	return m, err
}

// Elected implements manager.Manager.
func (m *electedManager) Elected() <-chan struct{} { return m.elected }

// Add makes a runnable wait for the lease, unless it says that it needs none.
func (m *electedManager) Add(r manager.Runnable) error {
	optional, ok := r.(manager.LeaderElectionRunnable)
	if ok && !optional.NeedLeaderElection() {
		return m.Manager.Add(r)
	}
	return m.Manager.Add(manager.RunnableFunc(func(ctx context.Context) error {
		select {
		case <-m.elected:
			return r.Start(ctx)
		case <-ctx.Done():
			return nil
		}
	}))
}

// Start keeps the lease until the last reconcile has finished, and then gives it up. If the lease is lost
// it returns at once, with no grace, because another replica may already be writing.
func (m *electedManager) Start(ctx context.Context) error {
	running, stop := context.WithCancel(ctx)
	defer stop()
	stopped := make(chan error, 1)
	go func() { stopped <- m.Manager.Start(running) }()

	// The inner manager holds no election, so its Elected means that the caches have synced.
	// A replica that cannot get that far must not take the lease.
	select {
	case err := <-stopped:
		return err
	case <-m.Manager.Elected():
	}

	electing, resign := context.WithCancel(logr.NewContext(context.WithoutCancel(ctx), m.GetLogger().WithName("leaderelection")))
	var election sync.WaitGroup
	defer election.Wait()
	defer resign()
	election.Go(func() { m.elector.Run(electing) })
	select {
	case err := <-stopped:
		return err
	case <-m.ended:
		return errLeaseLost
	}
}

// leaseName is the same for all replicas of a shard, however they space or order its selector.
func leaseName(shard labels.Selector) string {
	if shard.Empty() {
		return "poolwright"
	}
	sum := sha256.Sum256([]byte(shard.String()))
	return fmt.Sprintf("poolwright-%x", sum[:5])
}
