package vsphere

import (
	"cmp"
	"context"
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
	granted   *polled[providers.Permission]
	directory *directory
	// roles is nil until first used.
	roles   atomic.Pointer[map[int32]role]
	loading singleflight.Group
}

func newAccess(s *session) *access {
	a := &access{session: s, directory: &directory{session: s}}
	a.granted = newPolled(s, sameEntry, a.fetch)
	return a
}

func byPrincipal(a, b providers.Permission) int {
	return cmp.Or(
		strings.Compare(keyOf(a.Principal, a.Group).name, keyOf(b.Principal, b.Group).name),
		strings.Compare(strconv.FormatBool(a.Group), strconv.FormatBool(b.Group)))
}

func sameEntry(a, b providers.Permission) bool {
	return byPrincipal(a, b) == 0 && a.Role.ID == b.Role.ID && a.Propagate == b.Propagate
}

func containsEntry(entries []providers.Permission, p providers.Permission) bool {
	return slices.ContainsFunc(entries, func(each providers.Permission) bool { return sameEntry(each, p) })
}

// without gives the entries of all other principals.
func without(entries []providers.Permission, of providers.Permission) []providers.Permission {
	return slices.DeleteFunc(slices.Clone(entries), func(p providers.Permission) bool { return byPrincipal(p, of) == 0 })
}

// with gives the entries as they are once one has been added or replaced.
func with(entries []providers.Permission, p providers.Permission) []providers.Permission {
	return slices.SortedFunc(slices.Values(append(without(entries, p), p)), byPrincipal)
}

func (a *access) poll(ctx context.Context) (err error) {
	if a.roles.Load() != nil {
		err = a.loadRoles(ctx)
	}
	if err == nil && a.granted.used.Load() {
		err = a.granted.poll(ctx)
	}
	a.granted.health.note(a.inventory, err)
	return err
}

func permissionOf(p types.Permission) providers.Permission {
	return providers.Permission{Principal: p.Principal, Group: p.Group, Role: providers.Role{ID: p.RoleId}, Propagate: p.Propagate}
}

// fetch gets every permission of the vCenter in one call, whichever objects are asked for.
func (a *access) fetch(ctx context.Context, _ []providers.ID) (fetched[providers.Permission], error) {
	granted := map[providers.ID][]providers.Permission{}
	err := a.call(ctx, "RetrieveAllPermissions", reads, func(ctx context.Context, l *login) error {
		res, err := methods.RetrieveAllPermissions(ctx, l.soap, &types.RetrieveAllPermissions{This: *l.content.AuthorizationManager})
		if err != nil {
			return err
		}
		for _, p := range res.Returnval {
			id := idOf(orElse(p.Entity, reference{}))
			granted[id] = append(granted[id], permissionOf(p))
		}
		return nil
	})
	for _, permissions := range granted {
		slices.SortFunc(permissions, byPrincipal)
	}
	return fetched[providers.Permission]{items: granted}, err
}

// readEntries asks vCenter for the entries of one object.
func (a *access) readEntries(ctx context.Context, id providers.ID) ([]providers.Permission, error) {
	return a.readEntriesOf(ctx, a.referenceTo(id))
}

func (a *access) readEntriesOf(ctx context.Context, entity reference) (entries []providers.Permission, err error) {
	err = a.call(ctx, "RetrieveEntityPermissions", reads, func(ctx context.Context, l *login) error {
		res, err := methods.RetrieveEntityPermissions(ctx, l.soap,
			&types.RetrieveEntityPermissions{This: *l.content.AuthorizationManager, Entity: entity})
		if err != nil {
			return err
		}
		for _, p := range res.Returnval {
			entries = append(entries, permissionOf(p))
		}
		return nil
	})
	slices.SortFunc(entries, byPrincipal)
	return entries, err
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
	if _, err := s.writable(ctx, id); err != nil {
		return err
	}
	return s.access.set(ctx, id, p)
}

func (s *session) RemovePermission(ctx context.Context, id providers.ID, principal string, group bool) error {
	if _, err := s.writable(ctx, id); err != nil {
		return err
	}
	return s.access.remove(ctx, id, providers.Permission{Principal: principal, Group: group})
}

