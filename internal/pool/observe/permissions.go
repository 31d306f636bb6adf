package observe

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

func (ob *observation) wantPermissions(ctx context.Context, allowed access.Allowance, w *plan.Wanted) (forbidden string) {
	for i, entry := range ob.pool.Spec.Permissions {
		granted := allowed.All || slices.Contains(allowed.Roles, entry.Role)
		if !granted && len(allowed.Roles) == 0 {
			return fmt.Sprintf("spec.permissions[%d].role", i)
		}
		role, err := ob.session.Role(ctx, entry.Role)
		missing := providers.FaultOf(err) == providers.NotFound
		switch {
		case err != nil && !missing:
			w.Problem = cmp.Or(w.Problem, unread("roles", err))
		case !granted && (missing || !ob.namesRole(ctx, allowed.Roles, role)):
			return fmt.Sprintf("spec.permissions[%d].role", i)
		case missing:
			w.Problem = cmp.Or(w.Problem,
				problem.New(api.ReasonRoleNotFound, "%v. Create it, or correct spec.permissions[%d].role.", err, i))
		default:
			w.Permissions = append(w.Permissions,
				providers.Permission{Principal: entry.Principal, Group: entry.Group, Role: role, Propagate: entry.Propagate})
		}
	}
	return ""
}

// namesRole says that one of a grant's roles is this one. Either side may give a role's name or its label.
func (ob *observation) namesRole(ctx context.Context, names []string, role providers.Role) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		granted, err := ob.session.Role(ctx, name)
		return err == nil && granted.ID == role.ID
	})
}

// entriesOn reads a pool's permissions.
func (ob *observation) entriesOn(ctx context.Context, id providers.ID, claimed []string) (plan.Entries, error) {
	permissions, err := ob.session.GrantedPermissions(ctx, id)
	if err != nil {
		return plan.Entries{}, err
	}
	return ob.spelled(ctx, permissions, ob.pool.Spec.Permissions, claimed), nil
}

// spelled asks how vCenter spells each principal of the lines or the claims that is not among the permissions as it is written.
func (ob *observation) spelled(
	ctx context.Context, permissions []providers.Permission, lines []api.Permission, claimed []string,
) plan.Entries {
	entries := plan.Entries{Permissions: permissions, Spellings: map[string]plan.Spelling{}}
	directory, ok := providers.As[providers.Directory](ob.session)
	if !ok {
		return entries
	}
	keys := slices.Clone(claimed)
	for _, line := range lines {
		keys = append(keys, plan.PrincipalKey(line.Principal, line.Group))
	}
	for _, key := range keys {
		principal, group := plan.PrincipalOf(key)
		if entries.Find(principal, group) != nil {
			continue
		}
		listed, err := directory.Spelling(ctx, principal, group)
		spelling := plan.Spelling{NoSuchPrincipal: providers.FaultOf(err) == providers.PrincipalNotFound}
		if err == nil {
			spelling.Listed = plan.PrincipalKey(listed, group)
		}
		entries.Spellings[plan.PrincipalKey(principal, group)] = spelling
	}
	return entries
}
