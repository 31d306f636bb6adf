package vsphere

import (
	"sync"
	"time"
)

const (
	// longPoll is below the idle limit of common proxies.
	longPoll = 30 * time.Second
	// shortestPoll is the least that vCenter can be asked to wait for news.
	shortestPoll = time.Second
	// shortenedFor is how long a shortened poll lasts before the full length is tried again, as the cause may have gone.
	shortenedFor = time.Hour
)

// pollLength fits the watch's long poll to a proxy that cuts idle requests. Each cut costs a reload of the inventory.
type pollLength struct {
	mu sync.Mutex
	// lastCut is how long the poll had waited when it was last cut. It is zero once a longer wait has been answered.
	lastCut     time.Duration
	shortened   time.Duration
	shortenedAt time.Time
}

// fit gives the part of a wait that can be expected to get through.
func (p *pollLength) fit(wait time.Duration) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.shortenedAt) < shortenedFor {
		return min(wait, p.shortened)
	}
	return wait
}

// answered notes a poll that came back after waiting so long.
func (p *pollLength) answered(waited time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if waited >= p.lastCut {
		p.lastCut = 0
	}
}

// cut notes a poll that broke after waiting so long. One break may be anything, so it takes two to shorten the poll.
func (p *pollLength) cut(waited time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case waited <= shortestPoll:
	case p.lastCut == 0:
		p.lastCut = waited
	default:
		p.shortened, p.shortenedAt = max(shortestPoll, max(waited, p.lastCut)*2/3), time.Now()
		p.lastCut = 0
	}
}
