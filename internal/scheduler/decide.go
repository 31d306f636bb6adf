package scheduler

import (
	"context"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/scheduler/extender"
	"github.com/poolwright/poolwright/internal/scheduler/framework"
	"github.com/poolwright/poolwright/providers"
)

// Outcome is the result of a decision. Nothing is reserved yet. Close it when it has been acted on.
type Outcome struct {
	// Stands says that the Pool's status.placement is to be left as it is.
	Stands bool
	// Existing is the parent of a pool that is there already, which the Pool takes in place of any choice.
	Existing providers.ID
	// Decision is how each target fared. It is nil if none was judged.
	Decision *framework.Decision
	// Preemption is set if no target fits and loans would make one.
	Preemption *framework.Candidate
	// Blocked says why the Pool gets no parent now, however the targets would fare.
	Blocked *problem.Problem

	request   *Request
	profile   *framework.Profile
	extenders extender.Chain
	outlines  []outline
	// snapshot is the one that Decision was made on.
	snapshot *snapshot
}

// Decide takes a Pool through the steps of a decision, and stops at the first that settles it. It fills in the request's
// Policy. If vCenter has refused the Pool's last parent, it replaces the request's Pool with a copy that remembers that.
func (c *Cycle) Decide(ctx context.Context, r *Request) (*Outcome, error) {
	o := &Outcome{request: r}
	if err := c.decide(ctx, o); err != nil {
		o.Close()
		return nil, err
	}
	return o, nil
}

func (c *Cycle) decide(ctx context.Context, o *Outcome) error {
	r := o.request

	// 1. A pool that is the Pool's own, or a choice that is recorded, comes before any policy.
	var lookupErr error
	o.Existing, lookupErr = c.parentOfOwnPool(r)
	switch {
	case !NeedsParent(r.Pool):
		o.Stands = true
		return nil
	case o.Existing != "":
		return nil
	case r.Pool.Status.Binding == nil && c.awaitsVMs(r):
		o.Existing = c.parentMadeAgain(r)
		o.Stands = o.Existing == ""
		return nil
	case c.placementStands(r):
		o.Stands = true
		return nil
	}

	// 2. A parent that has refused the Pool is passed over for a while.
	if placed := placementOf(r.Pool); placed.Refusal != "" {
		r.Pool = WithRefusal(r.Pool, providers.ID(placed.ParentID), placed.Refusal)
	}
	if lookupErr != nil {
		return lookupErr
	}

	// 3. The Pool must be valid, and free to create a pool. One that only observes creates nothing, so no pause stops it.
	if faults := r.Pool.Validate(); len(faults) > 0 {
		return problem.New(api.ReasonInvalidSpec, "%v", faults.ToAggregate())
	}
	observes := r.Pool.Spec.ManagementPolicy == api.ManagementPolicyObserve
	paused := r.ReadOnly || api.Paused(r.Pool)
	if paused && !observes {
		o.Blocked = problem.New(api.ReasonPaused,
			"No parent is chosen while the Pool is paused, by the annotation %s or the operator's --read-only.", api.PausedAnnotation)
		return nil
	}

	// 4. Read the policy, and what its rules need of vCenter.
	if err := c.gather(ctx, o); err != nil {
		return err
	}

	// 5. A pool of this name that the Pool is meant to take comes before any score.
	o.Existing = c.parentOfNamesake(r, o.outlines)
	switch {
	case o.Existing != "":
		return nil
	case observes:
		o.Blocked = problem.New(api.ReasonNotFound,
			"No target has a pool named %q to observe. Give spec.resource.id, or a parentPath.", r.Pool.Spec.Resource.PoolName())
		return nil
	}

	// 6. Filter and score the targets. 7. If none fits, look for loans.
	if err := o.judge(ctx, c.targets(r, o.outlines)); err != nil {
		return err
	}
	if o.Best() == nil && r.Policy.Spec.Preemption == api.PreemptionLowerPriority {
		return c.preempt(ctx, o)
	}
	return nil
}

// NeedsParent says that the Pool asks for a parent, and has none that is final. A parent is final once a create
// has been sent to it, unless vCenter refused that.
func NeedsParent(p *api.Pool) bool {
	if p.Spec.Placement == nil || p.DeletionTimestamp != nil || p.Status.Intent != nil {
		return false
	}
	placed := p.Status.Placement
	return p.Status.Binding == nil || placed == nil || placed.ParentID == "" || placed.Refusal != ""
}

