package vsphere

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers"
)

const (
	folderType = "Folder"
	// vmFolderName is what vCenter calls the top VM folder of every datacenter.
	vmFolderName = "vm"
)

var _ providers.Folders = (*session)(nil)

// folderIndex is the VM folders among the containers, which the watch brings anyway. Its maps are nil until first used.
type folderIndex struct {
	byID   map[providers.ID]providers.Folder
	byPath map[string]providers.ID
}

// reindexFolders follows a change to the containers, once a caller has asked about folders. The caller holds the lock.
func (inv *inventory) reindexFolders() {
	before := inv.folders.byID
	if before == nil {
		return
	}
	inv.folders = inv.topology.indexFolders()
	for id, folder := range inv.folders.byID {
		if before[id] != folder {
			inv.news = append(inv.news, providers.Change{Folder: id})
		}
	}
	for id := range before {
		if _, stays := inv.folders.byID[id]; !stays {
			inv.news = append(inv.news, providers.Change{Folder: id})
		}
	}
}

// vmFolders gives the index, which is never changed in place.
func (inv *inventory) vmFolders() folderIndex {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	if inv.folders.byID == nil {
		inv.folders = inv.topology.indexFolders()
	}
	return inv.folders
}

func (t *topology) indexFolders() folderIndex {
	index := folderIndex{byID: map[providers.ID]providers.Folder{}, byPath: map[string]providers.ID{}}
	for id, c := range t.containers {
		if c.kind != folderType {
			continue
		}
		if folder, isVMFolder := t.vmFolder(id); isVMFolder {
			index.byID[id], index.byPath[folder.Path] = folder, id
		}
	}
	return index
}

// vmFolder gives false for a folder of hosts, datastores or networks, and for one whose ancestors the account cannot see.
func (t *topology) vmFolder(id providers.ID) (providers.Folder, bool) {
	folder := providers.Folder{ID: id}
	for depth := 0; id != t.top; depth++ {
		c := t.containers[id]
		if c.name == "" || depth == maxDepth {
			return folder, false
		}
		folder.Path = "/" + providers.EscapeName(c.name) + folder.Path
		if above := t.containers[c.parent]; above.kind == "Datacenter" && c.name == vmFolderName {
			folder.Datacenter = above.name
		}
		id = c.parent
	}
	return folder, folder.Datacenter != ""
}

func (s *session) Folder(id providers.ID) (providers.Folder, bool) {
	folder, found := s.inventory.vmFolders().byID[id]
	return folder, found
}

func (s *session) NearestFolder(path string) (providers.Folder, []string, bool) {
	index := s.inventory.vmFolders()
	var missing []string
	for path = providers.CleanPath(path); path != ""; {
		if id, found := index.byPath[path]; found {
			slices.Reverse(missing)
			return index.byID[id], missing, true
		}
		slash := strings.LastIndexByte(path, '/')
		path, missing = path[:slash], append(missing, providers.UnescapeName(path[slash+1:]))
	}
	return providers.Folder{}, nil, false
}

func (s *session) EnsureFolder(ctx context.Context, parent providers.ID, name string) (providers.ID, error) {
	if err := s.writableFolder(parent); err != nil {
		return "", err
	}
	var made, namesake reference
	started := time.Now()
	err := s.call(ctx, "CreateFolder", writes, func(ctx context.Context, l *login) error {
		res, err := methods.CreateFolder(ctx, l.soap, &types.CreateFolder{This: folderReference(parent), Name: providers.EscapeName(name)})
		var duplicate *types.DuplicateName
		if err == nil {
			made = res.Returnval
		} else if _, found := fault.As(err, &duplicate); found {
			namesake = duplicate.Object
		}
		return err
	})
	// Two Pools often need the same folder at the same moment. One that the account cannot see is of no use, though,
	// and nor is one whose name only vCenter takes for the same.
	if namesake.Type == folderType && s.nameOf(ctx, namesake) == name {
		made, err = namesake, nil
	}
	if err != nil {
		s.forgetFolderIfGone(err, parent)
		return "", err
	}
	if made != namesake {
		// A new folder has no entries, which saves asking for those of the whole vCenter.
		s.access.granted.learn(idOf(made), nil, started)
	}
	s.inventory.edit(func() {
		if _, watched := s.inventory.topology.containers[idOf(made)]; !watched {
			s.inventory.topology.containers[idOf(made)] = container{kind: folderType, name: name, parent: parent}
			s.inventory.reindexFolders()
		}
	})
	return idOf(made), nil
}

// nameOf is empty for what cannot be read.
func (s *session) nameOf(ctx context.Context, ref reference) string {
	objects, err := s.retrieve(ctx, func(*login) types.PropertyFilterSpec { return query(ref.Type, []string{"name"}, ref) })
	if err != nil || len(objects) == 0 {
		return ""
	}
	return providers.UnescapeName(valueOf[string](objects[0], "name"))
}

// writableFolder keeps a write from reaching anything but a VM folder.
func (s *session) writableFolder(id providers.ID) error {
	if s.options.ReadOnly {
		return errReadOnly()
	}
	if _, isVMFolder := s.Folder(id); !isVMFolder {
		err := failure(providers.NotFound, "%s is not a VM folder that the account can see", id)
		err.Object = id
		return err
	}
	return nil
}

func (s *session) forgetFolderIfGone(err error, id providers.ID) {
	if _, known := s.Folder(id); !known || !isGone(err, id) {
		return
	}
	s.inventory.edit(func() {
		delete(s.inventory.topology.containers, id)
		s.inventory.reindexFolders()
	})
}

func folderReference(id providers.ID) reference {
	return reference{Type: folderType, Value: string(id)}
}
