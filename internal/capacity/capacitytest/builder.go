// Package capacitytest builds clusters for tests. A builder starts with vCenter's defaults, so a test shows only what matters.
package capacitytest

import (
	"fmt"

	"github.com/poolwright/poolwright/internal/capacity"
	"github.com/poolwright/poolwright/providers"
)

// Each host of a built cluster gives this much to VMs, from cores of CoreMHz.
const (
	CoreMHz      = 3000
	HostMHz      = 12_000
	HostMemoryMB = 64 * 1024
	// VMMemoryMB is the size of the VMs that VMs adds, each with one vCPU.
	VMMemoryMB = 4096
)

// Builder builds a pool. It changes the Pool in place.
type Builder struct{ *capacity.Pool }

// Pool starts a pool with default settings and these children.
func Pool(name string, children ...Builder) Builder {
	a := providers.Allocation{Limit: providers.Unlimited, Expandable: true, Level: providers.SharesNormal}
	b := Builder{&capacity.Pool{
		Kind: providers.KindPool, Name: name, Settings: providers.Settings{CPU: a, Memory: a, Scaling: providers.ScalingDisabled},
	}}
	for _, child := range children {
		b.Children = append(b.Children, child.Pool)
	}
	return b
}

// Root starts a root pool.
func Root(children ...Builder) Builder {
	b := Pool("Resources", children...)
	b.Kind = providers.KindRoot
	return b
}

// With makes any other change.
func (b Builder) With(change func(*capacity.Pool)) Builder {
	change(b.Pool)
	return b
}

// Reserve sets the reservations.
func (b Builder) Reserve(mhz, mb int64) Builder {
	b.Settings.CPU.Reservation, b.Settings.Memory.Reservation = mhz, mb
	return b
}

// Limits sets the limits.
func (b Builder) Limits(mhz, mb int64) Builder {
	b.Settings.CPU.Limit, b.Settings.Memory.Limit = mhz, mb
	return b
}

// Level sets both share levels.
func (b Builder) Level(level providers.ShareLevel) Builder {
	b.Settings.CPU.Level, b.Settings.Memory.Level = level, level
	return b
}

// Fixed makes both reservations not expandable.
func (b Builder) Fixed() Builder {
	b.Settings.CPU.Expandable, b.Settings.Memory.Expandable = false, false
	return b
}

// Scaling scales the shares of the pools below.
func (b Builder) Scaling() Builder {
	b.Settings.Scaling = providers.ScalingEnabled
	return b
}

// OwnedBy gives the pool a Pool of its name in that namespace.
func (b Builder) OwnedBy(namespace string) Builder {
	b.Manifest = &capacity.Manifest{Namespace: namespace, Name: b.Name, Decides: true}
	return b
}

// Using sets present use and demand, of the pool and all below it.
func (b Builder) Using(mhz, mb int64) Builder {
	b.Now.CPUUsedMHz, b.Now.CPUDemandMHz, b.Now.MemoryUsedMB = mhz, mhz, mb
	return b
}

// Running adds running VMs with normal shares, after the changes.
func (b Builder) Running(n int, changes ...func(*providers.VMSize)) Builder {
	for range n {
		vm := providers.VMSize{
			Name: fmt.Sprintf("vm%d", len(b.VMs)), Running: true, VCPUs: 1, MemoryMB: VMMemoryMB, StorageBytes: 10 << 30,
			CPU:    providers.Allocation{Limit: providers.Unlimited, Shares: 1000},
			Memory: providers.Allocation{Limit: providers.Unlimited, Shares: 10 * VMMemoryMB},
		}
		for _, change := range changes {
			change(&vm)
		}
		b.VMs = append(b.VMs, vm)
	}
	return b
}

// Stopped is a change for Running.
func Stopped(vm *providers.VMSize) { vm.Running = false }

// Cluster makes this the root of the cluster /DC/host/C, on three hosts.
func (b Builder) Cluster() *capacity.Cluster { return b.ClusterOf("C", 3) }

// ClusterOf makes this the root of a cluster of equal hosts. A pool's id is its path.
func (b Builder) ClusterOf(name string, hosts int) *capacity.Cluster {
	n := int64(hosts)
	c := providers.Capacity{
		HostCount: hosts, UsableHostCount: hosts, CoreMHz: CoreMHz, HA: true,
		EffectiveCPUMHz: n * HostMHz, EffectiveMemoryMB: n * HostMemoryMB, TotalCPUMHz: n * HostMHz, TotalMemoryMB: n * HostMemoryMB,
	}
	for i := range hosts {
		id := providers.ID(fmt.Sprint("host-", i))
		c.Hosts = append(c.Hosts, providers.Host{ID: id, CoreMHz: CoreMHz, CPUMHz: HostMHz, MemoryMB: HostMemoryMB, Usable: true})
	}
	path := "/DC/host/" + name
	locate(b.Pool, path+"/Resources")
	b.Path = path
	cluster := capacity.NewCluster(providers.Cluster{ID: providers.ID(name), Name: name, Path: path, DRS: true}, c, b.Pool)
	cluster.Server = "vcenter.example.com:443"
	return cluster
}

func locate(p *capacity.Pool, path string) {
	p.ID, p.Path = providers.ID(path), path
	for _, child := range p.Children {
		locate(child, path+"/"+providers.EscapeName(child.Name))
	}
}
