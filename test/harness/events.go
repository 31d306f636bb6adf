package harness

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	core "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

// Event is what kubectl describe shows of one.
type Event struct {
	Type    string
	Reason  api.Reason
	Message string
}

// Events lists those about objects of this name and namespace, for Eventually and Consistently.
func (e *Env) Events(object client.Object) func() ([]Event, error) {
	return func() ([]Event, error) {
		var list core.EventList
		err := e.Client.List(context.Background(), &list,
			client.InNamespace(object.GetNamespace()), client.MatchingFields{"involvedObject.name": object.GetName()})
		events := make([]Event, len(list.Items))
		for i, event := range list.Items {
			events[i] = Event{Type: event.Type, Reason: api.Reason(event.Reason), Message: event.Message}
		}
		return events, err
	}
}

// AwaitEvent waits for an event that HaveEvent would match.
func (e *Env) AwaitEvent(object client.Object, reason api.Reason, phrases ...string) {
	GinkgoHelper()
	Eventually(e.Events(object)).Should(HaveEvent(reason, phrases...))
}

// HaveEvent matches a list in which one event has this reason, and each of the phrases in its message.
func HaveEvent(reason api.Reason, phrases ...string) types.GomegaMatcher {
	matchers := []types.GomegaMatcher{HavePrefix("%s: ", reason)}
	for _, phrase := range phrases {
		matchers = append(matchers, ContainSubstring("%s", phrase))
	}
	return ContainElement(WithTransform(func(e Event) string { return fmt.Sprintf("%s: %s", e.Reason, e.Message) }, And(matchers...)))
}
