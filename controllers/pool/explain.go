package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// explain turns a step's failure in vCenter into a reason, the facts and the next move.
func (p *pass) explain(ctx context.Context, step plan.Step, err error) *problem.Problem {
	failure, _ := errors.AsType[*providers.Error](err)
	inventory := p.conn.Inventory()
	what := "Cannot " + describeStep(step, inventory)
	switch failure.Fault { //nolint:exhaustive // problem.From has words for the rest.
	case providers.InsufficientResources:
		return problem.New(api.ReasonInsufficientResources,
			"%s: %s Lower the reservation in spec.resource, or make room; this goes on by itself when there is some.", what, p.shortage(ctx,
				step))
	case providers.NotFound:
		return problem.New(missing(step, failure), "%s: %v. This is retried.", what, err)
	case providers.PermissionDenied:
		if path := inventory.Path(failure.Object); path != "" && !strings.Contains(err.Error(), path) {
			err = fmt.Errorf("%w (%s)", err, path)
		}
	case providers.Invalid:
		if step.Action == plan.AttachTag {
			return problem.New(api.ReasonTagConflict,
				"%s: %v. Detach any other tag of its category if that allows one, and check that the category applies to "+
					"resource pools.", what, err)
		}
	case providers.DuplicateName:
		return problem.New(api.ReasonAlreadyExists,
			"%s: a pool of that name has just appeared there. "+
				"To take it over, add takeoverPolicy: ByName to spec; or choose another name.", what)
	}
	return problem.From(fmt.Errorf("%s: %w", what, err))
}

// missing is the reason for something that went between the plan and the step.
func missing(step plan.Step, failure *providers.Error) api.Reason {
	switch {
	case failure.Object == step.ID && step.ID != "":
	case step.Action == plan.Create, step.Action == plan.Move:
		return api.ReasonParentNotFound
	case step.Action == plan.AttachTag:
		return api.ReasonTagNotFound
	case step.Action == plan.SetAttribute:
		return api.ReasonAttributeNotFound
	case step.Action == plan.SetPermission:
		return api.ReasonRoleNotFound
	}
	return api.ReasonUnreachable
}

// shortage gives the figures behind a refused reservation, and notes the cluster in which to wait for room.
func (p *pass) shortage(ctx context.Context, step plan.Step) string {
	inventory := p.conn.Inventory()
	pool, exists := inventory.Pool(step.ID)
	parent, _ := inventory.Pool(cmp.Or(step.Parent, pool.Parent))
	p.memo.shortOf = parent.Cluster
	asks := step.Settings
	if step.Action == plan.Move {
		asks = pool.Settings
	}
	facts := fmt.Sprintf("it asks to reserve %d MHz and %d MB", asks.CPU.Reservation, asks.Memory.Reservation)

	ids := []providers.ID{parent.ID}
	if exists {
		ids = append(ids, pool.ID)
	}
	// The figures only enrich the message, so a failed read leaves them out.
	usage, _ := p.conn.Usage(ctx, ids)
	if u, ok := usage[pool.ID]; ok && step.Action == plan.Configure {
		facts += fmt.Sprintf(" in place of %d MHz and %d MB, what is inside it reserves %d MHz and %d MB",
			pool.Settings.CPU.Reservation, pool.Settings.Memory.Reservation, u.CPU.Reserved, u.Memory.Reserved)
	}
	if u, ok := usage[parent.ID]; ok {
		return fmt.Sprintf("%s, and the parent %s has %d MHz and %d MB unreserved.", facts, inventory.Path(parent.ID), u.CPU.Unreserved,
			u.Memory.Unreserved)
	}
	return fmt.Sprintf("%s, and the parent %s has too little unreserved.", facts, inventory.Path(parent.ID))
}

func describeStep(step plan.Step, inventory providers.Inventory) string {
	path := cmp.Or(inventory.Path(step.ID), string(step.ID))
	switch step.Action { //nolint:exhaustive // The rest are reads.
	case plan.Create:
		return fmt.Sprintf("create %q in %s", step.Name, cmp.Or(inventory.Path(step.Parent), string(step.Parent)))
	case plan.Configure:
		return "change " + path
	case plan.Move:
		return fmt.Sprintf("move %s to %s", path, cmp.Or(inventory.Path(step.Parent), string(step.Parent)))
	case plan.Mark:
		return "mark " + path
	case plan.Destroy:
		return "destroy " + path
	case plan.SetAttribute:
		return fmt.Sprintf("set the custom attribute %q on %s", step.Attribute.Name, path)
	case plan.AttachTag:
		return fmt.Sprintf("attach the tag %q to %s", step.Tag, path)
	case plan.DetachTag:
		return fmt.Sprintf("detach the tag %q from %s", step.Tag, path)
	case plan.SetPermission:
		return fmt.Sprintf("give '%s' the role %q on %s", step.Permission.Principal, step.Permission.Role.Name, path)
	case plan.RemovePermission:
		return fmt.Sprintf("take the role %q on %s from '%s'", step.Permission.Role.Name, path, step.Permission.Principal)
	}
	return "read " + path
}
