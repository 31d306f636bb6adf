package vsphere

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers"
)

// vCenter can answer any one property with a fault in place of a value. The object is then set aside: it keeps
// its last state, says what is missing, and takes no write, until a report or a read brings the property again.

// gap is a property that vCenter could not give.
type gap struct{ property, cause string }

// gaps are sorted by property. The slice is shared, so a change replaces it.
type gaps []gap

// after gives the gaps that remain after a report, and those that it adds.
func (gs gaps) after(update types.ObjectUpdate) gaps {
	var next gaps
	for _, missing := range update.MissingSet {
		next = append(next, gap{missing.Path, unreadable([]types.MissingProperty{missing}).Error()})
	}
	for _, g := range gs {
		given := slices.ContainsFunc(update.ChangeSet, func(change types.PropertyChange) bool { return change.Name == g.property })
		if update.Kind == types.ObjectUpdateKindModify && !given && !next.has(g.property) {
			next = append(next, g)
		}
	}
	slices.SortFunc(next, func(a, b gap) int { return strings.Compare(a.property, b.property) })
	return next
}

func (gs gaps) has(property string) bool {
	return slices.ContainsFunc(gs, func(g gap) bool { return g.property == property })
}

// describe is empty if there is no gap.
func (gs gaps) describe(id providers.ID) string {
	if len(gs) == 0 {
		return ""
	}
	properties := make([]string, len(gs))
	for i, g := range gs {
		properties[i] = g.property
	}
	return fmt.Sprintf("vCenter cannot give the property %s of %s (%s)", strings.Join(properties, ", "), id, gs[0].cause)
}

// leaves says that a report is of an object that has gone, or has left what the account can see.
func leaves(update types.ObjectUpdate) bool {
	return update.Kind == types.ObjectUpdateKindLeave || reportsGone(update.Obj, update.MissingSet)
}

func setAside(id providers.ID, why string) error {
	err := failure(providers.Unreadable, "%s", why)
	err.Object = id
	return err
}

// inherit fills the gaps of a fresh state from an earlier one.
func (s *state) inherit(old state) {
	for _, g := range s.gaps {
		switch g.property {
		case "name":
			s.name = old.name
		case "parent":
			s.parent = old.parent
		case "owner":
			s.cluster = old.cluster
		case "config":
			s.settings, s.version = old.settings, old.version
		case "vm":
			s.vms = old.vms
		case "namespace":
			s.namespace = old.namespace
		case "customValue":
			s.values = old.values
		}
	}
}

func (c *container) inherit(old container) {
	for _, g := range c.gaps {
		switch g.property {
		case "name":
			c.name = old.name
		case "parent":
			c.parent = old.parent
		case "resourcePool":
			c.root = old.root
		case drsProperty:
			c.drsOff = old.drsOff
		}
	}
}

// incomplete lists the objects that have gaps, and describes the first.
func (inv *inventory) incomplete() (refs []reference, first string) {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	add := func(kind string, id providers.ID, gs gaps) {
		if len(gs) == 0 {
			return
		}
		refs = append(refs, reference{Type: kind, Value: string(id)})
		if text := gs.describe(id); first == "" || text < first {
			first = text
		}
	}
	for id := range inv.withGaps {
		kind := poolType
		if inv.nodes[id].watched.vApp {
			kind = vAppType
		}
		add(kind, id, inv.nodes[id].watched.gaps)
	}
	for id, c := range inv.topology.containers {
		add(c.kind, id, c.gaps)
	}
	add(fieldsType, inv.fieldsManager, inv.fieldGaps)
	return refs, first
}

// readIncomplete asks again for the objects that have gaps, as vCenter need not announce that it can read them again.
// It runs between two rounds of the watch, so its answers are neither older than the last report nor newer than the next.
func (w *watch) readIncomplete(ctx context.Context, refs []reference) error {
	started, _ := w.inventory.startRound()
	objects, err := w.retrieve(ctx, func(*login) types.PropertyFilterSpec {
		spec := query("", nil, refs[:min(len(refs), batchSize)]...)
		spec.PropSet = w.filter().PropSet
		return spec
	})
	if err != nil {
		return err
	}
	updates := make([]types.ObjectUpdate, len(objects))
	for i, object := range objects {
		updates[i] = entering(object)
	}
	w.inventory.apply(updates, started, false)
	if refs, first := w.inventory.incomplete(); len(refs) > 0 {
		return failure(providers.Unreadable, "%s; objects set aside: %d", first, len(refs))
	}
	return nil
}
