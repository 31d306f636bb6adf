package connect

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/poolwright/poolwright/providers"
)

const (
	firstRetry = 500 * time.Millisecond
	lastRetry  = 30 * time.Second
	// linger keeps an unused connection for the Pool that comes right after the last one went.
	linger        = time.Second
	logoutTimeout = 30 * time.Second
)

// connection is one credential's life, from the first attempt to the logout.
// The Manager's lock guards all that changes.
type connection struct {
	credentials providers.Credentials
	server      *server
	brake       *brake
	// retired is closed when the connection is to log out.
	retired chan struct{}
	// goesFirst says that the credentials worked before the restart. firstAttempt is closed once they have been tried again.
	goesFirst    bool
	firstAttempt chan struct{}

	conn *Conn // once it is open
	err  error // until then, why the last attempt failed

	secrets map[*secret]struct{}
	// inUseBy counts the users that were last given this connection, and may be in the middle of a call.
	inUseBy int
	// unused counts down to the logout, while nothing needs the connection.
	unused *time.Timer
}

// opening says that the connection is not open yet, and that vCenter has not refused it either.
func (c *connection) opening() bool {
	return c.conn == nil && (c.err == nil || providers.FaultOf(c.err) == providers.Unreachable)
}

func (c *connection) failure() error {
	if c.conn != nil {
		return c.conn.Health()
	}
	return c.err
}

func (m *Manager) connectionFor(credentials providers.Credentials) *connection {
	if c := m.connections[credentials]; c != nil {
		return c
	}
	srv := m.servers[credentials.Server]
	if srv == nil {
		srv = &server{
			address:     credentials.Server,
			limiter:     semaphore.NewWeighted(int64(m.config.Concurrency)),
			brakes:      map[string]*brake{},
			connections: map[*connection]struct{}{},
		}
		m.servers[srv.address] = srv
	}
	c := &connection{
		credentials: credentials, server: srv, brake: srv.brakeFor(credentials.User),
		retired: make(chan struct{}), firstAttempt: make(chan struct{}), secrets: map[*secret]struct{}{},
	}
	m.connections[credentials] = c
	srv.connections[c] = struct{}{}
	m.work.Go(func() { m.run(c) })
	return c
}

// point sets a Secret's current and previous connection, and lets go of any others that it had.
func (m *Manager) point(s *secret, current, previous *connection) {
	old := []*connection{s.current, s.previous}
	s.current, s.previous = current, previous
	for _, c := range append(old, current, previous) {
		switch c {
		case nil:
			continue
		case current, previous:
			c.secrets[s] = struct{}{}
		default:
			delete(c.secrets, s)
		}
		m.reconsider(c)
	}
}

// setInUse records which connection a user may be in the middle of using.
func (m *Manager) setInUse(u *use, c *connection) {
	old := u.inUse
	u.inUse = c
	if c != nil {
		c.inUseBy++
	}
	if old != nil {
		old.inUseBy--
		m.reconsider(old)
	}
}

// reconsider starts or stops the countdown to a connection's end.
func (m *Manager) reconsider(c *connection) {
	needed := len(c.secrets) > 0 || c.inUseBy > 0
	switch {
	case needed && c.unused != nil:
		c.unused.Stop()
		c.unused = nil
	case needed || c.unused != nil:
		// It is in use, or the countdown is already running.
	case c.conn == nil:
		// It never logged in, so there is nothing worth keeping for the next Pool.
		m.retire(c)
	default:
		var timer *time.Timer
		timer = time.AfterFunc(linger, func() {
			m.mu.Lock()
			defer m.mu.Unlock()
			if c.unused == timer {
				m.retire(c)
			}
		})
		c.unused = timer
	}
}

func (m *Manager) retire(c *connection) {
	if m.connections[c.credentials] == c {
		delete(m.connections, c.credentials)
		close(c.retired)
	}
}

