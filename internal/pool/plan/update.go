package plan

import (
	"cmp"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers"
)

// HowToPause ends every event about drift.
const HowToPause = "To keep an edit made in vCenter, first pause: set the custom attribute " + providers.PausedAttribute +
	" on the pool, or the annotation " + api.PausedAnnotation + " on the Pool."

// update makes an owned pool match the manifest, as far as it can.
func (p *planner) update(pool *Found) {
	binding := p.Record.Binding
	p.Live, p.Paused, p.Diffs = pool, p.pause(pool.PausedAt), p.allDiffs(pool, p.Record.Managed)
	folder := p.planFolder(p.folderPath())
	p.Diffs = append(p.Diffs, folder.diffs()...)
	p.Drift = binding.AppliedGeneration == p.Pool.Generation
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
		if p.Refusal == nil || len(p.Diffs) == 0 {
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
		if p.mayWrite("marking "+pool.Path, pool.PausedAt) {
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

// reshape gives the steps for name, settings and parent.
func (p *planner) reshape(pool *Found) []Step {
	name, settings := p.spec.Resource.PoolName(), p.wantedSettings()
	moving := p.Parent.Problem == nil && p.Parent.ID != pool.Parent
	switch other := p.Seen.Namesake; {
	case p.Parent.Problem != nil:
		p.refuseWith(p.Parent.Problem)
	case slices.Contains(p.Parent.Lineage, pool.ID):
		p.refuse(api.ReasonParentCycle, "The parent %s is this pool, or lies inside it. Name another parent.", p.Parent.Path)
		moving = false
	case other != nil && other.ID != pool.ID:
		p.refuse(api.ReasonAlreadyExists, "%s (%s) is in the way of %s. Rename or remove it, or choose another name.", other.Path, other.ID,
			pool.Path)
		name, moving = pool.Name, false
	}
	if p.Seen.NameTakenHere {
		name = pool.Name
	}

	// What shrinks goes first: it frees the room that a sibling, or the new parent, may be short of.
	first := settings
	first.CPU.Reservation = min(settings.CPU.Reservation, pool.Settings.CPU.Reservation)
	first.Memory.Reservation = min(settings.Memory.Reservation, pool.Settings.Memory.Reservation)
	shrinks := first.CPU.Reservation < pool.Settings.CPU.Reservation || first.Memory.Reservation < pool.Settings.Memory.Reservation
	if !shrinks && !moving {
		first = settings
	}

	var steps []Step
	// What neither shrinks nor renames can wait until after a move, when the next plan applies it.
	configureNow := !moving || shrinks || name != pool.Name
	if step := configure(pool, name, first); step != nil && configureNow {
		steps = append(steps, *step)
	}
	settings.CPU, settings.Memory = needingNoRoom(pool.Settings.CPU, settings.CPU), needingNoRoom(pool.Settings.Memory, settings.Memory)
	if len(steps) == 0 || settings != first {
		p.Fallback = configure(pool, name, settings)
	}
	if moving {
		p.lock(Lock{Place: Place{ID: p.Parent.ID}, Shared: true})
		steps = append(steps, Step{Action: Move, ID: pool.ID, Parent: p.Parent.ID, Diffs: p.parentDiffs(pool)})
	}
	return steps
}

// configure gives nil if the pool has that name and those settings.
func configure(pool *Found, name string, settings providers.Settings) *Step {
	diffs := slices.Concat(nameDiffs(pool.Name, name), settingsDiffs(pool.Settings, settings))
	if len(diffs) == 0 {
		return nil
	}
	if settings.Scaling == pool.Settings.Scaling {
		settings.Scaling = providers.ScalingUnset
	}
	return &Step{Action: Configure, ID: pool.ID, Name: name, Settings: settings, Version: pool.Version, Diffs: diffs}
}

// needingNoRoom is the wanted allocation with the reservation that the pool has.
func needingNoRoom(is, want providers.Allocation) providers.Allocation {
	if want.Limit != providers.Unlimited && want.Limit < is.Reservation {
		want.Limit = is.Limit
	}
	want.Reservation, want.Expandable = is.Reservation, is.Expandable || want.Expandable
	return want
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
		p.refuse(api.ReasonAlreadyExists, "%s (%s) is in the way of %s. Rename or remove it, or choose another name.", other.Path, other.ID,
			pool.Path)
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
