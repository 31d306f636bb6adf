// Package observe gathers the facts that the planner decides on, for the controller and the
// plugin alike. It writes nothing, and asks vCenter only what the watched inventory lacks.
package observe

import (
	"cmp"
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// Observer builds a planner's input.
type Observer struct {
	// Reader gets the Pools that a manifest or a grant names.
	Reader client.Reader
	// BoundTo, if set, lists the Pools whose status has this id. It keeps two Pools from sharing a pool that cannot be marked.
	BoundTo func(context.Context, providers.ID) ([]api.Pool, error)
	// InFolder, if set, lists the Pools that have entries on a VM folder.
	InFolder func(context.Context, providers.ID) ([]api.Pool, error)
	Instance string
	ReadOnly bool
	Settle   time.Duration
	// Pass is handed on to the planner.
	Pass plan.Pass
}

// Offline is the input for a Pool whose vCenter cannot be asked.
func (o Observer) Offline(pool *api.Pool, why *problem.Problem) plan.Input {
	return plan.Input{
		Pool: pool, Instance: o.Instance, ReadOnly: o.ReadOnly, Now: time.Now(), Settle: o.Settle, Pass: o.Pass, Unavailable: why,
	}
}

// observation is one Observe call.
type observation struct {
	Observer
	pool      *api.Pool
	session   providers.Session
	inventory providers.Inventory
	scope     access.Scope
	// found gives each pool one pointer, however many ways lead to it.
	found map[providers.ID]*plan.Found
	// listed is nil until namespacePools is called.
	listed map[string]*api.Pool
}

func (o Observer) begin(ctx context.Context, pool *api.Pool, granted access.Access, session providers.Session) (*observation, error) {
	scope, err := granted.Scope(ctx, o.Reader, session)
	return &observation{
		Observer: o, pool: pool, session: session, inventory: session.Inventory(), scope: scope, found: map[providers.ID]*plan.Found{},
	}, err
}

// Observe reads what concerns one Pool.
func (o Observer) Observe(ctx context.Context, pool *api.Pool, granted access.Access, session providers.Session) (plan.Input, error) {
	ob, err := o.begin(ctx, pool, granted, session)
	if err != nil {
		return plan.Input{}, err
	}
	in := o.Offline(pool, nil)
	in.Server = session.Server()

	if in.Seen, err = ob.candidates(ctx); err != nil {
		return in, err
	}
	if in.Parent, in.Forbidden, err = ob.parent(ctx, in.Seen); err != nil {
		return in, err
	}
	ob.namesakes(&in)
	in.Unavailable = setAside(in.Seen)
	if in.Forbidden == nil {
		in.Forbidden = ob.outsideGrant(in.Seen)
	}
	under := in.Parent.ID
	if under == "" && in.Seen.Recorded != nil {
		under = in.Seen.Recorded.Parent
	}
	allowed := ob.scope.AllowanceUnder(under)
	if in.Forbidden == nil && ob.needsExtras(in.Seen) {
		in.Wanted, in.Forbidden = ob.wanted(ctx, allowed)
	}
	if in.Forbidden == nil && pool.Spec.Folder != "" && !allowed.AllowsFolder(pool.Spec.Folder) {
		in.Forbidden = ob.scope.NotGranted("spec.folder")
	}
	if in.Folders, err = ob.folders(ctx, allowed); err != nil {
		return in, err
	}
	in.Forbidden = cmp.Or(granted.Denied(), in.Forbidden)
	if in.Seen.MustMakeWay, err = ob.mustMakeWay(ctx, &in); err != nil {
		return in, err
	}
	return in, ob.details(ctx, &in)
}

// outsideGrant says that the manifest's id, or the pool that is already this Pool's, is outside the grant.
func (ob *observation) outsideGrant(seen plan.Seen) *problem.Problem {
	if !ob.scope.Confined() {
		return nil
	}
	if own := seen.Recorded; own != nil && own.Hidden {
		return ob.scope.Outside("This Pool's pool")
	}
	// The id in Kubeform's spec.state counts only until the Pool is bound. After that it may name a pool that is long gone.
	unbound := ob.pool.Status.Binding == nil
	namesID := ob.pool.Spec.Resource.ID != "" || unbound && plan.NamedID(&ob.pool.Spec) != ""
	if namesID && (seen.Named == nil || seen.Named.Hidden) {
		return ob.scope.Outside("spec.resource.id")
	}
	for _, pool := range append([]*plan.Found{seen.Intended}, seen.Marked...) {
		if pool != nil && pool.Hidden && unbound {
			return ob.scope.Outside("This Pool's pool")
		}
	}
	return nil
}

// needsExtras says that tags, attributes and permissions are to be compared. A deletion compares them only while it waits,
// or to judge whether a pool that Kubeform made is still as its manifest says.
func (ob *observation) needsExtras(seen plan.Seen) bool {
	if ob.pool.DeletionTimestamp == nil {
		return true
	}
	protected := ob.pool.Spec.TerminationPolicy == api.TerminationPolicyDoNotTerminate
	waits := seen.Recorded != nil && (protected || !seen.Recorded.Empty())
	judgesKubeformsPool := ob.pool.Status.Binding == nil && plan.NamedID(&ob.pool.Spec) != ""
	return (waits || judgesKubeformsPool) && !plan.OrphansOnDelete(ob.pool)
}

// lineage gives a pool and its ancestors, and the path of the nearest that is paused.
func lineage(inventory providers.Inventory, id providers.ID) (ids []providers.ID, pausedAt string) {
	for _, pool := range access.Lineage(inventory, id) {
		ids = append(ids, pool.ID)
		if pool.Paused && pausedAt == "" {
			pausedAt = inventory.Path(pool.ID)
		}
	}
	return ids, pausedAt
}
