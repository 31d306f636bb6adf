package vsphere

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers"
)

// administratorRole holds every privilege, whether or not its definition lists it.
const administratorRole = -1

type role struct {
	providers.Role
	// label is what the vSphere Client calls the role, such as "Read-only" for ReadOnly.
	label      string
	privileges []string
}

func (r role) equal(other role) bool {
	return r.Role == other.Role && r.label == other.label && slices.Equal(r.privileges, other.privileges)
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
			known := role{Role: providers.Role{ID: r.RoleId, Name: r.Name}, privileges: r.Privilege}
			if r.Info != nil {
				known.label = r.Info.GetDescription().Label
			}
			roles[r.RoleId] = known
		}
	}
	if old := a.roles.Swap(&roles); old != nil && !maps.EqualFunc(*old, roles, role.equal) {
		a.inventory.onChange(providers.Change{All: true})
	}
	return nil
}

// role prefers a name to a label, so that a label never changes what a manifest has always meant.
func (a *access) role(ctx context.Context, nameOrLabel string) (role, error) {
	roles, err := a.knownRoles(ctx)
	if err != nil {
		return role{}, err
	}
	var labelled role
	var names []string
	for _, r := range roles {
		if r.Name == nameOrLabel {
			return r, nil
		}
		if r.label != "" && strings.EqualFold(r.label, nameOrLabel) {
			labelled, names = r, append(names, r.Name)
		}
	}
	if len(names) == 1 {
		return labelled, nil
	}
	if err := a.granted.health.doubt(time.Time{}); err != nil {
		return role{}, err
	}
	if len(names) > 1 {
		slices.Sort(names)
		return role{}, failure(providers.NotFound, "vCenter has no role named %q, and several with that label, whose names are %q",
			nameOrLabel, names)
	}
	return role{}, failure(providers.NotFound, "vCenter has no role %q", nameOrLabel)
}

func (s *session) Role(ctx context.Context, name string) (providers.Role, error) {
	r, err := s.access.role(ctx, name)
	return r.Role, err
}

func (s *session) RolePrivileges(ctx context.Context, name string) ([]string, error) {
	r, err := s.access.role(ctx, name)
	return slices.Clone(r.privileges), err
}

// lackedBy gives those of the privileges that none of these roles holds.
func lackedBy(roles map[int32]role, ids []int32, privileges []string) []string {
	return slices.DeleteFunc(slices.Clone(privileges), func(privilege string) bool {
		return slices.ContainsFunc(ids, func(id int32) bool {
			return id == administratorRole || slices.Contains(roles[id].privileges, privilege)
		})
	})
}

func (s *session) MissingPrivileges(ctx context.Context, id providers.ID, privileges []string) ([]string, error) {
	if len(privileges) == 0 {
		return nil, nil
	}
	entity := func(l *login) reference {
		if id == "" {
			return l.content.RootFolder
		}
		return s.referenceTo(id)
	}
	if s.Server().ESXi {
		return s.access.missingByRole(ctx, entity, privileges)
	}
	var missing []string
	err := s.call(ctx, "HasPrivilegeOnEntity", reads, func(ctx context.Context, l *login) error {
		res, err := methods.HasPrivilegeOnEntity(ctx, l.soap,
			&types.HasPrivilegeOnEntity{This: *l.content.AuthorizationManager, Entity: entity(l), SessionId: l.key, PrivId: privileges})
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

// missingByRole is for an ESXi host, which lacks HasPrivilegeOnEntity.
func (a *access) missingByRole(ctx context.Context, entity func(*login) reference, privileges []string) ([]string, error) {
	var ref reference
	objects, err := a.retrieve(ctx, func(l *login) types.PropertyFilterSpec {
		ref = entity(l)
		return query(ref.Type, []string{"effectiveRole"}, ref)
	})
	if err != nil {
		return nil, err
	}
	object, err := objectIn(objects, idOf(ref))
	if err != nil {
		return nil, err
	}
	roles, err := a.knownRoles(ctx)
	if err != nil {
		return nil, err
	}
	return lackedBy(roles, valueOf[types.ArrayOfInt](*object, "effectiveRole").Int, privileges), nil
}
