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

// look runs one decision on a ledger of its own. Someone who may list only their own
// namespace's Pools gets an answer from those, and from what vCenter shows of the rest.
func look[T any](reader client.Reader, session providers.Session, r *Request, decide func(*Survey) (T, error)) (T, error) {
	result, err := decide(NewSurvey(session, NewLedger(reader)))
	if apierrors.IsForbidden(err) {
		return decide(NewSurvey(session, NewLedger(reader, client.InNamespace(r.Pool.Namespace))))
	}
	return result, err
}

// Preview gives the status.placement that the controller would write to a Pool now. It reserves nothing.
// A *problem.Problem is returned as an error, whether it is that nothing fits or that nothing could be judged.
func Preview(ctx context.Context, reader client.Reader, session providers.Session, r Request) (*api.PlacementStatus, error) {
	return look(reader, session, &r, func(s *Survey) (*api.PlacementStatus, error) {
		if s.Keeps(&r) {
			return r.Pool.Status.Placement, nil
		}
		parent, err := s.Existing(&r)
		if err == nil && parent == "" {
			parent, err = s.previewChoice(ctx, reader, &r)
		}
		if err != nil {
			return nil, err
		}
		return s.Placed(r.Pool, parent).Status.Placement, nil
	})
}

func (s *Survey) previewChoice(ctx context.Context, reader client.Reader, r *Request) (parent providers.ID, err error) {
	if r.Policy == nil {
		if r.Policy, err = Policy(ctx, reader, r.Pool.Namespace, r.Pool.Spec.Placement.PolicyRef); err != nil {
			return "", err
		}
	}
	switch o, err := s.Decide(ctx, r); {
	case err != nil:
		return "", err
	case o.Existing != "":
		return o.Existing, nil
	case o.Best() != nil:
		return o.Best().ID, nil
	case o.Preemption != nil:
		return o.Preemption.Verdict.Target.ID, nil
	default:
		return "", o.Problem()
	}
}

// Keeps says that the Pool's recorded choice stands. It falls only if the create was refused,
// or can never be sent: the parent is gone, is on another vCenter, or is no longer granted.
func (s *Survey) Keeps(r *Request) bool {
	status := &r.Pool.Status
	placed := status.Placement
	if placed == nil || placed.ParentID == "" {
		return false
	}
	if status.Intent != nil || (status.Binding != nil && placed.Refusal == "") {
		return true
	}
	_, exists := s.inventory.Pool(providers.ID(placed.ParentID))
	return placed.Refusal == "" && placed.VCenterUUID == s.uuid &&
		(s.session.Health() != nil || (exists && r.allows(providers.ID(placed.ParentID))))
}

// Explain judges every target as if the Pool were new, and also says where it is, if it has a place.
func Explain(ctx context.Context, reader client.Reader, session providers.Session, r Request) (*Outcome, error) {
	return look(reader, session, &r, func(s *Survey) (*Outcome, error) {
		existing, err := s.Existing(&r)
		if err != nil {
			return nil, err
		}
		o, err := s.begin(ctx, &r)
		if err != nil {
			return nil, err
		}
		if live, ok := s.inventory.Pool(providers.ID(r.Pool.Status.ID)); ok && existing == live.Parent {
			s.tally.site(existing).room.Promise(compute.Amount{}.Minus(compute.Reservation(live.Settings)))
		}
		switch o.Existing = existing; {
		case existing != "":
		case s.Keeps(&r):
			o.Existing = providers.ID(r.Pool.Status.Placement.ParentID)
		default:
			o.Existing = s.namesake(&r, o.outlines)
		}
		if err := o.judge(ctx, s.targets(&r, o.outlines)); err != nil {
			return nil, err
		}
		if o.Existing == "" && o.Best() == nil && r.Policy.Spec.Preemption == api.PreemptionLowerPriority {
			return o, s.preempt(ctx, o)
		}
		return o, nil
	})
}

// Pick chooses up to n of the candidate clusters for copies of a Pool, one after another, so
// that each choice counts in the next. If fewer fit, it says why. It reserves nothing.
func Pick(
	ctx context.Context, reader client.Reader, session providers.Session, r Request, candidates []providers.ID, n int,
) (best []providers.ID, why string, err error) {
	// Copies go straight into clusters.
	r.Policy = r.Policy.DeepCopy()
	r.Policy.Spec.ParentSelector = nil
	s := NewSurvey(session, NewLedger(reader))
	o, err := s.begin(ctx, &r)
	if err != nil {
		return nil, "", err
	}
	targets := s.targets(&r, o.outlines)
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
