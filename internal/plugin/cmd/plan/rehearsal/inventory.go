// Package rehearsal is a providers.Session whose writes land in memory, on top of a real one that
// it only reads. Plans that follow each other then see what the earlier ones would have done.
package rehearsal

import (
	"maps"
	"slices"
	"strings"

	"github.com/poolwright/poolwright/providers"
)

// inventory is the real one, with the changed pools in place of theirs.
type inventory struct {
	providers.Inventory
	*Changes
}

func (v inventory) Pool(id providers.ID) (providers.Pool, bool) {
	if pool, ok := v.pools[id]; ok {
		return pool, pool.ID != ""
	}
	return v.Inventory.Pool(id)
}

func (v inventory) Child(parent providers.ID, name string) (providers.Pool, bool) {
	named := func(id providers.ID) (providers.Pool, bool) {
		if pool, ok := v.Pool(id); ok && pool.Parent == parent && pool.Name == name {
			return pool, true
		}
		return providers.Pool{}, false
	}
	if pool, ok := named(v.places[place{parent, name}]); ok {
		return pool, true
	}
	actual, _ := v.Inventory.Child(parent, name)
	return named(actual.ID)
}

func (v inventory) Marked(owner string) []providers.Pool {
	ids := map[providers.ID]bool{v.marks[owner]: true}
	for _, pool := range v.Inventory.Marked(owner) {
		ids[pool.ID] = true
	}
	var marked []providers.Pool
	for _, id := range slices.Sorted(maps.Keys(ids)) {
		if pool, ok := v.Pool(id); ok && pool.Owner == owner {
			marked = append(marked, pool)
		}
	}
	return marked
}

func (v inventory) Resolve(path string) (providers.Pool, bool) {
	path = providers.CleanPath(path)
	if actual, ok := v.Inventory.Resolve(path); ok && actual.Kind == providers.KindRoot {
		return v.Pool(actual.ID)
	}
	slash := strings.LastIndex(path, "/")
	if slash <= 0 {
		return providers.Pool{}, false
	}
	// A cluster's path also gives its root pool, but the pools are only below that pool's own path.
	parent, ok := v.Resolve(path[:slash])
	if !ok || v.Path(parent.ID) != path[:slash] {
		return providers.Pool{}, false
	}
	return v.Child(parent.ID, providers.UnescapeName(path[slash+1:]))
}

func (v inventory) Path(id providers.ID) string {
	pool, ok := v.Pool(id)
	if !ok {
		return ""
	}
	if _, ok := v.Pool(pool.Parent); !ok {
		return v.Inventory.Path(id)
	}
	return v.Path(pool.Parent) + "/" + providers.EscapeName(pool.Name)
}
