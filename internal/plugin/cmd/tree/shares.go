package tree

import (
	"fmt"
	"maps"
	"slices"

	"github.com/poolwright/poolwright/internal/capacity"
	"github.com/poolwright/poolwright/providers"
)

// count works out the VMs below each pool, and its shares for one of them.
func (n *Node) count() {
	n.TotalVMs = n.VMs
	for _, child := range n.Children {
		child.Scaled = n.Scaled || n.scalesChildren
		child.count()
		n.TotalVMs += child.TotalVMs
		n.partial = n.partial || child.partial
	}
	if n.TotalVMs > 0 && !n.Scaled && !n.partial && n.Kind != providers.KindRoot {
		for _, r := range []*Resource{&n.CPU, &n.Memory} {
			r.SharesPerVM = new(float64(r.Shares) / float64(n.TotalVMs))
		}
	}
}

func (n *Node) each(visit func(*Node)) {
	visit(n)
	for _, child := range n.Children {
		child.each(visit)
	}
}

// markInversions warns of the pools whose shares do the opposite of what they suggest.
func (t *Tree) markInversions(weighed map[providers.ID]*capacity.Pool) {
	inversions := map[providers.ID][]capacity.Inversion{}
	for _, pool := range weighed {
		for _, inversion := range pool.Inversions() {
			inversions[inversion.Higher.ID] = append(inversions[inversion.Higher.ID], inversion)
		}
	}
	for _, root := range t.Roots {
		root.each(func(n *Node) {
			for _, inversion := range inversions[n.ID] {
				n.Inverted, t.Warnings = true, append(t.Warnings, fmt.Sprintf("%s %s. %s", n.Path, inversion, inversion.Cure()))
			}
		})
	}
}

// guessInversions is for a tree from status, which has neither the sizes of VMs nor that of the cluster.
// It takes the VMs to be alike, and the cluster to be so short that only shares matter.
func (t *Tree) guessInversions() {
	nodes := map[*capacity.Pool]*Node{}
	var model func(*Node) *capacity.Pool
	model = func(n *Node) *capacity.Pool {
		unbounded := providers.Allocation{Limit: providers.Unlimited, Shares: 1}
		pool := &capacity.Pool{Name: n.Name, Settings: n.settings}
		pool.Settings.CPU.Reservation, pool.Settings.CPU.Limit = 0, providers.Unlimited
		pool.Settings.Memory.Reservation, pool.Settings.Memory.Limit = 0, providers.Unlimited
		pool.VMs = slices.Repeat([]providers.VMSize{{Running: true, VCPUs: 1, MemoryMB: 1, CPU: unbounded, Memory: unbounded}}, n.VMs)
		if n.partial {
			pool.Hidden = 1
		}
		for _, child := range n.Children {
			pool.Children = append(pool.Children, model(child))
		}
		nodes[pool] = n
		return pool
	}
	families := map[string][]*capacity.Pool{}
	for _, root := range t.Roots {
		families[parentPath(root.Path)] = append(families[parentPath(root.Path)], model(root))
	}
	for _, parent := range slices.Sorted(maps.Keys(families)) {
		scarce := providers.Capacity{CoreMHz: 1, EffectiveCPUMHz: 1, EffectiveMemoryMB: 1}
		cluster := capacity.NewCluster(providers.Cluster{}, scarce, &capacity.Pool{Children: families[parent]})
		for pool := range cluster.RootPool.All() {
			for _, i := range pool.Inversions() {
				nodes[i.Higher].Inverted = true
				t.Warnings = append(t.Warnings, fmt.Sprintf(
					"%s has more %s shares than its sibling %s, yet fewer for each VM. "+
						"Unless a parent or the cluster scales shares, raise them.",
					nodes[i.Higher].Path, i.Resource, i.Lower.Name))
			}
		}
	}
}
