package sim

import (
	"slices"

	"github.com/vmware/govmomi/vim25/types"
)

// filter remembers what its client has been told, and which objects to look at again.
type filter struct {
	ref       Ref
	spec      types.PropertyFilterSpec
	collector *collector
	selected  *selection
	stale     bool // an edge of selected has changed
	known     map[Ref]bool
	queue     []Ref
	pending   map[Ref][]string // the changed top-level properties of each object in queue
}

// changed tells every filter that an object's top-level properties have changed.
// With none named, only whether it is in a filter may have.
func (v *VCenter) changed(ref Ref, properties ...string) {
	properties = v.defects.announced(properties)
	if slices.Contains(properties, "configurationEx") {
		properties = append(slices.Clone(properties), "configuration")
	}
	if v.quirks.announceDelay > 0 {
		v.announceLater(ref, properties)
		return
	}
	v.announce(ref, properties)
}

func (v *VCenter) announce(ref Ref, properties []string) {
	for _, s := range v.sessions {
		for _, f := range s.filters {
			f.note(ref, properties...)
			f.collector.wake()
		}
	}
}

// relocated tells every filter that an object and all below it have come, moved or are about to go.
func (v *VCenter) relocated(ref Ref) {
	v.changed(ref)
	for _, child := range v.children(ref) {
		v.relocated(child)
	}
	for _, s := range v.sessions {
		for view := range s.views {
			if view.Type == "ContainerView" {
				v.changed(view, "view")
			}
		}
	}
}

func (f *filter) note(ref Ref, properties ...string) {
	changed, queued := f.pending[ref]
	if !queued {
		f.queue = append(f.queue, ref)
	}
	for _, property := range properties {
		f.stale = f.stale || f.selected.edges[edge{ref, property}]
		if !slices.Contains(changed, property) {
			changed = append(changed, property)
		}
	}
	f.pending[ref] = changed
}

// reviewFilters has an account's filters look at everything again, as its privileges have changed.
func (v *VCenter) reviewFilters(a *account) {
	for _, s := range v.sessions {
		for _, f := range s.filters {
			if s.account == a {
				v.review(s, f)
				f.collector.wake()
			}
		}
	}
}

// review queues every object that is in the filter, or was.
func (v *VCenter) review(s *session, f *filter) {
	f.selected, f.stale = v.selectObjects(s, f.spec), false
	for _, ref := range v.members(s, f.selected) {
		f.note(ref)
	}
	for ref := range f.known {
		f.note(ref)
	}
}

// reselect follows the edges again, and queues only what they gained or lost.
func (v *VCenter) reselect(s *session, f *filter) {
	before := f.selected
	f.selected, f.stale = v.selectObjects(s, f.spec), false
	if !slices.Equal(before.views, f.selected.views) {
		v.review(s, f)
		return
	}
	for _, ref := range slices.Concat(f.selected.order, before.order) {
		if before.reached[ref] != f.selected.reached[ref] {
			f.note(ref)
		}
	}
}

// updates takes up to limit updates off the queue.
func (v *VCenter) updates(s *session, f *filter, limit int) (updates []types.ObjectUpdate) {
	if f.stale {
		v.reselect(s, f)
	}
	for len(f.queue) > 0 && len(updates) < limit {
		ref := f.queue[0]
		if update, ok := v.update(s, f, ref); ok {
			updates = append(updates, update)
		}
		f.queue = f.queue[1:]
		delete(f.pending, ref)
	}
	return updates
}

func (v *VCenter) update(s *session, f *filter, ref Ref) (types.ObjectUpdate, bool) {
	update := types.ObjectUpdate{Obj: ref}
	paths, ok := wanted(f.spec, ref)
	switch in := ok && v.selects(s, f.selected, ref); {
	case in && !f.known[ref]:
		f.known[ref] = true
		content := v.read(s, ref, paths)
		update.Kind, update.MissingSet = types.ObjectUpdateKindEnter, content.MissingSet
		for _, p := range content.PropSet {
			update.ChangeSet = append(update.ChangeSet, types.PropertyChange{Name: p.Name, Op: types.PropertyChangeOpAssign, Val: p.Val})
		}
		return update, true
	case in:
		update.Kind = types.ObjectUpdateKindModify
		for _, path := range paths {
			if !slices.Contains(f.pending[ref], topOf(path)) || !v.sees(s.account, ref) {
				continue
			}
			if missing, ok := v.missing(ref, path); ok {
				update.MissingSet = append(update.MissingSet, missing)
			} else {
				change := types.PropertyChange{Name: path, Op: types.PropertyChangeOpAssign, Val: v.property(s, ref, path)}
				update.ChangeSet = append(update.ChangeSet, change)
			}
		}
		return update, len(update.ChangeSet)+len(update.MissingSet) > 0
	default:
		known := f.known[ref]
		delete(f.known, ref)
		update.Kind = types.ObjectUpdateKindLeave
		return update, known
	}
}
