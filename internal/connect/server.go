package connect

import (
	"context"
	"maps"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/poolwright/poolwright/providers"
)

// server is what the connections to one address share. The Manager's lock guards it.
type server struct {
	address     string
	limiter     providers.Limiter
	brakes      map[string]*brake
	connections map[*connection]struct{}
}

func (s *server) brakeFor(user string) *brake {
	account := accountOf(user)
	if s.brakes[account] == nil {
		s.brakes[account] = newBrake(time.Now)
	}
	return s.brakes[account]
}

// idle drops the brakes that have no connection and nothing to remember, and says whether that was all.
func (s *server) idle() bool {
	used := map[*brake]bool{}
	for c := range s.connections {
		used[c.brake] = true
	}
	maps.DeleteFunc(s.brakes, func(_ string, b *brake) bool { return b.idle() && !used[b] })
	return len(s.brakes) == 0
}

func (s *server) reportHealth() {
	if len(s.connections) == 0 {
		watchHealthy.DeleteLabelValues(s.address)
		return
	}
	healthy := 1.0
	for c := range s.connections {
		if c.failure() != nil {
			healthy = 0
		}
	}
	watchHealthy.WithLabelValues(s.address).Set(healthy)
}

// inFlight counts one connection's share of a server's requests, so that it can log out after them.
type inFlight struct {
	providers.Limiter
	count atomic.Int64
}

func (f *inFlight) Acquire(ctx context.Context, n int64) error {
	f.count.Add(n)
	err := f.Limiter.Acquire(ctx, n)
	if err != nil {
		f.count.Add(-n)
	}
	return err
}

func (f *inFlight) Release(n int64) {
	f.Limiter.Release(n)
	f.count.Add(-n)
}

// wait returns when no request is in flight. A server that hangs always has one, so it gives up in the end.
func (f *inFlight) wait(ctx context.Context) {
	_ = wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		return f.count.Load() == 0, nil
	})
}
