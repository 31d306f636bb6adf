package vsphere

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/poolwright/poolwright/providers"
)

// An entry on an object replaces all that its user, or each member of its group, inherits there. So an entry that
// applies to our own account can take away the very privilege that is needed to remove it again.

// ownPrivileges are those that Poolwright uses on a pool or a VM folder, and on the VMs inside.
func (a *access) ownPrivileges(id providers.ID) []string {
	isFolder := a.referenceTo(id).Type == "Folder"
	privileges := []string{"System.Read"}
	for _, p := range providers.LeastRole() {
		forThisFolder := isFolder && p.Scope == providers.OnVMFolder
		if p.Scope == providers.OnCluster || forThisFolder {
			privileges = append(privileges, p.ID)
		}
	}
	return privileges
}

// heldOn gives those of Poolwright's privileges that the account now has on an object.
func (a *access) heldOn(ctx context.Context, id providers.ID) ([]string, error) {
	used := a.ownPrivileges(id)
	missing, err := a.MissingPrivileges(ctx, id, used)
	if providers.FaultOf(err) == providers.PermissionDenied {
		return nil, nil
	}
	return except(used, missing), err
}

func except(all, others []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(each string) bool { return slices.Contains(others, each) })
}

// ownEntry is an entry that applies to the account, or may.
type ownEntry struct {
	providers.Permission
	// doubt is why vCenter cannot say whether it applies.
	doubt error
}

// ownEntries picks the entries that apply to the account, or may.
func (a *access) ownEntries(ctx context.Context, entries ...providers.Permission) ([]ownEntry, error) {
	var own []ownEntry
	for _, p := range entries {
		appliesTo := a.directory.isOwnAccount
		if p.Group {
			appliesTo = a.directory.inGroup
		}
		applies, err := appliesTo(ctx, p.Principal)
		if providers.FaultOf(err) == providers.Unreachable {
			return nil, err
		}
		if applies || err != nil {
			own = append(own, ownEntry{p, err})
		}
	}
	return own, nil
}

// maxWitnesses bounds how many of a group's entries are tried as evidence.
const maxWitnesses = 3

// shownOutside says that a role which the group already has somewhere shows the account not to be in it. This
// keeps a role that works today working on a new pool, where the directory cannot say who is in the group.
func (a *access) shownOutside(ctx context.Context, group string) bool {
	// After a start on a new pool, the other pools' entries are yet to be read.
	if a.granted.refresh(ctx, a.inventory.ids(), time.Time{}) != nil {
		return false
	}
	// The directory may be down, and then the name is taken as it is written.
	listed, _ := a.Spelling(ctx, group, true)
	isGroups := func(p providers.Permission) bool { return p.Group && providers.SamePrincipal(p.Principal, listed) }
	witnesses := a.granted.holding(func(p providers.Permission) bool { return isGroups(p) && p.Role.ID != administratorRole })
	for _, id := range witnesses[:min(len(witnesses), maxWitnesses)] {
		entries, err := a.readEntries(ctx, id)
		if err == nil && slices.ContainsFunc(entries, isGroups) && a.noneApplies(ctx, id, entries) {
			return true
		}
	}
	return false
}

// noneApplies says that the account holds a privilege on an object which no entry there could give it.
// So it inherits that privilege, which it would not if any of the entries applied to it.
func (a *access) noneApplies(ctx context.Context, id providers.ID, entries []providers.Permission) bool {
	var possibleRoles []int32
	for _, p := range entries {
		if !p.Group {
			if own, err := a.directory.isOwnAccount(ctx, p.Principal); !own && err == nil {
				continue
			}
		}
		possibleRoles = append(possibleRoles, p.Role.ID)
	}
	roles, err := a.knownRoles(ctx)
	// A role that is newer than the last poll may hold anything.
	if err != nil || slices.ContainsFunc(possibleRoles, func(id int32) bool { _, known := roles[id]; return !known }) {
		return false
	}
	held, err := a.heldOn(ctx, id)
	return err == nil && len(lackedBy(roles, possibleRoles, held)) > 0
}

