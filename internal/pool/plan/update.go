package plan

import (
	"cmp"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// HowToPause ends every event about drift.
const HowToPause = "To keep an edit made in vCenter, first pause: set the custom attribute " + providers.PausedAttribute +
	" on the pool, or the annotation " + api.PausedAnnotation + " on the Pool."

const markCleared = "the custom attribute " + providers.OwnerAttribute + " was cleared"

// update makes an owned pool match the manifest, as far as it can.
func (p *planner) update(pool *Found) {
	binding := p.Record.Binding
	p.stayInCluster(pool)
	inPlace := p.Parent.Problem == nil && p.Parent.ID == pool.Parent
	if inPlace || BoundUnderPath(p.Pool) {
		binding.ParentPath = providers.CleanPath(p.spec.ParentPath)
	}
	p.Live, p.Paused, p.Diffs = pool, p.pause(pool.PausedAt), p.allDiffs(pool, p.Record.Managed)
	folder := p.planFolder(p.folderPath())
	p.Diffs = append(p.Diffs, folder.diffs()...)
	p.Drift = binding.AppliedGeneration == p.Pool.Generation || p.editedByHand(pool)
	if !p.mark(pool) {
		return
	}
	if p.Parent.Problem == nil && p.Parent.Cluster.ID != pool.Cluster {
		p.replace(pool)
		return
	}

	if folder.reread != "" {
		p.do(Step{Action: RereadFolder, ID: folder.reread})
		return
	}

	steps := p.reshape(pool)
	extras, managed := p.extras(pool, p.Record.Managed)
	p.refuseWith(cmp.Or(p.Wanted.Problem, pool.Unread, folder.refusal))
	steps = slices.Concat(steps, extras, folder.steps)
	if len(steps) == 0 {
		p.Record.Managed, p.Record.Folder = managed, folder.record
		// While a parent, tag or role is missing, the manifest is not applied, and what follows its arrival is no drift.
		if p.Refusal == nil {
			binding.AppliedGeneration = p.Pool.Generation
		}
		return
	}

	waiting, pausedAt := Summarize(p.Diffs), []string{pool.PausedAt}
	if slices.ContainsFunc(steps, func(s Step) bool { return s.Action == Move }) {
		pausedAt = append(pausedAt, p.Parent.PausedAt)
	}
	if !p.mayWrite(waiting, pausedAt...) || p.backingOff(waiting) {
		return
	}
	// A claim is saved before the thing is set, or a crash would leave it there for good.
	if claimsMore(managed, p.Record.Managed) || folder.claimsMoreThan(p.Record.Folder) {
		p.do(Step{Action: Save})
	}
	p.Record.Managed, p.Record.Folder = managed, folder.record
	p.do(steps...)
}

// mark sees to the owner mark. It gives false while that must come first.
func (p *planner) mark(pool *Found) bool {
	binding := p.Record.Binding
	switch {
	case pool.Owner == p.owner:
		binding.Owner, binding.Marked, binding.Replaces = p.owner, true, ""
	case p.Server.ESXi:
		p.Unmarked = "An ESXi host has no custom attributes, so the pool is known by status.id alone. Back up this object with its status."
	case p.Pass.Unmarkable != "":
		p.Unmarked = "The pool is known by status.id alone. " + p.Pass.Unmarkable
	default:
		// Where no mark can be set, each pass tries, and that is no repair.
		last := api.FindCondition(p.Pool.Status.Conditions, api.ConditionMarked)
		neverWorked := last != nil && last.Reason == string(api.ReasonCannotMark)
		if p.mayWrite("marking "+pool.Path, pool.PausedAt) && (neverWorked || !p.backingOff(markCleared)) {
			p.do(Step{Action: Mark, ID: pool.ID, Owner: p.owner, Optional: pool.Owner == ""})
		}
		return false
	}
	return true
}

// backingOff says that corrections are backing off, and refuses if so.
func (p *planner) backingOff(waiting string) bool {
	wait := p.Pass.BackoffUntil.Sub(p.Now)
	if wait <= 0 {
		return false
	}
	p.Refusal, p.Recheck = nil, wait
	p.refuse(api.ReasonDriftBackoff,
		"Something keeps changing this pool in vCenter, so corrections are backing off (%s). "+
			"Stop it, or change the manifest to agree. %s", waiting, HowToPause)
	return true
}

// editedByHand says that the pool's settings were as the manifest has them when status was last written, and no longer are.
// That shows drift while another part of the manifest, such as a parent that is still to come, keeps it from being applied.
func (p *planner) editedByHand(pool *Found) bool {
	last, wanted := p.Pool.Status.Observed, p.wantedSettings()
	if last == nil || last.ID != string(pool.ID) || p.Pool.Status.ObservedGeneration != p.Pool.Generation {
		return false
	}
	return len(settingsDiffs(SettingsOf(last), wanted)) == 0 && len(settingsDiffs(pool.Settings, wanted)) > 0
}

// BoundUnderPath says that the manifest's parentPath has led to the parent of the Pool's pool, and has not been edited since.
func BoundUnderPath(pool *api.Pool) bool {
	binding, path := pool.Status.Binding, providers.CleanPath(pool.Spec.ParentPath)
	if binding == nil || path == "" {
		return false
	}
	// A status that an earlier release wrote has no path. There an applied manifest shows as much.
	appliedEarlier := binding.ParentPath == "" && binding.AppliedGeneration == pool.Generation
	return binding.ParentPath == path || appliedEarlier
}

// stayInCluster turns a parent in another cluster into a missing one where no replacement is meant, so that the pool is
// neither destroyed nor left unrepaired.
func (p *planner) stayInCluster(pool *Found) {
	if p.Parent.Problem != nil || p.Parent.Cluster.ID == pool.Cluster {
		return
	}
	var why *problem.Problem
	switch {
	case p.Pool.DeletionTimestamp != nil:
		why = problem.New(api.ReasonReplacementRequired, "It cannot move to %s, which is in another cluster.", p.Parent.Path)
	case BoundUnderPath(p.Pool):
		why = problem.New(api.ReasonReplacementRequired,
			"spec.parentPath has not changed, but now leads to another cluster than that of %s, as it does after a rename. "+
				"The pool stays. Set spec.parentPath to %q; or, to have it in the other cluster, delete the Pool and apply it again.",
			pool.Path, pool.ParentPath)
	case p.Record.Binding.AppliedGeneration == p.Pool.Generation:
		why = problem.New(api.ReasonReplacementRequired,
			"The manifest has not changed, but its parent is now %s, in another cluster than %s. "+
				"The pool stays. Correct the parent; or, to have the pool in the other cluster, delete the Pool and apply it again.",
			p.Parent.Path, pool.Path)
	default:
		return
	}
	p.Parent, p.Seen.Namesake = Parent{Problem: why}, nil
}

// replace destroys a pool whose parent is in another cluster, where the manifest allows it. The next plan creates it.
func (p *planner) replace(pool *Found) {
	lacking := ""
	switch policy := p.spec.TerminationPolicy; {
	case p.spec.UpdatePolicy != api.UpdatePolicyDestroy:
		lacking = "set spec.updatePolicy to Destroy"
	case policy != "" && policy != api.TerminationPolicyDelete:
		lacking = "set spec.terminationPolicy to Delete"
	case p.spec.Resource.ID != "":
		lacking = "remove spec.resource.id"
	case !pool.Empty():
		lacking = "move out " + contents(pool)
	}
	if lacking != "" {
		p.refuse(api.ReasonReplacementRequired,
			"%s cannot move to %s, which is in another cluster. Put the parent back; or, to have the pool destroyed and created there, %s.",
			pool.Path, p.Parent.Path, lacking)
		return
	}
	if other := p.Seen.Namesake; other != nil {
		p.refuseInTheWay(other, pool)
		return
	}
	if p.canCreate() && p.mayWrite("replacing "+pool.Path, pool.PausedAt, p.Parent.PausedAt) {
		p.destroy(pool)
	}
}

// observeOnly reports on a pool, and never binds or writes.
func (p *planner) observeOnly() {
	pool := cmp.Or(p.pointedAt(), p.Seen.Namesake)
	if p.Record.Binding != nil {
		pool = p.Seen.Recorded
	} else {
		p.Record.ID = ""
		if p.spec.Resource.ID != "" {
			pool = p.Seen.Named
		}
	}
	if pool == nil {
		if p.spec.Resource.ID == "" && p.Record.Binding == nil {
			p.refuseWith(p.Parent.Problem)
		}
		if other := p.Seen.OtherCase; other != nil {
			p.refuse(api.ReasonNotFound, "vCenter has no pool %q to observe, but has %s. Correct the letter case of spec.resource.name.",
				p.spec.Resource.PoolName(), other.Path)
		}
		p.refuse(api.ReasonNotFound,
			"vCenter has no pool %q to observe. Correct the manifest, or set spec.managementPolicy to Manage to have it created.",
			cmp.Or(p.Record.ID, p.spec.Resource.ID, p.spec.Resource.PoolName()))
		return
	}
	if !p.manageable(pool) {
		return
	}
	p.Record.ID, p.Record.VCenterUUID = string(pool.ID), p.Server.UUID
	p.Live, p.Paused, p.Diffs = pool, p.pause(pool.PausedAt), p.allDiffs(pool, p.Record.Managed)
	p.refuseWith(cmp.Or(p.Parent.Problem, p.Wanted.Problem, pool.Unread))
	p.observeFolder()
}
