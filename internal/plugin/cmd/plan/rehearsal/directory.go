package rehearsal

import (
	"context"
	"slices"

	"github.com/poolwright/poolwright/providers"
)

var _ providers.Directory = (*Session)(nil)

// Spelling implements providers.Directory.
func (s *Session) Spelling(ctx context.Context, principal string, group bool) (string, error) {
	if directory, ok := s.actual.(providers.Directory); ok {
		return directory.Spelling(ctx, principal, group)
	}
	return principal, nil
}

// CheckOwnAccess implements providers.Directory.
func (s *Session) CheckOwnAccess(ctx context.Context, id providers.ID, before, after []providers.Permission) error {
	if directory, ok := s.actual.(providers.Directory); ok {
		return directory.CheckOwnAccess(ctx, s.existing(id), before, after)
	}
	return nil
}

// replaceEntry puts one entry, or none, in place of a principal's. Like the operator, it refuses to lock the account out.
func (s *Session) replaceEntry(ctx context.Context, id providers.ID, principal string, group bool, entry ...providers.Permission) error {
	if err := s.need(ctx, modifyPermissions, id); err != nil {
		return err
	}
	before, err := s.GrantedPermissions(ctx, id)
	if err != nil {
		return err
	}
	return s.storeEntry(ctx, id, before, providers.Permission{Principal: principal, Group: group}, entry)
}

// storeEntry gives a principal one entry or none on a pool or a folder, unless that would lock the account out.
func (s *Session) storeEntry(
	ctx context.Context, id providers.ID, before []providers.Permission, of providers.Permission, entry []providers.Permission,
) error {
	principal, group := of.Principal, of.Group
	// Without an answer, the guess is the spelling under which the observer will look for the entry.
	listed, _ := s.Spelling(ctx, principal, group)
	after := slices.DeleteFunc(slices.Clone(before), func(p providers.Permission) bool {
		return p.Group == group && (providers.SamePrincipal(p.Principal, principal) || providers.SamePrincipal(p.Principal, listed))
	})
	for _, p := range entry {
		p.Principal = listed
		after = append(after, p)
	}
	if err := s.CheckOwnAccess(ctx, s.existingFolder(id), before, after); err != nil {
		return err
	}
	s.inventory.permissions[id] = after
	return nil
}
