package placement

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/scheduler"
	"github.com/poolwright/poolwright/internal/scheduler/framework"
)

const (
	slowestPoll = 30 * time.Second
	// retryFailed is the wait after a failed extender or reading, and retrySoon that after a reading in flux.
	retryFailed = 10 * time.Second
	retrySoon   = 2 * time.Second
)

// poll is how often room is read while a Pool waits for it: vCenter does not announce what VMs release.
func (s *reconciler) poll() time.Duration {
	return min(cmp.Or(s.env.UsagePoll, slowestPoll), slowestPoll)
}

// queuedPool is a Pool in a queue, with what its turn needs.
type queuedPool struct {
	pool   *framework.Pool
	access access.Access
	conn   *connect.Conn
}

// turn is one Pool's part of a pass.
type turn struct {
	*reconciler
	pool   *api.Pool
	cycle  *scheduler.Cycle
	result *passResult
}

// pass gives each Pool of a queue its turn, most important first. A lender is repaid in the same order.
func (s *reconciler) pass(ctx context.Context, which queueKey) (passResult, error) {
	waiting, err := s.waitingIn(ctx, which)
	result := passResult{empty: len(waiting) == 0}
	failures := []error{err}
	cycles := map[*connect.Conn]*scheduler.Cycle{}
	for _, queued := range waiting {
		// With extenders a pass can be long, so each Pool is read again when its turn comes.
		listed, cached := queued.pool.Object, &api.Pool{}
		if ctx.Err() != nil || s.client.Get(ctx, client.ObjectKeyFromObject(listed), cached) != nil {
			continue
		}
		pool, writing := s.assumed.Latest(cached)
		edited := pool.Generation != listed.Generation || pool.UID != listed.UID
		if writing || edited || s.queueOf(ctx, pool, queued.conn) != which {
			result.within(gatherDelay)
			continue
		}
		if cycles[queued.conn] == nil {
			cycles[queued.conn] = scheduler.NewCycle(queued.conn, s.assumed)
		}
		t := turn{s, pool, cycles[queued.conn], &result}
		var err error
		if scheduler.NeedsParent(pool) {
			err = t.place(ctx, queued)
		} else if lends(pool) {
			err = t.repay(ctx)
		}
		if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
			result.within(gatherDelay)
		} else {
			failures = append(failures, err)
		}
	}
	return result, errors.Join(failures...)
}

// waitingIn lists a queue's Pools in order. It goes by the cache, not by which Pools have been reconciled,
// so that after a restart too the first pass begins with the most important Pool.
func (s *reconciler) waitingIn(ctx context.Context, which queueKey) ([]queuedPool, error) {
	pools, err := s.list(ctx, queuedIndex, "true")
	failures := []error{err}
	var waiting []queuedPool
	conns := map[types.NamespacedName]*connect.Conn{}
	for i := range pools {
		pool := &pools[i]
		if !s.env.Mine(pool) {
			continue
		}
		granted, err := s.access(ctx, pool)
		if err != nil {
			if problem.From(err) == nil {
				failures = append(failures, err)
			}
			continue
		}
		waiting = append(waiting, queuedPool{pool: framework.NewPool(pool), access: granted})
		open := s.connectionOf(pool)
		if open.secret == granted.Secret && open.conn != nil {
			conns[granted.Secret] = open.conn
		}
	}
	// A Pool that has not been reconciled yet uses the connection that another Pool has opened with the same Secret.
	for i := range waiting {
		waiting[i].conn = conns[waiting[i].access.Secret]
	}
	waiting = slices.DeleteFunc(waiting, func(q queuedPool) bool { return q.conn == nil || s.queueOf(ctx, q.pool.Object, q.conn) != which })
	slices.SortFunc(waiting, func(a, b queuedPool) int { return framework.ByImportance(a.pool, b.pool) })
	return waiting, errors.Join(failures...)
}
