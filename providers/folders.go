package providers

import "context"

// Folder is a VM folder: a datacenter's own, or one below it.
type Folder struct {
	ID ID
	// Path has escapes, as in "/DC0/vm/shop". Datacenter is a name, and has none.
	Path, Datacenter string
}

// Folders finds and makes VM folders, and reads and writes who may use them. A Session may offer it.
//
// It cannot rename, move or destroy one, and must never learn to: destroying a folder erases the VMs in it.
// From the first call on, OnChange is also told of folders, with Change.Folder.
type Folders interface {
	// Folder and NearestFolder answer from memory, and show the Session's own writes at once.
	Folder(ID) (Folder, bool)
	// NearestFolder gives the deepest VM folder on a path, which CleanPath accepts, and the names below it that
	// do not exist. It gives false if the path runs through no datacenter's VM folder.
	NearestFolder(path string) (nearest Folder, missing []string, found bool)
	// EnsureFolder gives the parent's folder of that name, which it makes if there is none.
	// It fails with DuplicateName if something else has the name.
	EnsureFolder(ctx context.Context, parent ID, name string) (ID, error)

	// FolderPermissions gives the entries set on the folder itself, as of the last poll, read or write.
	FolderPermissions(context.Context, ID) ([]Permission, error)
	// RereadFolder asks vCenter for those entries, in one request. NotFound means that the folder is gone:
	// one that the account cannot see is PermissionDenied.
	RereadFolder(context.Context, ID) error
	// SetFolderPermission and RemoveFolderPermission do to a folder what their namesakes in Permissions do to a pool.
	SetFolderPermission(context.Context, ID, Permission) error
	RemoveFolderPermission(ctx context.Context, id ID, principal string, group bool) error
}
