package converge

import (
	"context"
	"fmt"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/plan"
)

// Attributes, tags and permissions depend neither on the pool's settings nor on each other, so these steps are independent.

func (l *Loop) setAttribute(step plan.Step) task {
	return task{
		writes: true, independent: true, missing: api.ReasonAttributeNotFound,
		what: fmt.Sprintf("set the custom attribute %q on %s", step.Attribute.Name, l.path(step.ID)),
		do: func(ctx context.Context) error {
			return l.Session.SetAttribute(ctx, step.ID, step.Attribute.Key, step.Attribute.Value)
		},
	}
}

func (l *Loop) attachTag(step plan.Step) task {
	return task{
		writes: true, independent: true, missing: api.ReasonTagNotFound,
		what: fmt.Sprintf("attach the tag %q to %s", step.Tag, l.path(step.ID)),
		do:   func(ctx context.Context) error { return l.Session.AttachTag(ctx, step.ID, step.Tag.ID) },
	}
}

func (l *Loop) detachTag(step plan.Step) task {
	return task{
		writes: true, independent: true,
		what: fmt.Sprintf("detach the tag %q from %s", step.Tag, l.path(step.ID)),
		do:   func(ctx context.Context) error { return l.Session.DetachTag(ctx, step.ID, step.Tag.ID) },
	}
}

func (l *Loop) setPermission(step plan.Step) task {
	entry := step.Permission
	return task{
		writes: true, independent: true, missing: api.ReasonRoleNotFound,
		what: fmt.Sprintf("give '%s' the role %q on %s", entry.Principal, entry.Role.Name, l.path(step.ID)),
		do:   func(ctx context.Context) error { return l.Session.SetPermission(ctx, step.ID, entry) },
	}
}

func (l *Loop) removePermission(step plan.Step) task {
	entry := step.Permission
	return task{
		writes: true, independent: true,
		what: fmt.Sprintf("take the role %q on %s from '%s'", entry.Role.Name, l.path(step.ID), entry.Principal),
		do: func(ctx context.Context) error {
			return l.Session.RemovePermission(ctx, step.ID, entry.Principal, entry.Group)
		},
	}
}
