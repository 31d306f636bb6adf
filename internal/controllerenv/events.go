package controllerenv

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"
	core "k8s.io/api/core/v1"
	events "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	recordutil "k8s.io/client-go/tools/record/util"
	"k8s.io/client-go/tools/reference"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

const (
	// maxNote is the longest note that the API server accepts, in bytes.
	maxNote = 1024
	// maxQueued bounds the memory that events take while the API server is slow.
	maxQueued   = 30_000
	senders     = 2
	sendTimeout = 10 * time.Second
	// An event costs the API server about a third of what the write that it tells of did. So while reconciles are under way,
	// Normal events past a first burst go at this rate, and the rest follow as soon as there is a lull.
	busyRate, busyBurst = 20, 100
	// mostHeldBack is how many events may wait for such a lull. It leaves them far from being dropped, and few enough to send
	// when the operator is told to stop.
	mostHeldBack = 2000
)

var sendBackoff = wait.Backoff{Steps: 4, Duration: 200 * time.Millisecond, Factor: 4, Jitter: 0.1}

// Events sends events in the background. It stands in for client-go's recorder, which drops
// the note of an event that is otherwise like an earlier one, and most of a large burst.
type Events struct {
	client  client.Client
	replica string
	log     logr.Logger
	// Warnings have a queue of their own, so that none waits behind Normal events that are held back.
	normal, warnings chan *event
	dropping         atomic.Bool
	// reconciles counts those under way.
	reconciles atomic.Int32
	whileBusy  *rate.Limiter

	closing chan struct{}
	cancel  context.CancelFunc
	senders sync.WaitGroup
}

type event struct {
	regarding       *core.ObjectReference
	at              time.Time
	eventType, note string
	reason          api.Reason
}

// NewEvents starts sending, in the name of a replica. Close it.
func NewEvents(c client.Client, replica string, log logr.Logger) *Events {
	ctx, cancel := context.WithCancel(context.Background())
	e := &Events{
		client: c, replica: replica, log: log, normal: make(chan *event, maxQueued), warnings: make(chan *event, maxQueued),
		whileBusy: rate.NewLimiter(busyRate, busyBurst), closing: make(chan struct{}), cancel: cancel,
	}
	for range senders {
		e.senders.Go(func() { e.drain(ctx, e.normal) })
		e.senders.Go(func() { e.drain(ctx, e.warnings) })
	}
	return e
}

// Normal tells of something that was done.
func (e *Events) Normal(obj runtime.Object, reason api.Reason, message string) {
	e.add(obj, core.EventTypeNormal, reason, message)
}

// Warning tells of something that a person should look at.
func (e *Events) Warning(obj runtime.Object, reason api.Reason, message string) {
	e.add(obj, core.EventTypeWarning, reason, message)
}

// Close sends what is queued, for as long as ctx lasts.
func (e *Events) Close(ctx context.Context) {
	defer e.cancel()
	defer context.AfterFunc(ctx, e.cancel)()
	close(e.closing)
	e.senders.Wait()
}

func (e *Events) add(obj runtime.Object, eventType string, reason api.Reason, message string) {
	regarding, err := reference.GetReference(e.client.Scheme(), obj)
	if err != nil {
		e.log.Error(err, "Could not name the object of an event", "reason", reason)
		return
	}
	queue := e.normal
	if eventType == core.EventTypeWarning {
		queue = e.warnings
	}
	select {
	case queue <- &event{regarding: regarding, at: time.Now(), eventType: eventType, reason: reason, note: shorten(message)}:
	default:
		if !e.dropping.Swap(true) {
			e.log.Info("Dropping events until the API server catches up", "queued", maxQueued)
		}
	}
}

func (e *Events) drain(ctx context.Context, queue chan *event) {
	for ctx.Err() == nil {
		select {
		case next := <-queue:
			if queue == e.normal {
				e.awaitTurn()
			}
			e.send(ctx, next)
		case <-e.closing:
			if len(queue) == 0 {
				return
			}
		}
		if len(e.normal)+len(e.warnings) == 0 {
			e.dropping.Store(false)
		}
	}
}

// giveWay limits the rate of Normal events until the reconcile that calls it is done.
func (e *Events) giveWay() (done func()) {
	e.reconciles.Add(1)
	return func() { e.reconciles.Add(-1) }
}

func (e *Events) awaitTurn() {
	for e.reconciles.Load() > 0 && len(e.normal) < mostHeldBack && !e.whileBusy.Allow() {
		select {
		case <-e.closing:
			return
		case <-time.After(time.Second / busyRate):
		}
	}
}

func (e *Events) send(ctx context.Context, next *event) {
	// These errors need neither a retry nor a log line. A namespace that is gone or being deleted takes no events,
	// and AlreadyExists means that an earlier try arrived although its reply did not.
	harmless := func(err error) bool {
		return ctx.Err() != nil || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) ||
			apierrors.HasStatusCause(err, core.NamespaceTerminatingCause)
	}
	worthRetrying := func(err error) bool {
		return !harmless(err) && !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err)
	}
	err := retry.OnError(sendBackoff, worthRetrying, func() error {
		ctx, cancel := context.WithTimeout(ctx, sendTimeout)
		defer cancel()
		return e.client.Create(ctx, &events.Event{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: cmp.Or(next.regarding.Namespace, metav1.NamespaceDefault),
				Name:      recordutil.GenerateEventName(next.regarding.Name, next.at.UnixNano()),
			},
			EventTime: metav1.NewMicroTime(next.at), Regarding: *next.regarding,
			ReportingController: "poolwright", ReportingInstance: e.replica, Action: "Reconcile",
			Type: next.eventType, Reason: string(next.reason), Note: next.note,
		})
	})
	if err != nil && !harmless(err) {
		e.log.Error(err, "Could not send an event",
			"reason", next.reason, "namespace", next.regarding.Namespace, "name", next.regarding.Name)
	}
}

func shorten(note string) string {
	const mark = "..."
	if note = strings.ToValidUTF8(note, "?"); len(note) <= maxNote {
		return note
	}
	return strings.ToValidUTF8(note[:maxNote-len(mark)], "") + mark
}
