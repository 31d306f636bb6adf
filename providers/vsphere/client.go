package vsphere

import (
	"context"
	"errors"
	"net/http/httptrace"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vmware/govmomi/vim25/soap"

	"github.com/poolwright/poolwright/providers"
)

const (
	soapPath       = "/sdk"
	defaultTimeout = time.Minute
)

// effect is what a request does, which decides how it is sent and what its failure means.
type effect int

const (
	reads effect = iota
	writes
	// waits is the watch's long poll, which holds no place in the Limiter.
	waits
)

// client sends single requests. It knows nothing of logins.
type client struct {
	creds     providers.Credentials
	options   providers.Options
	transport *transport
}

func (c *client) newSOAP() *soap.Client {
	sc := soap.NewClient(&url.URL{Scheme: "https", Host: c.creds.Server, Path: soapPath}, false)
	sc.Client = c.transport.client(sc.Jar)
	sc.UserAgent = "poolwright"
	return sc
}

// send makes one request under the deadline and the Limiter, and reports it.
func (c *client) send(ctx context.Context, method string, e effect, request func(context.Context) error) error {
	if e == writes && c.options.ReadOnly {
		return errReadOnly()
	}
	timeout := c.creds.Timeout
	if e == waits {
		// However patient the Secret is, a dead watch must be noticed soon.
		timeout = longPoll + min(timeout, defaultTimeout)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if limiter := c.options.Limiter; limiter != nil && e != waits {
		if err := limiter.Acquire(ctx, 1); err != nil {
			return classify(err, false)
		}
		defer limiter.Release(1)
	}

	// A write that never got a connection was surely not carried out. Once it has one, a failure leaves its outcome unknown.
	var connected atomic.Bool
	if e == writes {
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	}
	start := time.Now()
	err := request(ctx)
	if err != nil {
		err = classify(err, connected.Load())
	}
	if c.options.OnRequest != nil {
		c.options.OnRequest(method, time.Since(start), err)
	}
	return err
}

// renewable holds a login of type L, and replaces it once however many callers find it expired.
type renewable[L any] struct {
	logIn   func(context.Context) (*L, error)
	current atomic.Pointer[L]
	// turn is a mutex that a caller can stop waiting for.
	turn   chan struct{}
	closed atomic.Bool
}

func newRenewable[L any](logIn func(context.Context) (*L, error)) *renewable[L] {
	return &renewable[L]{logIn: logIn, turn: make(chan struct{}, 1)}
}

// use runs the request, and once more on a new login if it was refused for an expired one.
func (r *renewable[L]) use(ctx context.Context, request func(*L) error) error {
	login, err := r.fresherThan(ctx, nil)
	if err != nil {
		return err
	}
	if err := request(login); !errors.Is(err, errExpired) {
		return err
	}
	login, err = r.fresherThan(ctx, login)
	if err != nil {
		return err
	}
	return request(login)
}

// fresherThan gives the current login, unless that is the expired one or there is none. Then it logs in.
func (r *renewable[L]) fresherThan(ctx context.Context, expired *L) (*L, error) {
	if login := r.current.Load(); login != nil && login != expired {
		return login, nil
	}
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return nil, classify(ctx.Err(), false)
	}
	if r.closed.Load() {
		return nil, &providers.Error{Fault: providers.Unreachable, Err: errClosed}
	}
	if login := r.current.Load(); login != nil && login != expired {
		return login, nil
	}
	login, err := r.logIn(ctx)
	r.current.Store(login)
	if err != nil {
		return nil, classify(err, false)
	}
	return login, nil
}

// close waits for a login that is under way, and logs out.
func (r *renewable[L]) close(ctx context.Context, logOut func(context.Context, *L) error) error {
	r.closed.Store(true)
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return classify(ctx.Err(), false)
	}
	login := r.current.Swap(nil)
	if login == nil {
		return nil
	}
	if err := logOut(ctx, login); !errors.Is(err, errExpired) {
		return err
	}
	return nil
}

// When the caller brings no guard, a rejected password rests for a pause that doubles from the first to the last.
const (
	firstLoginPause = 5 * time.Minute
	lastLoginPause  = 8 * time.Hour
)

// loginGuard runs a login, or refuses to.
type loginGuard = func(ctx context.Context, login func() error) error

// loginGuards gives the caller's guards. Without any, it gives two that keep a Session's own retries from locking the account.
func loginGuards(options providers.Options) (main, tags loginGuard) {
	main, tags = options.GuardLogin, options.GuardLogin
	if main == nil {
		// The tagging service can reject a good password, so its rejections do not hold up the main login.
		var mainPause, tagPause loginPause
		main = mainPause.guard
		tags = func(ctx context.Context, login func() error) error {
			if err := mainPause.refusal(); err != nil {
				return err
			}
			return tagPause.guard(ctx, login)
		}
	}
	if options.GuardTagLogin != nil {
		tags = options.GuardTagLogin
	}
	return main, tags
}

// loginPause holds back the logins to one service after a rejection. That service's renewable runs one at a time.
type loginPause struct {
	mu       sync.Mutex
	rejected error
	at       time.Time
	length   time.Duration
}

// refusal gives the last rejection, for as long as the pause lasts.
func (p *loginPause) refusal() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.at) < p.length {
		return p.rejected
	}
	return nil
}

func (p *loginPause) guard(_ context.Context, login func() error) error {
	if err := p.refusal(); err != nil {
		return err
	}
	err := login()
	p.mu.Lock()
	defer p.mu.Unlock()
	if err == nil {
		p.length = 0
	} else if providers.FaultOf(err) == providers.LoginFailed {
		p.rejected, p.at, p.length = err, time.Now(), min(max(2*p.length, firstLoginPause), lastLoginPause)
	}
	return err
}

// grace is how long a login or its undoing may outlive the caller.
const grace = 3 * time.Second

// lingering gives a context that ends a little after its parent. If we stopped
// waiting for a login that vCenter then completed, we could never log it out.
func lingering(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(grace, cancel) })
	return ctx, func() { stop(); cancel() }
}

// guarded runs a login under a guard.
func guarded(ctx context.Context, guard loginGuard, logIn func(context.Context) error) error {
	return guard(ctx, func() error {
		if ctx.Err() != nil {
			return classify(ctx.Err(), false)
		}
		ctx, cancel := lingering(ctx)
		defer cancel()
		return logIn(ctx)
	})
}
