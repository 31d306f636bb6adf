package pool

import (
	"context"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/vms"
	"github.com/poolwright/poolwright/providers"
)

// stopTimeout bounds the requests that end a watch.
const stopTimeout = 30 * time.Second

// vmWatches keeps a connection's VMs watched for just as long as a Pool on it has selectors.
type vmWatches struct {
	index *dependencyIndex

	mu     sync.Mutex
	byConn map[*connect.Conn]*vmWatch
	byPool map[client.ObjectKey]*connect.Conn
}

type vmWatch struct {
	providers.VMWatch
	selections map[client.ObjectKey]selection
}

// selection says which VMs concern one Pool.
type selection struct {
	selectors []api.VMSelector
	// hasTag is as of the Pool's last pass. It cannot go stale, because any change of a tag wakes every Pool.
	hasTag vms.HasTag
}

// anyTag stands in for the tags until a pass has read them.
func anyTag(providers.ID, string) bool { return true }

func newVMWatches(index *dependencyIndex) *vmWatches {
	return &vmWatches{index: index, byConn: map[*connect.Conn]*vmWatch{}, byPool: map[client.ObjectKey]*connect.Conn{}}
}

// use gives nil while the VMs are being loaded. The Pool is woken when they are, and when one changes that it may select.
func (w *vmWatches) use(name client.ObjectKey, conn *connect.Conn, selectors []api.VMSelector) providers.VMWatch {
	source, offered := providers.As[providers.VMs](conn)
	if !offered {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byPool[name] != conn {
		w.leave(name)
	}
	if w.byConn[conn] == nil {
		w.byConn[conn] = &vmWatch{
			VMWatch:    source.WatchVMs(func(before, after *providers.VM) { w.onVM(conn, before, after) }),
			selections: map[client.ObjectKey]selection{},
		}
	}
	watch := w.byConn[conn]
	w.byPool[name], watch.selections[name] = conn, selection{selectors, anyTag}
	select {
	case <-watch.Started():
		return watch.VMWatch
	default:
		return nil
	}
}

// noteTags narrows what wakes a Pool to the VMs that have its selectors' tags.
func (w *vmWatches) noteTags(name client.ObjectKey, hasTag vms.HasTag) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if watch := w.byConn[w.byPool[name]]; watch != nil && hasTag != nil {
		watch.selections[name] = selection{watch.selections[name].selectors, hasTag}
	}
}

func (w *vmWatches) release(name client.ObjectKey) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.leave(name)
}

func (w *vmWatches) leave(name client.ObjectKey) {
	conn := w.byPool[name]
	if conn == nil {
		return
	}
	watch := w.byConn[conn]
	delete(w.byPool, name)
	delete(watch.selections, name)
	if len(watch.selections) > 0 {
		return
	}
	delete(w.byConn, conn)
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
		defer cancel()
		watch.Stop(ctx)
	}()
}

// onVM wakes the Pools whose selectors a VM matches or has matched. With no VM it wakes them all.
func (w *vmWatches) onVM(conn *connect.Conn, before, after *providers.VM) {
	w.mu.Lock()
	defer w.mu.Unlock()
	watch := w.byConn[conn]
	if watch == nil {
		return
	}
	var requests []reconcile.Request
	for name, s := range watch.selections {
		matches := func(vm *providers.VM) bool { return vm != nil && vms.Matches(s.selectors, *vm, s.hasTag) }
		if before == nil && after == nil || matches(before) || matches(after) {
			requests = append(requests, reconcile.Request{NamespacedName: name})
		}
	}
	if len(requests) > 0 {
		w.index.queue.AddWithOpts(priorityqueue.AddOpts{After: debounce}, requests...)
	}
}

// onChange does the same for the VMs that have entered a pool, or moved with one. The two watches report in either order.
func (w *vmWatches) onChange(conn *connect.Conn, change providers.Change) {
	w.mu.Lock()
	watch := w.byConn[conn]
	w.mu.Unlock()
	was, is := change.Before, change.After
	if watch == nil || is == nil {
		return
	}
	if was != nil && was.Parent != is.Parent {
		w.onVM(conn, nil, nil)
		return
	}
	var before []providers.ID
	if was != nil {
		before = was.VMs
	}
	// Both lists are in order, so one walk along them finds the newcomers.
	for _, id := range is.VMs {
		for len(before) > 0 && before[0] < id {
			before = before[1:]
		}
		if wasThere := len(before) > 0 && before[0] == id; wasThere {
			continue
		}
		if vm, known := watch.VM(id); known {
			w.onVM(conn, nil, &vm)
		}
	}
}
