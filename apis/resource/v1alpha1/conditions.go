package v1alpha1

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kmapi "kmodules.xyz/client-go/api/v1"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
)

// The condition types. Ready, Reconciling and Stalled follow kstatus.
const (
	ConditionReady                            = kmapi.ReadyCondition
	ConditionReconciling  kmapi.ConditionType = "Reconciling"
	ConditionStalled      kmapi.ConditionType = "Stalled"
	ConditionMarked       kmapi.ConditionType = "Marked"
	ConditionPaused       kmapi.ConditionType = "Paused"
	ConditionDrifted      kmapi.ConditionType = "Drifted"
	ConditionVMsDisplaced kmapi.ConditionType = "VMsDisplaced"
	ConditionStateSynced  kmapi.ConditionType = "StateSynced"
)

// Summary is the part of status that every kind has.
type Summary struct {
	// observedGeneration is the metadata.generation that this status speaks of.
	// +kubebuilder:default=-1
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// phase is Current, InProgress (clears by itself), Failed (needs a person) or Terminating.
	// +kubebuilder:default=InProgress
	// +optional
	Phase status.Status `json:"phase,omitempty"`

	// conditions has Ready, whose message says what is wrong and what to do.
	// +listType=atomic
	// +optional
	Conditions []kmapi.Condition `json:"conditions,omitempty"`
}

// SetReady brings the whole Summary of obj in line with one reason.
func (s *Summary) SetReady(obj metav1.Object, reason Reason, message string) {
	s.ObservedGeneration = obj.GetGeneration()
	s.Phase = reason.Phase()
	if obj.GetDeletionTimestamp() != nil {
		s.Phase = status.TerminatingStatus
	}
	c := kmapi.Condition{Status: metav1.ConditionTrue, Reason: string(reason), Message: message, ObservedGeneration: s.ObservedGeneration}

	ready := c
	ready.Type = ConditionReady
	if reason != ReasonSynced {
		ready.Status = metav1.ConditionFalse
	}
	SetCondition(&s.Conditions, ready)

	// kstatus wants these two present only while they hold.
	holds := map[status.Status]kmapi.ConditionType{
		status.InProgressStatus: ConditionReconciling, status.FailedStatus: ConditionStalled,
	}[reason.Phase()]
	for _, c.Type = range []kmapi.ConditionType{ConditionReconciling, ConditionStalled} {
		if c.Type == holds {
			SetCondition(&s.Conditions, c)
		} else {
			RemoveCondition(&s.Conditions, c.Type)
		}
	}
}

// SetReady is Summary.SetReady for a Pool, which keeps Kubeform's flat Go fields.
func (p *Pool) SetReady(reason Reason, message string) {
	s := Summary{Conditions: p.Status.Conditions}
	s.SetReady(p, reason, message)
	p.Status.ObservedGeneration, p.Status.Phase, p.Status.Conditions = s.ObservedGeneration, s.Phase, s.Conditions
}

// FindCondition gives the condition of that type, or nil.
func FindCondition(conditions []kmapi.Condition, t kmapi.ConditionType) *kmapi.Condition {
	for i := range conditions {
		if conditions[i].Type == t {
			return &conditions[i]
		}
	}
	return nil
}

// SetCondition adds or replaces a condition. Unlike kmodules' setter, it always takes the new
// observedGeneration, and moves lastTransitionTime only when the status changes.
func SetCondition(conditions *[]kmapi.Condition, c kmapi.Condition) {
	c.LastTransitionTime = metav1.Now().Rfc3339Copy()
	old := FindCondition(*conditions, c.Type)
	if old == nil {
		*conditions = append(*conditions, c)
		return
	}
	if old.Status == c.Status {
		c.LastTransitionTime = old.LastTransitionTime
	}
	*old = c
}

// RemoveCondition drops the condition of that type, if there is one.
func RemoveCondition(conditions *[]kmapi.Condition, t kmapi.ConditionType) {
	*conditions = slices.DeleteFunc(*conditions, func(c kmapi.Condition) bool { return c.Type == t })
}
