package poolset

import (
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/controllerenv"
	"github.com/poolwright/poolwright/internal/poolset"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/scheduler"
	"github.com/poolwright/poolwright/internal/scheduler/extender"
)

const staleRetry = 200 * time.Millisecond

// errStale ends a pass that began with an old copy of the set, or of a member.
var errStale = errors.New("the cache is behind")

// errInLine ends a pass that found all the workers for its vCenter or extenders busy. The set is woken when it has one.
var errInLine = errors.New("no worker is free")

type reconciler struct {
	client       client.Client
	cache, fresh client.Reader
	env          controllerenv.Env
	extenders    *extender.Config
	retries      workqueue.TypedRateLimiter[types.NamespacedName]
	workers      *controllerenv.WorkerLimiter
	// wake puts a set on the queue. It is set before the first pass.
	wake func(client.ObjectKey)
	// written has, for each set, the generation that the last step of its rollout gave each member.
	written sync.Map
	// orphaning has the UID of each set that was seen being deleted with --cascade=orphan.
	orphaning sync.Map
}

// pass is one reconcile of one set.
type pass struct {
	*reconciler
	set *api.PoolSet
	// stored is the set as the API server has it.
	stored *api.PoolSet
	poolset.Claim
	poolset.Choice
	// verified says that an uncached read has shown the set to be as we have it.
	verified bool
	// failures are the writes that were refused. None of them ends the pass.
	failures []*problem.Problem
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key, set := request.NamespacedName, &api.PoolSet{}
	defer r.workers.Leave(key)
	err := r.cache.Get(ctx, key, set)
	if client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	if err != nil || !r.env.Mine(set) {
		r.env.Connections.Release(userOf(key))
		r.retries.Forget(key)
		r.written.Delete(key)
		r.orphaning.Delete(key)
		return reconcile.Result{}, nil
	}

	p := &pass{reconciler: r, set: set, stored: set.DeepCopy()}
	settled, err := p.run(ctx)
	switch {
	case errors.Is(err, errInLine):
		return reconcile.Result{}, nil
	case errors.Is(err, errStale), apierrors.IsConflict(err):
		return reconcile.Result{RequeueAfter: staleRetry}, nil
	case err != nil:
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	wait := r.env.Resync
	if settled {
		r.retries.Forget(key)
	} else {
		// Nothing announces that a cluster has room again, or that a refused write would now pass.
		wait = min(wait, r.retries.When(key))
	}
	if !p.LookAgain.IsZero() {
		wait = min(wait, max(time.Until(p.LookAgain), staleRetry))
	}
	return reconcile.Result{RequeueAfter: wait}, nil
}

func userOf(key types.NamespacedName) connect.User {
	return connect.User{Kind: kind, NamespacedName: key}
}

func (p *pass) key() types.NamespacedName { return client.ObjectKeyFromObject(p.set) }

func (p *pass) run(ctx context.Context) (settled bool, err error) {
	if p.Claim, err = poolset.Find(ctx, p.cache, p.set); err != nil {
		return false, err
	}
	if p.set.DeletionTimestamp != nil {
		return true, p.finalize(ctx)
	}
	if err := p.editFinalizer(ctx, controllerutil.AddFinalizer); err != nil {
		return false, err
	}
	err = p.converge(ctx)
	obstacle := problem.From(err)
	if err != nil && obstacle == nil {
		return false, err
	}
	// A set that has yet to look at vCenter must not empty the list that it is about to adopt.
	if obstacle == nil || len(p.set.Status.Members) > 0 {
		if err := p.publish(ctx); err != nil {
			return false, err
		}
	}
	settled = obstacle == nil && p.Shortfall == nil && len(p.failures) == 0 && len(p.Stays) == 0
	return settled, p.report(ctx, obstacle)
}

// converge fails with a *problem.Problem if it can change nothing. The record then stays as it is.
func (p *pass) converge(ctx context.Context) error {
	if faults := p.set.Validate(); len(faults) > 0 {
		p.env.Connections.Release(userOf(p.key()))
		return problem.New(api.ReasonInvalidSpec, "Correct the manifest: %v", faults.ToAggregate())
	}
	if err := p.release(ctx); err != nil {
		return err
	}
	p.updateAll(ctx, poolset.Inherit)
	if api.Paused(p.set) {
		p.env.Connections.Release(userOf(p.key()))
		return problem.New(api.ReasonPaused, "The annotation %s is set, on the set and so on its members. Remove it to go on.",
			api.PausedAnnotation)
	}
	if err := p.choose(ctx); err != nil {
		return err
	}
	if err := p.record(ctx); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{p.adopt, p.followRecord, p.createMissing, p.deleteLeaving, p.rollOut} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) choose(ctx context.Context) error {
	granted, err := access.Resolve(ctx, p.client, p.env.Namespace, p.set.Namespace, &p.set.Spec.Template.Spec)
	if err != nil {
		p.env.Connections.Release(userOf(p.key()))
		return err
	}
	conn, err := p.env.Connections.Get(ctx, userOf(p.key()), granted.Secret)
	if err != nil {
		return err
	}
	edited := p.set.Status.ObservedGeneration != p.set.Generation
	if !p.workers.Enter(conn.Address+p.extenderAddresses(ctx), p.key(), edited) {
		return errInLine
	}
	scope, err := granted.Scope(ctx, p.client, conn.Session)
	if err != nil {
		return err
	}
	p.Choice, err = poolset.Choose(ctx, poolset.Request{
		Set: p.set, Claim: p.Claim, Reader: p.client, Policies: p.fresh, Session: conn.Session, Scope: scope,
		Instance: p.env.Instance, Now: time.Now(), ReadOnly: p.env.ReadOnly, Extenders: p.extenders,
	})
	return err
}

// extenderAddresses lists the extenders that a choice may call. Sets that have some share workers only with each
// other, so that an extender which hangs holds up none of the vCenter's other sets.
func (p *pass) extenderAddresses(ctx context.Context) (addresses string) {
	// If the policy cannot be read, the choice reports that, and calls no extender.
	if policy, err := scheduler.Policy(ctx, p.client, p.set.Namespace, p.set.Spec.PolicyRef); err == nil {
		for _, e := range policy.Spec.Extenders {
			addresses += " " + e.URLPrefix
		}
	}
	return addresses
}

func (p *pass) editFinalizer(ctx context.Context, edit func(client.Object, string) bool) error {
	if !edit(p.set, api.PoolSetFinalizer) {
		return nil
	}
	err := p.client.Patch(ctx, p.set, lockedFrom(p.stored))
	p.stored = p.set.DeepCopy()
	return err
}

// verify comes before the first write to a member. The cache may not show yet that the
// set was edited, or deleted with its members orphaned.
func (p *pass) verify(ctx context.Context) error {
	if p.verified {
		return nil
	}
	var current api.PoolSet
	if err := p.fresh.Get(ctx, p.key(), &current); err != nil {
		return err
	}
	if current.UID != p.set.UID || current.ResourceVersion != p.set.ResourceVersion {
		return errStale
	}
	p.verified = true
	return nil
}

func (p *pass) fail(reason api.Reason, format string, args ...any) {
	p.failures = append(p.failures, problem.New(reason, format, args...))
}

func lockedFrom(before client.Object) client.Patch {
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}
