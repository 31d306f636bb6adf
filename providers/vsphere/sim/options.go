package sim

import (
	"cmp"

	"github.com/google/uuid"
)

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
// clusters DC0_C0 to DC0_C2 of three hosts each, the standalone host DC0_H0,
// two VMs in each root pool, and the datastore LocalDS_0 that all share.
type Options struct {
	// From is a folder that `govc object.save` wrote. It gives the version and the inventory,
	// and so overrides every option here but Listen, User and Password.
	From string
	// Clusters is their number, 3 by default.
	Clusters int
	// CPUMHz and MemoryMB are the capacity of each cluster and standalone host.
	CPUMHz, MemoryMB int64
	// NoStandaloneHost leaves DC0_H0 out.
	NoStandaloneHost bool
	// HostFolder puts the clusters in /DC0/host/<HostFolder>.
	HostFolder string
	// ESXi gives a host with no vCenter, and so no clusters, tags or custom attributes.
	// Its root pool is /ha-datacenter/host/localhost.localdomain/Resources.
	ESXi bool
	// InstanceUUID is the vCenter's instance UUID, or an ESXi host's hardware UUID.
	// It is random by default.
	InstanceUUID string
	// ChangeVersions gives each pool's config a changeVersion. The API provides for one, but no recorded pool has it.
	ChangeVersions bool
	// Listen is host:port, by default a free port of 127.0.0.1.
	Listen string
	// User and Password are those of the account in URL, which holds every privilege.
	User, Password string
}

func (o Options) withDefaults() Options {
	o.Clusters = cmp.Or(o.Clusters, 3)
	o.CPUMHz = cmp.Or(o.CPUMHz, ClusterCPUMHz)
	o.MemoryMB = cmp.Or(o.MemoryMB, ClusterMemoryMB)
	o.InstanceUUID = cmp.Or(o.InstanceUUID, uuid.NewString())
	o.Listen = cmp.Or(o.Listen, "127.0.0.1:0")
	o.User = cmp.Or(o.User, DefaultUser)
	o.Password = cmp.Or(o.Password, DefaultPassword)
	return o
}
