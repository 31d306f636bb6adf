package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

	// selection is the part of the spec that the members were last selected by. Comparing it with the spec tells
	// whether an edit of the set, or a change in vCenter, has deselected a cluster.
	// +optional
	Selection *ClusterSelection `json:"selection,omitempty"`
}

// ClusterSelection is the fields of a set's spec that say which clusters may have a member.
type ClusterSelection struct {
	// clusterAffinity is a copy of spec.clusterAffinity.
	ClusterAffinity ClusterAffinity `json:"clusterAffinity"`

	// weights is a copy of spec.weights.
	// +kubebuilder:validation:MaxItems=128
	// +listType=atomic
	// +optional
	Weights []ClusterWeight `json:"weights,omitempty"`
}

// Member is one cluster's part in a PoolSet.
type Member struct {
	// name is the Pool's.
	Name string `json:"name"`

	// cluster is the cluster's inventory path.
	Cluster string `json:"cluster"`

	// clusterID is the cluster's id in vCenter, by which the member follows it through a rename.
	// +optional
	ClusterID string `json:"clusterID,omitempty"`

	// share is what the member should have, which it may not have yet.
	Share Share `json:"share"`

	// updated says that the Pool is written as the template and share say.
	// +optional
	Updated bool `json:"updated,omitempty"`

	// leaving says that the cluster is no longer chosen. The Pool is deleted once its pool is empty, and rejoins if the
	// cluster is chosen again before that.
	// +optional
	Leaving bool `json:"leaving,omitempty"`

	// deselectedAt is when a change in vCenter alone made the member leave. It stays for spec.leaveAfter from then.
	// +optional
	DeselectedAt *metav1.Time `json:"deselectedAt,omitempty"`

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
