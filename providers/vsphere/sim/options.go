package sim

import "cmp"

// What each cluster and standalone host can reserve, unless Options says otherwise.
const (
	ClusterCPUMHz   = 48_000
	ClusterMemoryMB = 192 * 1024
)

// The first account, unless Options says otherwise.
const (
	DefaultUser     = "user"
	DefaultPassword = "pass"
)

// Options shape a VCenter. The zero value gives the datacenter DC0 with the
// clusters DC0_C0 to DC0_C2, the standalone host DC0_H0, and two VMs in each.
type Options struct {
	// Clusters is their number, 3 by default. Those past the third are made by AddCluster.
	Clusters int
	// CPUMHz and MemoryMB are the capacity of each cluster.
	CPUMHz, MemoryMB int64
	// ESXi gives a host with no vCenter, and so no clusters, tags or custom attributes.
	ESXi bool
	// Listen is host:port, by default a free port of 127.0.0.1.
	Listen string
	// User and Password are those of the account in URL, which holds every privilege.
	User, Password string
}

func (o Options) withDefaults() Options {
	o.Clusters = cmp.Or(o.Clusters, 3)
	o.CPUMHz = cmp.Or(o.CPUMHz, ClusterCPUMHz)
	o.MemoryMB = cmp.Or(o.MemoryMB, ClusterMemoryMB)
	o.Listen = cmp.Or(o.Listen, "127.0.0.1:0")
	o.User = cmp.Or(o.User, DefaultUser)
	o.Password = cmp.Or(o.Password, DefaultPassword)
	return o
}
