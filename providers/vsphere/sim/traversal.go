package sim

import (
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// selection is the objects that a filter spec selects. The contents of a container view
// are not listed in it but tested for, so following a view costs nothing per pool.
type selection struct {
	order   []Ref
	reached map[Ref]bool
	views   []*mo.ContainerView
	edges   map[edge]bool // the properties followed: the selection holds until one changes
}

type edge struct {
	from     Ref
	property string
}

type traversal struct {
	v       *VCenter
	session *session
	named   map[string]*types.TraversalSpec
	visited map[visit]bool
	*selection
}

type visit struct {
	from Ref
	spec *types.TraversalSpec
}

// selectChecked refuses a spec that vCenter would, and otherwise selects.
func (v *VCenter) selectChecked(s *session, spec types.PropertyFilterSpec) (*selection, types.BaseMethodFault) {
	for _, p := range spec.PropSet {
		t := moType(p.Type)
		if t == nil {
			return nil, &types.InvalidType{Argument: p.Type}
		}
		for _, path := range p.PathSet {
			if !validPath(t, path) {
				return nil, &types.InvalidProperty{Name: path}
			}
		}
	}
	for _, o := range spec.ObjectSet {
		if v.lookup(s, o.Obj) == nil && !isTrue(spec.ReportMissingObjectsInResults) {
			return nil, &types.ManagedObjectNotFound{Obj: o.Obj}
		}
	}
	return v.selectObjects(s, spec), nil
}

func (v *VCenter) selectObjects(s *session, spec types.PropertyFilterSpec) *selection {
	t := traversal{
		v: v, session: s, named: map[string]*types.TraversalSpec{}, visited: map[visit]bool{},
		selection: &selection{reached: map[Ref]bool{}, edges: map[edge]bool{}},
	}
	for _, o := range spec.ObjectSet {
		t.learn(o.SelectSet)
	}
	for _, o := range spec.ObjectSet {
		if v.lookup(s, o.Obj) != nil {
			t.enter(o.Obj, isTrue(o.Skip) && len(o.SelectSet) > 0, o.SelectSet)
		}
	}
	return t.selection
}

func (t *traversal) learn(specs []types.BaseSelectionSpec) {
	for _, spec := range specs {
		if full, ok := spec.(*types.TraversalSpec); ok {
			t.named[full.Name] = full
			t.learn(full.SelectSet)
		}
	}
}

func (t *traversal) enter(ref Ref, skip bool, specs []types.BaseSelectionSpec) {
	if !skip && !t.reached[ref] {
		t.reached[ref] = true
		t.order = append(t.order, ref)
	}
	if t.session == nil {
		return
	}
	for _, spec := range specs {
		full, ok := spec.(*types.TraversalSpec)
		if !ok {
			full = t.named[spec.GetSelectionSpec().Name]
		}
		if full != nil && isA(ref.Type, full.Type) && !t.visited[visit{ref, full}] {
			t.visited[visit{ref, full}] = true
			t.follow(ref, full)
		}
	}
}

func (t *traversal) follow(from Ref, spec *types.TraversalSpec) {
	view, ok := t.session.views[from].(*mo.ContainerView)
	if ok && spec.Path == "view" && len(spec.SelectSet) == 0 && !isTrue(spec.Skip) {
		t.views = append(t.views, view)
		t.edges[edge{from, ""}] = true
		return
	}
	t.edges[edge{from, topOf(spec.Path)}] = true
	var next []Ref
	switch value := t.v.property(t.session, from, spec.Path).(type) {
	case Ref:
		next = []Ref{value}
	case *types.ArrayOfManagedObjectReference:
		next = value.ManagedObjectReference
	}
	for _, ref := range next {
		if t.v.lookup(t.session, ref) != nil && t.v.sees(t.session.account, ref) {
			t.enter(ref, isTrue(spec.Skip), spec.SelectSet)
		}
	}
}

// members lists a selection, each object once.
func (v *VCenter) members(s *session, selected *selection) []Ref {
	refs := slices.Clone(selected.order)
	listed := map[Ref]bool{}
	for _, view := range selected.views {
		for _, ref := range v.viewContents(s, view) {
			if !selected.reached[ref] && !listed[ref] {
				listed[ref] = true
				refs = append(refs, ref)
			}
		}
	}
	return refs
}

func (v *VCenter) selects(s *session, selected *selection, ref Ref) bool {
	return v.lookup(s, ref) != nil && (selected.reached[ref] ||
		slices.ContainsFunc(selected.views, func(view *mo.ContainerView) bool { return v.inView(s, view, ref) }))
}