// placementStands says that no new parent is to be chosen for a Pool whose own pool was not found. A recorded choice
// falls only if the create was refused, or can never be sent: the parent is gone, on another vCenter, or not granted.
func (c *Cycle) placementStands(r *Request) bool {
	if r.Pool.Status.Binding != nil {
		return true // Its pool may only be hidden. The Pool controller finds out, and drops the binding if it is gone.
	}
	placed := placementOf(r.Pool)
	if placed.ParentID == "" || placed.Refusal != "" || placed.VCenterUUID != c.uuid {
		return false
	}
	if c.session.Health() != nil {
		return true // An inventory that is out of date is no evidence that the parent is gone.
	}
	parent := providers.ID(placed.ParentID)
	_, exists := c.inventory.Pool(parent)
	return exists && r.allows(parent)
}

// gather reads all that a decision is made from: the policy, the extenders' settings, and vCenter's figures.
func (c *Cycle) gather(ctx context.Context, o *Outcome) (err error) {
	r := o.request
	if r.Policy == nil {
		if r.Policy, err = c.policyFor(ctx, r); err != nil {
			return err
		}
	}
	if o.profile, err = framework.NewProfile(r.Policy); err != nil {
		return InvalidPolicy(r.Policy, err)
	}
	if r.Extenders != nil {
		if o.extenders, err = r.Extenders.Open(ctx, r.Policy, r.Pool); err != nil {
			return err
		}
	}
	if o.outlines, err = c.outlines(ctx, r); err != nil {
		return err
	}
	candidates, _ := candidateIDs(o.outlines)
	if err := c.prepare(ctx, candidates, r.Pool.UID); err != nil {
		return err
	}
	o.snapshot = c.snapshot
	needs := o.profile.Needs(framework.NewPool(r.Pool))
	needs.Tags = needs.Tags || c.snapshot.hasAffinityTerms
	return c.describe(ctx, r, o.outlines, needs)
}

// judge runs filters, extender filters, scores and extender scores.
func (o *Outcome) judge(ctx context.Context, targets []*framework.Target) error {
	d := o.profile.Filter(framework.NewPool(o.request.Pool), targets)
	if _, err := o.extenders.Filter(ctx, d, d.Feasible()); err != nil {
		return err
	}
	d.Score()
	o.extenders.Prioritize(ctx, d)
	o.Decision = d
	return nil
}

// Close drops the connections to the extenders.
func (o *Outcome) Close() { o.extenders.Close() }

// Best is the target that won, or nil.
func (o *Outcome) Best() *framework.Target {
	if o.Decision == nil || len(o.Decision.Feasible()) == 0 {
		return nil
	}
	return o.Decision.Ranked()[0].Target
}

// Unsettled says that a target which lacked room was changing, so that another reading may find more.
func (o *Outcome) Unsettled() bool {
	return slices.ContainsFunc(o.Decision.Verdicts, func(v *framework.Verdict) bool {
		return v.LacksOnlyRoom() && o.snapshot.parent(v.Target.ID).unsettled
	})
}

// Problem says why none of the targets that were judged won.
func (o *Outcome) Problem() *problem.Problem {
	pool := o.request.Pool
	seesClusters := slices.ContainsFunc(o.outlines, func(o outline) bool { return !o.cluster.Standalone })
	switch {
	case len(o.Decision.Verdicts) > 0:
		return problem.New(api.ReasonUnschedulable, "%s. It is placed as soon as one does; kubectl pool explain %s shows each.",
			o.Decision.Summary(), pool.Name)
	case o.request.Policy.Spec.ParentSelector != nil:
		return problem.New(api.ReasonUnschedulable,
			"There is no target: the policy's parentSelector picks no Pool that has a pool, within reach, on this vCenter. "+
				"Label one, or wait for it.")
	case pool.Spec.AccountRef != nil && seesClusters:
		return problem.New(api.ReasonNotGranted,
			"The VSphereAccount %q grants no whole cluster to this namespace. "+
				"Use a PlacementPolicy whose parentSelector picks Pools of your own, or give a parentPath.", pool.Spec.AccountRef.Name)
	}
	return problem.New(api.ReasonUnschedulable,
		"There is no target: the account sees no cluster, and standalone hosts are not chosen. Give a parentPath.")
}
