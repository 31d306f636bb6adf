package pool

import (
	"slices"
	"sync"

	"github.com/poolwright/poolwright/internal/pool/plan"
)

// locks keeps two passes from working on one name, and one from destroying the pool that another is creating in.
// A pass that cannot have a lock ends, releasing all that it has, and comes again. So there can be no deadlock.
type locks struct {
	mu sync.Mutex
	// holders counts the passes that share a place, or is exclusive.
	holders map[lockedPlace]int
}

const exclusive = -1

type lockedPlace struct {
	vCenter string
	plan.Place
}

func newLocks() *locks { return &locks{holders: map[lockedPlace]int{}} }

func (l *locks) try(vCenter string, lock plan.Lock) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	place := lockedPlace{vCenter, lock.Place}
	switch holders := l.holders[place]; {
	case lock.Shared && holders != exclusive:
		l.holders[place]++
	case holders == 0:
		l.holders[place] = exclusive
	default:
		return false
	}
	return true
}

func (l *locks) release(vCenter string, lock plan.Lock) {
	l.mu.Lock()
	defer l.mu.Unlock()
	place := lockedPlace{vCenter, lock.Place}
	l.holders[place]--
	if l.holders[place] <= 0 {
		delete(l.holders, place)
	}
}

// takenLock keeps the vCenter that a lock was taken on. A new login in the middle of a pass may reach another.
type takenLock struct {
	vCenter string
	plan.Lock
}

// lock takes those of the locks that the pass does not have yet, and says whether there were any.
func (p *pass) lock(wanted []plan.Lock) (gained bool, err error) {
	for _, lock := range wanted {
		taken := takenLock{p.conn.Server().UUID, lock}
		if slices.Contains(p.locked, taken) {
			continue
		}
		if !p.locks.try(taken.vCenter, lock) {
			return false, requeueAfter(soon)
		}
		p.locked, gained = append(p.locked, taken), true
	}
	return gained, nil
}

func (p *pass) unlock() {
	for _, taken := range p.locked {
		p.locks.release(taken.vCenter, taken.Lock)
	}
}
