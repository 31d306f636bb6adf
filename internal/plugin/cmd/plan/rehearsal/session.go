package rehearsal

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/poolwright/poolwright/providers"
)

// Changes are the writes rehearsed on one vCenter. Sessions of different accounts share them.
type Changes struct {
	// pools holds each changed pool, and the zero Pool for one that is destroyed.
	pools map[providers.ID]providers.Pool
	// places and marks are indexes into pools, and may be stale.
	places      map[place]providers.ID
	marks       map[string]providers.ID
	tags        map[providers.ID][]providers.Tag
	permissions map[providers.ID][]providers.Permission
	folders     map[providers.ID]plannedFolder
	// usage is vCenter's, with Reserved and, for a root pool, Unreserved kept up to date.
	usage   map[providers.ID]providers.Usage
	created int
}

type place struct {
	parent providers.ID
	name   string
}

// NewChanges gives no changes.
func NewChanges() *Changes {
	return &Changes{
		pools: map[providers.ID]providers.Pool{}, places: map[place]providers.ID{}, marks: map[string]providers.ID{},
		tags: map[providers.ID][]providers.Tag{}, permissions: map[providers.ID][]providers.Permission{},
		usage: map[providers.ID]providers.Usage{}, folders: map[providers.ID]plannedFolder{},
	}
}

// Session refuses what vCenter would for lack of room or of a privilege. It is not safe for concurrent use.
type Session struct {
	// actual is not embedded, and has no method that writes. So a write that Session lacks fails to compile.
	actual    Reader
	inventory inventory
	missing   map[providers.ID][]string
}

var _ providers.Session = (*Session)(nil)

// New rehearses on top of a session.
func New(actual Reader, changes *Changes) *Session {
	return &Session{actual: actual, inventory: inventory{actual.Inventory(), changes}, missing: map[providers.ID][]string{}}
}

const newPrefix = "planned-"

// Planned says that an id is that of a pool which exists only in the rehearsal.
func Planned(id providers.ID) bool { return strings.HasPrefix(string(id), newPrefix) }

// Inventory implements providers.actual.
func (s *Session) Inventory() providers.Inventory { return s.inventory }

// Read implements providers.actual. Only vCenter can tell gone from invisible.
func (s *Session) Read(ctx context.Context, id providers.ID) (providers.Pool, error) {
	if pool, ok := s.inventory.Pool(id); ok {
		return pool, nil
	}
	if _, destroyed := s.inventory.pools[id]; destroyed {
		return providers.Pool{}, &providers.Error{Fault: providers.NotFound, Object: id}
	}
	return s.actual.Read(ctx, id)
}

// Find implements providers.actual.
func (s *Session) Find(_ context.Context, parent providers.ID, name string) (providers.Pool, bool, error) {
	pool, ok := s.inventory.Child(parent, name)
	return pool, ok, nil
}

// Names implements providers.actual.
func (s *Session) Names(ctx context.Context, ids []providers.ID) (map[providers.ID]string, error) {
	names, err := s.actual.Names(ctx, slices.DeleteFunc(slices.Clone(ids), Planned))
	all := map[providers.ID]string{}
	maps.Copy(all, names)
	for _, id := range ids {
		if pool, ok := s.inventory.Pool(id); ok {
			all[id] = pool.Name
		}
	}
	return all, err
}

// Create implements providers.actual.
func (s *Session) Create(ctx context.Context, parent providers.ID, name string, settings providers.Settings) (providers.ID, error) {
	if err := s.need(ctx, createPool, parent); err != nil {
		return "", err
	}
	if settings.Scaling == providers.ScalingUnset {
		settings.Scaling = providers.ScalingDisabled
	}
	above, _ := s.inventory.Pool(parent)
	id := providers.ID(fmt.Sprint(newPrefix, s.inventory.created+1))
	pool := providers.Pool{ID: id, Kind: providers.KindPool, Name: name, Parent: parent, Cluster: above.Cluster, Settings: settings}
	if err := s.replace(ctx, providers.Pool{}, pool); err != nil {
		return "", err
	}
	s.inventory.created++
	return id, nil
}

