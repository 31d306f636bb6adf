// Package vms decides which VMs a Pool remembers, and which it may move. It does no I/O and has no clock, so the
// controller and the plugin reach the same decision from the same facts.
//
// A member is a VM directly in a Pool's pool. A displaced VM was a member when that pool was removed. A stray matches
// one of the Pool's selectors and is not in or below its pool. To restore is to move a displaced VM back, and to assign
// is to move a stray in. Either move only ever goes down the tree.
package vms

import (
	"iter"
	"slices"
	"strings"

	"github.com/poolwright/poolwright/providers"
)

// maxDepth is far above vCenter's 8 levels. It ends a walk while a half-seen move makes a loop.
const maxDepth = 64

// Tree is the part of a providers.Inventory that decisions read.
type Tree interface {
	Pool(providers.ID) (providers.Pool, bool)
	Path(providers.ID) string
}

// lineage gives a pool and its ancestors, nearest first.
func lineage(tree Tree, id providers.ID) []providers.Pool {
	var pools []providers.Pool
	for pool, ok := tree.Pool(id); ok && len(pools) < maxDepth; pool, ok = tree.Pool(pool.Parent) {
		pools = append(pools, pool)
	}
	return pools
}

// within says that a pool is top, or lies below it.
func within(tree Tree, id, top providers.ID) bool {
	return slices.ContainsFunc(lineage(tree, id), func(p providers.Pool) bool { return p.ID == top })
}

// above says that upper is an ancestor of lower.
func above(tree Tree, upper, lower providers.ID) bool {
	return upper != lower && within(tree, lower, upper)
}

// PathAbove is above for paths, which also serves for a pool that does not exist at the moment.
func PathAbove(upper, lower string) bool { return upper != "" && strings.HasPrefix(lower, upper+"/") }

// subtree gives a pool and all below it, parents first, without the branch of skip.
// A cluster can have 1,600 pools, so it gathers none of them.
func subtree(tree Tree, top, skip providers.ID) iter.Seq[providers.Pool] {
	return func(yield func(providers.Pool) bool) {
		// A half-seen move can make a loop, in which every pool is a parent.
		seenParents := map[providers.ID]bool{}
		for siblings := [][]providers.ID{{top}}; len(siblings) > 0; siblings = siblings[1:] {
			for _, id := range siblings[0] {
				pool, exists := tree.Pool(id)
				if !exists || id == skip || seenParents[id] {
					continue
				}
				if !yield(pool) {
					return
				}
				if len(pool.Children) > 0 {
					seenParents[id], siblings = true, append(siblings, pool.Children)
				}
			}
		}
	}
}

// rootOf gives the root pool of a pool's cluster. It is empty for a pool that is not known.
func rootOf(tree Tree, id providers.ID) providers.ID {
	line := lineage(tree, id)
	if len(line) == 0 {
		return ""
	}
	return line[len(line)-1].ID
}

// holds says that a VM is directly in a pool, whose list the provider keeps in order.
func holds(pool providers.Pool, vm providers.ID) bool {
	_, found := slices.BinarySearch(pool.VMs, vm)
	return found
}
