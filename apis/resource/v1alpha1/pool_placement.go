package v1alpha1

import (
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Placement asks the operator to choose a Pool's parent. What it requires holds under
// every policy; what it prefers counts if the policy has the plugin that scores it.
type Placement struct {
	// policyRef names the PlacementPolicy, in this namespace. Leave it out for the default policy.
	// +optional
	PolicyRef *Reference `json:"policyRef,omitempty"`

	// priority orders the Pools that wait for room, highest first, and decides who may
	// borrow from whom. The default is 0.
	// +optional
	Priority int32 `json:"priority,omitempty"`

	// preemptible lets a Pool of higher priority, in any namespace, borrow the reservation
	// that this pool's VMs have not reserved themselves. Leave it out to lend nothing.
	// +optional
	Preemptible bool `json:"preemptible,omitempty"`

	// floor is the reservation that a preemptible Pool never lends. The default is none.
	// +optional
	Floor Reservation `json:"floor,omitzero"`

	// nodeSelector lists labels that the target must have.
	// +kubebuilder:validation:MaxProperties=32
	// +optional
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`

	// affinity draws the Pool to targets, and to or away from other Pools, as a Pod's does.
	// +optional
	Affinity Affinity `json:"affinity,omitzero"`

	// topologySpreadConstraints even Pools out over the values of a target label.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	TopologySpreadConstraints []TopologySpreadConstraint `json:"topologySpreadConstraints,omitempty"`

	// extendedResources asks for things that vSphere does not reserve, such as example.com/gpu.
	// A target has as many as its label of that name says. Only placement counts them.
	// +kubebuilder:validation:MaxProperties=32
	// +optional
	ExtendedResources map[string]int64 `json:"extendedResources,omitempty"`

	// storageGB asks for free space, in GB, on one datastore of each class. A class is a
	// datastore's type, such as vsan, or one of its tags. The space is checked, not reserved.
	// +kubebuilder:validation:MaxProperties=32
	// +optional
	StorageGB map[string]int64 `json:"storageGB,omitempty"`
}

// Reservation is an amount of CPU and of memory.
type Reservation struct {
	// cpuReservation is in MHz.
	// +optional
	CpuReservation int64 `json:"cpuReservation,omitempty"`

	// memoryReservation is in MB.
	// +optional
	MemoryReservation int64 `json:"memoryReservation,omitempty"`
}

// Affinity has the shape of a Pod's. A node is a target, and a pod is a Pool.
type Affinity struct {
	// nodeAffinity selects and prefers targets by their labels.
	// +optional
	NodeAffinity *core.NodeAffinity `json:"nodeAffinity,omitempty"`

	// podAffinity puts the Pool near other Pools.
	// +optional
	PodAffinity PoolAffinity `json:"podAffinity,omitzero"`

	// podAntiAffinity keeps the Pool away from other Pools, and them away from it.
	// +optional
	PodAntiAffinity PoolAffinity `json:"podAntiAffinity,omitzero"`
}

// PoolAffinity lists terms about other Pools.
type PoolAffinity struct {
	// requiredDuringSchedulingIgnoredDuringExecution lists terms that must all hold.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Required []AffinityTerm `json:"requiredDuringSchedulingIgnoredDuringExecution,omitempty"`

	// preferredDuringSchedulingIgnoredDuringExecution lists terms that InterPodAffinity scores.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Preferred []WeightedAffinityTerm `json:"preferredDuringSchedulingIgnoredDuringExecution,omitempty"`
}

// AffinityTerm names some Pools, and says what counts as near them.
type AffinityTerm struct {
	// labelSelector picks the Pools by their labels. {} picks all of them.
	// +optional
	LabelSelector *metav1.LabelSelector `json:"labelSelector,omitempty"`

	// namespaces is where to look for them. The default is this Pool's own, which
	// is the only one that a Pool with an accountRef may name.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Namespaces []string `json:"namespaces,omitempty"`

	// topologyKey is a target label. Targets with the same value of it are near each other.
	// +optional
	TopologyKey string `json:"topologyKey"`
}

// WeightedAffinityTerm is a preference.
type WeightedAffinityTerm struct {
	// weight is from 1 to 100.
	// +optional
	Weight int32 `json:"weight"`

	// podAffinityTerm is what is preferred.
	Term AffinityTerm `json:"podAffinityTerm"`
}

// TopologySpreadConstraint has the shape of a Pod's.
type TopologySpreadConstraint struct {
	// maxSkew is how many more Pools one domain may hold than the emptiest: 1 or more.
	// +optional
	MaxSkew int32 `json:"maxSkew"`

	// topologyKey is the target label whose values are the domains.
	// +optional
	TopologyKey string `json:"topologyKey"`

	// whenUnsatisfiable is DoNotSchedule, for a rule, or ScheduleAnyway, for a preference.
	// +optional
	WhenUnsatisfiable core.UnsatisfiableConstraintAction `json:"whenUnsatisfiable"`

	// labelSelector picks the Pools of this namespace that are counted.
	// +optional
	LabelSelector *metav1.LabelSelector `json:"labelSelector,omitempty"`
}

// PlacementStatus is the choice of a parent.
type PlacementStatus struct {
	// parentID is the id of the chosen parent pool.
	// +optional
	ParentID string `json:"parentID,omitempty"`

	// vcenterUUID identifies the vCenter on which the ids here hold.
	// +optional
	VCenterUUID string `json:"vcenterUUID,omitempty"`

	// reason says why no parent is chosen. Left out, it is Unschedulable.
	// +optional
	Reason Reason `json:"reason,omitempty"`

	// message says the same for people.
	// +optional
	Message string `json:"message,omitempty"`

	// refusal is why vCenter refused the create under parentID, which is therefore given up.
	// +optional
	Refusal string `json:"refusal,omitempty"`

	// nominatedParentID is where room is being borrowed, and held, for this Pool.
	// +optional
	NominatedParentID string `json:"nominatedParentID,omitempty"`

	// held is the most room that is kept for this Pool while vCenter does not show it as reserved.
	// An edit that asks for more does not raise it.
	// +optional
	Held Reservation `json:"held,omitzero"`

	// refusedBy lists parents that refused this Pool, and are passed over for a while.
	// +listType=atomic
	// +optional
	RefusedBy []ParentRefusal `json:"refusedBy,omitempty"`
}

// ParentRefusal is a parent under which vCenter, or the extender that binds, refused a Pool.
type ParentRefusal struct {
	// parentID is the parent's id.
	ParentID string `json:"parentID"`

	// message is the last refusal.
	Message string `json:"message"`

	// generation is the Pool's at that time. After an edit the parent is tried again at once.
	Generation int64 `json:"generation"`

	// count is the number of refusals. The wait doubles with each.
	Count int32 `json:"count"`

	// retryAt is when the parent is a target again.
	RetryAt metav1.Time `json:"retryAt"`
}

// Loan is reservation that a Pool goes without, for now.
type Loan struct {
	// cpuReservation is the lent CPU, in MHz.
	// +optional
	CpuReservation int64 `json:"cpuReservation,omitempty"`

	// memoryReservation is the lent memory, in MB.
	// +optional
	MemoryReservation int64 `json:"memoryReservation,omitempty"`

	// borrowers has the metadata.uid of each Pool that it was lent to.
	// +listType=atomic
	// +optional
	Borrowers []types.UID `json:"borrowers,omitempty"`
}
