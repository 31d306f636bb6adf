package pool

import (
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

const (
	// freeCorrections are made at once. Further ones wait, twice as long each time, until calm has lasted.
	freeCorrections = 20
	firstHold       = 2 * time.Second
	longestHold     = 5 * time.Minute
	calm            = time.Minute

	// After a failure in vCenter, news wakes the Pool no sooner than this, doubling.
	firstPause   = 100 * time.Millisecond
	longestPause = 4 * time.Second

	// cachePatience ends the wait for a version that may never come, as after a restore of etcd.
	cachePatience = 30 * time.Second
	// gone is the version of a Pool that has been deleted.
	gone = "gone"
)

// memo is what this process remembers of one Pool. Losing it costs time, never safety.
// Only the Pool's own pass touches it, connecting aside.
type memo struct {
	uid        types.UID
	generation int64

	// version is the newest resourceVersion that a pass wrote or read, at versionAt.
	version   string
	versionAt time.Time

	// attempt is the last intent that this process recorded.
	attempt attempt

	failures  int
	notBefore time.Time
	// shortOf is the cluster in which the last attempt found too little room.
	shortOf providers.ID

	// applied says that something was written for this generation.
	applied     bool
	corrections int
	heldUntil   time.Time

	connecting      atomic.Bool
	connectingSince time.Time
}

type attempt struct {
	began time.Time
	// answered is zero unless the create was sent and not refused. created is empty if its reply was lost.
	answered time.Time
	created  providers.ID
}

// wait says how long to leave the Pool alone: the cache is behind our own write, or vCenter has just refused.
func (m *memo) wait(pool *api.Pool) time.Duration {
	if time.Since(m.versionAt) < cachePatience {
		if order, err := resourceversion.CompareResourceVersion(pool.ResourceVersion, m.version); m.version == gone ||
			err == nil && order < 0 {
			return soon
		}
	}
	if m.generation != pool.Generation {
		m.generation, m.applied, m.corrections, m.heldUntil = pool.Generation, false, 0, time.Time{}
		m.succeeded()
	}
	return time.Until(m.notBefore)
}

func (m *memo) saw(version string) { m.version, m.versionAt = version, time.Now() }

func (m *memo) intended(intent *api.Intent) {
	m.attempt = attempt{began: intent.Time.Truncate(time.Microsecond)}
}

func (m *memo) sent(created providers.ID) {
	m.attempt.answered, m.attempt.created = time.Now(), created
}

// recall applies what is known of the Pool's intent, in case the write that said so was lost.
func (m *memo) recall(pool *api.Pool, known *plan.Pass, started time.Time) {
	known.Created, known.InFlightUntil, known.HeldUntil = "", started, m.heldUntil
	intent := pool.Status.Intent
	switch {
	case intent == nil || !intent.Time.Truncate(time.Microsecond).Equal(m.attempt.began):
	case m.attempt.answered.IsZero():
		plan.DropIntent(&pool.Status.Record)
	default:
		known.Created, known.InFlightUntil = m.attempt.created, m.attempt.answered
	}
}

// failed notes a failure in vCenter, and says when to try again if no news comes.
func (m *memo) failed(reason api.Reason) time.Duration {
	m.failures++
	m.notBefore = time.Now().Add(doubled(firstPause, m.failures-1, longestPause))
	if reason == api.ReasonUnreachable {
		return doubled(2*firstPause, m.failures-1, retryFailed)
	}
	return retryFailed
}

func (m *memo) succeeded() { m.failures, m.notBefore, m.shortOf = 0, time.Time{}, "" }

// corrected notes a write that no edit of the manifest may have asked for.
func (m *memo) corrected() {
	now := time.Now()
	if now.Sub(m.heldUntil) > calm {
		m.corrections = 0
	}
	m.corrections++
	m.heldUntil = now
	if m.corrections >= freeCorrections {
		m.heldUntil = now.Add(doubled(firstHold, m.corrections-freeCorrections, longestHold))
	}
}

func doubled(first time.Duration, times int, limit time.Duration) time.Duration {
	return min(first<<min(times, 20), limit)
}

type memos struct {
	mu     sync.Mutex
	byName map[client.ObjectKey]*memo
}

func newMemos() *memos { return &memos{byName: map[client.ObjectKey]*memo{}} }

func (s *memos) of(pool *api.Pool) *memo {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := client.ObjectKeyFromObject(pool)
	if m := s.byName[name]; m == nil || m.uid != pool.UID {
		s.byName[name] = &memo{uid: pool.UID}
	}
	return s.byName[name]
}

// connecting says that the Pool has an edit that waits for its connection.
func (s *memos) connecting(name client.ObjectKey) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byName[name] != nil && s.byName[name].connecting.Load()
}

func (s *memos) forget(name client.ObjectKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.byName, name)
}
