package observe

import (
	"context"
	"fmt"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

// folders finds the Pool's VM folder. A Pool that neither has nor had one asks nothing.
func (ob *observation) folders(ctx context.Context, allowed access.Allowance) (plan.Folders, error) {
	var seen plan.Folders
	record, path := ob.pool.Status.Folder, ob.pool.Spec.Folder
	if record == nil && path == "" {
		return seen, nil
	}
	folders, offered := providers.As[providers.Folders](ob.session)
	if !offered {
		return seen, nil
	}
	var err error
	if record != nil && record.VCenterUUID == ob.session.Server().UUID {
		if folder, exists := folders.Folder(providers.ID(record.ID)); exists {
			if seen.Recorded, err = ob.seeFolder(ctx, folders, folder, allowed); err != nil {
				return seen, err
			}
		}
	}
	if path == "" || !allowed.AllowsFolder(path) {
		return seen, nil
	}
	var found bool
	seen.Nearest, seen.Missing, found = folders.NearestFolder(path)
	if found && len(seen.Missing) == 0 {
		seen.Named, err = ob.seeFolder(ctx, folders, seen.Nearest, allowed)
	}
	return seen, err
}

func (ob *observation) seeFolder(
	ctx context.Context, folders providers.Folders, folder providers.Folder, allowed access.Allowance,
) (*plan.FoundFolder, error) {
	found := &plan.FoundFolder{Folder: folder, Hidden: !allowed.AllowsFolder(folder.Path)}
	if len(ob.pool.Spec.Permissions) == 0 && !ob.pool.Status.HasFolderEntries() {
		return found, nil
	}
	permissions, err := folders.FolderPermissions(ctx, folder.ID)
	if err != nil {
		found.Unread = unread("the folder's permissions", err)
		return found, nil
	}
	var claimed []string
	if record := ob.pool.Status.Folder; record != nil {
		claimed = record.Principals
	}
	found.Entries = ob.spelled(ctx, permissions, ob.pool.Spec.Permissions, claimed)
	if ob.InFolder == nil {
		return found, nil
	}
	others, err := ob.InFolder(ctx, folder.ID)
	if err != nil {
		return nil, fmt.Errorf("list the Pools of the folder %s: %w", folder.ID, err)
	}
	for i := range others {
		shared, err := ob.sharedBy(ctx, &others[i], found)
		if err != nil {
			found.Unread = unread("roles", err)
		}
		found.Shared = append(found.Shared, shared...)
	}
	return found, nil
}

// sharedBy gives the entries that another Pool will go on keeping on the folder, and so will take off itself one day.
// One that is being deleted keeps none: if two that go together each left an entry to the other, it would stay for good.
func (ob *observation) sharedBy(ctx context.Context, other *api.Pool, folder *plan.FoundFolder) ([]providers.Permission, error) {
	record, path := other.Status.Folder, providers.CleanPath(other.Spec.Folder)
	sameFolder := record != nil && record.ID == string(folder.ID) && record.VCenterUUID == ob.session.Server().UUID &&
		(path == record.Requested || path == folder.Path)
	self := other.Namespace == ob.pool.Namespace && other.Name == ob.pool.Name
	if self || !sameFolder || other.DeletionTimestamp != nil {
		return nil, nil
	}
	var shared []providers.Permission
	entries := ob.spelled(ctx, folder.Permissions, other.Spec.Permissions, nil)
	for _, line := range other.Spec.Permissions {
		is := entries.Find(line.Principal, line.Group)
		if is == nil || !slices.Contains(record.Principals, plan.PrincipalKey(is.Principal, is.Group)) {
			continue
		}
		role, err := ob.session.Role(ctx, line.Role)
		if err != nil && providers.FaultOf(err) != providers.NotFound {
			return nil, err
		}
		shared = append(shared, providers.Permission{Principal: is.Principal, Group: is.Group, Role: role, Propagate: line.Propagate})
	}
	return shared, nil
}
