package rehearsal

import (
	"context"

	"github.com/poolwright/poolwright/providers"
)

// Reader is all that a rehearsal may ask of the real vCenter. Never add a method that writes.
type Reader interface {
	providers.Meter
	Server() providers.Server
	Inventory() providers.Inventory
	Health() error
	Read(context.Context, providers.ID) (providers.Pool, error)
	Names(context.Context, []providers.ID) (map[providers.ID]string, error)
	Tag(ctx context.Context, ref string) (providers.Tag, error)
	AttachedTags(context.Context, providers.ID) ([]providers.Tag, error)
	Role(ctx context.Context, name string) (providers.Role, error)
	RolePrivileges(ctx context.Context, name string) ([]string, error)
	GrantedPermissions(context.Context, providers.ID) ([]providers.Permission, error)
	MissingPrivileges(ctx context.Context, id providers.ID, privileges []string) ([]string, error)
}

// Before is the real inventory, without the rehearsed writes.
func (s *Session) Before() providers.Inventory { return s.actual.Inventory() }

// No rehearsed write changes the answers to the calls below, so vCenter gives them.

// Server implements providers.Session.
func (s *Session) Server() providers.Server { return s.actual.Server() }

// Health implements providers.Session.
func (s *Session) Health() error { return s.actual.Health() }

// Close implements providers.Session. The real session is its opener's to close.
func (s *Session) Close(context.Context) error { return nil }

// Load implements providers.Session.
func (s *Session) Load(ctx context.Context, clusters []providers.ID) (map[providers.ID]providers.Load, error) {
	return s.actual.Load(ctx, clusters)
}

// Tag implements providers.Session.
func (s *Session) Tag(ctx context.Context, ref string) (providers.Tag, error) {
	return s.actual.Tag(ctx, ref)
}

// Role implements providers.Session.
func (s *Session) Role(ctx context.Context, name string) (providers.Role, error) {
	return s.actual.Role(ctx, name)
}

// RolePrivileges implements providers.Session.
func (s *Session) RolePrivileges(ctx context.Context, name string) ([]string, error) {
	return s.actual.RolePrivileges(ctx, name)
}

// MissingPrivileges implements providers.Session.
func (s *Session) MissingPrivileges(ctx context.Context, id providers.ID, privileges []string) ([]string, error) {
	return s.actual.MissingPrivileges(ctx, s.existing(id), privileges)
}
