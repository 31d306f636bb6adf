package preview

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/dryrun"
	"github.com/poolwright/poolwright/internal/plugin/survey"
)

// fromStatus says what can be said of a Pool without its vCenter: the dry run's edits, and what the operator last reported.
func (s *subject) fromStatus(report *Report) {
	item, status := s.item, s.before.Status
	item.FromStatus, item.Path = true, status.Path
	addOnce(&report.Warnings, "vCenter was not asked, as "+survey.Forbidden(s.pool)+
		". Its Pools are compared with the stored objects only: this cannot show whether a reservation fits, a name is free, the grant allows it, or a limit is below present use.")

	if slices.ContainsFunc(item.Edits, changesPath) && !item.New {
		s.warnOfPath(status.Path, int(ptr.Deref(status.VMs, 0)))
	}
	// What the operator said of an earlier manifest may no longer hold.
	ready := api.FindCondition(status.Conditions, api.ConditionReady)
	if item.Action == None && ready != nil && ready.Reason != string(api.ReasonSynced) && status.ObservedGeneration == s.before.Generation {
		item.Refusal = &Refusal{api.Reason(ready.Reason), ready.Message}
	}
}

func changesPath(edit dryrun.Edit) bool {
	return strings.HasPrefix(edit.Field, "spec.parent") || edit.Field == "spec.resource.name" || edit.Field == "spec.resource.parentResourcePoolID"
}
