package controllerenv

import (
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// hangingVCenters is how many vCenters can take up their whole share of a controller's workers before those run out.
const hangingVCenters = 16

// WorkerLimiter caps the passes that work on one vCenter, so that one that hangs cannot take all of a controller's workers.
// Nothing blocks on it. An object that finds its vCenter full ends its pass and waits in line, and is woken once a place
// has been handed to it.
type WorkerLimiter struct {
	perVCenter int
	wake       func(client.ObjectKey)

	mu    sync.Mutex
	lines map[string]*line
	// admitted has the objects that have a place, and waiting those that are in line for one.
	admitted map[client.ObjectKey]*line
	waiting  map[client.ObjectKey]waiter
}

// line is the objects of one vCenter. Those that were edited and all others wait in two queues that take turns, so that
// neither a resync nor a large apply keeps the other waiting.
type line struct {
	address  string
	admitted int
	// queues may have stale entries: one counts only while WorkerLimiter.waiting agrees.
	queues [2][]client.ObjectKey
	// turn is the queue that was served last.
	turn int
}

// editedQueue is the index in line.queues of the objects that were edited.
const editedQueue = 1

type waiter struct {
	line  *line
	queue int
}

// NewWorkerLimiter gives a limiter that calls wake to put an object back on the controller's queue. Wake must not block.
func NewWorkerLimiter(perVCenter int, wake func(client.ObjectKey)) *WorkerLimiter {
	return &WorkerLimiter{
		perVCenter: perVCenter, wake: wake,
		lines: map[string]*line{}, admitted: map[client.ObjectKey]*line{}, waiting: map[client.ObjectKey]waiter{},
	}
}

// Workers is the MaxConcurrentReconciles that the controller needs.
func (w *WorkerLimiter) Workers() int { return hangingVCenters * w.perVCenter }

// Enter admits an object to the vCenter at an address, or puts it in line and gives false.
func (w *WorkerLimiter) Enter(address string, name client.ObjectKey, edited bool) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if l := w.admitted[name]; l != nil && l.address == address {
		return true
	}
	w.handOn(name)
	l := w.lines[address]
	if l == nil {
		l = &line{address: address}
		w.lines[address] = l
	}
	if l.admitted < w.perVCenter {
		l.admitted++
		w.admitted[name] = l
		delete(w.waiting, name)
		return true
	}
	next := waiter{line: l}
	if edited {
		next.queue = editedQueue
	}
	if w.waiting[name] != next {
		w.waiting[name] = next
		l.queues[next.queue] = append(l.queues[next.queue], name)
	}
	return false
}

// Leave must end every pass, even one that never called Enter: a place may have been handed to an object that no longer
// wants it.
func (w *WorkerLimiter) Leave(name client.ObjectKey) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.handOn(name)
}

// handOn gives an object's place, if it has one, to the next in line.
func (w *WorkerLimiter) handOn(name client.ObjectKey) {
	l := w.admitted[name]
	if l == nil {
		return
	}
	delete(w.admitted, name)
	for len(l.queues[0])+len(l.queues[1]) > 0 {
		if other := 1 - l.turn; len(l.queues[other]) > 0 {
			l.turn = other
		}
		next := l.queues[l.turn][0]
		l.queues[l.turn] = l.queues[l.turn][1:]
		if w.waiting[next] == (waiter{l, l.turn}) {
			delete(w.waiting, next)
			w.admitted[next] = l
			w.wake(next)
			return
		}
	}
	l.admitted--
	if l.admitted == 0 {
		delete(w.lines, l.address)
	}
}
