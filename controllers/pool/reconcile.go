package pool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	kmapi "kmodules.xyz/client-go/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/controllerenv"
	"github.com/poolwright/poolwright/internal/pool/converge"
	"github.com/poolwright/poolwright/internal/pool/observe"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/pool/vmsync"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

const (
	// soon is the wait for the cache to catch up, or for another Pool to release a lock.
	soon = 50 * time.Millisecond
	// retryFailed is how often a Pool that is not Ready is looked at with no news.
	retryFailed = converge.SlowRetry
)

// requeueAfter ends a pass that has nothing to report yet, and brings another after that long.
type requeueAfter time.Duration

func (requeueAfter) Error() string { return "try again later" }

const (
	// whenWoken sets no timer: the connection manager or the worker limiter will wake the Pool.
	whenWoken requeueAfter = 0
	atOnce    requeueAfter = 1
)

// pass is one reconcile of one Pool.
type pass struct {
	*reconciler
	name client.ObjectKey
	pool *api.Pool
	// stored is the status as the API server has it.
	stored api.PoolStatus
	// conditionsBefore are those that the pass began with.
	conditionsBefore []kmapi.Condition
	memory           *memory
	// reads notes the Kubernetes objects that the pass depends on.
	reads *notingReader
	// conn is nil when loop.Unavailable says why.
	conn   *connect.Conn
	locked []takenLock
	loop   converge.Loop
	// idBefore is the pool that the pass began with.
	idBefore providers.ID
	vms      vmsync.Sync
	// reworded stands in for the loop's failure if displaced VMs are its cause.
	reworded *problem.Problem
	// countedWrites is how many of loop.Writes countRepeats has looked at.
	countedWrites int
}

// Reconcile runs one pass.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	name, pool := request.NamespacedName, &api.Pool{}
	defer r.workers.Leave(name)
	err := r.client.Get(ctx, name, pool)
	if err != nil || !r.Mine(pool) {
		r.forget(name)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	remembered := r.memories.of(pool)
	if remembered.cacheBarrier.blocks(pool) {
		return reconcile.Result{RequeueAfter: soon}, nil
	}
	if wait := remembered.backoff.remaining(pool); wait > 0 {
		return reconcile.Result{RequeueAfter: wait}, nil
	}
	p := r.newPass(pool, remembered)
	defer r.index.endPass(name)
	defer p.unlock()

	err = p.run(ctx)
	p.logPass(ctx, err)
	wait, postponed := errors.AsType[requeueAfter](err)
	switch {
	case postponed:
		return reconcile.Result{RequeueAfter: time.Duration(wait), Priority: new(0)}, nil
	case errors.Is(err, converge.ErrUnsettled):
		return reconcile.Result{RequeueAfter: time.Second, Priority: new(0)}, nil
	case errors.Is(err, converge.ErrGone), apierrors.IsNotFound(err):
		remembered.cacheBarrier.awaitDeletion()
		return reconcile.Result{}, nil
	case apierrors.IsConflict(err):
		return reconcile.Result{RequeueAfter: soon}, nil
	case err != nil:
		return reconcile.Result{}, err
	}
	return p.withVMs(p.next()), nil
}

func (r *reconciler) newPass(pool *api.Pool, remembered *memory) *pass {
	p := &pass{
		reconciler: r, name: client.ObjectKeyFromObject(pool), pool: pool, stored: *pool.Status.DeepCopy(),
		memory: remembered, reads: &notingReader{Reader: r.client, noted: slices.Clone(remembered.backoff.readWhenShort)},
	}
	p.conditionsBefore, p.idBefore = p.stored.Conditions, providers.ID(pool.Status.ID)
	p.loop = converge.Loop{
		Pool: pool, Host: p, Attempt: &remembered.createAttempt, Room: &remembered.roomWait,
		Observer: observe.Observer{
			Reader: p.reads, BoundTo: r.boundTo, InFolder: r.inFolder, Instance: r.Instance, ReadOnly: r.ReadOnly, Settle: r.Settle,
		},
	}
	return p
}

