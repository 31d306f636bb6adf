package v1alpha1

import "k8s.io/utils/ptr"

// PoolSpecResource is a resource pool's name and settings. Each tf tag is the
// attribute's name in Terraform's vsphere_resource_pool.
type PoolSpecResource struct {
	// id names an existing pool to take over, such as resgroup-42. With it, a pool that
	// is removed in vCenter is not created again. Leave it out to create a pool.
	// +optional
	ID string `json:"id,omitempty" tf:"id,omitempty"`

	// name is the pool's name as people see it in vCenter, 1 to 79 characters, with no
	// escapes. It is required. A change renames the pool in place.
	// +optional
	Name *string `json:"name" tf:"name"`

	// parentResourcePoolID is the parent pool's id, such as resgroup-8. Prefer
	// spec.parentPath or spec.parentRef: ids do not outlive a rebuilt vCenter.
	// +optional
	ParentResourcePoolID *string `json:"parentResourcePoolID,omitempty" tf:"parent_resource_pool_id"`

	// cpuReservation is the CPU guaranteed to the pool, in MHz. It is taken from the
	// parent even while the pool is empty. The default is 0.
	// +optional
	CpuReservation *int64 `json:"cpuReservation,omitempty" tf:"cpu_reservation"`

	// cpuLimit caps the CPU that the pool's VMs can use together, in MHz, not cores.
	// Leave it out, or give -1, for no cap.
	// +optional
	CpuLimit *int64 `json:"cpuLimit,omitempty" tf:"cpu_limit"`

	// cpuExpandable lets what is inside the pool reserve more CPU than cpuReservation,
	// by borrowing from the parent. The default is true.
	// +optional
	CpuExpandable *bool `json:"cpuExpandable,omitempty" tf:"cpu_expandable"`

	// cpuShareLevel is the pool's claim on contended CPU, against its siblings: low,
	// normal or high (1:2:4), or custom, in any letter case. The default is normal.
	// +optional
	CpuShareLevel *string `json:"cpuShareLevel,omitempty" tf:"cpu_share_level"`

	// cpuShares is the number of shares when cpuShareLevel is custom. Normal is 4000.
	// +optional
	CpuShares *int64 `json:"cpuShares,omitempty" tf:"cpu_shares"`

	// memoryReservation is the memory guaranteed to the pool, in MB. It is taken from
	// the parent even while the pool is empty. The default is 0.
	// +optional
	MemoryReservation *int64 `json:"memoryReservation,omitempty" tf:"memory_reservation"`

	// memoryLimit caps the host memory that the pool's VMs can use together, in MB.
	// It is no quota: past it they balloon and swap. Leave it out, or give -1, for no cap.
	// +optional
	MemoryLimit *int64 `json:"memoryLimit,omitempty" tf:"memory_limit"`

	// memoryExpandable lets what is inside the pool reserve more memory than
	// memoryReservation, by borrowing from the parent. The default is true.
	// +optional
	MemoryExpandable *bool `json:"memoryExpandable,omitempty" tf:"memory_expandable"`

	// memoryShareLevel is the pool's claim on contended memory, against its siblings: low,
	// normal or high (1:2:4), or custom, in any letter case. The default is normal.
	// +optional
	MemoryShareLevel *string `json:"memoryShareLevel,omitempty" tf:"memory_share_level"`

	// memoryShares is the number of shares when memoryShareLevel is custom. Normal is 163840.
	// +optional
	MemoryShares *int64 `json:"memoryShares,omitempty" tf:"memory_shares"`

	// scaleDescendantsShares is scaleCpuAndMemoryShares, to make the shares of the pools
	// below grow with their VMs, or disabled. It needs vSphere 7 and a cluster. vCenter's
	// value is left alone until this is first set; removing it later means disabled.
	// +optional
	ScaleDescendantsShares *string `json:"scaleDescendantsShares,omitempty" tf:"scale_descendants_shares,omitempty"`

	// tags are existing tags to attach, at most 64, each as category/name or as an id.
	// Tags that were never listed here are left alone.
	// +listType=atomic
	// +optional
	Tags []string `json:"tags,omitempty" tf:"tags"`

	// customAttributes are values for existing custom attributes, at most 64, by name or
	// numeric key. An empty value clears one. Those never listed here are left alone.
	// +optional
	CustomAttributes *map[string]string `json:"customAttributes,omitempty" tf:"custom_attributes"`
}

// PoolName is Name, or "" if that is unset.
func (r *PoolSpecResource) PoolName() string { return ptr.Deref(r.Name, "") }

// Attributes is CustomAttributes, or nil if that is unset.
func (r *PoolSpecResource) Attributes() map[string]string { return ptr.Deref(r.CustomAttributes, nil) }
