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
	var err error
	if found.Permissions, err = folders.FolderPermissions(ctx, folder.ID); err != nil {
		found.Unread = unread("the folder's permissions", err)
	}
	if ob.InFolder == nil {
		return found, nil
	}
	others, err := ob.InFolder(ctx, folder.ID)
	if err != nil {
		return nil, fmt.Errorf("list the Pools of the folder %s: %w", folder.ID, err)
	}
	for i := range others {
		found.Shared = append(found.Shared, ob.sharedBy(&others[i], folder)...)
	}
	return found, nil
}

// sharedBy gives the entries that another Pool will go on keeping on the folder, and so will take off itself one day.
// One that is being deleted keeps none: if two that go together each left an entry to the other, it would stay for good.
func (ob *observation) sharedBy(other *api.Pool, folder providers.Folder) []api.Permission {
	record, path := other.Status.Folder, providers.CleanPath(other.Spec.Folder)
	sameFolder := record != nil && record.ID == string(folder.ID) && record.VCenterUUID == ob.session.Server().UUID &&
		(path == record.Requested || path == folder.Path)
	self := other.Namespace == ob.pool.Namespace && other.Name == ob.pool.Name
	if self || !sameFolder || other.DeletionTimestamp != nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(other.Spec.Permissions), func(e api.Permission) bool {
		return !slices.Contains(record.Principals, plan.PrincipalKey(e.Principal, e.Group))
	})
}
