package rehearsal

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/poolwright/poolwright/providers"
)

// The privileges that writes need on a pool.
const (
	createPool        = "Resource.CreatePool"
	editPool          = "Resource.EditPool"
	movePool          = "Resource.MovePool"
	deletePool        = "Resource.DeletePool"
	setAttribute      = "Global.SetCustomField"
	modifyPermissions = "Authorization.ModifyPermissions"
)

// need refuses if the account lacks a privilege on any of the pools.
func (s *Session) need(ctx context.Context, privilege string, ids ...providers.ID) error {
	for _, id := range ids {
		id = s.existing(id)
		if _, known := s.missing[id]; !known {
			var all []string
			for _, p := range providers.LeastRole() {
				all = append(all, p.ID)
			}
			missing, err := s.MissingPrivileges(ctx, id, all)
			if err != nil {
				return err
			}
			s.missing[id] = missing
		}
		if slices.Contains(s.missing[id], privilege) {
			return s.denied(id, privilege)
		}
	}
	return nil
}

// existing gives the pool from which a planned one would inherit its permissions.
func (s *Session) existing(id providers.ID) providers.ID {
	for Planned(id) {
		id = s.inventory.pools[id].Parent
	}
	return id
}

func (s *Session) denied(id providers.ID, privileges ...string) error {
	return &providers.Error{Fault: providers.PermissionDenied, Object: id, Privilege: privileges[0],
		Err: fmt.Errorf("the account lacks %s on %s", strings.Join(privileges, ", "), s.inventory.Path(id))}
}

// mayHandOut refuses a role that has a privilege which the account lacks.
func (s *Session) mayHandOut(ctx context.Context, id providers.ID, role providers.Role) error {
	privileges, err := s.RolePrivileges(ctx, role.Name)
	if err != nil {
		return err
	}
	missing, err := s.MissingPrivileges(ctx, id, privileges)
	if err != nil || len(missing) == 0 {
		return err
	}
	return fmt.Errorf("hand out the role %q: %w", role.Name, s.denied(s.existing(id), missing...))
}

// AttachedTags implements providers.actual.
func (s *Session) AttachedTags(ctx context.Context, id providers.ID) ([]providers.Tag, error) {
	if tags, ok := s.inventory.tags[id]; ok || Planned(id) {
		return tags, nil
	}
	return s.actual.AttachedTags(ctx, id)
}

// AttachTag implements providers.actual.
func (s *Session) AttachTag(ctx context.Context, id providers.ID, tagID string) error {
	tag, err := s.Tag(ctx, tagID)
	if err == nil {
		err = s.DetachTag(ctx, id, tagID)
	}
	if err == nil {
		s.inventory.tags[id] = append(s.inventory.tags[id], tag)
	}
	return err
}

// DetachTag implements providers.actual.
func (s *Session) DetachTag(ctx context.Context, id providers.ID, tagID string) error {
	if err := s.need(ctx, providers.PrivilegeObjectAttachable, id); err != nil {
		return err
	}
	tags, err := s.AttachedTags(ctx, id)
	if err == nil {
		s.inventory.tags[id] = slices.DeleteFunc(slices.Clone(tags), func(tag providers.Tag) bool { return tag.ID == tagID })
	}
	return err
}

// GrantedPermissions implements providers.actual.
func (s *Session) GrantedPermissions(ctx context.Context, id providers.ID) ([]providers.Permission, error) {
	if permissions, ok := s.inventory.permissions[id]; ok || Planned(id) {
		return permissions, nil
	}
	return s.actual.GrantedPermissions(ctx, id)
}

// SetPermission implements providers.actual.
func (s *Session) SetPermission(ctx context.Context, id providers.ID, permission providers.Permission) error {
	if err := s.mayHandOut(ctx, id, permission.Role); err != nil {
		return err
	}
	return s.replaceEntry(ctx, id, permission.Principal, permission.Group, permission)
}

// RemovePermission implements providers.Session.
func (s *Session) RemovePermission(ctx context.Context, id providers.ID, principal string, group bool) error {
	return s.replaceEntry(ctx, id, principal, group)
}
