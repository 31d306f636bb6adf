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
	// A password that was rejected is not sent again for a pause, which doubles each time from the first to the last.
	// ESXi and Active Directory count failures over far longer than vCenter's own accounts do.
	firstPause = 5 * time.Minute
	lastPause  = 8 * time.Hour
	// By default vCenter locks an account at five failures within three minutes.
	lockoutWindow = 3*time.Minute + 10*time.Second
)

// A password is sent only while fewer than this many others were rejected within lockoutWindow.
// So each kind leaves room for the likelier ones, and there is never a fifth failure.
const (
	roomForRejected = 2
	roomForUnknown  = 3
	roomForFavored  = 4
)

var errNotTried = errors.New("this password has not been tried yet, because several others of the same account " +
	"were just rejected, and more failures would lock it")

// password stands for a user, as spelled, and a password.
type password [sha256.Size]byte

func passwordOf(c providers.Credentials) password {
	return sha256.Sum256([]byte(strings.ToLower(c.User) + "\x00" + c.Password))
}

// accountOf gives one name for CORP\ann and Ann@corp.
func accountOf(user string) string {
	domain, name := providers.SplitPrincipal(strings.ToLower(user))
	return name + "@" + domain
}

// brake keeps the logins of one account on one server from locking it.
type brake struct {
	now func() time.Time
	// turn lets one login run at a time, so that each knows how those before it ended.
	turn chan struct{}

	mu       sync.Mutex
	accepted password
	rejected map[password]rejection
	// favored are the untried passwords that are likely to be right.
	favored map[password]bool
}

// service is what a login is for. Both count toward locking the account, but the tagging service
// can go on rejecting a good password, and pools must not wait hours because of that.
type service int

const (
	mainService service = iota
	tagService
)

// rejection is the last time that a password was rejected.
type rejection struct {
	at  time.Time
	by  service
	err error
	// mainPause doubles with the main service's rejections, and tagPause with those of either.
	mainPause, tagPause time.Duration
}

// pauseFor gives how long after the rejection the password may be sent to a service again.
func (r rejection) pauseFor(to service) time.Duration {
	switch {
	case to == tagService:
		return r.tagPause
	case r.by == tagService:
		return firstPause
	}
	return r.mainPause
}

func doubled(pause time.Duration) time.Duration { return min(max(2*pause, firstPause), lastPause) }

func newBrake(now func() time.Time) *brake {
	return &brake{now: now, turn: make(chan struct{}, 1), rejected: map[password]rejection{}, favored: map[password]bool{}}
}

// favor says that a password last worked, or that a person has just put it in a Secret.
// One that was rejected before goes back to the first pause.
func (b *brake) favor(p password) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if last, ok := b.rejected[p]; ok {
		last.mainPause, last.tagPause = firstPause, firstPause
		b.rejected[p] = last
	} else if p != b.accepted {
		b.favored[p] = true
	}
}

// guard runs login, unless that could help to lock the account.
func (b *brake) guard(ctx context.Context, p password, to service, login func() error) error {
	select {
	case b.turn <- struct{}{}:
		defer func() { <-b.turn }()
	case <-ctx.Done():
		return &providers.Error{Fault: providers.Unreachable, Err: errors.New("another login of this account has no answer yet")}
	}
	if _, err := b.mustWait(p, to); err != nil {
		return err
	}
	err := login()

	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case err == nil:
		b.accepted = p
		delete(b.rejected, p)
		delete(b.favored, p)
	case providers.FaultOf(err) == providers.LoginFailed:
		last := b.rejected[p]
		last.at, last.by, last.err, last.tagPause = b.now(), to, err, doubled(last.tagPause)
		if to == mainService {
			last.mainPause = doubled(last.mainPause)
		}
		b.rejected[p] = last
		delete(b.favored, p)
		if b.accepted == p {
			b.accepted = password{}
		}
	}
	return err
}

// mustWait says why p may not be sent now, and how long it is until that may change.
func (b *brake) mustWait(p password, to service) (time.Duration, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := b.now()
	// The password that works is never held back. While there is one, the last failure is kept for it.
	if p == b.accepted {
		return 0, nil
	}
	room, refusal := roomForUnknown, error(&providers.Error{Fault: providers.Unreachable, Err: errNotTried})
	if last, wasRejected := b.rejected[p]; wasRejected {
		if wait := last.at.Add(last.pauseFor(to)).Sub(now); wait > 0 {
			return wait, last.err
		}
		room, refusal = roomForRejected, last.err
	} else if b.favored[p] && b.accepted == (password{}) {
		room = roomForFavored
	}

	recent, wait := 0, lockoutWindow
	for _, r := range b.rejected {
		if left := r.at.Add(lockoutWindow).Sub(now); left > 0 {
			recent, wait = recent+1, min(wait, left)
		}
	}
	if recent >= room {
		return wait, refusal
	}
	return 0, nil
}

// idle forgets old rejections, and says whether none is left.
func (b *brake) idle() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.rejected, func(_ password, r rejection) bool { return b.now().Sub(r.at) > 2*r.tagPause })
	return len(b.rejected) == 0
}
