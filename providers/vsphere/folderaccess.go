package vsphere

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/poolwright/poolwright/providers"
)

// A folder's entries are kept beside those of the pools, so one poll serves both.

func (s *session) FolderPermissions(ctx context.Context, id providers.ID) ([]providers.Permission, error) {
	// vCenter answers for every object at once. Keeping that for all VM folders makes a restart cost one request.
	if _, known := s.access.granted.cached(id); !known {
		if err := s.access.granted.refresh(ctx, slices.Collect(maps.Keys(s.inventory.vmFolders().byID)), time.Time{}); err != nil {
			return nil, err
		}
	}
	return s.GrantedPermissions(ctx, id)
}

func (s *session) RereadFolder(ctx context.Context, id providers.ID) error {
	started := time.Now()
	entries, err := s.access.readEntriesOf(ctx, folderReference(id))
	if err != nil {
		s.forgetFolderIfGone(err, id)
		return err
	}
	s.access.granted.learn(id, entries, started)
	return nil
}

func (s *session) SetFolderPermission(ctx context.Context, id providers.ID, p providers.Permission) error {
	if err := s.writableFolder(id); err != nil {
		return err
	}
	return s.access.set(ctx, id, p)
}

func (s *session) RemoveFolderPermission(ctx context.Context, id providers.ID, principal string, group bool) error {
	if err := s.writableFolder(id); err != nil {
		return err
	}
	return s.access.remove(ctx, id, providers.Permission{Principal: principal, Group: group})
}

// learn takes one object's list from a request of its own, unless we have written to the object since that began.
func (p *polled[T]) learn(id providers.ID, items []T, started time.Time) {
	p.cached(id) // This drops the entries of another vCenter.
	p.mu.Lock()
	old, known := p.entries[id]
	newer := old.wrote.Before(started)
	if newer {
		// As after a write, a poll that is already under way must not undo this.
		p.entries[id] = entry[T]{items: items, read: started, wrote: started}
		p.keepPolling(id)
	}
	p.mu.Unlock()
	if newer && known && !slices.EqualFunc(old.items, items, p.equal) {
		p.session.inventory.touch(id)
	}
}
