package providers

import "context"

// Capacities is a Session that can read what decides who gets what: hosts, the sizes of VMs, and demand.
// The Read-only role is enough. Each call asks afresh, in batches, and leaves out objects that are gone
// or that the account cannot read whole.
type Capacities interface {
	// Capacity reads clusters and standalone hosts.
	Capacity(ctx context.Context, clusters []ID) (map[ID]Capacity, error)
	PoolStatistics(ctx context.Context, pools []ID) (map[ID]PoolStatistics, error)
	VMSizes(ctx context.Context, vms []ID) (map[ID]VMSize, error)
}

// Capacity is what a cluster's hosts can give.
type Capacity struct {
	// Hosts are those that the account can see. HostCount and UsableHostCount include the others.
	Hosts                      []Host
	HostCount, UsableHostCount int
	// CoreMHz is the mean speed of the cores. TotalCPUMHz and TotalMemoryMB are the hardware of all hosts.
	CoreMHz, TotalCPUMHz, TotalMemoryMB int64
	// EffectiveCPUMHz and EffectiveMemoryMB leave out unusable hosts, and what the hypervisor keeps.
	EffectiveCPUMHz, EffectiveMemoryMB int64
	// Reserved is what pools and running VMs reserve, without HA's reserve. It is nil where the
	// server keeps no such sum, as for a standalone host.
	Reserved *Reservations
	// Scaling is the cluster's own switch, which scales the shares of all its pools.
	Scaling Scaling
	// HA says that vSphere HA restarts the VMs of a lost host. AdmissionControl says that it also keeps room for them.
	HA, AdmissionControl bool
}

// Reservations is a sum of reservations.
type Reservations struct{ CPUMHz, MemoryMB int64 }

// Host is one host's hardware.
type Host struct {
	ID                        ID
	CoreMHz, CPUMHz, MemoryMB int64
	// Usable says that the host is connected, powered on and not in maintenance.
	Usable bool
}

// PoolStatus is vCenter's verdict on a pool's reservations.
type PoolStatus string

// The verdicts. vCenter shows them as green, yellow and red.
const (
	PoolHealthy PoolStatus = ""
	// PoolOvercommitted means that the hosts can no longer supply what is reserved.
	PoolOvercommitted PoolStatus = "yellow"
	// PoolInconsistent means that a pool's contents reserve more than the pool may.
	PoolInconsistent PoolStatus = "red"
)

// PoolStatistics is a pool's state at the time of reading. It includes the pools below.
type PoolStatistics struct {
	Usage
	// CPUDemandMHz is what the VMs would use if nothing held them back.
	CPUDemandMHz int64
	Status       PoolStatus
}

// VMSize is what a VM is given, and the settings by which it competes.
type VMSize struct {
	Name string
	// Host is where it runs or last ran.
	Host ID
	// Running says that it is powered on, and that its host answers.
	Running  bool
	Template bool
	// ClusterService says that this is one of vCenter's own vCLS VMs, which nobody can size or move.
	ClusterService bool
	VCPUs          int64
	MemoryMB       int64
	// StorageBytes is the space that its files take now, on all datastores.
	StorageBytes int64
	// CPU and Memory have Shares at every level.
	CPU, Memory Allocation
}
