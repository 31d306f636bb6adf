package connect

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// headStartLimit is how long other logins wait, after the start, for the Secrets that last worked to be read.
const headStartLimit = 10 * time.Second

// headStart lets the passwords that worked before a restart log in ahead of the others of their account. A restart
// empties the brake but not vCenter's count of failures, so stale passwords could otherwise lock out the right one.
type headStart struct {
	ask sync.Once
	// unread are the Secrets that last worked and have not been read yet. The Manager's lock guards it.
	unread map[types.NamespacedName]bool
	// allRead is closed once there are none, or the limit has passed.
	allRead chan struct{}
	end     func()
}

func newHeadStart() *headStart {
	h := &headStart{allRead: make(chan struct{})}
	h.end = sync.OnceFunc(func() { close(h.allRead) })
	return h
}

// findLastWorked asks which Secrets last worked. Only the first call does, before any status can have changed.
func (m *Manager) findLastWorked(ctx context.Context) {
	h := m.headStart
	h.ask.Do(func() {
		var secrets map[types.NamespacedName]bool
		if m.config.LastWorked != nil {
			var err error
			secrets, err = m.config.LastWorked(ctx)
			if err != nil {
				m.config.Log.Error(err, "Could not tell which Secrets last worked, so none logs in first")
			}
		}
		if len(secrets) == 0 {
			h.end()
			return
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		h.unread = secrets
		time.AfterFunc(headStartLimit, h.end)
	})
}

// noteRead gives a Secret that has just been read its place in the order of logins. The caller holds the lock.
func (m *Manager) noteRead(s *secret, edited bool) {
	h := m.headStart
	lastWorked := h.unread[s.key]
	likelyRight := lastWorked || edited
	if c := s.current; c != nil && likelyRight {
		c.brake.favor(passwordOf(c.credentials))
		c.goesFirst = c.goesFirst || lastWorked
	}
	delete(h.unread, s.key)
	if len(h.unread) == 0 {
		h.end()
	}
}

// awaitTurn waits until the connections that go ahead of this one have made their first attempt.
// It says false if this one was retired meanwhile.
func (m *Manager) awaitTurn(c *connection) (wanted bool) {
	wanted = true
	await := func(signal <-chan struct{}) {
		select {
		case <-signal:
		case <-c.retired:
			wanted = false
		}
	}
	if first, _ := m.orderOf(c); !first {
		await(m.headStart.allRead)
	}
	// A Secret that last worked may meanwhile have been found to hold the same credentials.
	_, ahead := m.orderOf(c)
	for _, other := range ahead {
		await(other.firstAttempt)
	}
	return wanted
}

// orderOf says that a connection goes first, or else which of the same account go ahead of it.
func (m *Manager) orderOf(c *connection) (first bool, ahead []*connection) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if c.goesFirst {
		return true, nil
	}
	for other := range c.server.connections {
		if other.goesFirst && other.brake == c.brake {
			ahead = append(ahead, other)
		}
	}
	return false, ahead
}
