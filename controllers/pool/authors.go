package pool

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/pool/converge"
	"github.com/poolwright/poolwright/internal/pool/history"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

const (
	// A burst of repairs ends when none has come for quietPeriod, or after longestBurst.
	quietPeriod  = time.Second
	longestBurst = 4 * time.Second
	queryTimeout = 3 * time.Second
	// eventSpan is how far back a query looks. It allows for a slow repair, and for clocks that differ.
	eventSpan = 10 * time.Minute
)

// authors holds DriftCorrected events back for a few seconds, to name who made each drift. It asks vCenter once for a
// burst, on a goroutine of its own, so that no pass waits for it.
type authors struct {
	// stopping ends when the operator does. What is held back is then told as it is.
	stopping context.Context

	mu     sync.Mutex
	bursts map[*connect.Conn][]heldEvent
	// named has the last event that a drift of each pool was put down to, for as long as a query can still show that.
	named map[lockedPlace]namedEvent
}

type heldEvent struct {
	drift history.Drift
	at    time.Time
	tell  func(users []string)
}

type namedEvent struct {
	key int32
	at  time.Time
}

func newAuthors() *authors {
	return &authors{bursts: map[*connect.Conn][]heldEvent{}, named: map[lockedPlace]namedEvent{}}
}

// tellWithAuthor holds an event back if vCenter may know who caused it, and says whether it did. A tenant is told no user's name.
func (p *pass) tellWithAuthor(ctx context.Context, event plan.Event) bool {
	undid := func(actions ...plan.Action) bool {
		return slices.ContainsFunc(p.loop.Writes, func(w converge.Write) bool { return w.Drift && slices.Contains(actions, w.Action) })
	}
	// vCenter logs nothing that ties a tag, an attribute or a permission to a pool.
	if event.Reason != api.ReasonDriftCorrected || p.pool.Spec.AccountRef != nil || !undid(plan.Create, plan.Configure, plan.Move) {
		return false
	}
	source, offered := providers.As[providers.Events](p.conn)
	if !offered || p.conn.Server().ESXi {
		return false
	}
	pool, logger, recorder := p.pool.DeepCopy(), log.FromContext(ctx), p.Events
	p.authors.hold(p.conn, source, heldEvent{
		drift: history.Drift{Pool: p.idBefore, Cluster: p.loop.Input.Parent.Cluster.ID, Removed: undid(plan.Create)},
		at:    time.Now(),
		tell: func(users []string) {
			message := event.Message
			if len(users) > 0 {
				// First, as a long event is cut at its end.
				message = fmt.Sprintf("Changed by %s. %s", strings.Join(users, " and "), message)
			}
			logger.Info("Pool event", "reason", event.Reason, "message", message)
			recorder.Normal(pool, event.Reason, message)
		},
	})
	return true
}

func (a *authors) hold(conn *connect.Conn, source providers.Events, event heldEvent) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.bursts[conn]) == 0 {
		go a.resolve(conn, source)
	}
	a.bursts[conn] = append(a.bursts[conn], event)
}

// awaitBurst gives the events of a burst once it has ended.
func (a *authors) awaitBurst(conn *connect.Conn) []heldEvent {
	for {
		a.mu.Lock()
		held := a.bursts[conn]
		wait := min(time.Until(held[len(held)-1].at.Add(quietPeriod)), time.Until(held[0].at.Add(longestBurst)))
		if wait <= 0 || a.stopping.Err() != nil {
			delete(a.bursts, conn)
			a.mu.Unlock()
			return held
		}
		a.mu.Unlock()
		select {
		case <-time.After(wait):
		case <-a.stopping.Done():
		}
	}
}

func (a *authors) resolve(conn *connect.Conn, source providers.Events) {
	held := a.awaitBurst(conn)
	ctx, cancel := context.WithTimeout(a.stopping, queryTimeout)
	defer cancel()
	events, err := source.RecentEvents(ctx, time.Now().Add(-eventSpan))
	if err != nil && a.stopping.Err() == nil {
		log.FromContext(ctx).Error(err, "Could not ask vCenter who changed pools", "server", conn.Address)
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	for place, named := range a.named {
		if time.Since(named.at) > 2*eventSpan {
			delete(a.named, place)
		}
	}
	// The latest drift of a pool goes first. The events cannot tell who made those before it in one burst.
	users := make([][]string, len(held))
	for i, event := range slices.Backward(held) {
		place := lockedPlace{conn.Server().UUID, plan.Place{ID: event.drift.Pool}}
		event.drift.After = a.named[place].key
		var last int32
		if users[i], last = history.Authors(events, event.drift); last > 0 {
			a.named[place] = namedEvent{last, time.Now()}
		}
	}
	for i, event := range held {
		event.tell(users[i])
	}
}