func (m *Manager) run(c *connection) {
	defer m.forget(c)
	log := m.config.Log.WithValues("server", c.server.address)
	calls := &inFlight{Limiter: c.server.limiter}
	session := m.open(c, calls)
	if session == nil {
		return
	}
	log.Info("Connected to vCenter", "product", session.Server().Product)
	<-c.retired

	calls.wait(m.ctx)
	ctx, cancel := context.WithTimeout(m.ctx, logoutTimeout)
	defer cancel()
	if err := session.Close(ctx); err != nil {
		log.Error(err, "Could not log out of vCenter")
		return
	}
	log.Info("Logged out of vCenter")
}

// open tries until it has a session, or gives nil once nobody wants one. An attempt is left to
// finish even then: a login that is cut off can be neither logged out nor counted by the brake.
func (m *Manager) open(c *connection, limiter providers.Limiter) providers.Session {
	address, password := c.server.address, passwordOf(c.credentials)
	guardOf := func(to service) func(context.Context, func() error) error {
		return func(ctx context.Context, login func() error) error {
			return c.brake.guard(ctx, password, to, func() error {
				err := login()
				logins.WithLabelValues(address, resultOf(err)).Inc()
				return err
			})
		}
	}
	options := providers.Options{
		Dial: m.config.Dial, Limiter: limiter, Poll: m.config.Poll, ReadOnly: m.config.ReadOnly,
		GuardLogin: guardOf(mainService), GuardTagLogin: guardOf(tagService),
		OnChange:  func(change providers.Change) { m.changed(c, change) },
		OnRequest: func(method string, took time.Duration, err error) { countRequest(address, method, took, err) },
		OnTask:    newTaskLog(m.config.Log, address).note,
	}
	tried := sync.OnceFunc(func() { close(c.firstAttempt) })
	defer tried()
	if !m.awaitTurn(c) {
		return nil
	}
	for delay := firstRetry; ; delay = min(2*delay, lastRetry) {
		session, err := m.config.Open(m.ctx, c.credentials, options)
		m.attempted(c, session, err)
		tried()
		if err == nil {
			return session
		}
		// An edit of the Secret can shorten the brake's wait, so a long one is checked again each minute.
		braked, _ := c.brake.mustWait(password, mainService)
		select {
		case <-c.retired:
			return nil
		case <-time.After(max(min(braked, time.Minute), wait.Jitter(delay, 0.1))):
		}
	}
}

// attempted publishes how an attempt to open ended.
func (m *Manager) attempted(c *connection, session providers.Session, err error) {
	news := true
	m.update(func() []*secret {
		if err != nil && c.err != nil && err.Error() == c.err.Error() {
			news = false
			return nil
		}
		c.err = err
		if err == nil {
			c.conn = &Conn{Session: session, Address: c.server.address}
		}
		secrets := slices.Collect(maps.Keys(c.secrets))
		if !c.opening() {
			// The previous connection stops standing in after a refusal too. If it went on serving,
			// nobody would learn that the Secret is wrong until the old login expired.
			for _, s := range secrets {
				m.point(s, c, nil)
			}
		}
		c.server.reportHealth()
		return secrets
	})
	if news && err != nil {
		m.config.Log.Error(err, "Could not connect to vCenter", "server", c.server.address)
	}
}

func (m *Manager) changed(c *connection, change providers.Change) {
	m.mu.Lock()
	conn, listeners := c.conn, m.listeners
	m.mu.Unlock()
	if conn == nil {
		return // Nobody has seen the inventory yet.
	}
	for _, listen := range listeners {
		listen(conn, change)
	}
	if change.All {
		m.update(func() []*secret {
			c.server.reportHealth()
			return slices.Collect(maps.Keys(c.secrets))
		})
	}
}

func (m *Manager) forget(c *connection) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(c.server.connections, c)
	c.server.reportHealth()
	for address, srv := range m.servers {
		if srv.idle() {
			delete(m.servers, address)
			forgetMetrics(address)
		}
	}
}