func (r *reconciler) forget(name client.ObjectKey) {
	r.memories.forget(name)
	r.index.forget(name)
	r.vmWatches.release(name)
	r.prover.forget(name)
	r.Connections.Release(controllerenv.PoolUser(name))
}

func (p *pass) run(ctx context.Context) error {
	if err := p.connect(ctx); err != nil {
		return err
	}
	if !p.enterWorkerLimit() {
		return whenWoken
	}
	p.prepareVMs()
	err := p.loop.Run(ctx)
	// What was done in vCenter is told even if the pass then failed.
	p.announce(ctx)
	if err != nil {
		return err
	}
	p.publish(ctx)
	if err := p.syncVMs(ctx); err != nil {
		return err
	}
	return p.report(ctx)
}

// edited says that the manifest has changed since status last spoke of it.
func (p *pass) edited() bool { return p.pool.Status.ObservedGeneration != p.pool.Generation }

// connect finds the Pool's connection, or why it has none.
func (p *pass) connect(ctx context.Context) (err error) {
	user := controllerenv.PoolUser(p.name)
	p.loop.Access, err = access.ForPool(ctx, p.reads, p.Namespace, p.pool)
	if err == nil {
		p.memory.connectWait.edited.Store(p.edited())
		p.conn, err = p.Connections.Get(ctx, user, p.loop.Access.Secret)
	} else {
		p.Connections.Release(user)
	}
	unavailable := problem.From(err)
	if err != nil && unavailable == nil {
		// Not wrapped, or Reconcile would take a missing namespace for a missing Pool.
		return fmt.Errorf("find the credentials: %s", err.Error())
	}
	p.loop.Unavailable = unavailable
	if p.conn != nil {
		p.loop.Session = p.conn.Session
	}

	// The account and the namespace may have changed between our read and this subscription to them.
	if p.index.extend(p.name, p.reads.noted) {
		return atOnce
	}
	if unavailable != nil && unavailable.Reason == api.ReasonConnecting {
		return p.awaitLogin()
	}
	p.memory.connectWait.end()
	return nil
}

// awaitLogin puts off reporting Connecting. Otherwise a restart would rewrite every status, and a quick login cost a write.
func (p *pass) awaitLogin() error {
	if !p.edited() {
		return whenWoken
	}
	if wait := p.memory.connectWait.remaining(); wait > 0 {
		return requeueAfter(wait)
	}
	return nil
}

// enterWorkerLimit counts the pass against its vCenter's share of the workers. An orphaning must work while vCenter
// hangs, so it counts with the Pools that have no connection.
func (p *pass) enterWorkerLimit() bool {
	orphaning := p.pool.DeletionTimestamp != nil && plan.OrphansOnDelete(p.pool)
	address := ""
	if p.conn != nil && !orphaning {
		address = p.conn.Address
	}
	return p.workers.Enter(address, p.name, p.edited())
}

// next says when to look again if no news comes.
func (p *pass) next() reconcile.Result {
	if failure := p.loop.Failure; failure != nil {
		retry := p.memory.backoff.failed(failure.Reason)
		if p.loop.ShortOf != "" {
			p.memory.backoff.shortOf, p.memory.backoff.readWhenShort = p.loop.ShortOf, p.reads.noted
		}
		// Room may have appeared between the refusal and this subscription to it.
		if p.index.extend(p.name, p.dependencies()) {
			retry = soon
		}
		return reconcile.Result{RequeueAfter: retry}
	}
	p.memory.backoff.succeeded()
	if recheck := p.loop.Plan.Recheck; recheck > 0 {
		return reconcile.Result{RequeueAfter: recheck}
	}
	after := p.Resync
	if p.loop.Plan.Refusal != nil {
		after = min(after, retryFailed)
	}
	return reconcile.Result{RequeueAfter: after, Priority: new(handler.LowPriority)}
}
