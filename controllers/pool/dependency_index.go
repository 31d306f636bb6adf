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
	// debounce delays a pass for news that comes in bursts and wakes many Pools, so that each is woken once.
	debounce = 200 * time.Millisecond
	// debounceChildren does the same for a parent's count of children.
	debounceChildren = time.Second
	// debounceFallen does the same for the pool that displaced VMs are in.
	debounceFallen = 500 * time.Millisecond
)

// workQueue is the part of the controller's queue that the index uses.
type workQueue interface {
	AddWithOpts(priorityqueue.AddOpts, ...reconcile.Request)
}

// dependencyIndex turns a change into passes for just the Pools whose last observation depended on it.
type dependencyIndex struct {
	mu    sync.Mutex
	queue workQueue
	// dependencies and dependents are the two directions of one relation.
	dependencies map[client.ObjectKey][]dependency
	dependents   map[dependency]map[*client.ObjectKey]struct{}
	// names gives each Pool's name one address, which its entries in dependents share to save memory.
	names map[client.ObjectKey]*client.ObjectKey
	// removed has, for each Pool that depended on it, the last pool that had VMs when the watch saw it go.
	removed map[client.ObjectKey]removal
	// running has the Pools whose pass is under way. The value says that vCenter has had news since their last observation.
	running map[client.ObjectKey]bool
	// gathering has the dependencies whose news is being gathered, to be told once.
	gathering map[dependency]bool
}

// removal is a pool as it last was. Its ids hold only on the connection that saw it: a Pool can be pointed at another server.
type removal struct {
	conn *connect.Conn
	pool *providers.Pool
}

func newDependencyIndex() *dependencyIndex {
	return &dependencyIndex{
		dependencies: map[client.ObjectKey][]dependency{}, dependents: map[dependency]map[*client.ObjectKey]struct{}{},
		names: map[client.ObjectKey]*client.ObjectKey{}, removed: map[client.ObjectKey]removal{},
		running: map[client.ObjectKey]bool{}, gathering: map[dependency]bool{},
	}
}

// start comes before the first pass, and so before any subscription.
func (x *dependencyIndex) start(queue workQueue) { x.queue = queue }

func (x *dependencyIndex) wake(name client.ObjectKey) {
	x.queue.AddWithOpts(priorityqueue.AddOpts{}, reconcile.Request{NamespacedName: name})
}

func (x *dependencyIndex) wakeAtLowPriority(name client.ObjectKey) {
	x.queue.AddWithOpts(priorityqueue.AddOpts{Priority: new(handler.LowPriority)}, reconcile.Request{NamespacedName: name})
}

// beginRound comes before each observation of a pass. That observation covers all news so far, so a pass is not woken again
// by its own writes.
func (x *dependencyIndex) beginRound(name client.ObjectKey) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.running[name] = false
}

// endPass brings another pass if news came after the last observation of this one.
func (x *dependencyIndex) endPass(name client.ObjectKey) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if hasNews := x.running[name]; hasNews {
		x.wake(name)
	}
	delete(x.running, name)
}

// subscribe replaces a Pool's dependencies, and says whether any is new.
func (x *dependencyIndex) subscribe(name client.ObjectKey, dependencies []dependency) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.dependencies[name] = slices.DeleteFunc(x.dependencies[name], func(d dependency) bool {
		if slices.Contains(dependencies, d) {
			return false
		}
		delete(x.dependents[d], x.names[name])
		if len(x.dependents[d]) == 0 {
			delete(x.dependents, d)
		}
		return true
	})
	return x.add(name, dependencies)
}

// extend adds to a Pool's dependencies, and says whether any is new.
func (x *dependencyIndex) extend(name client.ObjectKey, dependencies []dependency) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.add(name, dependencies)
}

func (x *dependencyIndex) add(name client.ObjectKey, dependencies []dependency) (gained bool) {
	for _, d := range dependencies {
		if slices.Contains(x.dependencies[name], d) {
			continue
		}
		if x.names[name] == nil {
			x.names[name] = new(name)
		}
		if x.dependents[d] == nil {
			x.dependents[d] = map[*client.ObjectKey]struct{}{}
		}
		x.dependents[d][x.names[name]] = struct{}{}
		x.dependencies[name], gained = append(x.dependencies[name], d), true
	}
	return gained
}