// Configure implements providers.actual.
func (s *Session) Configure(ctx context.Context, id providers.ID, name string, settings providers.Settings, _ string) error {
	old, _ := s.inventory.Pool(id)
	if err := s.need(ctx, editPool, id, old.Parent); err != nil {
		return err
	}
	if settings.Scaling == providers.ScalingUnset {
		settings.Scaling = old.Settings.Scaling
	}
	pool := old
	pool.Name, pool.Settings = name, settings
	return s.replace(ctx, old, pool)
}

// Move implements providers.actual.
func (s *Session) Move(ctx context.Context, id, parent providers.ID) error {
	old, _ := s.inventory.Pool(id)
	if err := s.need(ctx, movePool, id, old.Parent, parent); err != nil {
		return err
	}
	pool := old
	pool.Parent = parent
	return s.replace(ctx, old, pool)
}

// Destroy implements providers.actual.
func (s *Session) Destroy(ctx context.Context, id providers.ID) error {
	old, _ := s.inventory.Pool(id)
	if err := s.need(ctx, deletePool, id, old.Parent); err != nil {
		return err
	}
	return s.replace(ctx, old, providers.Pool{})
}

// Mark implements providers.actual.
func (s *Session) Mark(ctx context.Context, id providers.ID, owner string) error {
	// One question a cluster, not one a pool: a takeover of thousands would ask about each.
	pool, _ := s.inventory.Pool(id)
	if cluster, ok := s.inventory.Cluster(pool.Cluster); !ok || s.need(ctx, setAttribute, cluster.Root) != nil {
		if err := s.need(ctx, setAttribute, id); err != nil {
			return err
		}
	}
	s.edit(id, func(pool *providers.Pool) { pool.Owner = owner })
	s.inventory.marks[owner] = id
	return nil
}

// SetAttribute implements providers.actual.
func (s *Session) SetAttribute(ctx context.Context, id providers.ID, key providers.AttributeKey, value string) error {
	if err := s.need(ctx, setAttribute, id); err != nil {
		return err
	}
	s.edit(id, func(pool *providers.Pool) {
		attributes := map[providers.AttributeKey]string{}
		maps.Copy(attributes, pool.Attributes)
		attributes[key] = value
		if value == "" {
			delete(attributes, key)
		}
		pool.Attributes = attributes
	})
	return nil
}

// replace puts one state of a pool in place of another. The zero Pool stands for none.
func (s *Session) replace(ctx context.Context, old, pool providers.Pool) error {
	if other, ok := s.inventory.Child(pool.Parent, pool.Name); ok && other.ID != pool.ID {
		return &providers.Error{Fault: providers.DuplicateName, Object: other.ID, Err: fmt.Errorf("%s exists", s.inventory.Path(other.ID))}
	}
	if err := s.admit(ctx, old, pool); err != nil {
		return err
	}
	if old.ID != "" {
		s.inventory.pools[old.ID] = providers.Pool{}
		s.edit(old.Parent, func(parent *providers.Pool) {
			parent.Children = slices.DeleteFunc(slices.Clone(parent.Children), func(id providers.ID) bool { return id == old.ID })
		})
	}
	if pool.ID != "" {
		s.inventory.pools[pool.ID], s.inventory.places[place{pool.Parent, pool.Name}] = pool, pool.ID
		s.edit(pool.Parent, func(parent *providers.Pool) { parent.Children = append(slices.Clip(parent.Children), pool.ID) })
	}
	return nil
}

func (s *Session) edit(id providers.ID, change func(*providers.Pool)) {
	if pool, ok := s.inventory.Pool(id); ok {
		change(&pool)
		s.inventory.pools[id] = pool
	}
}
