package observe

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/owner"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

// Each Pool changes only its own pool, and waits while it cannot. So the Pools of a namespace can end up waiting for each
// other: for a name (namecycle.go), or for room (roomcycle.go). This file has what both searches need.

// peer is a Pool of the observed namespace, with where its pool is and where its manifest puts it.
type peer struct {
	*api.Pool
	// own is nil if the Pool has no pool yet.
	own    *plan.Found
	parent plan.Parent
}

func (p *peer) moves() bool {
	return p.own != nil && p.parent.Problem == nil && p.parent.ID != p.own.Parent
}

// asPeer gives nil for a Pool that would not go on even with nothing in its way, as waiting for that one is no cycle.
func (ob *observation) asPeer(ctx context.Context, pool *api.Pool) (*peer, error) {
	bound := pool.Status.Binding != nil
	stopped := pool.DeletionTimestamp != nil || api.Paused(pool) || pool.Spec.ManagementPolicy == api.ManagementPolicyObserve
	otherVCenter := bound && pool.Status.VCenterUUID != ob.session.Server().UUID
	takesOver := !bound && (plan.NamedID(&pool.Spec) != "" || pool.Spec.TakeoverPolicy == api.TakeoverPolicyByName)
	if stopped || otherVCenter || takesOver || len(pool.Validate()) > 0 {
		return nil, nil
	}
	its := *ob
	its.pool, its.found = pool, map[providers.ID]*plan.Found{}
	p := &peer{Pool: pool}
	if bound {
		p.own = its.see(ob.inventory.Pool(providers.ID(pool.Status.ID)))
	}
	parent, forbidden, err := its.parent(ctx, plan.Seen{Recorded: p.own})
	if err != nil {
		return nil, err
	}
	p.parent = parent
	paused := parent.PausedAt != "" || p.own != nil && p.own.PausedAt != ""
	needsReplacing := p.moves() && parent.Cluster.ID != p.own.Cluster
	if forbidden != nil || paused || needsReplacing {
		return nil, nil
	}
	return p, nil
}

// readPeer gives nil if there is no such Pool.
func (ob *observation) readPeer(ctx context.Context, name string) (*peer, error) {
	pool := &api.Pool{}
	if err := ob.Reader.Get(ctx, client.ObjectKey{Namespace: ob.pool.Namespace, Name: name}, pool); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return ob.asPeer(ctx, pool)
}

// namespacePools lists the namespace's Pools by name, once for an observation. They may be a cache's own, so never change them.
func (ob *observation) namespacePools(ctx context.Context) (map[string]*api.Pool, error) {
	if ob.listed != nil {
		return ob.listed, nil
	}
	var pools api.PoolList
	if err := ob.Reader.List(ctx, &pools, client.InNamespace(ob.pool.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("list the Pools of the namespace: %w", err)
	}
	ob.listed = make(map[string]*api.Pool, len(pools.Items))
	for i := range pools.Items {
		ob.listed[pools.Items[i].Name] = &pools.Items[i]
	}
	return ob.listed, nil
}

// ownerName is the name of the Pool of this namespace that owns a pool, or "".
func (ob *observation) ownerName(ctx context.Context, pool providers.Pool) (string, error) {
	if mark, ok := owner.Parse(pool.Owner); ok && mark.Instance == ob.Instance && mark.Namespace == ob.pool.Namespace {
		return mark.Name, nil
	}
	if pool.Owner != "" || ob.BoundTo == nil {
		return "", nil
	}
	bound, err := ob.BoundTo(ctx, pool.ID)
	for i := range bound {
		if bound[i].Namespace == ob.pool.Namespace && bound[i].Status.VCenterUUID == ob.session.Server().UUID {
			return bound[i].Name, nil
		}
	}
	return "", err
}
