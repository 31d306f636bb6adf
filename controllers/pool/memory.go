package pool

import (
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/converge"
)

const (
	// cachePatience ends the wait for a version that may never come, as after a restore of etcd.
	cachePatience = 30 * time.Second
	// connectGrace is how long a login may take before status speaks of it.
	connectGrace = 3 * time.Second
)

// memory is what this process remembers of one Pool between passes. Losing it costs time, never safety.
// A Pool has one pass at a time, and only that pass touches it, so it needs no lock.
type memory struct {
	uid           types.UID
	cacheBarrier  cacheBarrier
	createAttempt converge.CreateAttempt
	roomWait      converge.RoomWait
	backoff       backoff
	connectWait   connectWait
	vms           vmMemory
}

// cacheBarrier keeps a pass from starting on a cached Pool that is older than one which an earlier pass wrote or read.
type cacheBarrier struct {
	version string
	// gone says that the Pool has been deleted, so that every cached version is too old.
	gone  bool
	setAt time.Time
}

func (b *cacheBarrier) awaitVersion(version string) {
	*b = cacheBarrier{version: version, setAt: time.Now()}
}

func (b *cacheBarrier) awaitDeletion() { *b = cacheBarrier{gone: true, setAt: time.Now()} }

func (b *cacheBarrier) blocks(cached *api.Pool) bool {
	if time.Since(b.setAt) >= cachePatience {
		return false
	}
	order, err := resourceversion.CompareResourceVersion(cached.ResourceVersion, b.version)
	older := err == nil && order < 0
	return b.gone || older
}

// connectWait is a Pool's wait for its login.
type connectWait struct {
	// edited says that the Pool has an edit that status does not speak of yet. The connection manager's goroutine reads it.
	edited atomic.Bool
	since  time.Time
}

// remaining is how much longer the login may take before status speaks of it.
func (w *connectWait) remaining() time.Duration {
	if w.since.IsZero() {
		w.since = time.Now()
	}
	return connectGrace - time.Since(w.since)
}

func (w *connectWait) end() {
	w.since = time.Time{}
	w.edited.Store(false)
}

type memories struct {
	mu     sync.Mutex
	byName map[client.ObjectKey]*memory
}

func newMemories() *memories { return &memories{byName: map[client.ObjectKey]*memory{}} }

// of starts afresh for a Pool that was deleted and applied again under the same name.
func (s *memories) of(pool *api.Pool) *memory {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := client.ObjectKeyFromObject(pool)
	if m := s.byName[name]; m == nil || m.uid != pool.UID {
		s.byName[name] = &memory{uid: pool.UID}
	}
	return s.byName[name]
}

// editAwaitsLogin says that the Pool has an edit that waits for its connection.
func (s *memories) editAwaitsLogin(name client.ObjectKey) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byName[name] != nil && s.byName[name].connectWait.edited.Load()
}

func (s *memories) forget(name client.ObjectKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.byName, name)
}
