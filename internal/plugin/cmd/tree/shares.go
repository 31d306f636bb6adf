package tree

import (
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/poolwright/poolwright/providers"
)

// What a pool gets at the level normal. Low is half of it, and high twice.
const (
	normalCPUShares    = 4000
	normalMemoryShares = 163840
)

func shares(a providers.Allocation, normal int64) int64 {
	switch {
	case a.Level == providers.SharesCustom || a.Shares > 0:
		return int64(a.Shares)
	case a.Level == providers.SharesLow:
		return normal / 2
	case a.Level == providers.SharesHigh:
		return normal * 2
	}
	return normal
}

// weigh works out each pool's shares for one VM, and warns where they defeat the levels.
func (t *Tree) weigh() {
	families := map[string][]*Node{}
	for _, root := range t.Roots {
		t.weighNode(root)
		families[parentPath(root.Path)] = append(families[parentPath(root.Path)], root)
	}
	for _, root := range t.Roots {
		if family := families[parentPath(root.Path)]; family[0] == root {
			t.compare(family)
		}
	}
}

func (t *Tree) weighNode(n *Node) {
	n.TotalVMs = n.VMs
	for _, child := range n.Children {
		child.Scaled = n.Scaled || n.scales
		t.weighNode(child)
		n.TotalVMs += child.TotalVMs
		n.partial = n.partial || child.partial
	}
	t.compare(n.Children)
	if n.TotalVMs > 0 && !n.Scaled && !n.partial && n.Kind != providers.KindRoot {
		for _, r := range []*Resource{&n.CPU, &n.Memory} {
			r.SharesPerVM = ptr.To(float64(r.Shares) / float64(n.TotalVMs))
		}
	}
}

// compare names, for each pool, the sibling with fewer shares whose VMs get the most.
func (t *Tree) compare(siblings []*Node) {
	for _, resource := range []struct {
		name string
		of   func(*Node) Resource
	}{{"CPU", func(n *Node) Resource { return n.CPU }}, {"memory", func(n *Node) Resource { return n.Memory }}} {
		for _, higher := range siblings {
			h, best := resource.of(higher), higher
			if h.SharesPerVM == nil {
				continue
			}
			for _, lower := range siblings {
				if l := resource.of(lower); l.Shares < h.Shares && l.SharesPerVM != nil && *l.SharesPerVM > *resource.of(best).SharesPerVM {
					best = lower
				}
			}
			if l := resource.of(best); best != higher {
				higher.Inverted = true
				t.Warnings = append(t.Warnings, fmt.Sprintf(
					"%s has more %s shares (%s) than its sibling %s (%s), yet each of its VMs gets less: %.0f against %.0f. "+
						"Raise its shares, or set scaleDescendantsShares on the parent.",
					higher.Path, resource.name, h.Level, best.Name, l.Level, *h.SharesPerVM, *l.SharesPerVM))
			}
		}
	}
}
