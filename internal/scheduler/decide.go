package scheduler

import (
	"context"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/scheduler/framework"
	"github.com/poolwright/poolwright/providers"
)

// Outcome is what a Pool's policy makes of the targets. Nothing is reserved yet.
type Outcome struct {
	// Existing is the parent of a pool that the Pool is to take, in place of any choice.
	Existing providers.ID
	// Decision is nil if Existing is set, except from Explain.
	Decision *framework.Decision
	// Preemption is set if no target fits and loans would make one.
	Preemption *framework.Candidate

	request  *Request
	profile  *framework.Profile
	outlines []outline
	// tally is the one that Decision was made on.
	tally *tally
}

// Best is the target that won, or nil.
func (o *Outcome) Best() *framework.Target {
	if o.Decision == nil || len(o.Decision.Feasible()) == 0 {
		return nil
	}
	return o.Decision.Ranked()[0].Target
}

// Unsettled says that a target which lacked room was changing, so that another reading may find more.
func (o *Outcome) Unsettled() bool {
	return slices.ContainsFunc(o.Decision.Verdicts,
		func(v *framework.Verdict) bool { return v.Short() && o.tally.site(v.Target.ID).unsettled })
}

// Problem says why no target won.
func (o *Outcome) Problem() *problem.Problem {
	spec := &o.request.Pool.Spec
	switch {
	case len(o.Decision.Verdicts) > 0:
		return problem.New(api.ReasonUnschedulable, "%s. It is placed as soon as one does; kubectl pool explain %s shows each.",
			o.Decision.Summary(), o.request.Pool.Name)
	case o.request.Policy.Spec.ParentSelector != nil:
		return problem.New(api.ReasonUnschedulable,
			"There is no target: the policy's parentSelector picks no Pool that has a pool, within reach, on this vCenter. "+
				"Label one, or wait for it.")
	case spec.AccountRef != nil && slices.ContainsFunc(o.outlines, func(o outline) bool { return !o.cluster.Standalone }):
		return problem.New(api.ReasonNotGranted,
			"The VSphereAccount %q grants no whole cluster to this namespace. "+
				"Use a PlacementPolicy whose parentSelector picks Pools of your own, or give a parentPath.", spec.AccountRef.Name)
	}
	return problem.New(api.ReasonUnschedulable,
		"There is no target: the account sees no cluster, and standalone hosts are not chosen. Give a parentPath.")
}

// Decide finds the Pool's pool or, failing that, judges every target.
func (s *Survey) Decide(ctx context.Context, r *Request) (*Outcome, error) {
	if parent, err := s.Existing(r); parent != "" || err != nil {
		return &Outcome{Existing: parent}, err
	}
	o, err := s.begin(ctx, r)
	if err != nil {
		return nil, err
	}
	if o.Existing = s.namesake(r, o.outlines); o.Existing != "" {
		return o, nil
	}
	if r.Pool.Spec.ManagementPolicy == api.ManagementPolicyObserve {
		return nil, problem.New(api.ReasonNotFound, "No target has a pool named %q to observe. Give spec.resource.id, or a parentPath.",
			r.Pool.Spec.Resource.PoolName())
	}
	if err := o.judge(ctx, s.targets(r, o.outlines)); err != nil {
		return nil, err
	}
	if o.Best() == nil && r.Policy.Spec.Preemption == api.PreemptionLowerPriority {
		return o, s.preempt(ctx, o)
	}
	return o, nil
}

// begin takes the readings for a decision.
func (s *Survey) begin(ctx context.Context, r *Request) (*Outcome, error) {
	profile, err := r.profile()
	if err != nil {
		return nil, err
	}
	outlines, err := s.outlines(ctx, r)
	if err != nil {
		return nil, err
	}
	candidates, _ := candidateIDs(outlines)
	if err := s.prepare(ctx, candidates, r.Pool.UID); err != nil {
		return nil, err
	}
	needs := profile.Needs(framework.NewPool(r.Pool))
	needs.Tags = needs.Tags || s.tally.hasTerms
	return &Outcome{request: r, profile: profile, outlines: outlines, tally: s.tally}, s.describe(ctx, r, outlines, needs)
}

// judge runs filters, extender filters, scores and extender scores.
func (o *Outcome) judge(ctx context.Context, targets []*framework.Target) error {
	d := o.profile.Filter(framework.NewPool(o.request.Pool), targets)
	if _, err := o.request.Extenders.Filter(ctx, d, d.Feasible()); err != nil {
		return err
	}
	d.Score()
	o.request.Extenders.Prioritize(ctx, d)
	o.Decision = d
	return nil
}

// Reserve holds room on the best target that still has it, and gives the Pool as it is to be stored.
// The caller must tell the ledger that it was Stored, or to Forget it. With no such target it gives nil.
func (s *Survey) Reserve(ctx context.Context, o *Outcome) (*api.Pool, *framework.Target, error) {
	s.ledger.mu.Lock()
	defer s.ledger.mu.Unlock()
	r, ranked := o.request, o.Decision.Ranked()
	if err := s.retally(ctx, r.Pool.UID); err != nil {
		return nil, nil, err
	}
	if s.tally != o.tally {
		// Others have chosen while the extenders were asked. Their scores stand, but the rules are checked again.
		still := framework.Targets(o.profile.Filter(o.Decision.Pool(), s.targets(r, o.outlines)).Feasible())
		ranked = slices.DeleteFunc(ranked, func(v *framework.Verdict) bool {
			return !slices.ContainsFunc(still, func(t *framework.Target) bool { return t.ID == v.Target.ID })
		})
	}
	if len(ranked) == 0 {
		return nil, nil, nil
	}
	target := ranked[0].Target
	placed := s.withPlacement(r.Pool, api.PlacementStatus{ParentID: string(target.ID), Held: asReservation(o.Decision.Pool().Request)})
	s.ledger.promise(placed)
	s.tally.count(placed, s.uuid)
	s.tally.version, s.tally.without = s.ledger.versions[s.uuid], ""
	return placed, target, nil
}

// withPlacement copies the Pool with another status.placement, which keeps the refusals of this vCenter.
func (s *Survey) withPlacement(pool *api.Pool, status api.PlacementStatus) *api.Pool {
	pool = pool.DeepCopy()
	if old := pool.Status.Placement; old != nil && old.VCenterUUID == s.uuid {
		status.RefusedBy = old.RefusedBy
	}
	status.VCenterUUID = s.uuid
	pool.Status.Placement = &status
	return pool
}

// Placed copies the Pool with the parent of a pool that exists, and so needs no more room than it has.
func (s *Survey) Placed(pool *api.Pool, parent providers.ID) *api.Pool {
	live, _ := s.inventory.Child(parent, pool.Spec.Resource.PoolName())
	return s.withPlacement(pool, api.PlacementStatus{ParentID: string(parent), Held: asReservation(compute.Reservation(live.Settings))})
}

// Waiting copies the Pool with no parent, and why.
func (s *Survey) Waiting(pool *api.Pool, why *problem.Problem) *api.Pool {
	return s.withPlacement(pool, api.PlacementStatus{Reason: why.Reason, Message: why.Message})
}
