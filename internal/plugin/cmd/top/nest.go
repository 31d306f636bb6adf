package top

import (
	"cmp"
	"slices"
	"strings"

	"github.com/poolwright/poolwright/internal/plugin/lookup"
	"github.com/poolwright/poolwright/providers"
)

// nest sets Parent, so that a sum over the rows need not count a VM twice. Of several Pools that
// show one pool, as an observer and its owner do, the first includes the others.
func nest(rows []Row) {
	byPath := map[string]string{}
	for i := range rows {
		row := &rows[i]
		if row.Parent = byPath[row.vcenter+row.Path]; row.Parent == "" {
			byPath[row.vcenter+row.Path] = row.Namespace + "/" + row.Name
		}
	}
	for i := range rows {
		row := &rows[i]
		for end := len(row.Path) - 1; end > 0 && row.Parent == ""; end-- {
			if row.Path[end] == '/' {
				row.Parent = byPath[row.vcenter+row.Path[:end]]
			}
		}
	}
}

func vmsBelow(inventory providers.Inventory, top providers.Pool) (vms int64) {
	for _, pool := range lookup.Subtree(inventory, top) {
		vms += int64(len(pool.VMs))
	}
	return vms
}

// countFromStatus sets TotalVMs where vCenter could not be asked, if every pool below has a row.
func countFromStatus(rows []Row) {
	type children struct{ pools, vms int64 }
	below, counted := map[string]children{}, map[string]bool{}
	deepestFirst := make([]*Row, len(rows))
	for i := range rows {
		deepestFirst[i] = &rows[i]
	}
	slices.SortFunc(deepestFirst, func(a, b *Row) int { return cmp.Compare(len(b.Path), len(a.Path)) })
	for _, row := range deepestFirst {
		key := row.vcenter + row.Path
		if row.TotalVMs == nil && below[key].pools == int64(row.childPools) {
			row.TotalVMs = new(row.VMs + below[key].vms)
		}
		if row.TotalVMs != nil && !counted[key] {
			parent := key[:max(strings.LastIndex(key, "/"), 0)]
			below[parent], counted[key] = children{below[parent].pools + 1, below[parent].vms + *row.TotalVMs}, true
		}
	}
}
