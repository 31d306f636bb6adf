// Package vsphere is the provider for vCenter and ESXi, built on govmomi. A session is one login
// and one property-collector watch, which feeds an inventory that callers read without I/O.
package vsphere

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vmware/govmomi/vim25/methods"

	"github.com/poolwright/poolwright/providers"
)

// keepAlive is well inside vCenter's idle limit of 30 minutes.
var keepAlive = 10 * time.Minute

type session struct {
	*client
	logins     *renewable[login]
	inventory  *inventory
	health     atomic.Pointer[error]
	own        ownAttributes
	tagging    *tagging
	access     *access
	pollLength pollLength
	vmReads    sharedReads

	// life ends when the session is closed.
	life    context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
}

var _ providers.Opener = Open

// Open logs in to a vCenter or an ESXi host, loads its inventory and starts to watch it.
func Open(ctx context.Context, creds providers.Credentials, options providers.Options) (providers.Session, error) {
	s, err := newSession(creds, options)
	if err != nil {
		return nil, err
	}
	w := &watch{session: s}
	if err := w.start(ctx); err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
		defer cancel()
		_ = s.Close(ctx)
		return nil, err
	}
	life, stop := context.WithCancel(context.Background())
	s.life, s.stop = life, stop
	s.running.Go(func() { w.run(life) })
	s.every(life, providers.TaskKeepAlive, keepAlive, s.ping)
	s.every(life, providers.TaskTags, s.options.Poll, s.tagging.poll)
	s.every(life, providers.TaskPermissions, s.options.Poll, s.access.poll)
	return s, nil
}

func newSession(creds providers.Credentials, options providers.Options) (*session, error) {
	if options.Dial == nil {
		return nil, failure(providers.Invalid, "Options.Dial is required")
	}
	creds.Timeout = cmp.Or(creds.Timeout, defaultTimeout)
	options.Poll = cmp.Or(options.Poll, time.Minute)
	options.GuardLogin, options.GuardTagLogin = loginGuards(options)
	if options.OnChange == nil {
		options.OnChange = func(providers.Change) {}
	}
	if options.OnTask == nil {
		options.OnTask = func(providers.Task, error) {}
	}
	transport, err := newTransport(creds, options.Dial)
	if err != nil {
		return nil, err
	}
	s := &session{
		client:    &client{creds: creds, options: options, transport: transport},
		inventory: newInventory(options.OnChange),
		stop:      func() {},
	}
	s.logins = newRenewable(s.logIn)
	s.tagging, s.access = newTagging(s), newAccess(s)
	return s, nil
}

// every repeats a task. One that fails waits for its next turn.
func (s *session) every(ctx context.Context, task providers.Task, interval time.Duration, turn func(context.Context) error) {
	s.running.Go(func() {
		for sleep(ctx, interval) {
			s.report(ctx, task, turn(ctx))
		}
	})
}

// report tells how a turn of a task ended, unless we ourselves cut it short.
func (s *session) report(ctx context.Context, task providers.Task, err error) {
	if ctx.Err() == nil {
		s.options.OnTask(task, err)
	}
}

func (s *session) ping(ctx context.Context) error {
	return s.call(ctx, "CurrentTime", reads, func(ctx context.Context, l *login) error {
		_, err := methods.GetCurrentTime(ctx, l.soap)
		return err
	})
}

func (s *session) Server() providers.Server {
	s.inventory.mu.RLock()
	defer s.inventory.mu.RUnlock()
	return s.inventory.server
}

func (s *session) Inventory() providers.Inventory { return s.inventory }

// Close needs to destroy no view or collector: they go with the login.
func (s *session) Close(ctx context.Context) error {
	s.stop()
	s.running.Wait()
	defer s.transport.http.CloseIdleConnections()
	return errors.Join(s.logins.close(ctx, s.logOut), s.tagging.logins.close(ctx, s.tagging.logOut))
}

func (s *session) needVCenter(feature string) error {
	if s.Server().ESXi {
		return failure(providers.NotSupported, "a standalone ESXi host has no %s", feature)
	}
	return nil
}
