package backend

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/google/uuid"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
)

const (
	// abandonedAfter is well past timeout, so a lock of ours that is this old has no live holder.
	abandonedAfter = 4 * timeout
	unlockTimeout  = 10 * time.Second
	// leaseTime is for the locks that run out by themselves. It outlasts timeout and unlockTimeout together.
	leaseTime = time.Minute
	// Another writer is often done at once, so a few tries spare the Pools a passing StateLocked.
	lockTries = 3
	lockPause = 200 * time.Millisecond
)

// lockInfo is what Terraform stores in a lock, and shows to whoever finds it taken.
type lockInfo struct {
	ID        string
	Operation string
	Info      string
	Who       string
	Version   string
	Created   time.Time
	Path      string

	// unlockID is what force-unlock asks for, where that is not ID.
	unlockID string
}

func (l lockInfo) json() []byte {
	data, _ := json.Marshal(l) // strings, and a time that is ours or was read from JSON
	return data
}

// readHolder never gives nil: a lock whose info cannot be read is still taken.
func readHolder(r io.Reader) *lockInfo {
	var holder lockInfo
	if json.NewDecoder(io.LimitReader(r, 64<<10)).Decode(&holder) != nil {
		return &lockInfo{}
	}
	return &holder
}

// Sweep removes a lock that this instance left behind when it was killed or cut off. It
// fails with StateLocked while such a lock is too young for that, and ignores anyone else's.
func (b *Backend) Sweep(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := b.locked(ctx, func() error { return nil })
	if holder, ok := errors.AsType[*heldError](err); ok && !b.isOurs(holder.lockInfo) {
		return nil
	}
	return b.explain(err)
}

func (b *Backend) who() string        { return "poolwright@" + b.instance }
func (b *Backend) lockPrefix() string { return "poolwright-" + b.instance + "-" }

// isOurs goes by the ID, since GitLab replaces Who with its own user. It also goes by Who, for the back ends
// that dictate the ID, and for the locks of earlier releases, whose ID is a bare UUID.
func (b *Backend) isOurs(lock lockInfo) bool {
	random, named := strings.CutPrefix(lock.ID, b.lockPrefix())
	// Without the UUID, the instance "a" would take the locks of the instance "a-b" for its own.
	namedInID := named && len(random) == len(uuid.Nil.String())
	// To GitLab, an unlock with no ID means whoever holds the lock.
	return lock.ID != "" && (namedInID || lock.Who == b.who())
}

func (b *Backend) locked(ctx context.Context, work func() error) error {
	ours := lockInfo{ID: b.lockPrefix() + uuid.NewString(), Operation: "mirror Pools", Who: b.who(), Created: time.Now().UTC()}
	if err := b.acquire(ctx, ours); err != nil {
		return err
	}
	err := work()
	// Also at shutdown and past the deadline: a lock that is left behind stops people.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), unlockTimeout)
	defer cancel()
	if unlockErr := b.store.unlock(ctx, ours); err == nil {
		return unlockErr
	}
	return err
}

func (b *Backend) acquire(ctx context.Context, ours lockInfo) error {
	for try := 1; ; try++ {
		holder, err := b.store.lock(ctx, ours)
		switch {
		case err != nil:
			return err
		case holder == nil, holder.ID == ours.ID: // the client repeated a request whose reply was lost
			return nil
		case try == lockTries:
			return &heldError{*holder}
		case b.isOurs(*holder) && time.Since(holder.Created) > abandonedAfter:
			if err := b.store.unlock(ctx, *holder); err != nil {
				return err
			}
		default:
			time.Sleep(lockPause)
		}
	}
}

// heldError says that the lock is someone else's.
type heldError struct{ lockInfo }

func (e *heldError) Error() string { return e.Unwrap().Error() }

func (e *heldError) Unwrap() error {
	if e.ID == "" {
		return problem.New(api.ReasonStateLocked, "The state is locked by another client. It is written once the lock is released.")
	}
	return problem.New(api.ReasonStateLocked,
		"The state is locked by %.100q, with the lock ID %.255q. "+
			"It is written once the lock is released; if that run has died, use `tofu force-unlock`.",
		e.Who, cmp.Or(e.unlockID, e.ID))
}
