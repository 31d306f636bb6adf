package plan

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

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
	// Deletions are judged first, as the other Pools may need the room that they give back.
	for _, s := range p.subjects {
		if s.offline && s.item.Pruned {
			s.deleteFromStatus()
		}
	}
	vacated := p.vacated()
	staying := slices.DeleteFunc(slices.Clone(pools), func(pool api.Pool) bool { return vacated[client.ObjectKeyFromObject(&pool)] })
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
		case item.Action != None && !p.mayListPools(ctx, s.pool.Namespace):
			addOnce(&p.report.Warnings, fmt.Sprintf(
				"You may not list the Pools of namespace %s, so whether their parents exist and have room was not checked.",
				s.pool.Namespace))
		case item.Action != None:
			item.Refusal = overdrawn(s, staying)
		case ready != nil && ready.Reason != string(api.ReasonSynced) && status.ObservedGeneration == s.before.Generation:
			item.Refusal = &Refusal{api.Reason(ready.Reason), ready.Message}
		}
	}
	return p.fromGrants(ctx, pools, vacated)
}

// vacated gives the keys of the pruned Pools that will take no room any more. A pool that is orphaned, or whose deletion waits,
// keeps its reservation.
func (p *preview) vacated() map[client.ObjectKey]bool {
	vacated := map[client.ObjectKey]bool{}
	for _, item := range p.report.Items {
		// A Pool that is deleted at once never had a finalizer, and so never had a pool.
		if item.Kind == "Pool" && item.Action == Delete {
			vacated[client.ObjectKey{Namespace: item.Namespace, Name: item.Name}] = true
		}
	}
	for _, s := range p.subjects {
		hadNoPool := s.item.Action == Release && s.before.Status.Path == ""
		if s.item.Pruned && (hadNoPool || p.getsDestroyed(s)) {
			vacated[client.ObjectKeyFromObject(s.pool)] = true
		}
	}
	return vacated
}

// getsDestroyed says that a pool is to be destroyed, and that no pool stays inside it to hold that up.
func (p *preview) getsDestroyed(s *subject) bool {
	if s.item.Action != Destroy {
		return false
	}
	status := s.before.Status
	inside := ptr.Deref(status.ChildPools, 0)
	for _, other := range p.subjects {
		child := other.before.Status
		isChild := child.VCenterUUID == status.VCenterUUID && child.Path != status.Path && path.Dir(child.Path) == status.Path
		if isChild && (slices.ContainsFunc(other.item.Edits, changesParent) || p.getsDestroyed(other)) {
			inside--
		}
	}
	return inside <= 0
}

func changesParent(edit dryrun.Edit) bool {
	return strings.HasPrefix(edit.Field, "spec.parent") || edit.Field == "spec.resource.parentResourcePoolID"
}

func changesPath(edit dryrun.Edit) bool {
	return changesParent(edit) || edit.Field == "spec.resource.name"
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
