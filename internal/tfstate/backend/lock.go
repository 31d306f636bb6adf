package backend

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/google/uuid"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
)

const (
	// abandonedAfter is well past timeout, so a lock of ours that is this old has no live holder.
	abandonedAfter = 4 * timeout
	unlockTimeout  = 10 * time.Second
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
	if holder, ok := errors.AsType[*heldError](err); ok && holder.Who != b.who {
		return nil
	}
	return b.explain(err)
}

func (b *Backend) locked(ctx context.Context, work func() error) error {
	ours := lockInfo{ID: uuid.NewString(), Operation: "mirror Pools", Who: b.who, Created: time.Now().UTC()}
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
		case holder.Who == b.who && time.Since(holder.Created) > abandonedAfter:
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
		"The state is locked by %.100q, with the lock ID %.64q. "+
			"It is written once the lock is released; if that run has died, use `tofu force-unlock`.",
		e.Who, e.ID)
}