func (x *dependencyIndex) forget(name client.ObjectKey) {
	x.subscribe(name, nil)
	x.mu.Lock()
	defer x.mu.Unlock()
	delete(x.dependencies, name)
	delete(x.names, name)
	delete(x.removed, name)
}

// lastVMs is how many VMs the Pool's pool had when it was removed, which status may not have caught.
func (x *dependencyIndex) lastVMs(name client.ObjectKey, id string) int32 {
	x.mu.Lock()
	defer x.mu.Unlock()
	if pool := x.removed[name].pool; pool != nil && string(pool.ID) == id {
		return int32(len(pool.VMs)) //nolint:gosec // vCenter's maximums are far lower.
	}
	return 0
}

// onObject wakes the Pools that read a Kubernetes object.
func (x *dependencyIndex) onObject() handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
		x.mu.Lock()
		defer x.mu.Unlock()
		var requests []reconcile.Request
		for name := range x.dependents[dependencyOn(obj, client.ObjectKeyFromObject(obj))] {
			requests = append(requests, reconcile.Request{NamespacedName: *name})
		}
		return requests
	})
}

// notify brings a pass for each Pool that has the dependency. The caller has the mutex.
func (x *dependencyIndex) notify(d dependency, after time.Duration) {
	var requests []reconcile.Request
	for name := range x.dependents[d] {
		// A running pass may yet observe the change, and then needs no other. Debounced news is queued regardless: no
		// observation shows freed room.
		if _, running := x.running[*name]; running && after == 0 {
			x.running[*name] = true
		} else {
			requests = append(requests, reconcile.Request{NamespacedName: *name})
		}
	}
	if len(requests) > 0 {
		x.queue.AddWithOpts(priorityqueue.AddOpts{After: after}, requests...)
	}
}

// notifyOnce is notify for news that may come hundreds of times a second and concerns hundreds of Pools, as each VM that
// leaves a root after DRS was off does. Even to queue them all each time would take most of a core. The caller has the mutex.
func (x *dependencyIndex) notifyOnce(d dependency, after time.Duration) {
	if len(x.dependents[d]) == 0 || x.gathering[d] {
		return
	}
	x.gathering[d] = true
	time.AfterFunc(after, func() {
		x.mu.Lock()
		defer x.mu.Unlock()
		delete(x.gathering, d)
		for name := range x.dependents[d] {
			x.wake(*name)
		}
	})
}

// onChange wakes the Pools that a change to a pool in vCenter concerns.
func (x *dependencyIndex) onChange(conn *connect.Conn, change providers.Change) {
	x.mu.Lock()
	defer x.mu.Unlock()
	wake := func(after time.Duration, t topic, subject providers.ID, name string) {
		x.notify(dependency{t, conn, string(subject), name}, after)
	}
	if change.Folder != "" {
		wake(0, topicFolder, change.Folder, "")
		wake(debounce, topicFolder, anyFolder, "")
		return
	}
	was, is := change.Before, change.After
	reshaped := was == nil || is == nil || was.Name != is.Name || was.Parent != is.Parent
	if !reshaped && onlyChildrenChanged(*was, *is) {
		wake(debounceChildren, topicPool, is.ID, "")
		return
	}
	for _, pool := range []*providers.Pool{was, is} {
		if pool == nil {
			continue
		}
		wake(0, topicPool, pool.ID, "")
		x.notifyOnce(dependency{topicFellTo, conn, string(pool.ID), ""}, debounceFallen)
		wake(0, topicName, pool.Parent, pool.Name)
		wake(0, topicMark, "", pool.Owner)
		if reshaped || was.Paused != is.Paused || was.Owner != is.Owner {
			wake(0, topicAncestor, pool.ID, "")
		}
		if reshaped {
			wake(debounce, topicTree, "", "")
		}
	}
	if was == nil {
		return
	}
	mayFreeRoom := is == nil || was.Parent != is.Parent || was.Settings != is.Settings || len(was.VMs) > len(is.VMs)
	if mayFreeRoom {
		wake(debounce, topicRoom, was.Cluster, "")
	}
	if is == nil && len(was.VMs) > 0 {
		for name := range x.dependents[dependency{topicPool, conn, string(was.ID), ""}] {
			x.removed[*name] = removal{conn, was}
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
