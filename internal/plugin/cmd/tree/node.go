// Package tree shows the hierarchy of pools, who owns each, and what their shares come to.
package tree

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/capacity"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/estate"
	"github.com/poolwright/poolwright/internal/plugin/lookup"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

// Tree is the pools of one vCenter, or those known only from status.
type Tree struct {
	Server     string   `json:"server,omitempty"`
	FromStatus bool     `json:"fromStatus,omitempty"`
	Roots      []*Node  `json:"roots"`
	Warnings   []string `json:"warnings,omitempty"`
}

// Node is one pool.
type Node struct {
	Name string         `json:"name"`
	Path string         `json:"path"`
	ID   providers.ID   `json:"id"`
	Kind providers.Kind `json:"kind"`
	// Owner is nil for what no Pool can own.
	Owner *lookup.Owner `json:"owner,omitempty"`
	// GrantedBy is the account of a budget that is known only from its PoolGrant, which has neither its shares nor its own VMs.
	GrantedBy string   `json:"grantedBy,omitempty"`
	CPU       Resource `json:"cpuMHz"`
	Memory    Resource `json:"memoryMB"`
	// VMs are those directly in the pool, and TotalVMs includes those below.
	VMs      int `json:"vms"`
	TotalVMs int `json:"totalVMs"`
	// Scaled says that vCenter grows the pool's shares with its VMs.
	Scaled bool `json:"scaled,omitempty"`
	// Inverted says that a sibling with fewer shares gives its VMs more when all are busy.
	Inverted bool    `json:"inverted,omitempty"`
	Children []*Node `json:"children,omitempty"`

	settings       providers.Settings
	scalesChildren bool
	// partial says that there are pools below which the user cannot see.
	partial bool
}

// Resource is CPU or memory in a pool.
type Resource struct {
	Reservation int64                `json:"reservation"`
	Limit       int64                `json:"limit"`
	Expandable  bool                 `json:"expandable"`
	Level       providers.ShareLevel `json:"shareLevel"`
	Shares      int64                `json:"shares"`
	SharesPerVM *float64             `json:"sharesPerVM,omitempty"`
	// Taken is what the pool's contents reserve, out of the Capacity that they could.
	Taken    *int64 `json:"taken,omitempty"`
	Capacity *int64 `json:"capacity,omitempty"`
	InUse    *int64 `json:"inUse,omitempty"`
}

func newNode(name, path string, id providers.ID, kind providers.Kind, s providers.Settings, vms int) *Node {
	return &Node{
		Name: name, Path: path, ID: id, Kind: kind, VMs: vms, settings: s, scalesChildren: s.Scaling == providers.ScalingEnabled,
		CPU: newResource(capacity.CPU, s), Memory: newResource(capacity.Memory, s),
	}
}

func newResource(r capacity.Resource, s providers.Settings) Resource {
	a := r.Allocation(s)
	return Resource{Reservation: a.Reservation, Limit: a.Limit, Expandable: a.Expandable, Level: a.Level, Shares: r.Shares(s)}
}

func (r *Resource) measure(room providers.Room, inUse int64) {
	r.Taken, r.Capacity, r.InUse = &room.Reserved, ptr.To(room.Reserved+room.Unreserved), &inUse
}

// Live reads the trees below the roots from vCenter.
func Live(ctx context.Context, env *cli.Env, vcenter lookup.VCenter, owners *lookup.Owners, roots []providers.Pool) (Tree, error) {
	inventory := vcenter.Inventory()
	usage, err := vcenter.Usage(ctx, lookup.IDs(lookup.Subtree(inventory, roots...)))
	if err != nil {
		return Tree{}, fmt.Errorf("read what the pools use: %w", err)
	}
	clusters := estate.ClustersOf(roots)
	wanted := estate.Wanted{Hosts: clusters, VMs: estate.Contested(inventory, clusters)}
	facts, err := estate.ReadFacts(ctx, vcenter.Session, inventory, wanted)
	if err != nil {
		return Tree{}, err
	}
	weighed := estate.Pools(inventory, facts, clusters)
	var build func(providers.Pool) (*Node, error)
	build = func(pool providers.Pool) (*Node, error) {
		node := newNode(pool.Name, lookup.ShortPath(inventory, pool), pool.ID, pool.Kind, pool.Settings, len(pool.VMs))
		if pool.Kind == providers.KindPool {
			owner, err := owners.Confirmed(ctx, env, vcenter.Server(), pool)
			if err != nil {
				return nil, err
			}
			node.Owner = &owner
		}
		if used, ok := usage[pool.ID]; ok {
			node.CPU.measure(used.CPU, used.CPUUsedMHz)
			node.Memory.measure(used.Memory, used.MemoryUsedMB)
		}
		for _, child := range lookup.Children(inventory, pool) {
			below, err := build(child)
			if err != nil {
				return nil, err
			}
			node.Children = append(node.Children, below)
		}
		return node, nil
	}
	tree := Tree{Server: vcenter.Address}
	for _, root := range roots {
		node, err := build(root)
		if err != nil {
			return Tree{}, err
		}
		if pool := weighed[root.ID]; pool != nil {
			node.Scaled, node.scalesChildren = pool.Scaled, pool.ScalesChildren()
		}
		node.count()
		tree.Roots = append(tree.Roots, node)
	}
	tree.markInversions(weighed)
	return tree, nil
}

// Same says that two trees show the same pools.
func (t Tree) Same(other Tree) bool {
	return t.Server == other.Server && slices.EqualFunc(t.Roots, other.Roots, sameNode)
}

func sameNode(a, b *Node) bool {
	return a.ID == b.ID && slices.EqualFunc(a.Children, b.Children, sameNode)
}

// FromStatus builds the trees at or below the paths that the Pools' status shows.
func FromStatus(pools []*api.Pool, paths []string) Tree {
	pools = slices.DeleteFunc(slices.Clone(pools),
		func(p *api.Pool) bool { return p.Status.Observed == nil || !below(p.Status.Path, paths) })
	slices.SortStableFunc(pools, func(a, b *api.Pool) int { return cmp.Compare(a.Status.Path, b.Status.Path) })
	tree := Tree{FromStatus: true, Roots: []*Node{}}
	nodes, children := map[string]*Node{}, map[*Node]int{}
	for _, pool := range pools {
		s := pool.Status
		if nodes[s.VCenterUUID+s.Path] != nil {
			continue // a second Pool observes it
		}
		node := newNode(s.Observed.PoolName(), s.Path, providers.ID(s.ID), providers.KindPool, plan.SettingsOf(s.Observed),
			int(ptr.Deref(s.VMs, 0)))
		node.Owner = ptr.To(lookup.OwnerOf(pool))
		nodes[s.VCenterUUID+s.Path], children[node] = node, int(ptr.Deref(s.ChildPools, 0))
		if parent := nodes[s.VCenterUUID+parentPath(s.Path)]; parent != nil {
			parent.Children = append(parent.Children, node)
		} else {
			tree.Roots = append(tree.Roots, node)
		}
	}
	for node, n := range children {
		node.partial = n > len(node.Children)
	}
	for _, root := range tree.Roots {
		root.count()
	}
	tree.guessInversions()
	return tree
}

func below(path string, roots []string) bool {
	return len(roots) == 0 || slices.ContainsFunc(roots, func(root string) bool {
		return strings.HasPrefix(path+"/", providers.CleanPath(root)+"/")
	})
}

func parentPath(path string) string { return path[:max(strings.LastIndex(path, "/"), 0)] }
