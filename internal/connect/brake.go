package connect

import (
	"context"
	"crypto/sha256"
	"errors"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/poolwright/poolwright/providers"
)

const (
	// rejectedFor is how long a password that vCenter rejected is not sent again.
	rejectedFor = 5 * time.Minute
	// By default vCenter locks an account at lockoutFailures within three minutes.
	lockoutFailures = 5
	lockoutWindow   = 3*time.Minute + 10*time.Second
)

var errTooManyFailures = errors.New("several passwords of this account were just rejected, " +
	"so this one waits up to three minutes, lest vCenter lock the account")

// password stands for a user, as spelled, and a password.
type password [sha256.Size]byte

func passwordOf(c providers.Credentials) password {
	return sha256.Sum256([]byte(strings.ToLower(c.User) + "\x00" + c.Password))
}

// accountOf gives one name for CORP\ann and Ann@corp.
func accountOf(user string) string {
	user = strings.ToLower(user)
	if domain, name, ok := strings.Cut(user, `\`); ok {
		return name + "@" + domain
	}
	return user
}

// brake keeps the logins of one account on one server from locking it.
type brake struct {
	now func() time.Time
	// turn lets one login run at a time, so that each knows how those before it ended.
	turn chan struct{}

	mu       sync.Mutex
	accepted password
	rejected map[password]rejection
}

type rejection struct {
	at  time.Time
	err error
}

func newBrake(now func() time.Time) *brake {
	return &brake{now: now, turn: make(chan struct{}, 1), rejected: map[password]rejection{}}
}

// guard runs login, unless that could help to lock the account.
func (b *brake) guard(ctx context.Context, p password, login func() error) error {
	select {
	case b.turn <- struct{}{}:
		defer func() { <-b.turn }()
	case <-ctx.Done():
		return &providers.Error{Fault: providers.Unreachable, Err: errors.New("another login of this account has no answer yet")}
	}
	if _, err := b.holds(p); err != nil {
		return err
	}
	err := login()

	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case err == nil:
		b.accepted = p
		delete(b.rejected, p)
	case providers.FaultOf(err) == providers.LoginFailed:
		b.rejected[p] = rejection{b.now(), err}
		if b.accepted == p {
			b.accepted = password{}
		}
	}
	return err
}

// holds says why p may not be sent now, and how long it is until that may change.
func (b *brake) holds(p password) (time.Duration, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := b.now()
	if p == b.accepted {
		return 0, nil
	}

	allowed := lockoutFailures - 1
	refusal := error(&providers.Error{Fault: providers.LoginFailed, Err: errTooManyFailures})
	if last, ok := b.rejected[p]; ok {
		if wait := last.at.Add(rejectedFor).Sub(now); wait > 0 {
			return wait, last.err
		}
		// Passwords known to be wrong leave room for the one that mends a Secret.
		allowed, refusal = 2, last.err
	} else if b.accepted != (password{}) {
		// The password that works is never held back, and may fail once too.
		allowed--
	}

	recent, wait := 0, lockoutWindow
	for _, r := range b.rejected {
		if left := r.at.Add(lockoutWindow).Sub(now); left > 0 {
			recent, wait = recent+1, min(wait, left)
		}
	}
	if recent >= allowed {
		return wait, refusal
	}
	return 0, nil
}

// idle forgets old rejections, and says whether none is left.
func (b *brake) idle() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.rejected, func(_ password, r rejection) bool { return b.now().Sub(r.at) > 2*rejectedFor })
	return len(b.rejected) == 0
}
