package plan

import (
	"cmp"
	"context"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/scheduler"
	"github.com/poolwright/poolwright/internal/scheduler/extender"
)

// place does for a Pool with spec.placement what the scheduler would, but asks no extender.
func (p *preview) place(ctx context.Context, s *subject, granted access.Access, instance string) error {
	pool := s.pool
	if pool.Spec.Placement == nil || pool.DeletionTimestamp != nil {
		return nil
	}
	// The rehearsal makes no loans, so it refuses a create that the operator would send only once it has borrowed.
	// That is no refusal by vCenter, and no cause to choose again. explainPlacement reports it as a loan.
	if s.shortOfRoom() && pool.Status.Placement != nil {
		pool.Status.Placement.Refusal = ""
	}
	scope, err := granted.Scope(ctx, p.env.Objects, s.session)
	if err != nil {
		return err
	}
	placed, err := scheduler.Preview(ctx, p.env.Objects, s.session,
		scheduler.Request{Pool: pool, Instance: instance, Allows: scope.AllowsParent})
	if failure := problem.From(err); failure != nil {
		placed = &api.PlacementStatus{Reason: failure.Reason, Message: failure.Message}
	} else if err != nil {
		return err
	}
	pool.Status.Placement = placed
	return nil
}

// explainPlacement says what a preview cannot know of a choice that has yet to be made.
func (p *preview) explainPlacement(ctx context.Context, s *subject) {
	item := s.item
	if s.offline || s.pool.Spec.Placement == nil || s.before.Status.Binding != nil {
		return
	}
	policy, err := scheduler.Policy(ctx, p.env.Objects, s.pool.Namespace, s.pool.Spec.Placement.PolicyRef)
	if err != nil {
		return // the refusal says so
	}
	// The scheduler chooses a parent that is short of room only if it can borrow the rest.
	if s.shortOfRoom() && policy.Spec.Preemption == api.PreemptionLowerPriority {
		item.Action, item.Refusal = Create, nil
		item.Warnings = append(item.Warnings,
			"It fits only by borrowing reservation from Pools of lower priority; kubectl pool explain names them.")
	}
	if item.Action == Create {
		item.Notes = append(item.Notes, "The parent is the one that would be chosen now; kubectl pool explain says why.")
	}
	if len(extender.Concerned(policy, s.pool)) > 0 {
		item.Notes = append(item.Notes, "The policy's extenders were not asked, and may choose otherwise.")
	}
}

// orderSubjects puts Pools that name their parent first, and then the others as the scheduler takes them.
func (p *preview) orderSubjects() {
	slices.SortStableFunc(p.subjects, func(a, b *subject) int {
		switch x, y := a.pool.Spec.Placement, b.pool.Spec.Placement; {
		case x != nil && y != nil:
			return cmp.Compare(y.Priority, x.Priority)
		case x != nil:
			return 1
		case y != nil:
			return -1
		}
		return 0
	})
}
