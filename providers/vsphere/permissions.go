package vsphere

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"
	"golang.org/x/sync/singleflight"

	"github.com/poolwright/poolwright/providers"
)

// access knows the roles, and who holds them on each pool.
type access struct {
	*session
	granted *polled[providers.Permission]
	// roles is nil until first used.
	roles   atomic.Pointer[map[int32]role]
	loading singleflight.Group
}

type role struct {
	providers.Role
	privileges []string
}

func (r role) equal(other role) bool {
	return r.Role == other.Role && slices.Equal(r.privileges, other.privileges)
}

func newAccess(s *session) *access {
	a := &access{session: s}
	a.granted = newPolled(s, func(x, y providers.Permission) bool {
		return byPrincipal(x, y) == 0 && x.Role.ID == y.Role.ID && x.Propagate == y.Propagate
	}, a.fetch)
	return a
}

func byPrincipal(a, b providers.Permission) int {
	return cmp.Or(
		strings.Compare(strings.ToLower(a.Principal), strings.ToLower(b.Principal)),
		strings.Compare(strconv.FormatBool(a.Group), strconv.FormatBool(b.Group)))
}

func (a *access) poll(ctx context.Context) error {
	if a.roles.Load() != nil {
		if err := a.loadRoles(ctx); err != nil {
			return err
		}
	}
	if !a.granted.used.Load() {
		return nil
	}
	return a.granted.poll(ctx)
}

func (a *access) knownRoles(ctx context.Context) (map[int32]role, error) {
	_, err, _ := a.loading.Do("", func() (any, error) {
		if a.roles.Load() != nil {
			return nil, nil
		}
		return nil, a.loadRoles(ctx)
	})
	return orElse(a.roles.Load(), nil), err
}

func (a *access) loadRoles(ctx context.Context) error {
	objects, err := a.retrieve(ctx, func(l *login) types.PropertyFilterSpec {
		return query("AuthorizationManager", []string{"roleList"}, *l.content.AuthorizationManager)
	})
	if err != nil {
		return err
	}
	roles := map[int32]role{}
	for _, object := range objects {
		if err := unreadable(object.MissingSet); err != nil {
			return err
		}
		for _, r := range valueOf[types.ArrayOfAuthorizationRole](object, "roleList").AuthorizationRole {
			roles[r.RoleId] = role{providers.Role{ID: r.RoleId, Name: r.Name}, r.Privilege}
		}
	}
	if old := a.roles.Swap(&roles); old != nil && !maps.EqualFunc(*old, roles, role.equal) {
		a.inventory.onChange(providers.Change{All: true})
	}
	return nil
}

// fetch gets every permission of the vCenter in one call, whichever objects are asked for.
func (a *access) fetch(ctx context.Context, _ []providers.ID) (map[providers.ID][]providers.Permission, error) {
	granted := map[providers.ID][]providers.Permission{}
	err := a.call(ctx, "RetrieveAllPermissions", reads, func(ctx context.Context, l *login) error {
		res, err := methods.RetrieveAllPermissions(ctx, l.soap, &types.RetrieveAllPermissions{This: *l.content.AuthorizationManager})
		if err != nil {
			return err
		}
		for _, p := range res.Returnval {
			id := idOf(orElse(p.Entity, reference{}))
			granted[id] = append(granted[id],
				providers.Permission{Principal: p.Principal, Group: p.Group, Role: providers.Role{ID: p.RoleId}, Propagate: p.Propagate})
		}
		return nil
	})
	for _, permissions := range granted {
		slices.SortFunc(permissions, byPrincipal)
	}
	return granted, err
}

func (a *access) role(ctx context.Context, name string) (role, error) {
	roles, err := a.knownRoles(ctx)
	if err != nil {
		return role{}, err
	}
	for _, r := range roles {
		if r.Name == name {
			return r, nil
		}
	}
	return role{}, failure(providers.NotFound, "there is no role %q", name)
}

func (s *session) Role(ctx context.Context, name string) (providers.Role, error) {
	r, err := s.access.role(ctx, name)
	return r.Role, err
}

func (s *session) RolePrivileges(ctx context.Context, name string) ([]string, error) {
	r, err := s.access.role(ctx, name)
	return slices.Clone(r.privileges), err
}

func (s *session) GrantedPermissions(ctx context.Context, id providers.ID) ([]providers.Permission, error) {
	cached, err := s.access.granted.get(ctx, id)
	if err != nil || len(cached) == 0 {
		return nil, err
	}
	roles, err := s.access.knownRoles(ctx)
	if err != nil {
		return nil, err
	}
	permissions := slices.Clone(cached)
	for i := range permissions {
		held := &permissions[i].Role
		held.Name = cmp.Or(roles[held.ID].Name, held.Name)
	}
	return permissions, nil
}

func (s *session) SetPermission(ctx context.Context, id providers.ID, p providers.Permission) error {
	return s.access.granted.write(ctx, id, func() error {
		return s.call(ctx, "SetEntityPermissions", writes, func(ctx context.Context, l *login) error {
			_, err := methods.SetEntityPermissions(ctx, l.soap, &types.SetEntityPermissions{
				This: *l.content.AuthorizationManager, Entity: poolReference(id),
				Permission: []types.Permission{{Principal: p.Principal, Group: p.Group, RoleId: p.Role.ID, Propagate: p.Propagate}},
			})
			return err
		})
	}, func(permissions []providers.Permission) []providers.Permission {
		permissions = append(without(permissions, p), p)
		slices.SortFunc(permissions, byPrincipal)
		return permissions
	})
}

func (s *session) RemovePermission(ctx context.Context, id providers.ID, principal string, group bool) error {
	return s.access.granted.write(ctx, id, func() error {
		err := s.call(ctx, "RemoveEntityPermission", writes, func(ctx context.Context, l *login) error {
			_, err := methods.RemoveEntityPermission(ctx, l.soap, &types.RemoveEntityPermission{
				This: *l.content.AuthorizationManager, Entity: poolReference(id), User: principal, IsGroup: group,
			})
			return err
		})
		if providers.FaultOf(err) == providers.NotFound && !isGone(err, id) {
			return nil
		}
		return err
	}, func(permissions []providers.Permission) []providers.Permission {
		return without(permissions, providers.Permission{Principal: principal, Group: group})
	})
}

func without(permissions []providers.Permission, of providers.Permission) []providers.Permission {
	return slices.DeleteFunc(permissions, func(p providers.Permission) bool { return byPrincipal(p, of) == 0 })
}

func (s *session) MissingPrivileges(ctx context.Context, id providers.ID, privileges []string) ([]string, error) {
	if len(privileges) == 0 {
		return nil, nil
	}
	var missing []string
	err := s.call(ctx, "HasPrivilegeOnEntity", reads, func(ctx context.Context, l *login) error {
		entity := l.content.RootFolder
		if id != "" {
			entity = s.referenceTo(id)
		}
		res, err := methods.HasPrivilegeOnEntity(ctx, l.soap,
			&types.HasPrivilegeOnEntity{This: *l.content.AuthorizationManager, Entity: entity, SessionId: l.key, PrivId: privileges})
		if err != nil {
			return err
		}
		for i, privilege := range privileges {
			if i >= len(res.Returnval) || !res.Returnval[i] {
				missing = append(missing, privilege)
			}
		}
		return nil
	})
	return missing, err
}
