package scheduler

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/scheduler/framework"
	"github.com/poolwright/poolwright/providers"
)

// decideAlone runs one decision in a cycle of its own, which reserves nothing. Someone who may list only their own
// namespace's Pools gets an answer from those, and from what vCenter shows of the rest.
func decideAlone(ctx context.Context, reader client.Reader, session providers.Session, r Request,
	decide func(*Cycle, context.Context, *Request) (*Outcome, error),
) (*Cycle, *Outcome, error) {
	attempt := r
	cycle := NewCycle(session, NewAssumeCache(reader))
	outcome, err := decide(cycle, ctx, &attempt)
	if apierrors.IsForbidden(err) {
		cycle = NewCycle(session, NewAssumeCache(reader, client.InNamespace(r.Pool.Namespace)))
		outcome, err = decide(cycle, ctx, &r)
	}
	return cycle, outcome, err
}

// Preview gives the status.placement that the controller would write to a Pool now.
// A *problem.Problem is returned as an error, whether it is that nothing fits or that nothing could be judged.
func Preview(ctx context.Context, reader client.Reader, session providers.Session, r Request) (*api.PlacementStatus, error) {
	cycle, o, err := decideAlone(ctx, reader, session, r, (*Cycle).Decide)
	if err != nil {
		return nil, err
	}
	defer o.Close()
	var parent providers.ID
	switch {
	case o.Stands:
		return r.Pool.Status.Placement, nil
	case o.Blocked != nil:
		return nil, o.Blocked
	case o.Existing != "":
		parent = o.Existing
	case o.Best() != nil:
		parent = o.Best().ID
	case o.Preemption != nil:
		parent = o.Preemption.Verdict.Target.ID
	default:
		return nil, o.Problem()
	}
	return cycle.Placed(r.Pool, parent).Status.Placement, nil
}

// Explain is a decision that always has verdicts: if it ends before the targets are judged, they are judged as for a
// new Pool. Existing is then the parent that the Pool has, if any. The request should have no Extenders.
func Explain(ctx context.Context, reader client.Reader, session providers.Session, r Request) (*Outcome, error) {
	_, outcome, err := decideAlone(ctx, reader, session, r, (*Cycle).explain)
	return outcome, err
}

func (c *Cycle) explain(ctx context.Context, r *Request) (*Outcome, error) {
	o, err := c.Decide(ctx, r)
	if err != nil || o.Decision != nil {
		return o, err
	}
	if err := c.gather(ctx, o); err != nil {
		return nil, err
	}
	live, exists := c.inventory.Pool(providers.ID(r.Pool.Status.ID))
	if exists && live.Parent == o.Existing {
		// A new Pool would not have to share the parent with this one's pool, so that reservation counts as free.
		c.snapshot.parent(live.Parent).room.Promise(compute.Amount{}.Minus(compute.Reservation(live.Settings)))
	}
	recorded := providers.ID(placementOf(r.Pool).ParentID)
	if o.Stands && o.Existing == "" && r.allows(recorded) {
		o.Existing = recorded
	}
	return o, o.judge(ctx, c.targets(r, o.outlines))
}

// Pick chooses up to n of the candidate clusters for copies of a Pool, one after another, so that each choice counts
// in the next. If fewer fit, it says why. It reserves nothing. The request must have a Policy.
func Pick(
	ctx context.Context, reader client.Reader, session providers.Session, r Request, candidates []providers.ID, n int,
) (best []providers.ID, why string, err error) {
	// The copies go straight into clusters, whatever parents the policy would select for a Pool.
	r.Policy = r.Policy.DeepCopy()
	r.Policy.Spec.ParentSelector = nil
	c, o := NewCycle(session, NewAssumeCache(reader)), &Outcome{request: &r}
	defer o.Close()
	if err := c.gather(ctx, o); err != nil {
		return nil, "", err
	}
	targets := c.targets(&r, o.outlines)
	for _, t := range targets {
		t.Hidden = t.Hidden || !slices.Contains(candidates, t.Cluster)
	}
	for len(best) < n {
		if err := o.judge(ctx, targets); err != nil {
			return nil, "", err
		}
		winner := o.Best()
		if winner == nil {
			return best, o.Decision.Summary(), nil
		}
		winner.Assume(o.Decision.Pool())
		winner.Unfit = framework.Rejection{Filter: parentFilter, Reason: "chosen already"}
		best = append(best, winner.Cluster)
	}
	return best, "", nil
}