func (s *session) CheckOwnAccess(ctx context.Context, id providers.ID, before, after []providers.Permission) error {
	a := s.access
	added := slices.DeleteFunc(slices.Clone(after), func(p providers.Permission) bool { return containsEntry(before, p) })
	removed := slices.DeleteFunc(slices.Clone(before), func(p providers.Permission) bool { return containsEntry(after, p) })
	changed, err := a.ownEntries(ctx, slices.Concat(added, removed)...)
	if err != nil || len(changed) == 0 {
		return err
	}
	remaining, err := a.ownEntries(ctx, after...)
	if err != nil {
		return err
	}
	held, err := a.heldOn(ctx, id)
	if err != nil {
		return err
	}
	propagating := slices.DeleteFunc(slices.Clone(remaining), func(e ownEntry) bool { return !e.Propagate })
	// What the account inherits comes into play only where an entry that applied to it has gone.
	uncovers := slices.ContainsFunc(changed, func(e ownEntry) bool { return containsEntry(removed, e.Permission) })
	for _, entries := range [][]ownEntry{remaining, propagating} {
		lost, err := a.lostUnder(ctx, entries, held)
		if err == nil && len(lost) == 0 && uncovers && !slices.ContainsFunc(entries, ownEntry.surelyApplies) {
			lost, err = a.MissingPrivileges(ctx, s.inventory.parentOf(id), held)
		}
		if err != nil {
			return err
		}
		if len(lost) > 0 {
			return a.wouldLockOut(id, changed[0], lost)
		}
	}
	return nil
}

func (e ownEntry) surelyApplies() bool { return e.doubt == nil }

// lostUnder gives the privileges that the account loses, at worst, where these entries apply. An entry
// for the user beats all of its groups'. Without one, the roles of its groups add up.
func (a *access) lostUnder(ctx context.Context, entries []ownEntry, held []string) ([]string, error) {
	roles, err := a.knownRoles(ctx)
	if err != nil {
		return nil, err
	}
	var lost []string
	var groupRoles []int32
	hasUserEntry := false
	for _, e := range entries {
		switch {
		case !e.Group:
			lost = append(lost, lackedBy(roles, []int32{e.Role.ID}, except(held, lost))...)
			hasUserEntry = hasUserEntry || e.surelyApplies()
		case e.surelyApplies():
			groupRoles = append(groupRoles, e.Role.ID)
		}
	}
	if hasUserEntry || len(lost) > 0 {
		return lost, nil
	}
	if len(groupRoles) > 0 {
		return lackedBy(roles, groupRoles, held), nil
	}
	// Any one of the doubtful groups may be the only one that the account is in.
	for _, e := range entries {
		lost = append(lost, lackedBy(roles, []int32{e.Role.ID}, except(held, lost))...)
	}
	return lost, nil
}

func (a *access) wouldLockOut(id providers.ID, cause ownEntry, lost []string) error {
	why := fmt.Sprintf("%q is the account that Poolwright uses", cause.Principal)
	switch {
	case cause.doubt != nil:
		why = fmt.Sprintf("vCenter does not say whether %q covers the account that Poolwright uses (%v)", cause.Principal, cause.doubt)
	case cause.Group:
		why = fmt.Sprintf("the account that Poolwright uses is in %q", cause.Principal)
	}
	err := failure(providers.LockOut, "%s, so this change of its entry could cost that account %s", why, strings.Join(lost, ", "))
	err.Object = id
	return err
}

// confirmOwnAccess is the check after a group got a role, for when the directory was wrong or out of date.
// Held are the privileges from before the write, and undo restores the entries from before it.
func (a *access) confirmOwnAccess(ctx context.Context, id providers.ID, group string, held []string, undo func() error) error {
	still, err := a.heldOn(ctx, id)
	lost := except(held, still)
	if err != nil || len(lost) == 0 {
		return err
	}
	a.directory.memberships.put(keyOf(group, true), remembered[bool]{value: true})
	outcome := "the change was undone"
	if undo() != nil {
		outcome = "an administrator must remove the entry in vCenter"
	}
	lockOut := failure(providers.LockOut,
		"the account that Poolwright uses turned out to be in %q, and that group's role on %s cost it %s; %s",
		group, id, strings.Join(lost, ", "), outcome)
	lockOut.Object = id
	return lockOut
}

// parentOf gives the object from which a pool or a folder inherits permissions. Empty stands for the root folder.
func (inv *inventory) parentOf(id providers.ID) providers.ID {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	if pool := inv.shown(id); pool != nil {
		return cmp.Or(pool.Parent, pool.Cluster)
	}
	return inv.topology.containers[id].parent
}
