package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	kmapi "kmodules.xyz/client-go/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/pool/observe"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/problem"
)

const (
	// soon is the wait for the cache to catch up, or for another Pool to let go of a hold.
	soon = 50 * time.Millisecond
	// retryFailed is how often a Pool that is not Ready is looked at with no news.
	retryFailed = time.Minute
	// connectGrace is how long a login may take before status speaks of it.
	connectGrace = 3 * time.Second
	// maxRounds is well above the longest pass, a replacement, and ends a fight with another writer.
	maxRounds = 24
)

// later ends a pass that has nothing to report yet. Zero means that something will wake the Pool.
type later time.Duration

func (later) Error() string { return "try again later" }

// errGone ends a pass whose Pool no longer exists.
var errGone = errors.New("the Pool is gone")

// pass is one reconcile of one Pool.
type pass struct {
	*reconciler
	name client.ObjectKey
	pool *api.Pool
	// stored is the status as the API server has it.
	stored api.PoolStatus
	// found are the conditions from before the pass.
	found []kmapi.Condition
	memo  *memo
	// reads notes the Kubernetes objects that the pass depends on.
	reads *notingReader

	access access.Access
	// conn is nil when unavailable says why.
	conn        *connect.Conn
	unavailable *problem.Problem

	known plan.Pass
	held  []plan.Hold
	in    plan.Input
	// plan is the last that was acted on, if planned.
	plan    plan.Result
	planned bool
	// failure is why a step or a read failed in vCenter.
	failure *problem.Problem
	changes changes
}

// Reconcile runs one pass.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	name, pool := request.NamespacedName, &api.Pool{}
	defer r.slots.leave(name)
	if err := r.client.Get(ctx, name, pool); err != nil || !r.Mine(pool) {
		r.forget(name)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	p := &pass{reconciler: r, name: name, memo: r.memos.of(pool), reads: &notingReader{Reader: r.client}}
	if wait := p.memo.wait(pool); wait > 0 {
		return reconcile.Result{RequeueAfter: wait}, nil
	}
	p.adopt(pool)
	p.found = p.stored.Conditions
	defer r.waker.done(name)
	defer p.letGo()

	err := p.converge(ctx)
	p.announce(ctx)
	if err == nil {
		err = p.report(ctx)
	}
	wait, postponed := errors.AsType[later](err)
	switch {
	case postponed:
		return reconcile.Result{RequeueAfter: time.Duration(wait), Priority: new(0)}, nil
	case errors.Is(err, errGone), apierrors.IsNotFound(err):
		// Until the cache drops it, the Pool is left alone.
		p.memo.saw(gone)
		return reconcile.Result{}, nil
	case apierrors.IsConflict(err):
		return reconcile.Result{RequeueAfter: soon}, nil
	case err != nil:
		return reconcile.Result{}, err
	}
	return p.next(), nil
}

func (r *reconciler) forget(name client.ObjectKey) {
	r.memos.forget(name)
	r.waker.forget(name)
	r.Connections.Release(connect.User{Kind: userKind, NamespacedName: name})
}

// converge observes, plans and acts until no step is left or vCenter refuses one.
func (p *pass) converge(ctx context.Context) error {
	if err := p.connect(ctx); err != nil {
		return err
	}
	for range maxRounds {
		if err := p.observe(ctx); err != nil {
			return p.fail(problem.From(err), err)
		}
		// What was read before a subscription or a hold began may have changed unseen, so read again.
		if p.waker.subscribe(p.name, p.interests()) {
			continue
		}
		result := plan.Plan(p.in)
		if gained, err := p.hold(result.Holds); err != nil {
			return err
		} else if gained {
			continue
		}

		p.plan, p.planned, p.pool.Status.Record = result, true, result.Record
		if err := p.act(ctx); err != nil || p.failure != nil || len(result.Steps) == 0 {
			return err
		}
	}
	return later(time.Second)
}

// fail ends the pass with a problem to report if there is one, and else with the error.
func (p *pass) fail(failure *problem.Problem, err error) error {
	if p.failure = cmp.Or(p.failure, failure); failure != nil {
		return nil
	}
	return err
}

// connect finds the Pool's connection, or why it has none, and takes a slot on that vCenter.
func (p *pass) connect(ctx context.Context) error {
	user, deleting := connect.User{Kind: userKind, NamespacedName: p.name}, p.pool.DeletionTimestamp != nil
	var err error
	p.access, err = access.ForPool(ctx, p.reads, p.Namespace, p.pool)
	if err == nil {
		p.memo.connecting.Store(p.pool.Status.ObservedGeneration != p.pool.Generation)
		p.conn, err = p.Connections.Get(ctx, user, p.access.Secret)
	} else {
		p.Connections.Release(user)
	}
	if p.unavailable = problem.From(err); err != nil && p.unavailable == nil {
		return fmt.Errorf("find the credentials: %s", err.Error()) // Not wrapped: its NotFound is not the Pool's.
	}
	// The access was read before this subscription began.
	if p.waker.extend(p.name, p.reads.noted) {
		return later(time.Nanosecond)
	}

	if p.unavailable == nil || p.unavailable.Reason != api.ReasonConnecting {
		p.memo.connectingSince = time.Time{}
		p.memo.connecting.Store(false)
	} else if err := p.awaitLogin(); err != nil {
		return err
	}
	address, urgent := "", p.pool.Status.ObservedGeneration != p.pool.Generation
	if p.conn != nil && (!deleting || !plan.Leaves(p.pool)) {
		address = p.conn.Address
	}
	if !p.slots.enter(address, p.name, urgent) {
		return later(0)
	}
	return nil
}

// awaitLogin keeps a restart from rewriting every status, and a quick login from costing a write.
func (p *pass) awaitLogin() error {
	if p.pool.Status.ObservedGeneration == p.pool.Generation {
		return later(0)
	}
	if p.memo.connectingSince.IsZero() {
		p.memo.connectingSince = time.Now()
	}
	if wait := connectGrace - time.Since(p.memo.connectingSince); wait > 0 {
		return later(wait)
	}
	return nil
}

func (p *pass) observe(ctx context.Context) (err error) {
	p.waker.looking(p.name)
	p.memo.recall(p.pool, &p.known, p.started)
	p.known.LastVMs = p.waker.lastVMs(p.name, p.pool.Status.ID)
	observer := observe.Observer{
		Reader: p.reads, Recording: p.recording, Instance: p.Instance, ReadOnly: p.ReadOnly, Settle: p.Settle, Pass: p.known,
	}
	if p.conn == nil {
		p.in = observer.Blind(p.pool, p.unavailable)
		return nil
	}
	p.in, err = observer.Observe(ctx, p.pool, p.access, p.conn.Session)
	return err
}

// next says when to look again if no news comes.
func (p *pass) next() reconcile.Result {
	switch {
	case p.failure != nil:
		retry := p.memo.failed(p.failure.Reason)
		// Room may have appeared before the subscription to it began.
		if p.waker.extend(p.name, p.interests()) {
			retry = soon
		}
		return reconcile.Result{RequeueAfter: retry}
	case p.plan.Recheck > 0:
		p.memo.succeeded()
		return reconcile.Result{RequeueAfter: p.plan.Recheck}
	}
	p.memo.succeeded()
	after := p.Resync
	if p.plan.Refusal != nil {
		after = min(after, retryFailed)
	}
	return reconcile.Result{RequeueAfter: after, Priority: new(handler.LowPriority)}
}
