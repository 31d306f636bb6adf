// Package capacity is a cluster as its pools compete in it: who reserves what, who would get what if every VM
// were busy, and what is left when hosts fail. The audit, usage, the report, tree and plan all count with it.
package capacity

import (
	"cmp"
	"iter"
	"slices"

	"github.com/poolwright/poolwright/providers"
)

// Cluster is a cluster or a standalone host, with its pools.
type Cluster struct {
	providers.Cluster
	// Server is the address of its vCenter.
	Server string
	// Capacity is zero if it was not read.
	Capacity providers.Capacity
	RootPool *Pool

	coreMHz map[providers.ID]int64
}

// Pool is a resource pool, a vApp or a cluster's root.
type Pool struct {
	ID   providers.ID
	Kind providers.Kind
	Name string
	// Path is the cluster's for a root pool.
	Path     string
	Settings providers.Settings
	Children []*Pool
	// VMs are those directly in the pool.
	VMs []providers.VMSize
	// Hidden counts the VMs and pools directly in it that the account cannot read, and itself if only its statistics are missing.
	Hidden int
	// Now is zero if it was not read.
	Now providers.PoolStatistics
	// Manifest is the Pool that owns or observes it, if there is one.
	Manifest *Manifest

	// The rest is worked out by NewCluster.

	Cluster *Cluster
	Parent  *Pool
	// Scaled says that vCenter grows its shares with its VMs, because of a switch above it.
	Scaled bool
	// Partial says that something in or below it is Hidden, so its sums are too low.
	Partial bool
	// RunningVMs counts those in and below it that compete.
	RunningVMs int

	sums [len(Resources)]sums
}

// Manifest is a Pool in Kubernetes.
type Manifest struct {
	Namespace, Name string
	// Instance is set if the Pool is in another Kubernetes cluster.
	Instance string
	Labels   map[string]string
	// Decides says that an edit of this Pool would change the pool: it neither only observes, nor is a set's member.
	Decides bool
}

// String gives namespace/name, and nothing for a nil Manifest.
func (m *Manifest) String() string {
	if m == nil {
		return ""
	}
	if m.Instance != "" {
		return m.Namespace + "/" + m.Name + " of instance " + m.Instance
	}
	return m.Namespace + "/" + m.Name
}

// Facts are what vCenter was asked, beside its inventory. One that was not asked for is nil.
type Facts struct {
	Capacities map[providers.ID]providers.Capacity
	Pools      map[providers.ID]providers.PoolStatistics
	VMs        map[providers.ID]providers.VMSize
}

// Build joins a cluster of the inventory to the facts. It gives nil if the root pool cannot be read.
func Build(inventory providers.Inventory, cluster providers.Cluster, facts Facts) *Cluster {
	root, ok := inventory.Pool(cluster.Root)
	if !ok || root.Unreadable != "" {
		return nil
	}
	top := buildPool(inventory, root, cluster.Path+"/"+providers.EscapeName(root.Name), facts)
	top.Path = cluster.Path
	return NewCluster(cluster, facts.Capacities[cluster.ID], top)
}

func buildPool(inventory providers.Inventory, pool providers.Pool, path string, facts Facts) *Pool {
	p := &Pool{ID: pool.ID, Kind: pool.Kind, Name: pool.Name, Path: path, Settings: pool.Settings, Now: facts.Pools[pool.ID]}
	if _, measured := facts.Pools[pool.ID]; !measured && facts.Pools != nil {
		p.Hidden++
	}
	for _, id := range pool.VMs {
		vm, ok := facts.VMs[id]
		if !ok {
			p.Hidden++
		} else if !vm.Template {
			p.VMs = append(p.VMs, vm)
		}
	}
	for _, id := range pool.Children {
		if child, ok := inventory.Pool(id); ok && child.Unreadable == "" {
			p.Children = append(p.Children, buildPool(inventory, child, path+"/"+providers.EscapeName(child.Name), facts))
		} else {
			p.Hidden++
		}
	}
	slices.SortFunc(p.Children, func(a, b *Pool) int { return cmp.Compare(a.Name, b.Name) })
	return p
}

// NewCluster takes a tree of pools, and works out their sums and what each is entitled to.
func NewCluster(cluster providers.Cluster, capacity providers.Capacity, root *Pool) *Cluster {
	c := &Cluster{Cluster: cluster, Capacity: capacity, RootPool: root, coreMHz: map[providers.ID]int64{}}
	for _, host := range capacity.Hosts {
		c.coreMHz[host.ID] = host.CoreMHz
	}
	c.link(root)
	for _, r := range Resources {
		root.sum(r)
		root.entitle(r, min(float64(c.Effective(r)), root.sums[r].ceiling))
	}
	return c
}

func (c *Cluster) link(p *Pool) {
	p.Cluster, p.Partial, p.RunningVMs = c, p.Hidden > 0, len(p.Competitors())
	for _, child := range p.Children {
		child.Parent, child.Scaled = p, p.ScalesChildren()
		c.link(child)
		p.Partial = p.Partial || child.Partial
		p.RunningVMs += child.RunningVMs
	}
}

// IsRoot says that this is a cluster's root pool.
func (p *Pool) IsRoot() bool { return p.Parent == nil }

// ScalesChildren says that the shares of the pools directly in this one grow with their VMs.
func (p *Pool) ScalesChildren() bool {
	return p.Scaled || p.Settings.Scaling == providers.ScalingEnabled || p.Cluster.Capacity.Scaling == providers.ScalingEnabled
}

// Competitors are the running VMs directly in the pool. vCenter entitles its own vCLS VMs to nothing, so they are left out.
func (p *Pool) Competitors() []providers.VMSize {
	return slices.DeleteFunc(slices.Clone(p.VMs), func(vm providers.VMSize) bool { return !vm.Running || vm.ClusterService })
}

// All gives the pool and every one below it, each parent before its children.
func (p *Pool) All() iter.Seq[*Pool] {
	return func(yield func(*Pool) bool) { p.walk(yield) }
}

func (p *Pool) walk(yield func(*Pool) bool) bool {
	return yield(p) && !slices.ContainsFunc(p.Children, func(child *Pool) bool { return !child.walk(yield) })
}

// Allocation is the pool's settings for a resource.
func (p *Pool) Allocation(r Resource) providers.Allocation { return r.Allocation(p.Settings) }

// Limit gives the limit that someone has set, if there is one. That of a root pool is only its cluster's capacity.
func (p *Pool) Limit(r Resource) (int64, bool) {
	limit := p.Allocation(r).Limit
	return limit, limit != providers.Unlimited && !p.IsRoot()
}

// Room is vCenter's own count of what is reserved in the pool, and what still could be.
func (p *Pool) Room(r Resource) providers.Room { return pick(r, p.Now.CPU, p.Now.Memory) }

// Used is what the VMs in and below the pool use now.
func (p *Pool) Used(r Resource) int64 { return pick(r, p.Now.CPUUsedMHz, p.Now.MemoryUsedMB) }

// Demand is what they would use. For memory it is what they consume, which is more than they actively use.
func (p *Pool) Demand(r Resource) int64 { return pick(r, p.Now.CPUDemandMHz, p.Now.MemoryUsedMB) }
