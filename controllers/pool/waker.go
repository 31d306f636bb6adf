package pool

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/providers"
)

const (
	// gather lets a burst of changes that wakes many Pools wake each once.
	gather = 200 * time.Millisecond
	// gatherChildren does the same for a parent's count of children.
	gatherChildren = time.Second
)

// waker turns a change into passes for just the Pools whose last observation it touches.
type waker struct {
	mu          sync.Mutex
	queue       priorityqueue.PriorityQueue[reconcile.Request]
	interests   map[client.ObjectKey][]interest
	subscribers map[interest]map[*client.ObjectKey]struct{}
	// names gives each Pool's name one address, which the subscriptions share.
	names map[client.ObjectKey]*client.ObjectKey
	// removed is the last pool that held VMs when the watch saw it go, for each Pool that knew of it.
	removed map[client.ObjectKey]*providers.Pool
	// passing has the Pools whose pass is under way, and whether vCenter has had news since they last looked.
	passing map[client.ObjectKey]bool
}

func newWaker() *waker {
	return &waker{
		interests: map[client.ObjectKey][]interest{}, subscribers: map[interest]map[*client.ObjectKey]struct{}{},
		names: map[client.ObjectKey]*client.ObjectKey{}, removed: map[client.ObjectKey]*providers.Pool{},
		passing: map[client.ObjectKey]bool{},
	}
}

// start comes before the first pass, and so before any subscription.
func (w *waker) start(queue priorityqueue.PriorityQueue[reconcile.Request]) { w.queue = queue }

func (w *waker) now(name client.ObjectKey) { w.queue.Add(reconcile.Request{NamespacedName: name}) }

func (w *waker) eventually(name client.ObjectKey) {
	w.queue.AddWithOpts(priorityqueue.AddOpts{Priority: new(handler.LowPriority)}, reconcile.Request{NamespacedName: name})
}

// looking comes before each observation of a pass. That observation covers all news so far,
// so a pass is not woken again by its own writes.
func (w *waker) looking(name client.ObjectKey) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.passing[name] = false
}

// done ends a pass, and brings another if news came after its last observation.
func (w *waker) done(name client.ObjectKey) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.passing[name] {
		w.now(name)
	}
	delete(w.passing, name)
}

// subscribe replaces a Pool's interests, and says whether any is new.
func (w *waker) subscribe(name client.ObjectKey, interests []interest) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.interests[name] = slices.DeleteFunc(w.interests[name], func(i interest) bool {
		if slices.Contains(interests, i) {
			return false
		}
		if delete(w.subscribers[i], w.names[name]); len(w.subscribers[i]) == 0 {
			delete(w.subscribers, i)
		}
		return true
	})
	return w.add(name, interests)
}

// extend adds to a Pool's interests, and says whether any is new.
func (w *waker) extend(name client.ObjectKey, interests []interest) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.add(name, interests)
}

func (w *waker) add(name client.ObjectKey, interests []interest) (gained bool) {
	for _, i := range interests {
		if slices.Contains(w.interests[name], i) {
			continue
		}
		if w.names[name] == nil {
			w.names[name] = new(name)
		}
		if w.subscribers[i] == nil {
			w.subscribers[i] = map[*client.ObjectKey]struct{}{}
		}
		w.subscribers[i][w.names[name]] = struct{}{}
		w.interests[name], gained = append(w.interests[name], i), true
	}
	return gained
}

func (w *waker) forget(name client.ObjectKey) {
	w.subscribe(name, nil)
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.interests, name)
	delete(w.names, name)
	delete(w.removed, name)
}

// lastVMs is how many VMs the Pool's pool held when it was removed, which status may not have caught.
func (w *waker) lastVMs(name client.ObjectKey, id string) int32 {
	w.mu.Lock()
	defer w.mu.Unlock()
	if pool := w.removed[name]; pool != nil && string(pool.ID) == id {
		return int32(len(pool.VMs)) //nolint:gosec // vCenter's maximums are far lower.
	}
	return 0
}

func (w *waker) onObject() handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
		w.mu.Lock()
		defer w.mu.Unlock()
		return w.subscribed(interestIn(obj, client.ObjectKeyFromObject(obj)))
	})
}

func (w *waker) subscribed(i interest) []reconcile.Request {
	var requests []reconcile.Request
	for name := range w.subscribers[i] {
		requests = append(requests, reconcile.Request{NamespacedName: *name})
	}
	return requests
}

func (w *waker) onChange(conn *connect.Conn, change providers.Change) {
	w.mu.Lock()
	defer w.mu.Unlock()
	wake := func(after time.Duration, t topic, subject providers.ID, name string) {
		requests := slices.DeleteFunc(w.subscribed(interest{t, conn, string(subject), name}), func(r reconcile.Request) bool {
			// An observation tells nothing of room, so that news must still bring a pass.
			_, passing := w.passing[r.NamespacedName]
			if passing = passing && after == 0; passing {
				w.passing[r.NamespacedName] = true
			}
			return passing
		})
		if len(requests) > 0 {
			w.queue.AddWithOpts(priorityqueue.AddOpts{After: after}, requests...)
		}
	}
	was, is := change.Before, change.After
	reshaped := was == nil || is == nil || was.Name != is.Name || was.Parent != is.Parent
	for _, pool := range []*providers.Pool{was, is} {
		if pool == nil {
			continue
		}
		if !reshaped && onlyChildrenChanged(*was, *is) {
			wake(gatherChildren, topicPool, pool.ID, "")
			return
		}
		wake(0, topicPool, pool.ID, "")
		wake(0, topicName, pool.Parent, pool.Name)
		wake(0, topicMark, "", pool.Owner)
		if reshaped || was.Paused != is.Paused || was.Owner != is.Owner {
			wake(0, topicAncestor, pool.ID, "")
		}
		if reshaped {
			wake(gather, topicTree, "", "")
		}
	}
	if was != nil && (is == nil || was.Parent != is.Parent || was.Settings != is.Settings || len(was.VMs) > len(is.VMs)) {
		wake(gather, topicRoom, was.Cluster, "")
	}
	if was != nil && is == nil && len(was.VMs) > 0 {
		for name := range w.subscribers[interest{topicPool, conn, string(was.ID), ""}] {
			w.removed[*name] = was
		}
	}
}

// onlyChildrenChanged is false for a pool that has just become empty, as its deletion may be waiting.
func onlyChildrenChanged(was, is providers.Pool) bool {
	if len(was.Children) == len(is.Children) || is.Empty() {
		return false
	}
	was.Children = is.Children
	return reflect.DeepEqual(was, is)
}
