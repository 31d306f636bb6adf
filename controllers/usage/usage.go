// Package usage polls what each pool consumes, and exports it beside the pool's budget.
// It goes in metrics, not status, so that a Pool at rest is never written.
package usage

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/controllerenv"
	"github.com/poolwright/poolwright/providers"
)

// firstPoll leaves a new leader time to connect, without a whole interval of no figures.
const firstPoll = 30 * time.Second

type poller struct {
	controllerenv.Env

	mu sync.Mutex
	// readings holds each connection's last poll. One that failed leaves no figures, rather than old ones.
	readings map[*connect.Conn]map[providers.ID]providers.Usage
	polling  map[*connect.Conn]bool
}

// Setup adds the poll to a manager, unless it is turned off. Only the leader runs it.
func Setup(mgr ctrl.Manager, env controllerenv.Env) error {
	if env.UsagePoll == 0 {
		return nil
	}
	return mgr.Add(&poller{
		Env:      env,
		readings: map[*connect.Conn]map[providers.ID]providers.Usage{}, polling: map[*connect.Conn]bool{},
	})
}

// Start implements manager.Runnable.
func (p *poller) Start(ctx context.Context) error {
	defer controllerenv.Export(p)()
	var polls sync.WaitGroup
	defer polls.Wait()
	for wait := min(firstPoll, p.UsagePoll); ; wait = p.UsagePoll {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(wait):
		}
		wanted := map[*connect.Conn][]providers.ID{}
		p.each(func(pool *api.Pool, conn *connect.Conn) {
			if conn != nil {
				wanted[conn] = append(wanted[conn], providers.ID(pool.Status.ID))
			}
		})

		p.mu.Lock()
		maps.DeleteFunc(p.readings, func(conn *connect.Conn, _ map[providers.ID]providers.Usage) bool { return wanted[conn] == nil })
		for conn, ids := range wanted {
			// A vCenter that hangs delays only its own figures.
			if !p.polling[conn] {
				p.polling[conn] = true
				polls.Go(func() { p.poll(ctx, conn, slices.Compact(slices.Sorted(slices.Values(ids)))) })
			}
		}
		p.mu.Unlock()
	}
}

func (p *poller) poll(ctx context.Context, conn *connect.Conn, ids []providers.ID) {
	readings, err := conn.Usage(ctx, ids)
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Could not read the pools' usage", "server", conn.Address)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.readings[conn] = readings
	delete(p.polling, conn)
}

// each visits this shard's Pools that have a pool, with the connection to that pool's vCenter or nil.
func (p *poller) each(visit func(*api.Pool, *connect.Conn)) {
	for _, pool := range p.CachedPools.All() {
		if pool.Status.Observed == nil || !p.Mine(pool) {
			continue
		}
		conn := p.Connections.Peek(controllerenv.PoolUser(client.ObjectKeyFromObject(pool)))
		if conn != nil && conn.Server().UUID != pool.Status.VCenterUUID {
			conn = nil
		}
		visit(pool, conn)
	}
}
