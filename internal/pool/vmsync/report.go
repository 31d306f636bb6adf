package vmsync

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kmapi "kmodules.xyz/client-go/api/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/vms"
)

// mostUnresolved is how many faults of the selectors a message gives.
const mostUnresolved = 4

// Report puts the outcome in the Pool's conditions. What the Sync could not look at stays as it was.
func (s *Sync) Report() {
	status := &s.Pool.Status
	switch {
	case s.Recorded && vms.Tracked(&status.Record):
		s.setCondition(api.ConditionVMsDisplaced, metav1.ConditionTrue, api.ReasonVMsDisplaced, s.displacedMessage())
	case s.Recorded && status.DisplacedVMs == 0:
		api.RemoveCondition(&status.Conditions, api.ConditionVMsDisplaced)
	}
	if !s.Selected && len(s.Pool.Spec.VMSelectors()) > 0 {
		return
	}
	strays := staying(s.Strays)
	status.MisplacedVMs = int32(len(strays)) //nolint:gosec // vCenter's maximums are far lower.
	unresolved := strings.Join(s.Unresolved[:min(len(s.Unresolved), mostUnresolved)], " ")
	switch {
	case len(strays) > 0:
		message := fmt.Sprintf("Outside the pool, though a selector matches: %s. %s %s", vms.Count(len(strays)), vms.Summarize(strays),
			unresolved)
		s.setCondition(api.ConditionVMsMisplaced, metav1.ConditionTrue, api.ReasonVMsMisplaced, strings.TrimSpace(message))
	case unresolved != "":
		s.setCondition(api.ConditionVMsMisplaced, metav1.ConditionUnknown, api.ReasonSelectorUnresolved, unresolved)
	default:
		api.RemoveCondition(&status.Conditions, api.ConditionVMsMisplaced)
	}
}

func (s *Sync) displacedMessage() string {
	record := s.Pool.Status.VMRecord
	summary := vms.List(s.lastRead(record.Displaced)) + "."
	if outcomes := staying(s.Displaced); len(outcomes) == len(record.Displaced) {
		summary = vms.Summarize(outcomes)
	}
	return fmt.Sprintf("Outside the pool since it was removed in vCenter, without its reservation, limit and shares: %s. %s "+
		"kubectl pool vms %s lists them. To leave them where they are, %s",
		vms.Count(len(record.Displaced)), summary, s.Pool.Name, plan.HowToConfirm(s.dismissal(record)))
}

func staying(outcomes []vms.Outcome) []vms.Outcome {
	return slices.DeleteFunc(slices.Clone(outcomes), func(o vms.Outcome) bool { return o.Moved })
}

func (s *Sync) setCondition(condition kmapi.ConditionType, status metav1.ConditionStatus, reason api.Reason, message string) {
	api.SetCondition(&s.Pool.Status.Conditions, kmapi.Condition{
		Type: condition, Status: status, Reason: string(reason), Message: message, ObservedGeneration: s.Pool.Generation,
	})
}

func (s *Sync) tell(warning bool, reason api.Reason, format string, args ...any) {
	s.Events = append(s.Events, plan.Event{Warning: warning, Reason: reason, Message: fmt.Sprintf(format, args...)})
}
