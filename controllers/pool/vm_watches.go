package pool

import (
	"context"
	"slices"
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
	selectors map[client.ObjectKey][]api.VMSelector
}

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
			VMWatch:   source.WatchVMs(func(before, after *providers.VM) { w.onVM(conn, before, after) }),
			selectors: map[client.ObjectKey][]api.VMSelector{},
		}
	}
	watch := w.byConn[conn]
	w.byPool[name], watch.selectors[name] = conn, selectors
	select {
	case <-watch.Started():
		return watch.VMWatch
	default:
		return nil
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
	delete(watch.selectors, name)
	if len(watch.selectors) > 0 {
		return
	}
	delete(w.byConn, conn)
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
		defer cancel()
		watch.Stop(ctx)
	}()
}

// onVM wakes the Pools whose selectors a VM may match or have matched, whatever its tags are. With no VM it wakes them all.
func (w *vmWatches) onVM(conn *connect.Conn, before, after *providers.VM) {
	w.mu.Lock()
	defer w.mu.Unlock()
	watch := w.byConn[conn]
	if watch == nil {
		return
	}
	anyTag := func(providers.ID, string) bool { return true }
	var requests []reconcile.Request
	for name, selectors := range watch.selectors {
		matches := func(vm *providers.VM) bool { return vm != nil && vms.Matches(selectors, *vm, anyTag) }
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
	for _, id := range is.VMs {
		if was != nil {
			if _, wasThere := slices.BinarySearch(was.VMs, id); wasThere {
				continue
			}
		}
		if vm, known := watch.VM(id); known {
			w.onVM(conn, nil, &vm)
		}
	}
}
