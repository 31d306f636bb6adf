package pool

import (
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// slots caps the passes that work on one vCenter, so that one that hangs cannot take all the
// workers. A Pool that finds no slot gives its worker back, and is woken when one is handed to it.
type slots struct {
	size int
	wake func(client.ObjectKey)

	mu      sync.Mutex
	lines   map[string]*line
	holders map[client.ObjectKey]*line
	waiting map[client.ObjectKey]waiter
}

// line is one vCenter's slots. Edits and everything else wait in two queues that take
// turns, so that neither a resync nor a large apply keeps the other waiting.
type line struct {
	address string
	taken   int
	queues  [2][]client.ObjectKey
	turn    int
}

type waiter struct {
	line  *line
	queue int
}

func newSlots(size int, wake func(client.ObjectKey)) *slots {
	return &slots{
		size: size, wake: wake, lines: map[string]*line{}, holders: map[client.ObjectKey]*line{}, waiting: map[client.ObjectKey]waiter{},
	}
}

// enter gives the Pool a slot, or a place in line.
func (s *slots) enter(address string, name client.ObjectKey, edited bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l := s.holders[name]; l != nil && l.address == address {
		return true
	}
	s.free(name)
	l := s.lines[address]
	if l == nil {
		l = &line{address: address}
		s.lines[address] = l
	}
	if l.taken < s.size {
		l.taken++
		s.holders[name] = l
		delete(s.waiting, name)
		return true
	}
	w := waiter{line: l}
	if edited {
		w.queue = 1
	}
	if s.waiting[name] != w {
		s.waiting[name], l.queues[w.queue] = w, append(l.queues[w.queue], name)
	}
	return false
}

// leave ends every pass, as a slot may have been handed to a Pool that no longer wants it.
func (s *slots) leave(name client.ObjectKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.free(name)
}

func (s *slots) free(name client.ObjectKey) {
	l := s.holders[name]
	if l == nil {
		return
	}
	delete(s.holders, name)
	for len(l.queues[0])+len(l.queues[1]) > 0 {
		if len(l.queues[1-l.turn]) > 0 {
			l.turn = 1 - l.turn
		}
		next := l.queues[l.turn][0]
		l.queues[l.turn] = l.queues[l.turn][1:]
		if s.waiting[next] == (waiter{l, l.turn}) {
			delete(s.waiting, next)
			s.holders[next] = l
			s.wake(next)
			return
		}
	}
	if l.taken--; l.taken == 0 {
		delete(s.lines, l.address)
	}
}
