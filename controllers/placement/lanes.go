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
	// gather lets Pools that are applied together be sorted together, on one reading.
	gather = 200 * time.Millisecond
	// linger keeps a busy vCenter from being read again for each of its changes.
	linger = time.Second
)

// lane is the Pools that wait for one vCenter and, if policy is set, for some of that policy's extenders.
type lane struct {
	vcenter   string
	policy    types.NamespacedName
	extenders string
}

// passResult is what a pass over a lane leaves to do.
type passResult struct {
	// empty says that the lane had no Pool.
	empty bool
	// again is when to pass again with no other cause. Zero is never.
	again time.Duration
}

func (r *passResult) within(d time.Duration) {
	if d > 0 && (r.again == 0 || d < r.again) {
		r.again = d
	}
}

// lanes runs each lane's passes one at a time. Unlike a controller it has no fixed number
// of workers, all of which extenders that hang could take.
type lanes struct {
	pass  func(context.Context, lane) (passResult, error)
	queue workqueue.TypedRateLimitingInterface[lane]

	mu sync.Mutex
	// occupied has the lanes that had Pools at their last pass.
	occupied map[lane]bool
}

func newLanes(pass func(context.Context, lane) (passResult, error)) *lanes {
	limiter := workqueue.NewTypedItemExponentialFailureRateLimiter[lane](gather, time.Minute)
	return &lanes{pass: pass, queue: workqueue.NewTypedRateLimitingQueue(limiter), occupied: map[lane]bool{}}
}

// join asks for a pass over a lane that has a Pool.
func (l *lanes) join(which lane) { l.queue.AddAfter(which, gather) }

// stir asks for a pass over each occupied lane of a vCenter, or of all for "".
func (l *lanes) stir(vcenter string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for which := range l.occupied {
		if vcenter == "" || which.vcenter == vcenter {
			l.queue.AddAfter(which, linger)
		}
	}
}

// Start implements manager.Runnable, and so runs on the leader only.
func (l *lanes) Start(ctx context.Context) error {
	context.AfterFunc(ctx, l.queue.ShutDown)
	var running sync.WaitGroup
	defer running.Wait()
	for {
		which, stopped := l.queue.Get()
		if stopped {
			return nil
		}
		running.Go(func() { l.run(ctx, which) })
	}
}

func (l *lanes) run(ctx context.Context, which lane) {
	defer l.queue.Done(which)
	log := ctrl.Log.WithName("placement").WithValues("vcenter", which.vcenter)
	l.occupy(which, true)
	result, err := l.guarded(ctrl.LoggerInto(ctx, log), which)
	switch {
	case ctx.Err() != nil:
		return
	case err != nil:
		log.Error(err, "Could not finish a pass")
		l.queue.AddRateLimited(which)
		return
	case result.again > 0:
		l.queue.AddAfter(which, result.again)
	}
	l.queue.Forget(which)
	l.occupy(which, !result.empty)
}

// guarded keeps a panic over one Pool from ending the operator, as a controller does.
func (l *lanes) guarded(ctx context.Context, which lane) (result passResult, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("panic: %v\n%s", r, debug.Stack())
		}
	}()
	return l.pass(ctx, which)
}

func (l *lanes) occupy(which lane, occupied bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.occupied[which] = true; !occupied {
		delete(l.occupied, which)
	}
}
