package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kmapi "kmodules.xyz/client-go/api/v1"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
)

// The structs in status are atomic, as the operator alone writes them. The API server then lists each once in managedFields,
// and not field by field, which it would decode again for every read and write.

// PoolStatus is what the operator last saw of the pool, and what it must remember.
type PoolStatus struct {
	// observedGeneration is the metadata.generation that this status speaks of.
	// +kubebuilder:default=-1
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// phase is Current, InProgress (clears by itself), Failed (needs a person) or Terminating.
	// +kubebuilder:default=InProgress
	// +optional
	Phase status.Status `json:"phase,omitempty"`

	// conditions has Ready, whose message says what is wrong and what to do. Reconciling,
	// Stalled, Marked, Paused, Drifted, VMsDisplaced, VMsMisplaced and StateSynced appear when they apply.
	// +listType=atomic
	// +optional
	Conditions []kmapi.Condition `json:"conditions,omitempty"`

	// path is the pool's inventory path. It works as another Pool's parentPath.
	// +optional
	Path string `json:"path,omitempty"`

	// observed is what vCenter holds. Of tags and attributes it has those that this
	// Pool lists, by id and key.
	// +structType=atomic
	// +optional
	Observed *PoolSpecResource `json:"observed,omitempty"`

	// names gives the name of each tag and attribute that observed has by id or key.
	// +listType=atomic
	// +optional
	Names []NamedID `json:"names,omitempty"`

	// vms is the number of VMs directly in the pool.
	// +optional
	VMs *int32 `json:"vms,omitempty"`

	// misplacedVMs is the number of VMs that match a selector and are not in or below the pool.
	// +optional
	MisplacedVMs int32 `json:"misplacedVMs,omitempty"`

	// childPools is the number of pools and vApps directly in the pool.
	// +optional
	ChildPools *int32 `json:"childPools,omitempty"`

	// placement is the parent that was chosen for spec.placement, or why there is none.
	// +optional
	Placement *PlacementStatus `json:"placement,omitempty"`

	// loan is the part of the reservation that is lent to a Pool of higher priority.
	// +optional
	Loan *Loan `json:"loan,omitempty"`

	Record `json:",inline"`
}

// NamedID is a tag or a custom attribute.
type NamedID struct {
	// id is the tag's id, or the attribute's numeric key.
	ID string `json:"id"`

	// name is the tag as category/name, or the attribute's name.
	Name string `json:"name"`
}

// Record is the part of status that the operator reads back.
type Record struct {
	// id is the pool's managed object id, such as resgroup-42.
	// +optional
	ID string `json:"id,omitempty"`

	// vcenterUUID identifies the vCenter, or ESXi host, on which id and intent hold.
	// +optional
	VCenterUUID string `json:"vcenterUUID,omitempty"`

	// account is the VSphereAccount whose grant last covered the pool.
	// +optional
	Account string `json:"account,omitempty"`

	// budget is the grant's entry whose pool is the parent of a Pool that gives none.
	// +optional
	Budget *GrantRoot `json:"budget,omitempty"`

	// folder is the VM folder that spec.folder led to.
	// +optional
	Folder *FolderRecord `json:"folder,omitempty"`

	// intent is a create that was, or was about to be, sent, and whose outcome is not yet known.
	// +structType=atomic
	// +optional
	Intent *Intent `json:"intent,omitempty"`

	// binding is set while this object owns the pool that id names.
	// +structType=atomic
	// +optional
	Binding *Binding `json:"binding,omitempty"`

	// managed lists what this Pool has set, and so will undo when the manifest drops it.
	// +optional
	Managed Managed `json:"managed,omitzero"`

	// displacedVMs is how many of the VMs that the pool held when it was removed in vCenter are still out.
	// +optional
	DisplacedVMs int32 `json:"displacedVMs,omitempty"`

	// vmRecord has the ids of the pool's VMs, and of those that it has lost. It is left out if there are none.
	// +structType=atomic
	// +optional
	VMRecord *VMRecord `json:"vmRecord,omitempty"`

	// confirmed is the last confirm token that was acted on. It does not work twice.
	// +optional
	Confirmed string `json:"confirmed,omitempty"`
}

// Intent describes a create well enough to know the pool again after a crash.
type Intent struct {
	// uid is that of the object that made the attempt. A restored copy has another, and ignores the intent.
	UID types.UID `json:"uid"`

	// time is when the attempt began.
	Time metav1.MicroTime `json:"time"`

	// resource is the name, parent and settings that were sent.
	Resource PoolSpecResource `json:"resource"`
}

// Binding is a Pool's hold on its pool.
type Binding struct {
	// owner is <instance>/<namespace>/<name>, as in the pool's attribute poolwright.owner.
	Owner string `json:"owner"`

	// marked says that the pool was seen to carry owner.
	// +optional
	Marked bool `json:"marked,omitempty"`

	// replaces is another owner's mark, which a person has agreed to overwrite.
	// +optional
	Replaces string `json:"replaces,omitempty"`

	// appliedGeneration is the last metadata.generation that vCenter matched.
	// While it is the current one, any difference is drift.
	// +optional
	AppliedGeneration int64 `json:"appliedGeneration,omitempty"`

	// parentPath is the spec.parentPath that last led to the pool's parent. If the manifest
	// still has it and it leads elsewhere, then vCenter has changed, not the manifest.
	// +optional
	ParentPath string `json:"parentPath,omitempty"`
}

// Managed lists the things on a pool that are a Pool's own.
type Managed struct {
	// tags are tag ids.
	// +listType=atomic
	// +optional
	Tags []string `json:"tags,omitempty"`

	// attributes are custom attribute keys.
	// +listType=atomic
	// +optional
	Attributes []int32 `json:"attributes,omitempty"`

	// principals are users and groups, as user:<name> or group:<name> in lower case.
	// +listType=atomic
	// +optional
	Principals []string `json:"principals,omitempty"`

	// scaling says that a manifest has set scaleDescendantsShares.
	// +optional
	Scaling bool `json:"scaling,omitempty"`
}
