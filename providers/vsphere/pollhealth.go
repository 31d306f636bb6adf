package vsphere

import (
	"sync"
	"time"

	"github.com/poolwright/poolwright/providers"
)

// toleratedMisses is how many polls in a row may fail before what they last brought counts as unknown.
const toleratedMisses = 2

// pollHealth remembers whether a poll keeps failing, so that old answers do not pass for current ones.
type pollHealth struct {
	mu       sync.Mutex
	misses   int
	last     error
	failedAt time.Time
}

// note takes the outcome of a poll, and tells the inventory's listeners when answers stop or start being trusted.
func (h *pollHealth) note(inv *inventory, err error) {
	h.mu.Lock()
	wasStale := h.misses > toleratedMisses
	h.misses, h.last, h.failedAt = h.misses+1, err, time.Now()
	if err == nil {
		h.misses = 0
	}
	isStale := h.misses > toleratedMisses
	h.mu.Unlock()
	if wasStale != isStale {
		inv.onChange(providers.Change{All: true})
	}
}

// doubt says why an answer that was read at that time cannot be trusted, and is nil if it can.
func (h *pollHealth) doubt(read time.Time) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.misses <= toleratedMisses || read.After(h.failedAt) {
		return nil
	}
	fault := classify(h.last, false).Fault
	if fault == providers.NotFound {
		fault = providers.Unreachable // NotFound would say that the thing asked about is absent.
	}
	return failure(fault, "several polls in a row have failed: %v", h.last)
}
