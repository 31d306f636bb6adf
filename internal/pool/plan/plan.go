// Package plan decides what to do about one Pool. It does no I/O and has no clock, so the
// controller and the plugin's preview reach the same decision from the same facts.
package plan

import (
	"fmt"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/owner"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// planner is one decision in the making.
type planner struct {
	Input
	Result
	spec  *api.PoolSpec
	owner string
	// vanished is the id of the pool that this plan found to be gone.
	vanished providers.ID
}

// Plan decides the next steps. It changes nothing that it is given.
func Plan(in Input) Result {
	p := &planner{Input: in, spec: &in.Pool.Spec, owner: owner.Of(in.Instance, in.Pool)}
	p.Record = *in.Pool.Status.Record.DeepCopy()
	if intent := p.Record.Intent; intent != nil && intent.UID != in.Pool.UID {
		p.dropIntent()
	}
	p.Paused = p.pause("")

	if in.Pool.DeletionTimestamp != nil {
		p.terminate()
	} else {
		p.keep()
	}

	if p.Record.ID == "" && p.Record.Intent == nil {
		p.Record.VCenterUUID, p.Record.Account = "", ""
	}
	p.Gone = p.Record.ID == ""
	if p.Live != nil {
		p.Observed = p.describe(p.Live)
	}
	p.reportDisplaced()
	return p.Result
}

// keep deals with a Pool that is not being deleted.
func (p *planner) keep() {
	if p.ownsOrIntends() {
		p.addFinalizer()
	}
	if faults := p.Pool.Validate(); len(faults) > 0 {
		p.refuse(api.ReasonInvalidSpec, "%v", faults.ToAggregate())
		return
	}
	if p.Unavailable != nil {
		p.refuseWith(p.Unavailable)
		return
	}
	if !p.sameVCenter() {
		return
	}
	if p.Forbidden != nil {
		p.refuseWith(p.Forbidden)
		return
	}
	p.dropOthersClaims()
	p.Record.Budget = p.Parent.Budget.DeepCopy()

	switch {
	case p.spec.ManagementPolicy == api.ManagementPolicyObserve:
		p.observeOnly()
	case p.Record.Binding == nil:
		p.claim()
	case p.Seen.Recorded == nil:
		p.recreate()
	case p.owns(p.Seen.Recorded):
		p.update(p.Seen.Recorded)
	default:
		p.takeOver(p.Seen.Recorded)
	}
	if !p.recordIsUnchecked() {
		p.Record.Account = p.account()
	}
}

// ownsOrIntends says that vCenter may have a pool of this Pool's.
func (p *planner) ownsOrIntends() bool { return p.Record.Binding != nil || p.Record.Intent != nil }

// sameVCenter says that the record was made on the vCenter that answered. Ids repeat between vCenters.
func (p *planner) sameVCenter() bool {
	was := p.Record.VCenterUUID
	if was == p.Server.UUID || !p.ownsOrIntends() {
		return true
	}
	token := p.token("vcenter", was, p.Record.ID)
	if p.confirmed(token) {
		p.Record = api.Record{Confirmed: token}
		p.do(Step{Action: Save})
		return false
	}
	p.refuse(api.ReasonVCenterChanged, "The credentials reach vCenter %s, but this Pool's pool is on vCenter %s. Point them back. "+
		"Or, to forget that pool and start afresh here, %s", p.Server.UUID, was, howToConfirm(token))
	return false
}

// pause says what stops writes to vCenter, given the path that carries the pause attribute, if any.
func (p *planner) pause(pausedAt string) string {
	switch {
	case p.ReadOnly:
		return "The operator runs with --read-only."
	case api.Paused(p.Pool):
		return fmt.Sprintf("The annotation %s is set. Remove it to go on.", api.PausedAnnotation)
	case pausedAt != "":
		return fmt.Sprintf("The custom attribute %s is set on %s. Clear it in vCenter to go on.", providers.PausedAttribute, pausedAt)
	}
	return ""
}

// mayWrite says that nothing is paused, and otherwise refuses with what is waiting.
func (p *planner) mayWrite(waiting string, pausedAt ...string) bool {
	for _, at := range pausedAt {
		if p.Paused == "" {
			p.Paused = p.pause(at)
		}
	}
	if p.Paused != "" {
		p.Refusal = problem.New(api.ReasonPaused, "Paused, so this waits: %s. %s", waiting, p.Paused)
	}
	return p.Paused == ""
}

// fresh says that the place was read past every cache since the last write, and otherwise asks for that.
// A step that is already in this plan would come between the read and what relies on it, so it counts as a write.
func (p *planner) fresh(place Place) bool {
	if slices.Contains(p.Pass.Fresh, place) && len(p.Steps) == 0 {
		return true
	}
	p.do(Step{Action: ReadFresh, ID: place.ID, Name: place.Name})
	return false
}

func (p *planner) addFinalizer() {
	has := func(finalizer string) bool { return slices.Contains(p.Pool.Finalizers, finalizer) }
	planned := slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Action == AddFinalizer })
	inOrder := has(api.Finalizer) && !has(api.KubeformFinalizer)
	if !planned && !inOrder {
		p.do(Step{Action: AddFinalizer})
	}
}

func (p *planner) do(steps ...Step) { p.Steps = append(p.Steps, steps...) }

func (p *planner) lock(locks ...Lock) { p.Locks = append(p.Locks, locks...) }

// refuse keeps the first reason that it is given.
func (p *planner) refuse(reason api.Reason, format string, args ...any) {
	p.refuseWith(problem.New(reason, format, args...))
}

func (p *planner) refuseWith(refusal *problem.Problem) {
	if p.Refusal == nil {
		p.Refusal = refusal
	}
}

func (p *planner) tell(reason api.Reason, format string, args ...any) {
	p.Events = append(p.Events, Event{Reason: reason, Message: fmt.Sprintf(format, args...)})
}

func (p *planner) warn(reason api.Reason, format string, args ...any) {
	p.Events = append(p.Events, Event{Warning: true, Reason: reason, Message: fmt.Sprintf(format, args...)})
}
