package vsphere

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"
	"golang.org/x/sync/singleflight"

	"github.com/poolwright/poolwright/providers"
)

const fieldsType = "CustomFieldsManager"

// definitions are the custom attributes that pools can carry.
type definitions struct {
	names map[providers.AttributeKey]string
	keys  map[string]providers.AttributeKey
	// learned are those that a call told us of, perhaps ahead of the watch.
	learned []learnedField
}

type learnedField struct {
	at    tick
	field types.CustomFieldDef
}

func (d *definitions) find(nameOrKey string) (providers.Attribute, bool) {
	if key, ok := d.keys[nameOrKey]; ok {
		return providers.Attribute{Key: key, Name: nameOrKey}, true
	}
	number, err := strconv.ParseInt(nameOrKey, 10, 32)
	key := providers.AttributeKey(number)
	if name, ok := d.names[key]; ok && err == nil {
		return providers.Attribute{Key: key, Name: name}, true
	}
	return providers.Attribute{}, false
}

func (d *definitions) add(field types.CustomFieldDef) {
	key := providers.AttributeKey(field.Key)
	_, taken := d.keys[field.Name]
	if field.ManagedObjectType == poolType || field.ManagedObjectType == "" {
		d.names[key] = field.Name
		if !taken || field.ManagedObjectType == poolType {
			d.keys[field.Name] = key
		}
	}
}

func fieldsOf(update types.ObjectUpdate) []types.CustomFieldDef {
	for _, change := range update.ChangeSet {
		if fields, ok := change.Val.(types.ArrayOfCustomFieldDef); ok {
			return fields.CustomFieldDef
		}
	}
	return nil
}

// define takes the definitions as a round of the watch reported them.
func (inv *inventory) define(fields []types.CustomFieldDef, started tick) {
	old := inv.attributes
	inv.attributes = definitions{
		names:   map[providers.AttributeKey]string{},
		keys:    map[string]providers.AttributeKey{},
		learned: slices.DeleteFunc(old.learned, func(l learnedField) bool { return l.at < started }),
	}
	for _, field := range fields {
		inv.attributes.add(field)
	}
	for _, l := range inv.attributes.learned {
		inv.attributes.add(l.field)
	}
	inv.redefined(old.names)
}

func (inv *inventory) learn(fields ...types.CustomFieldDef) {
	inv.edit(func() {
		old := maps.Clone(inv.attributes.names)
		for _, field := range fields {
			inv.attributes.learned = append(inv.attributes.learned, learnedField{inv.calls.next(), field})
			inv.attributes.add(field)
		}
		inv.redefined(old)
	})
}

// redefined works out every pool again. A pool has its values by key, so which of them is the mark depends on the definitions.
func (inv *inventory) redefined(old map[providers.AttributeKey]string) {
	if !maps.Equal(old, inv.attributes.names) {
		inv.refreshEach(slices.Collect(maps.Keys(inv.nodes)))
		inv.news = append(inv.news, providers.Change{All: true})
	}
}

// ownAttributes defines Poolwright's attributes once, however many pools wait for them.
type ownAttributes struct {
	flight singleflight.Group
	// pauseRefused is when vCenter last would not define PausedAttribute.
	pauseRefused atomic.Pointer[time.Time]
}

func (s *session) Mark(ctx context.Context, id providers.ID, owner string) error {
	if err := s.checkAttributes(ctx, id); err != nil {
		return err
	}
	if owner != "" {
		if err := s.defineOwn(ctx); err != nil {
			return err
		}
	}
	attribute, defined := s.inventory.Attribute(providers.OwnerAttribute)
	if !defined && owner == "" {
		return nil
	}
	if !defined {
		return failure(providers.NotSupported, "the custom attribute %s is defined for another type than ResourcePool",
			providers.OwnerAttribute)
	}
	return s.setField(ctx, id, attribute.Key, owner)
}

func (s *session) SetAttribute(ctx context.Context, id providers.ID, key providers.AttributeKey, value string) error {
	if err := s.checkAttributes(ctx, id); err != nil {
		return err
	}
	return s.setField(ctx, id, key, value)
}

func (s *session) checkAttributes(ctx context.Context, id providers.ID) error {
	if _, err := s.writable(ctx, id); err != nil {
		return err
	}
	return s.needVCenter("custom attributes")
}

func (s *session) setField(ctx context.Context, id providers.ID, key providers.AttributeKey, value string) error {
	return s.write(ctx, "SetField", id, func(ctx context.Context, l *login) error {
		_, err := methods.SetField(ctx, l.soap, &types.SetField{
			This: *l.content.CustomFieldsManager, Entity: poolReference(id), Key: int32(key), Value: value,
		})
		return err
	}, func(pool *state) { pool.setValue(key, value) })
}

func (s *session) defineOwn(ctx context.Context) error {
	if err := s.defineAttribute(ctx, providers.OwnerAttribute); err != nil {
		return err
	}
	// Marks work without the pause attribute, so a refusal must not cost each of them a request.
	if refusedAt := s.own.pauseRefused.Load(); refusedAt != nil && time.Since(*refusedAt) < time.Hour {
		return nil
	}
	err := s.defineAttribute(ctx, providers.PausedAttribute)
	_, defined := s.inventory.Attribute(providers.PausedAttribute)
	refused := !defined && providers.FaultOf(err) != providers.Unreachable
	if refused {
		s.own.pauseRefused.Store(new(time.Now()))
	}
	return nil
}

func (s *session) defineAttribute(ctx context.Context, name string) error {
	_, err, _ := s.own.flight.Do(name, func() (any, error) {
		if _, defined := s.inventory.Attribute(name); defined {
			return nil, nil
		}
		return nil, s.addField(ctx, name)
	})
	return err
}

func (s *session) addField(ctx context.Context, name string) error {
	var added types.CustomFieldDef
	err := s.call(ctx, "AddCustomFieldDef", writes, func(ctx context.Context, l *login) error {
		res, err := methods.AddCustomFieldDef(ctx, l.soap,
			&types.AddCustomFieldDef{This: *l.content.CustomFieldsManager, Name: name, MoType: poolType})
		if err == nil {
			added = res.Returnval
		}
		return err
	})
	if err == nil {
		s.inventory.learn(added)
	}
	if providers.FaultOf(err) != providers.DuplicateName {
		return err
	}
	// Someone else was first.
	objects, err := s.retrieve(ctx, func(l *login) types.PropertyFilterSpec {
		return query(fieldsType, []string{"field"}, *l.content.CustomFieldsManager)
	})
	for _, object := range objects {
		fields := valueOf[types.ArrayOfCustomFieldDef](object, "field").CustomFieldDef
		s.inventory.learn(slices.DeleteFunc(fields, func(f types.CustomFieldDef) bool { return f.Name != name })...)
	}
	return err
}
