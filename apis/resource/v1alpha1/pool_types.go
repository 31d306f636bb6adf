package v1alpha1

import (
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func init() { register(&Pool{}, &PoolList{}) }

// Pool is a vSphere resource pool, kept as written here.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=poolwright,shortName=rp
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Path",type=string,JSONPath=`.status.path`
// +kubebuilder:printcolumn:name="ID",type=string,JSONPath=`.status.id`,priority=1
// +kubebuilder:printcolumn:name="Reserved-MHz",type=integer,JSONPath=`.status.observed.cpuReservation`,priority=1
// +kubebuilder:printcolumn:name="Reserved-MB",type=integer,JSONPath=`.status.observed.memoryReservation`,priority=1
// +kubebuilder:printcolumn:name="VMs",type=integer,JSONPath=`.status.vms`,priority=1
// +kubebuilder:printcolumn:name="Displaced",type=integer,JSONPath=`.status.displacedVMs`
// +kubebuilder:printcolumn:name="Misplaced",type=integer,JSONPath=`.status.misplacedVMs`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Pool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the resource pool as it should be. The operator never writes it.
	// +kubebuilder:validation:XValidation:rule="[has(self.parentPath), has(self.parentRef), has(self.placement), has(self.resource.parentResourcePoolID)].filter(set, set).size() in (has(self.accountRef) ? [0, 1] : [1])",fieldPath=".parentPath",message="set exactly one of parentPath, parentRef, placement and resource.parentResourcePoolID"
	// +required
	Spec PoolSpec `json:"spec,omitempty"`

	// status is what the operator last saw and did.
	// +kubebuilder:default={}
	// +optional
	Status PoolStatus `json:"status,omitempty"`
}

// PoolList is a list of Pools.
// +kubebuilder:object:root=true
type PoolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Pool `json:"items"`
}

