package harness

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/onsi/gomega/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kmapi "kmodules.xyz/client-go/api/v1"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

// BeReady matches an object of any of our kinds that is Ready as it is now written.
func BeReady() types.GomegaMatcher { return HaveReason(api.ReasonSynced) }

// HaveReason matches an object whose Ready condition speaks of its latest
// generation, has this reason, and has each of the phrases in its message.
func HaveReason(reason api.Reason, phrases ...string) types.GomegaMatcher {
	return statusMatcher{fmt.Sprintf("have the reason %s %q", reason, phrases), func(s summary) bool {
		ready := api.FindCondition(s.Status.Conditions, api.ConditionReady)
		return s.Status.ObservedGeneration == s.Metadata.Generation && ready != nil && ready.Reason == string(reason) &&
			(ready.Status == metav1.ConditionTrue) == (reason == api.ReasonSynced) && containsAll(ready.Message, phrases)
	}}
}

// HaveCondition matches an object with this condition, whose reason or message has each of the phrases.
func HaveCondition(t kmapi.ConditionType, want metav1.ConditionStatus, phrases ...string) types.GomegaMatcher {
	return statusMatcher{fmt.Sprintf("have %s=%s %q", t, want, phrases), func(s summary) bool {
		c := api.FindCondition(s.Status.Conditions, t)
		return c != nil && c.Status == want && containsAll(c.Reason+": "+c.Message, phrases)
	}}
}

// HavePhase matches an object in this phase.
func HavePhase(phase status.Status) types.GomegaMatcher {
	return statusMatcher{"have the phase " + string(phase), func(s summary) bool { return s.Status.Phase == phase }}
}

// Message is that of one of a Pool's conditions, or "".
func Message(pool *api.Pool, t kmapi.ConditionType) string {
	if c := api.FindCondition(pool.Status.Conditions, t); c != nil {
		return c.Message
	}
	return ""
}

func containsAll(text string, phrases []string) bool {
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			return false
		}
	}
	return true
}

// summary is what all our kinds have in common.
type summary struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Status   api.Summary       `json:"status"`
}

// summarize leaves empty what an object of another kind does not have in our shape.
func summarize(object client.Object) (s summary) {
	encoded, _ := json.Marshal(object)
	_ = json.Unmarshal(encoded, &s)
	return s
}

func (s summary) String() string {
	lines := []string{fmt.Sprintf("phase %q, at generation %d of %d", s.Status.Phase, s.Status.ObservedGeneration, s.Metadata.Generation)}
	for _, c := range s.Status.Conditions {
		lines = append(lines, fmt.Sprintf("%s=%s %s: %s", c.Type, c.Status, c.Reason, c.Message))
	}
	return strings.Join(lines, "\n    ")
}

// statusMatcher fails with the conditions, where Gomega would print the whole object.
type statusMatcher struct {
	want    string
	matches func(summary) bool
}

func (m statusMatcher) Match(actual any) (bool, error) {
	object, ok := actual.(client.Object)
	if !ok {
		return false, fmt.Errorf("got a %T, not a pointer to a Kubernetes object", actual)
	}
	return m.matches(summarize(object)), nil
}

func (m statusMatcher) FailureMessage(actual any) string { return m.explain(actual, "to") }

func (m statusMatcher) NegatedFailureMessage(actual any) string { return m.explain(actual, "not to") }

func (m statusMatcher) explain(actual any, to string) string {
	s := summarize(actual.(client.Object))
	return fmt.Sprintf("Expected %s %s %s. It has %s", s.Metadata.Name, to, m.want, s)
}
