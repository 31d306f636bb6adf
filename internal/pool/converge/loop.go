// Package converge is the one loop that brings a pool in line with its Pool: observe, plan, act, and again until no step
// is left. The controller runs it on vCenter and the API server. kubectl pool plan runs it on a rehearsal of both, and so
// foresees what the controller does, down to the words of a failure.
package converge

import (
	"context"
	"errors"
	"fmt"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/pool/observe"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// maxRounds is well above the longest pass, a replacement. It ends a fight with another writer.
const maxRounds = 32

var (
	// ErrGone ends a pass whose Pool no longer exists, because its last finalizer came off.
	ErrGone = errors.New("the Pool is gone")
	// ErrUnsettled ends a pass that still had steps after many rounds.
	ErrUnsettled = errors.New("the plan does not come to an end")
)

// Host is where the Pool is kept: the API server for the controller, and memory for the plugin.
// An error from any of its methods ends the pass, and Run returns it.
type Host interface {
	// BeforeRound comes before each observation. It adds to known what the host remembers from other passes.
	BeforeRound(ctx context.Context, known *plan.Pass) error
	// MayAct comes between a plan and its steps. False drops the plan and observes again, as a host must after it has taken
	// a lock: what was read before that may have changed.
	MayAct(in plan.Input, result plan.Result) (bool, error)
	// Save stores the Pool's status, and fails if someone else has changed the Pool.
	Save(ctx context.Context) error
	// SetFinalizer puts ours on or takes it off. It fails with ErrGone if that lets the Pool go.
	SetFinalizer(ctx context.Context, on bool) error
	// Reread reads the Pool past every cache, and fails if someone else has changed it.
	Reread(ctx context.Context) error
}

// Loop is one pass over one Pool. It changes the Pool's status in place.
type Loop struct {
	Pool     *api.Pool
	Host     Host
	Observer observe.Observer
	Access   access.Access
	// Session is nil when Unavailable says why.
	Session     providers.Session
	Unavailable *problem.Problem
	// Attempt outlives the pass: the caller keeps one for each Pool.
	Attempt *CreateAttempt
	// VMsOutside, if set, says whether displaced VMs belong in or below the pool at a path.
	VMsOutside func(ctx context.Context, path string) (bool, error)
	// Room, if set, outlives the pass too. Without it, a step that found no room is sent again in each pass.
	Room *RoomWait

	Outcome
	// beforeSending is what this round has read of the room that Room waits for, and unsent says that it was too little.
	beforeSending figures
	unsent        bool
	// known is what earlier rounds have found out, for the planner.
	known         plan.Pass
	roomBesideVMs *compute.Amount
}

// Outcome is what a pass saw and did. It holds even if Run fails halfway.
type Outcome struct {
	// Input is the last observation.
	Input plan.Input
	// Plan is the last plan that was acted on, and Planned says that there was one.
	Plan    plan.Result
	Planned bool
	// FirstPlan is the first that was acted on, and Actions are the steps of them all.
	FirstPlan plan.Result
	Actions   []plan.Action
	// Writes are the steps that changed vCenter, in order.
	Writes []Write
	// Events are those of the plans whose steps all succeeded.
	Events []plan.Event
	// Failure is why a step or a read failed in vCenter.
	Failure *problem.Problem
	// OtherErrors are vCenter's errors besides that one, for the log.
	OtherErrors []error
	// WaitsWith names the Pools of the namespace that wait for each other's room, if this is one of them.
	WaitsWith []string
	// ShortOf is the cluster in which a step found too little room.
	ShortOf providers.ID
}

// Write is a step that vCenter carried out.
type Write struct {
	plan.Step
	// Drift says that it undid an edit made in vCenter.
	Drift bool
}

// Problem is why the Pool is not Ready after the pass, or nil.
func (o *Outcome) Problem() *problem.Problem {
	switch {
	case o.Failure == nil:
		return o.Plan.Refusal
	case o.Plan.Waits != nil:
		return plan.Meanwhile(o.Plan.Waits, o.Failure)
	}
	return o.Failure
}

func (o *Outcome) noteError(what string, err error) {
	o.OtherErrors = append(o.OtherErrors, fmt.Errorf("%s: %w", what, err))
}

// Run observes, plans and acts until no step is left or vCenter refuses one.
// A failure in vCenter ends up in Failure, and any other is returned.
func (l *Loop) Run(ctx context.Context) error {
	for range maxRounds {
		if err := l.observe(ctx); err != nil {
			l.Failure = problem.From(err)
			if l.Failure != nil {
				return nil
			}
			return err
		}
		result := plan.Plan(l.Input)
		mayAct, err := l.Host.MayAct(l.Input, result)
		if err != nil {
			return err
		}
		if !mayAct {
			continue
		}

		if !l.Planned {
			l.FirstPlan = result
		}
		for _, step := range result.Steps {
			l.Actions = append(l.Actions, step.Action)
		}
		l.Plan, l.Planned, l.Pool.Status.Record = result, true, result.Record
		if err := l.act(ctx); err != nil {
			return err
		}
		if l.Failure != nil || len(result.Steps) == 0 {
			return nil
		}
	}
	return ErrUnsettled
}

func (l *Loop) observe(ctx context.Context) (err error) {
	if err := l.Host.BeforeRound(ctx, &l.known); err != nil {
		return err
	}
	l.Attempt.recall(l.Pool, &l.known)
	observer := l.Observer
	observer.Pass = l.known
	if l.Session == nil {
		l.Input = observer.Offline(l.Pool, l.Unavailable)
		return nil
	}
	if l.Input, err = observer.Observe(ctx, l.Pool, l.Access, l.Session); err != nil {
		return err
	}
	return l.observeRoom(ctx)
}

// Finalizers is what Host.SetFinalizer leaves on a Pool. Kubeform's comes off either way.
func Finalizers(pool *api.Pool, on bool) []string {
	finalizers := slices.DeleteFunc(slices.Clone(pool.Finalizers), func(f string) bool {
		return f == api.Finalizer || f == api.KubeformFinalizer
	})
	if on {
		return append(finalizers, api.Finalizer)
	}
	return finalizers
}
