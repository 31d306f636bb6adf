package rehearsal

import (
	"context"
	"fmt"

	"github.com/poolwright/poolwright/providers"
)

const createFolder = "Folder.Create"

// folderReader is the part of providers.Folders that writes nothing.
type folderReader interface {
	Folder(providers.ID) (providers.Folder, bool)
	NearestFolder(path string) (providers.Folder, []string, bool)
	FolderPermissions(context.Context, providers.ID) ([]providers.Permission, error)
	RereadFolder(context.Context, providers.ID) error
}

// plannedFolder is one that exists only in the rehearsal.
type plannedFolder struct {
	providers.Folder
	// above is the nearest real folder, from which it would inherit its permissions.
	above providers.ID
}

var _ providers.Folders = (*Session)(nil)

// Folder implements providers.Folders.
func (s *Session) Folder(id providers.ID) (providers.Folder, bool) {
	if planned, exists := s.inventory.folders[id]; exists {
		return planned.Folder, true
	}
	if actual, offered := s.actual.(folderReader); offered {
		return actual.Folder(id)
	}
	return providers.Folder{}, false
}

// NearestFolder implements providers.Folders.
func (s *Session) NearestFolder(path string) (providers.Folder, []string, bool) {
	actual, offered := s.actual.(folderReader)
	if !offered {
		return providers.Folder{}, nil, false
	}
	nearest, missing, found := actual.NearestFolder(path)
	for ; len(missing) > 0; missing = missing[1:] {
		planned, exists := s.inventory.folders[plannedFolderID(nearest, missing[0])]
		if !exists {
			break
		}
		nearest = planned.Folder
	}
	return nearest, missing, found
}

func plannedFolderID(parent providers.Folder, name string) providers.ID {
	return providers.ID(newPrefix + parent.Path + "/" + providers.EscapeName(name))
}

// existingFolder is the folder itself or, for a planned one, that from which it would inherit its permissions.
func (s *Session) existingFolder(id providers.ID) providers.ID {
	if planned, exists := s.inventory.folders[id]; exists {
		return planned.above
	}
	return id
}

// EnsureFolder implements providers.Folders.
func (s *Session) EnsureFolder(ctx context.Context, parent providers.ID, name string) (providers.ID, error) {
	if err := s.needOnFolder(ctx, parent, createFolder); err != nil {
		return "", err
	}
	above, _ := s.Folder(parent)
	id := plannedFolderID(above, name)
	s.inventory.folders[id] = plannedFolder{
		Folder: providers.Folder{ID: id, Path: above.Path + "/" + providers.EscapeName(name), Datacenter: above.Datacenter},
		above:  s.existingFolder(parent),
	}
	return id, nil
}

func (s *Session) needOnFolder(ctx context.Context, id providers.ID, privileges ...string) error {
	id = s.existingFolder(id)
	missing, err := s.actual.MissingPrivileges(ctx, id, privileges)
	if err != nil || len(missing) == 0 {
		return err
	}
	return &providers.Error{
		Fault: providers.PermissionDenied, Object: id, Privilege: missing[0], Err: fmt.Errorf("the account lacks %s on %s", missing[0], id),
	}
}

// FolderPermissions implements providers.Folders.
func (s *Session) FolderPermissions(ctx context.Context, id providers.ID) ([]providers.Permission, error) {
	actual, offered := s.actual.(folderReader)
	if permissions, changed := s.inventory.permissions[id]; changed || Planned(id) || !offered {
		return permissions, nil
	}
	return actual.FolderPermissions(ctx, id)
}

// RereadFolder implements providers.Folders.
func (s *Session) RereadFolder(ctx context.Context, id providers.ID) error {
	if actual, offered := s.actual.(folderReader); offered && !Planned(id) {
		return actual.RereadFolder(ctx, id)
	}
	return nil
}

// SetFolderPermission implements providers.Folders.
func (s *Session) SetFolderPermission(ctx context.Context, id providers.ID, permission providers.Permission) error {
	privileges, err := s.RolePrivileges(ctx, permission.Role.Name)
	if err != nil {
		return err
	}
	if err := s.needOnFolder(ctx, id, privileges...); err != nil {
		return err
	}
	return s.replaceFolderEntry(ctx, id, permission, permission)
}

// RemoveFolderPermission implements providers.Folders.
func (s *Session) RemoveFolderPermission(ctx context.Context, id providers.ID, principal string, group bool) error {
	return s.replaceFolderEntry(ctx, id, providers.Permission{Principal: principal, Group: group})
}

// replaceFolderEntry gives a principal one entry, or none.
func (s *Session) replaceFolderEntry(ctx context.Context, id providers.ID, of providers.Permission, entry ...providers.Permission) error {
	if err := s.needOnFolder(ctx, id, modifyPermissions); err != nil {
		return err
	}
	before, err := s.FolderPermissions(ctx, id)
	if err != nil {
		return err
	}
	return s.storeEntry(ctx, id, before, of, entry)
}
