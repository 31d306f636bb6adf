// Package vmhost runs the operator's decisions about VMs in the plugin, for plan and vms.
package vmhost

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/pool/vmsync"
	"github.com/poolwright/poolwright/internal/vms"
	"github.com/poolwright/poolwright/providers"
)

// Shared is what the Pools of one command have in common. It is not safe for concurrent use.
type Shared struct {
	env *cli.Env
	// watches end with their sessions.
	watches map[providers.Session]providers.VMWatch
	pools   []*api.Pool
	warned  bool
}

// New starts with no VM loaded and no Pool listed.
func New(env *cli.Env) *Shared {
	return &Shared{env: env, watches: map[providers.Session]providers.VMWatch{}}
}

// Refresh has the Pools listed again, as a rehearsal has changed them.
func (s *Shared) Refresh() { s.pools = nil }

// Sync prepares a pass over a Pool's VMs that saves nothing, and finds the cause for every VM that stays.
func (s *Shared) Sync(ctx context.Context, pool *api.Pool, granted access.Access, session providers.Session, instance string) *vmsync.Sync {
	return &vmsync.Sync{
		Pool: pool, Host: host{s, pool.Namespace, session, ctx.Done()}, Memory: &vmsync.Memory{}, Access: granted, Session: session,
		Reader: s.env.Objects, Instance: instance, OperatorNamespace: s.env.OperatorNamespace, ForgetAfter: time.Hour, Explain: true,
	}
}

type host struct {
	*Shared
	namespace   string
	session     providers.Session
	interrupted <-chan struct{}
}

func (host) Save(context.Context) error                               { return nil }
func (host) Reread(context.Context) error                             { return nil }
func (host) LockLimit(providers.ID) bool                              { return true }
func (host) Prove(context.Context, providers.ID, time.Time) vms.Proof { return vms.Proof{} }

// Pools falls back on the Pool's own namespace, and says what that leaves out.
func (h host) Pools(ctx context.Context) ([]*api.Pool, error) {
	if h.pools != nil {
		return h.pools, nil
	}
	var list api.PoolList
	err := h.env.Objects.List(ctx, &list)
	if !apierrors.IsForbidden(err) {
		h.pools = Pointers(list)
		return h.pools, err
	}
	if !h.warned {
		h.warned = true
		h.env.Warnf("you may not list the Pools of other namespaces, so a VM that one of them claims may be shown as free to move")
	}
	err = h.env.Objects.List(ctx, &list, client.InNamespace(h.namespace))
	return Pointers(list), err
}

// Pointers gives a list of Pools in the form that vmsync takes.
func Pointers(list api.PoolList) (pools []*api.Pool) {
	for i := range list.Items {
		pools = append(pools, &list.Items[i])
	}
	return pools
}

// Watch waits for the VMs to load.
func (h host) Watch() providers.VMWatch {
	if h.watches[h.session] == nil {
		source, offered := providers.As[providers.VMs](h.session)
		if !offered {
			return nil
		}
		h.watches[h.session] = source.WatchVMs(func(_, _ *providers.VM) {})
	}
	select {
	case <-h.watches[h.session].Started():
		return h.watches[h.session]
	case <-h.interrupted:
		return nil
	}
}
