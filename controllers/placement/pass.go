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

// ticket is a Pool's place in a lane.
type ticket struct {
	pool   *framework.Pool
	access access.Access
	conn   *connect.Conn
}

// turn is one Pool's part of a pass.
type turn struct {
	*reconciler
	pool   *api.Pool
	survey *scheduler.Survey
	result *passResult
}

// pass gives each Pool of a lane its turn, most important first. A lender is repaid in the same order.
func (s *reconciler) pass(ctx context.Context, which lane) (passResult, error) {
	tickets, err := s.tickets(ctx, which)
	result := passResult{empty: len(tickets) == 0}
	failures := []error{err}
	surveys := map[*connect.Conn]*scheduler.Survey{}
	for _, ticket := range tickets {
		// With extenders a pass can be long, so the Pool may have changed.
		cached := &api.Pool{}
		if ctx.Err() != nil || s.client.Get(ctx, client.ObjectKeyFromObject(ticket.pool.Object), cached) != nil {
			continue
		}
		pool, busy := s.ledger.Latest(cached)
		if busy || pool.Generation != ticket.pool.Object.Generation || pool.UID != ticket.pool.Object.UID ||
			s.laneOf(ctx, pool, ticket.conn) != which {
			result.within(gather)
			continue
		}
		if surveys[ticket.conn] == nil {
			surveys[ticket.conn] = scheduler.NewSurvey(ticket.conn, s.ledger)
		}
		t := turn{s, pool, surveys[ticket.conn], &result}
		var err error
		if needsParent(pool) {
			err = t.place(ctx, ticket)
		} else if lends(pool) {
			err = t.repay(ctx)
		}
		if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
			result.within(gather)
		} else {
			failures = append(failures, err)
		}
	}
	return result, errors.Join(failures...)
}

// tickets lists a lane's Pools in order. It goes by the cache, not by who has been reconciled,
// so that after a restart too the first pass begins with the most important Pool.
func (s *reconciler) tickets(ctx context.Context, which lane) ([]ticket, error) {
	pools, err := s.list(ctx, queuedIndex, "true")
	failures := []error{err}
	var tickets []ticket
	conns := map[types.NamespacedName]*connect.Conn{}
	for i := range pools {
		pool := &pools[i]
		if !s.env.Mine(pool) {
			continue
		}
		access, err := s.access(ctx, pool)
		if err != nil {
			if problem.From(err) == nil {
				failures = append(failures, err)
			}
			continue
		}
		tickets = append(tickets, ticket{pool: framework.NewPool(pool), access: access})
		if held := s.heldBy(pool); held.secret == access.Secret && held.conn != nil {
			conns[access.Secret] = held.conn
		}
	}
	for i := range tickets {
		tickets[i].conn = conns[tickets[i].access.Secret]
	}
	tickets = slices.DeleteFunc(tickets, func(t ticket) bool { return t.conn == nil || s.laneOf(ctx, t.pool.Object, t.conn) != which })
	slices.SortFunc(tickets, func(a, b ticket) int { return framework.ByImportance(a.pool, b.pool) })
	return tickets, errors.Join(failures...)
}
