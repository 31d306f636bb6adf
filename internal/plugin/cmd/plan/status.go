package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/cmd/plan/dryrun"
	"github.com/poolwright/poolwright/internal/plugin/lookup"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

// fromStatus says what can be said of Pools without their vCenter: the dry run's edits,
// what the operator last reported, and what the Pools show of each other.
func (p *preview) fromStatus(ctx context.Context) error {
	if !slices.ContainsFunc(p.subjects, func(s *subject) bool { return s.offline }) {
		return nil
	}
	pools, err := p.visiblePools(ctx)
	if err != nil {
		return err
	}
	for _, s := range p.subjects {
		if !s.offline {
			continue
		}
		addOnce(&p.report.Warnings,
			"vCenter was not asked, as "+lookup.WhyForbidden(s.pool)+". Its Pools are compared with the stored objects, and with "+
				"their PoolGrant if they have one. That cannot show drift, whether a name is free, whether what is granted exists, "+
				"what VMs reserve, or a limit below present use.")
		item, status := s.item, s.before.Status
		item.FromStatus, item.Path = true, status.Path
		if slices.ContainsFunc(item.Edits, changesPath) && status.Path != "" {
			s.warnOfPath(status.Path, vmsBelow(s.before, pools))
		}
		// What the operator said of an earlier manifest may no longer hold.
		switch ready := api.FindCondition(status.Conditions, api.ConditionReady); {
		case item.Pruned:
			s.deleteFromStatus()
		case item.Action != None:
			item.Refusal = overdrawn(s, pools)
		case ready != nil && ready.Reason != string(api.ReasonSynced) && status.ObservedGeneration == s.before.Generation:
			item.Refusal = &Refusal{api.Reason(ready.Reason), ready.Message}
		}
	}
	return p.fromGrants(ctx, pools)
}

func changesPath(edit dryrun.Edit) bool {
	return strings.HasPrefix(edit.Field, "spec.parent") || edit.Field == "spec.resource.name" ||
		edit.Field == "spec.resource.parentResourcePoolID"
}

func vmsBelow(top *api.Pool, pools []api.Pool) (vms int) {
	for _, pool := range pools {
		if pool.Status.VCenterUUID == top.Status.VCenterUUID && strings.HasPrefix(pool.Status.Path+"/", top.Status.Path+"/") {
			vms += int(ptr.Deref(pool.Status.VMs, 0))
		}
	}
	return vms
}

// overdrawn refuses a reservation that grows while its siblings already ask for the rest of a fixed parent.
func overdrawn(s *subject, pools []api.Pool) *Refusal {
	pool, parent := s.pool, s.pool.Spec.ParentRef
	at := slices.IndexFunc(pools, func(p api.Pool) bool { return parent != nil && p.Namespace == pool.Namespace && p.Name == parent.Name })
	if at < 0 {
		return nil
	}
	for _, unit := range []string{"MHz", "MB"} {
		of := func(r *api.PoolSpecResource) providers.Allocation {
			if unit == "MHz" {
				return plan.SettingsOf(r).CPU
			}
			return plan.SettingsOf(r).Memory
		}
		var asked int64
		for i, sibling := range pools {
			if sibling.Namespace == pool.Namespace && ptr.Equal(sibling.Spec.ParentRef, parent) {
				asked += of(&pools[i].Spec.Resource).Reservation
			}
		}
		held := of(cmp.Or(pool.Status.Observed, &api.PoolSpecResource{})).Reservation
		if budget := of(&pools[at].Spec.Resource); !budget.Expandable && asked > budget.Reservation &&
			of(&pool.Spec.Resource).Reservation > held {
			return &Refusal{api.ReasonInsufficientResources, fmt.Sprintf(
				"The Pools under %s ask for %d %s together, and it has %d %[3]s. "+
					"Lower a reservation, or raise the parent's.", parent.Name, asked, unit, budget.Reservation)}
		}
	}
	return nil
}
