// Package controllerenv holds what the controllers share.
package controllerenv

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/providers"
)

// Env is a controller's surroundings.
type Env struct {
	// Instance is the first part of every owner mark. Namespace is the operator's own.
	Instance, Namespace string
	// Namespaces are the ones that the operator is limited to. Empty means all.
	Namespaces []string
	// ReadOnly forbids every write to vCenter.
	ReadOnly                  bool
	Settle, UsagePoll, Resync time.Duration
	// ForgetVMsAfter is how long a VM must be out of a pool before it is no longer a member.
	ForgetVMsAfter time.Duration
	// Concurrency caps the requests in flight to one vCenter.
	Concurrency int
	Connections *connect.Manager
	// Dial is the guarded dialer, for every address that users choose.
	Dial providers.DialFunc
	// DialState is Dial for state back ends, which goes through --state-proxy if that is set.
	DialState providers.DialFunc
	// AllowedExtenders are the entries of --allowed-extenders. With none, extenders are off.
	AllowedExtenders []string
	Events           *Events
	CachedPools      *CachedPools
	// Mine says whether an object is this shard's. The cache holds the other shards' too.
	Mine func(client.Object) bool
	// Halt ends when reconciles must stop where they are: the lease is lost, or the time to shut down is up.
	Halt context.Context
}

// Serves says that a namespace is among those that the operator is limited to, or that it is not limited.
func (e Env) Serves(namespace string) bool {
	return len(e.Namespaces) == 0 || slices.Contains(e.Namespaces, namespace)
}

// Finishing lets a reconcile that is under way at shutdown run to its end, where
// controller-runtime would cancel it in the middle of a write.
func (e Env) Finishing(r reconcile.Reconciler) reconcile.Reconciler {
	return reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		if ctx.Err() != nil {
			return reconcile.Result{}, nil //nolint:nilerr // The next leader reconciles everything.
		}
		ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		defer context.AfterFunc(e.Halt, cancel)()
		defer e.Events.giveWay()()
		return r.Reconcile(ctx, request)
	})
}