// set adds or replaces an entry on any kind of object. The caller has checked that it may be written to.
func (a *access) set(ctx context.Context, id providers.ID, p providers.Permission) error {
	listed := p
	spelling, spellingKnown := a.directory.listedAs(p)
	if spellingKnown {
		listed.Principal = spelling
	}
	before, err := a.checkChange(ctx, id, listed,
		func(entries []providers.Permission) []providers.Permission { return with(entries, listed) })
	if err != nil {
		return err
	}
	var held []string
	if p.Group {
		held, err = a.heldOn(ctx, id)
		if err != nil {
			return err
		}
	}
	if err := a.sendSet(ctx, id, p); err != nil {
		return err
	}

	if !spellingKnown {
		// If this read fails, the next poll shows the entry as it is listed, and the next write learns the spelling.
		if after, err := a.readEntries(ctx, id); err == nil {
			a.directory.learnSpelling(p, before, after)
		}
		spelling, _ = a.directory.listedAs(p)
		listed.Principal = cmp.Or(spelling, domainFirst(p.Principal))
	}
	a.granted.wrote(id, func(entries []providers.Permission) []providers.Permission { return with(entries, listed) })
	if !p.Group {
		return nil
	}
	return a.confirmOwnAccess(ctx, id, listed.Principal, held, func() error { return a.restore(ctx, id, listed, before) })
}

// restore gives a principal the entry that it had before, or none.
func (a *access) restore(ctx context.Context, id providers.ID, p providers.Permission, before []providers.Permission) (err error) {
	if i := slices.IndexFunc(before, func(old providers.Permission) bool { return byPrincipal(old, p) == 0 }); i >= 0 {
		err = a.sendSet(ctx, id, before[i])
	} else {
		err = a.sendRemove(ctx, id, p)
	}
	if err == nil {
		a.granted.wrote(id, func([]providers.Permission) []providers.Permission { return before })
	}
	return err
}

// remove takes an entry off any kind of object. The caller has checked that it may be written to.
func (a *access) remove(ctx context.Context, id providers.ID, p providers.Permission) error {
	entries, err := a.granted.lastRead(ctx, id)
	if err != nil {
		return err
	}
	// vCenter may find an entry only by the spelling that it lists.
	if i := slices.IndexFunc(entries.items, func(each providers.Permission) bool { return byPrincipal(each, p) == 0 }); i >= 0 {
		p = entries.items[i]
	} else {
		p.Principal, err = a.Spelling(ctx, p.Principal, p.Group)
	}
	if providers.FaultOf(err) == providers.Unreachable {
		return err
	}
	change := func(entries []providers.Permission) []providers.Permission { return without(entries, p) }
	if _, err := a.checkChange(ctx, id, p, change); err != nil {
		return err
	}
	if err := a.sendRemove(ctx, id, p); err != nil {
		return err
	}
	a.granted.wrote(id, change)
	return nil
}

// checkChange refuses a change of one principal's entry that would lock the account out, and gives the entries before it.
func (a *access) checkChange(ctx context.Context, id providers.ID, subject providers.Permission,
	change func([]providers.Permission) []providers.Permission,
) ([]providers.Permission, error) {
	polled, err := a.granted.lastRead(ctx, id)
	if err != nil {
		return nil, err
	}
	own, err := a.ownEntries(ctx, subject)
	if err != nil || len(own) == 0 {
		return polled.items, err
	}
	// The answer rests on the object's other entries, and the last poll is too old for that.
	before, err := a.readEntries(ctx, id)
	if err != nil {
		return nil, err
	}
	return before, a.CheckOwnAccess(ctx, id, before, change(before))
}

func (a *access) sendSet(ctx context.Context, id providers.ID, p providers.Permission) error {
	return a.call(ctx, "SetEntityPermissions", writes, func(ctx context.Context, l *login) error {
		_, err := methods.SetEntityPermissions(ctx, l.soap, &types.SetEntityPermissions{
			This: *l.content.AuthorizationManager, Entity: a.referenceTo(id),
			Permission: []types.Permission{{Principal: p.Principal, Group: p.Group, RoleId: p.Role.ID, Propagate: p.Propagate}},
		})
		return err
	})
}

// sendRemove succeeds if there was no such entry.
func (a *access) sendRemove(ctx context.Context, id providers.ID, p providers.Permission) error {
	err := a.call(ctx, "RemoveEntityPermission", writes, func(ctx context.Context, l *login) error {
		_, err := methods.RemoveEntityPermission(ctx, l.soap, &types.RemoveEntityPermission{
			This: *l.content.AuthorizationManager, Entity: a.referenceTo(id), User: p.Principal, IsGroup: p.Group,
		})
		return err
	})
	if providers.FaultOf(err) == providers.NotFound && !isGone(err, id) {
		return nil
	}
	return err
}
