package v1alpha1

import (
	"k8s.io/utils/ptr"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
)

// PoolSetStatus is the set's choice of clusters and shares, and how far its members have come.
type PoolSetStatus struct {
	Summary `json:",inline"`

	// clusters is how many members the set should have.
	// +optional
	Clusters int32 `json:"clusters"`

	// updatedMembers is how many of them are written as the template and their share say.
	// +optional
	UpdatedMembers int32 `json:"updatedMembers"`

	// readyMembers is how many of them are Ready.
	// +optional
	ReadyMembers int32 `json:"readyMembers"`

	// members has an entry for each chosen cluster, and for each member on its way out,
	// ordered by cluster. An entry is recorded before its Pool is created.
	// +listType=atomic
	// +optional
	Members []Member `json:"members,omitempty"`
}

// Member is one cluster's part in a PoolSet.
type Member struct {
	// name is the Pool's.
	Name string `json:"name"`

	// cluster is the cluster's inventory path.
	Cluster string `json:"cluster"`

	// share is what the member should have, which it may not have yet.
	Share Share `json:"share"`

	// updated says that the Pool is written as the template and share say.
	// +optional
	Updated bool `json:"updated,omitempty"`

	// leaving says that the cluster is no longer chosen.
	// +optional
	Leaving bool `json:"leaving,omitempty"`

	// phase is the Pool's. It is left out while there is no Pool.
	// +optional
	Phase status.Status `json:"phase,omitempty"`

	// reason is that of the Pool's Ready condition.
	// +optional
	Reason Reason `json:"reason,omitempty"`
}

// Share is the amounts that a set can divide.
type Share struct {
	// cpuReservation is in MHz.
	CpuReservation int64 `json:"cpuReservation"`

	// cpuLimit is in MHz, or -1 for none.
	CpuLimit int64 `json:"cpuLimit"`

	// memoryReservation is in MB.
	MemoryReservation int64 `json:"memoryReservation"`

	// memoryLimit is in MB, or -1 for none.
	MemoryLimit int64 `json:"memoryLimit"`
}

// Share gives the amounts, with their defaults.
func (r *PoolSpecResource) Share() Share {
	return Share{
		CpuReservation: ptr.Deref(r.CpuReservation, DefaultReservation), CpuLimit: ptr.Deref(r.CpuLimit, DefaultLimit),
		MemoryReservation: ptr.Deref(r.MemoryReservation, DefaultReservation), MemoryLimit: ptr.Deref(r.MemoryLimit, DefaultLimit),
	}
}

// ConfigMapName is that of the ConfigMap in which a set lists each cluster's pool.
func (s *PoolSet) ConfigMapName() string { return s.Name + "-pools" }
