package placement

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
)

const (
	// gatherDelay lets Pools that are applied together be sorted together, on one reading.
	gatherDelay = 200 * time.Millisecond
	// requeueDelay keeps a busy vCenter from being read again for each of its changes.
	requeueDelay = time.Second
)

// queueKey names a queue: the Pools that wait for one vCenter and, if policy is set, for some of that policy's extenders.
type queueKey struct {
	vcenter   string
	policy    types.NamespacedName
	extenders string
}

// passResult is what a pass over a queue leaves to do.
type passResult struct {
	// empty says that the queue had no Pool.
	empty bool
	// again is when to pass again with no other cause. Zero is never.
	again time.Duration
}

func (r *passResult) within(d time.Duration) {
	if d > 0 && (r.again == 0 || d < r.again) {
		r.again = d
	}
}

// queues runs the passes of each queue one at a time, and those of different queues side by side. It starts a goroutine
// for each, because extenders that hang could take all the workers of an ordinary controller.
type queues struct {
	pass func(context.Context, queueKey) (passResult, error)
	// pending has the queues that are due for a pass.
	pending workqueue.TypedRateLimitingInterface[queueKey]

	mu sync.Mutex
	// occupied has the queues that had Pools at their last pass.
	occupied map[queueKey]bool
}

func newQueues(pass func(context.Context, queueKey) (passResult, error)) *queues {
	limiter := workqueue.NewTypedItemExponentialFailureRateLimiter[queueKey](gatherDelay, time.Minute)
	return &queues{pass: pass, pending: workqueue.NewTypedRateLimitingQueue(limiter), occupied: map[queueKey]bool{}}
}

// add asks for a pass over a queue that has a Pool.
func (q *queues) add(which queueKey) { q.pending.AddAfter(which, gatherDelay) }

// requeueAll asks for a pass over each occupied queue of a vCenter, or of all for "".
func (q *queues) requeueAll(vcenter string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for which := range q.occupied {
		if vcenter == "" || which.vcenter == vcenter {
			q.pending.AddAfter(which, requeueDelay)
		}
	}
}

// Start implements manager.Runnable, and so runs on the leader only.
func (q *queues) Start(ctx context.Context) error {
	context.AfterFunc(ctx, q.pending.ShutDown)
	var running sync.WaitGroup
	defer running.Wait()
	for {
		which, stopped := q.pending.Get()
		if stopped {
			return nil
		}
		running.Go(func() { q.run(ctx, which) })
	}
}

func (q *queues) run(ctx context.Context, which queueKey) {
	defer q.pending.Done(which)
	log := ctrl.Log.WithName("placement").WithValues("vcenter", which.vcenter)
	q.occupy(which, true)
	result, err := q.guarded(ctrl.LoggerInto(ctx, log), which)
	switch {
	case ctx.Err() != nil:
		return
	case err != nil:
		log.Error(err, "Could not finish a pass")
		q.pending.AddRateLimited(which)
		return
	case result.again > 0:
		q.pending.AddAfter(which, result.again)
	}
	q.pending.Forget(which)
	q.occupy(which, !result.empty)
}

// guarded keeps a panic over one Pool from ending the operator, as a controller does.
func (q *queues) guarded(ctx context.Context, which queueKey) (result passResult, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("panic: %v\n%s", r, debug.Stack())
		}
	}()
	return q.pass(ctx, which)
}

func (q *queues) occupy(which queueKey, occupied bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if occupied {
		q.occupied[which] = true
	} else {
		delete(q.occupied, which)
	}
}
