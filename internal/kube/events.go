package kube

import (
	"fmt"
	"hash/fnv"
	"strings"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

// maxNote is the longest note that the API server accepts, in bytes.
const maxNote = 1024

// Events sends events without waiting for them.
type Events struct{ recorder events.EventRecorder }

// NewEvents sends through the recorder.
func NewEvents(recorder events.EventRecorder) *Events { return &Events{recorder} }

// Normal tells of something that was done.
func (e *Events) Normal(obj runtime.Object, reason api.Reason, message string) {
	e.send(obj, core.EventTypeNormal, reason, message)
}

// Warning tells of something that a person should look at.
func (e *Events) Warning(obj runtime.Object, reason api.Reason, message string) {
	e.send(obj, core.EventTypeWarning, reason, message)
}

func (e *Events) send(obj runtime.Object, eventType string, reason api.Reason, message string) {
	// The recorder counts an event as a repeat, and drops its note, if all else is equal.
	// With a digest of the note in the action, only true repeats are.
	digest := fnv.New32a()
	_, _ = digest.Write([]byte(message))
	e.recorder.Eventf(obj, nil, eventType, string(reason), fmt.Sprintf("Reconcile-%08x", digest.Sum32()), "%s", cut(message))
}

func cut(note string) string {
	const mark = "..."
	if note = strings.ToValidUTF8(note, "?"); len(note) <= maxNote {
		return note
	}
	return strings.ToValidUTF8(note[:maxNote-len(mark)], "") + mark
}