// PoolSpec says which resource pool to keep, where, and with whose credentials.
// +kubebuilder:validation:XValidation:rule="has(self.providerRef) != has(self.accountRef)",fieldPath=".providerRef",message="set exactly one of providerRef (a Secret) and accountRef (a VSphereAccount)"
type PoolSpec struct {
	// state is what Kubeform last applied. Only its id is read, to find the pool
	// that Kubeform made. Leave it out of new manifests.
	// +optional
	State *PoolSpecResource `json:"state,omitempty" tf:"-"`

	// resource is the pool's name and settings. A setting that is left out has
	// vSphere's default, so removing a line undoes it.
	// +kubebuilder:validation:XValidation:rule="has(self.name) && size(self.name) > 0 && size(self.name) < 80",fieldPath=".name",message="give the pool a name of 1 to 79 characters"
	// +kubebuilder:validation:XValidation:rule="!has(self.parentResourcePoolID) || size(self.parentResourcePoolID) > 0",fieldPath=".parentResourcePoolID",message="give an id such as resgroup-8, or remove the line and set spec.parentPath"
	// +kubebuilder:validation:XValidation:rule="self.?cpuReservation.orValue(0) >= 0",fieldPath=".cpuReservation",message="must be 0 or more MHz; leave it out to reserve nothing"
	// +kubebuilder:validation:XValidation:rule="self.?memoryReservation.orValue(0) >= 0",fieldPath=".memoryReservation",message="must be 0 or more MB; leave it out to reserve nothing"
	// +kubebuilder:validation:XValidation:rule="self.?cpuLimit.orValue(-1) >= -1",fieldPath=".cpuLimit",message="must be 0 or more MHz, or -1 for no limit"
	// +kubebuilder:validation:XValidation:rule="self.?memoryLimit.orValue(-1) >= -1",fieldPath=".memoryLimit",message="must be 0 or more MB, or -1 for no limit"
	// +kubebuilder:validation:XValidation:rule="self.?cpuLimit.orValue(-1) < 0 || self.cpuLimit >= self.?cpuReservation.orValue(0)",fieldPath=".cpuLimit",message="is below cpuReservation; raise the limit, lower the reservation, or give -1 for no limit"
	// +kubebuilder:validation:XValidation:rule="self.?memoryLimit.orValue(-1) < 0 || self.memoryLimit >= self.?memoryReservation.orValue(0)",fieldPath=".memoryLimit",message="is below memoryReservation; raise the limit, lower the reservation, or give -1 for no limit"
	// +kubebuilder:validation:XValidation:rule="!has(self.cpuShareLevel) || self.cpuShareLevel.lowerAscii() in ['low', 'normal', 'high', 'custom']",fieldPath=".cpuShareLevel",message="must be low, normal, high or custom"
	// +kubebuilder:validation:XValidation:rule="!has(self.memoryShareLevel) || self.memoryShareLevel.lowerAscii() in ['low', 'normal', 'high', 'custom']",fieldPath=".memoryShareLevel",message="must be low, normal, high or custom"
	// +kubebuilder:validation:XValidation:rule="!has(self.cpuShares) || (self.cpuShares >= 0 && self.cpuShares <= 2147483647)",fieldPath=".cpuShares",message="must be from 0 to 2147483647"
	// +kubebuilder:validation:XValidation:rule="!has(self.memoryShares) || (self.memoryShares >= 0 && self.memoryShares <= 2147483647)",fieldPath=".memoryShares",message="must be from 0 to 2147483647"
	// +kubebuilder:validation:XValidation:rule="has(self.cpuShares) || !has(self.cpuShareLevel) || self.cpuShareLevel.lowerAscii() != 'custom'",fieldPath=".cpuShares",message="is needed with cpuShareLevel custom; give a number, or choose low, normal or high"
	// +kubebuilder:validation:XValidation:rule="has(self.memoryShares) || !has(self.memoryShareLevel) || self.memoryShareLevel.lowerAscii() != 'custom'",fieldPath=".memoryShares",message="is needed with memoryShareLevel custom; give a number, or choose low, normal or high"
	// +kubebuilder:validation:XValidation:rule="self.?cpuShares.orValue(0) <= 0 || (has(self.cpuShareLevel) ? {'low': 2000, 'normal': 4000, 'high': 8000}[?self.cpuShareLevel.lowerAscii()].orValue(self.cpuShares) : 4000) == self.cpuShares",fieldPath=".cpuShares",message="contradicts cpuShareLevel; set cpuShareLevel to custom, or remove cpuShares"
	// +kubebuilder:validation:XValidation:rule="self.?memoryShares.orValue(0) <= 0 || (has(self.memoryShareLevel) ? {'low': 81920, 'normal': 163840, 'high': 327680}[?self.memoryShareLevel.lowerAscii()].orValue(self.memoryShares) : 163840) == self.memoryShares",fieldPath=".memoryShares",message="contradicts memoryShareLevel; set memoryShareLevel to custom, or remove memoryShares"
	// +kubebuilder:validation:XValidation:rule="!has(self.scaleDescendantsShares) || self.scaleDescendantsShares in ['disabled', 'scaleCpuAndMemoryShares']",fieldPath=".scaleDescendantsShares",message="must be disabled or scaleCpuAndMemoryShares"
	// +kubebuilder:validation:XValidation:rule="!has(self.tags) || size(self.tags) <= 64",fieldPath=".tags",message="list at most 64 tags"
	// +kubebuilder:validation:XValidation:rule="!has(self.customAttributes) || size(self.customAttributes) <= 64",fieldPath=".customAttributes",message="list at most 64 attributes"
	// +kubebuilder:validation:XValidation:rule="!has(self.customAttributes) || self.customAttributes.all(key, !key.lowerAscii().startsWith('poolwright.'))",fieldPath=".customAttributes",message="attributes named poolwright.* belong to the operator; remove the line"
	// +required
	Resource PoolSpecResource `json:"resource" tf:"resource"`

	// updatePolicy says what happens when the parent is in another cluster, where a
	// pool cannot be moved. DoNotDestroy, the default, stops and says so. Destroy
	// replaces the pool, if it is empty and terminationPolicy is Delete.
	// +optional
	UpdatePolicy UpdatePolicy `json:"updatePolicy,omitempty" tf:"-"`

	// terminationPolicy says what deleting this object does. Delete, the default,
	// destroys the pool once it is empty. DoNotTerminate refuses. Orphan leaves the
	// pool in vCenter, and can be set on a Pool whose deletion is stuck.
	// +optional
	TerminationPolicy TerminationPolicy `json:"terminationPolicy,omitempty" tf:"-"`

	// providerRef names the Secret, in this namespace, with vCenter's address and
	// credentials. Set this or accountRef.
	// +kubebuilder:validation:XValidation:rule="self.?name.orValue('') != ''",fieldPath=".name",message="name the Secret that holds the vCenter credentials"
	// +optional
	ProviderRef core.LocalObjectReference `json:"providerRef,omitzero" tf:"-"`

	// accountRef names the VSphereAccount to work through, within what it grants to
	// this namespace. Set this or providerRef. If the namespace is granted one pool,
	// the parent may be left out, and is then that pool. kubectl get poolgrants shows both.
	// +optional
	AccountRef *Reference `json:"accountRef,omitempty" tf:"-"`

	// backendRef names the Secret, in this namespace, of a Terraform back end in which
	// to mirror the pool. Leave it out for no mirror.
	// +kubebuilder:validation:XValidation:rule="self.?name.orValue('') != ''",fieldPath=".name",message="name the back end's Secret, or remove backendRef"
	// +optional
	BackendRef *core.LocalObjectReference `json:"backendRef,omitempty" tf:"-"`

	// managementPolicy is Manage, the default, or Observe, which reports on an existing
	// pool and never writes to vCenter, not even when this object is deleted.
	// +optional
	ManagementPolicy ManagementPolicy `json:"managementPolicy,omitempty" tf:"-"`

	// takeoverPolicy says what to do if the parent already has a pool of this name.
	// Never, the default, stops. ByName takes it over if that would change nothing.
	// +optional
	TakeoverPolicy TakeoverPolicy `json:"takeoverPolicy,omitempty" tf:"-"`

	// parentPath is the inventory path of the parent: a cluster or host, such as
	// /DC0/host/Cluster1, or a pool below its Resources. Write /, \ and % inside a
	// name as %2f, %5c and %25. Within a cluster, a change moves the pool.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('[^/ ]')",message="give a path such as /DC0/host/Cluster1"
	// +optional
	ParentPath string `json:"parentPath,omitempty" tf:"-"`

	// parentRef names the Pool, in this namespace, whose pool is the parent.
	// The two can be applied and deleted in any order.
	// +optional
	ParentRef *Reference `json:"parentRef,omitempty" tf:"-"`

	// placement lets the operator choose the parent, from live capacity. {} takes the
	// default policy. The choice is made once, and never revisited.
	// +optional
	Placement *Placement `json:"placement,omitempty" tf:"-"`

	// permissions gives users and groups a role on the pool. Entries in vCenter that
	// were never listed here are left alone.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Permissions []Permission `json:"permissions,omitempty" tf:"-"`

	// folder is the inventory path of a VM folder, such as /DC0/vm/shop, written as
	// parentPath is. It is made if it is missing, and gets the permissions too. It is never
	// renamed, moved or destroyed. Leave it out for no folder.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('[^/]/+vm/+[^/]')",message="give a folder below a datacenter's vm, such as /DC0/vm/shop"
	// +optional
	Folder string `json:"folder,omitempty" tf:"-"`

	// configMap names a ConfigMap, in this namespace, in which to publish server, datacenter,
	// cluster, resourcePool, resourcePoolID and folder. It goes when the Pool does.
	// One that this Pool did not make is never overwritten.
	// +optional
	ConfigMap *Reference `json:"configMap,omitempty" tf:"-"`

	// vms says which VMs belong in the pool, and whether the operator puts them there.
	// Leave it out, and no VM is ever moved.
	// +optional
	VMs *VMPolicy `json:"vms,omitempty" tf:"-"`
}

