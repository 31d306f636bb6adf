package pool

import (
	"slices"
	"sync"

	"github.com/poolwright/poolwright/internal/pool/plan"
)

// holds keeps two passes from working on one name, and one from destroying the pool that
// another is creating in. Nobody waits for a hold, so no two can wait for each other.
type holds struct {
	mu sync.Mutex
	// holders counts those who share a place, and is exclusive for one who does not.
	holders map[heldPlace]int
}

const exclusive = -1

type heldPlace struct {
	vCenter string
	plan.Place
}

func newHolds() *holds { return &holds{holders: map[heldPlace]int{}} }

func (h *holds) try(vCenter string, hold plan.Hold) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	place := heldPlace{vCenter, hold.Place}
	switch holders := h.holders[place]; {
	case hold.Shared && holders != exclusive:
		h.holders[place]++
	case holders == 0:
		h.holders[place] = exclusive
	default:
		return false
	}
	return true
}

func (h *holds) release(vCenter string, hold plan.Hold) {
	h.mu.Lock()
	defer h.mu.Unlock()
	place := heldPlace{vCenter, hold.Place}
	if h.holders[place]--; h.holders[place] <= 0 {
		delete(h.holders, place)
	}
}

// hold takes what the pass does not hold yet, and says whether that was anything.
func (p *pass) hold(wanted []plan.Hold) (gained bool, err error) {
	for _, hold := range wanted {
		if slices.Contains(p.held, hold) {
			continue
		}
		if !p.holds.try(p.conn.Server().UUID, hold) {
			return false, later(soon)
		}
		p.held, gained = append(p.held, hold), true
	}
	return gained, nil
}

func (p *pass) letGo() {
	for _, hold := range p.held {
		p.holds.release(p.conn.Server().UUID, hold)
	}
}
