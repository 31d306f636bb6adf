package vsphere

import (
	"context"
	"sync"
	"time"

	"github.com/poolwright/poolwright/providers"
)

// longestShareWait bounds the wait for the read before, so that sharing delays no move by much, even if that read hangs.
const longestShareWait = 10 * time.Millisecond

// sharedReads lets the reads of single VMs that come while one is in flight go to vCenter together. Each move follows such a
// read, so this spares a large restore a third of its requests. Nobody joins a read that was already sent, so each answer is fresh.
type sharedReads struct {
	mu sync.Mutex
	// gathering has not been sent yet, and last is the read before it.
	gathering, last *sharedRead
}

type sharedRead struct {
	ids []providers.ID
	// done is closed once vms and err are set.
	done chan struct{}
	vms  map[providers.ID]providers.VM
	err  error
}

type vmReadFunc func([]providers.ID) (map[providers.ID]providers.VM, error)

// read gives an empty map for a VM that is gone.
func (s *sharedReads) read(ctx context.Context, id providers.ID, send vmReadFunc) (map[providers.ID]providers.VM, error) {
	shared := s.join(id, send)
	select {
	case <-ctx.Done():
		return nil, classify(ctx.Err(), false)
	case <-shared.done:
	}
	if shared.err != nil {
		return nil, shared.err
	}
	own := map[providers.ID]providers.VM{}
	if vm, exists := shared.vms[id]; exists {
		own[id] = vm
	}
	return own, nil
}

func (s *sharedReads) join(id providers.ID, send vmReadFunc) *sharedRead {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.gathering == nil {
		s.gathering = &sharedRead{done: make(chan struct{})}
		go s.sendAfter(s.last, s.gathering, send)
	}
	s.gathering.ids = append(s.gathering.ids, id)
	return s.gathering
}

func (s *sharedReads) sendAfter(before, shared *sharedRead, send vmReadFunc) {
	defer close(shared.done)
	if before != nil {
		select {
		case <-before.done:
		case <-time.After(longestShareWait):
		}
	}
	s.mu.Lock()
	s.gathering, s.last = nil, shared
	s.mu.Unlock()
	shared.vms, shared.err = send(shared.ids)
}
