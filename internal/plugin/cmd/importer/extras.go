package importer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/term"
	"github.com/poolwright/poolwright/providers"
)

// Extras are what a pool has besides its settings. A Pool leaves alone those that it does not list.
var Extras = []string{"tags", "attributes", "permissions"}

func (im *Importer) addExtras(ctx context.Context, pool candidatePool, spec *api.PoolSpec) error {
	readers := map[string]func(context.Context, candidatePool, *api.PoolSpec) error{
		"tags": im.addTags, "attributes": im.addAttributes, "permissions": im.addPermissions,
	}
	for _, extra := range Extras {
		if slices.Contains(im.Without, extra) {
			continue
		}
		err := readers[extra](ctx, pool, spec)
		if err != nil && providers.FaultOf(err) != providers.NotSupported {
			return fmt.Errorf("%w; --without %s leaves them out", err, extra)
		}
	}
	return nil
}

func (im *Importer) addTags(ctx context.Context, pool candidatePool, spec *api.PoolSpec) error {
	if pool.recorded != nil {
		spec.Resource.Tags = pool.recorded.Tags
		return nil
	}
	tags, err := im.Session.AttachedTags(ctx, pool.ID)
	if err != nil {
		return err
	}
	for _, tag := range tags {
		ref := tag.String()
		// With a slash in a name, "a/b/c" may be another category's tag.
		found, err := im.Session.Tag(ctx, ref)
		if err != nil || found.ID != tag.ID {
			ref = tag.ID
		}
		spec.Resource.Tags = append(spec.Resource.Tags, ref)
	}
	slices.Sort(spec.Resource.Tags)
	return nil
}

func (im *Importer) addAttributes(_ context.Context, pool candidatePool, spec *api.PoolSpec) error {
	inventory := im.Session.Inventory()
	attributes := map[string]string{}
	for key, value := range pool.Attributes {
		ref := strconv.Itoa(int(key))
		definition, ok := inventory.Attribute(ref)
		if !ok || api.ReservedAttribute(definition.Name) {
			continue
		}
		// A global definition and one for pools may share a name.
		if named, _ := inventory.Attribute(definition.Name); named.Key == key {
			ref = definition.Name
		} else if definition.Key != key {
			im.Warnf("%s: attribute %d is left out, as another attribute is named %[2]d", pool.path, key)
			continue
		}
		attributes[ref] = value
	}
	if len(attributes) > 0 {
		spec.Resource.CustomAttributes = &attributes
	}
	return nil
}

// tellOfAttributes names each attribute that the manifests list. Backup and monitoring tools write
// such attributes, and the operator would undo each of their writes.
func (im *Importer) tellOfAttributes(manifests []Imported) {
	pools := map[string]int{}
	for _, manifest := range manifests {
		for name := range manifest.Spec.Resource.Attributes() {
			pools[name]++
		}
	}
	verb, outcome := "take over", "put back"
	if im.Observe {
		verb, outcome = "list", "report as drift"
	}
	for _, name := range slices.Sorted(maps.Keys(pools)) {
		im.Warnf("the manifests %s the attribute %q on %s, and the operator will %s any change to it. "+
			"If another tool writes it, delete its lines or pass --without attributes", verb, name, term.Count(pools[name],
			"pool"), outcome)
	}
}

func (im *Importer) addPermissions(ctx context.Context, pool candidatePool, spec *api.PoolSpec) error {
	if pool.recorded != nil {
		return nil
	}
	granted, err := im.Session.GrantedPermissions(ctx, pool.ID)
	for _, p := range granted {
		spec.Permissions = append(spec.Permissions,
			api.Permission{Principal: p.Principal, Group: p.Group, Role: p.Role.Name, Propagate: p.Propagate})
	}
	slices.SortFunc(spec.Permissions, func(a, b api.Permission) int { return cmp.Compare(a.Principal, b.Principal) })
	return err
}
