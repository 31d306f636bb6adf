package vms

import (
	"maps"
	"time"

	"github.com/poolwright/poolwright/providers"
)

const (
	// freeMoves of one VM are made at once. Further ones wait, twice as long each time, until calm has lasted.
	freeMoves   = 3
	firstWait   = time.Second
	longestWait = 5 * time.Minute
	calm        = 10 * time.Minute
)

// Backoff spaces out the attempts on each VM by itself, so that one which is refused, or fought over, holds up no other.
type Backoff map[providers.ID]attempts

type attempts struct {
	count     int
	notBefore time.Time
	cause     string
}

// Moved notes a move. If the VM has to be moved again and again, something is moving it back.
func (b Backoff) Moved(vm providers.ID, now time.Time) {
	b.note(vm, now, freeMoves, "something keeps moving it out, so moves of it are backing off")
}

// Refused notes an attempt that left the VM where it was. The cause completes "it stays, as ...".
func (b Backoff) Refused(vm providers.ID, now time.Time, cause string) { b.note(vm, now, 1, cause) }

func (b Backoff) note(vm providers.ID, now time.Time, free int, cause string) {
	a := attempts{count: b[vm].count + 1, notBefore: now, cause: cause}
	if a.count >= free {
		a.notBefore = now.Add(min(firstWait<<min(a.count-free, 20), longestWait))
	}
	b[vm] = a
}

// Wait is how long a VM must still be left alone, and why.
func (b Backoff) Wait(vm providers.ID, now time.Time) (time.Duration, string) {
	if a := b[vm]; a.notBefore.After(now) {
		return a.notBefore.Sub(now), a.cause
	}
	return 0, ""
}

// Expire forgets the VMs that have been calm for long.
func (b Backoff) Expire(now time.Time) {
	maps.DeleteFunc(b, func(_ providers.ID, a attempts) bool { return now.Sub(a.notBefore) > calm })
}