// Reference names another object.
type Reference struct {
	// name is that object's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// Permission gives one user or group a role on a pool.
type Permission struct {
	// principal is the user or group as vCenter accepts it, such as CORP\ann or ann@corp.example.com. Letter case does not matter.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Principal string `json:"principal"`

	// group says that the principal is a group. Leave it out for a user.
	// +optional
	Group bool `json:"group,omitempty"`

	// role is a role in vCenter, by its name (ReadOnly) or, if no other role has it, its label (Read-only).
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Role string `json:"role"`

	// propagate extends the role to the VMs and pools inside. Leave it out for the pool alone.
	// +optional
	Propagate bool `json:"propagate,omitempty"`
}

// UpdatePolicy says whether a change may replace the pool.
// +kubebuilder:validation:Enum=Destroy;DoNotDestroy
type UpdatePolicy string

// The update policies. Unset means DoNotDestroy.
const (
	UpdatePolicyDestroy      UpdatePolicy = "Destroy"
	UpdatePolicyDoNotDestroy UpdatePolicy = "DoNotDestroy"
)

// TerminationPolicy says what deleting a Pool does to its pool.
// +kubebuilder:validation:Enum=Delete;DoNotTerminate;Orphan
type TerminationPolicy string

// The termination policies. Unset means Delete.
const (
	TerminationPolicyDelete         TerminationPolicy = "Delete"
	TerminationPolicyDoNotTerminate TerminationPolicy = "DoNotTerminate"
	TerminationPolicyOrphan         TerminationPolicy = "Orphan"
)

// ManagementPolicy says whether a Pool writes to vCenter.
// +kubebuilder:validation:Enum=Manage;Observe
type ManagementPolicy string

// The management policies. Unset means Manage.
const (
	ManagementPolicyManage  ManagementPolicy = "Manage"
	ManagementPolicyObserve ManagementPolicy = "Observe"
)

// TakeoverPolicy says whether a Pool may take over a namesake.
// +kubebuilder:validation:Enum=Never;ByName
type TakeoverPolicy string

// The takeover policies. Unset means Never.
const (
	TakeoverPolicyNever  TakeoverPolicy = "Never"
	TakeoverPolicyByName TakeoverPolicy = "ByName"
)
