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
	"github.com/poolwright/poolwright/internal/scheduler/extender"
)

const staleRetry = 200 * time.Millisecond

// errStale ends a pass that began with an old copy of the set, or of a member.
var errStale = errors.New("the cache is behind")

type reconciler struct {
	client       client.Client
	cache, fresh client.Reader
	env          controllerenv.Env
	extenders    *extender.Config
	retries      workqueue.TypedRateLimiter[types.NamespacedName]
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
	case errors.Is(err, errStale), apierrors.IsConflict(err):
		return reconcile.Result{RequeueAfter: staleRetry}, nil
	case err != nil:
		return reconcile.Result{}, client.IgnoreNotFound(err)
	case !settled:
		// Nothing announces that a cluster has room again, or that a refused write would now pass.
		return reconcile.Result{RequeueAfter: min(r.retries.When(key), r.env.Resync)}, nil
	}
	r.retries.Forget(key)
	return reconcile.Result{RequeueAfter: r.env.Resync}, nil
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
	return obstacle == nil && p.Shortfall == nil && len(p.failures) == 0, p.report(ctx, obstacle)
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
	p.steerAll(ctx, poolset.Inherit)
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
	for _, step := range []func(context.Context) error{p.adopt, p.createMissing, p.deleteLeaving, p.rollOut} {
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
	scope, err := granted.Scope(ctx, p.client, conn.Session)
	if err != nil {
		return err
	}
	p.Choice, err = poolset.Choose(ctx, poolset.Request{
		Set: p.set, Claim: p.Claim, Reader: p.client, Session: conn.Session, Scope: scope, Instance: p.env.Instance, Extenders: p.extenders,
	})
	return err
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
