package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

func init() { register(&PoolGrant{}, &PoolGrantList{}) }

// PoolGrant shows a namespace what the VSphereAccount of the same name grants to it. The operator keeps it.
// It is only for reading: making, editing or deleting one changes nothing that the namespace may do.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=poolwright,shortName=rpgrant
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`,priority=1
// +kubebuilder:printcolumn:name="Budgets",type=integer,JSONPath=`.status.budgetCount`,description="The other columns show the first"
// +kubebuilder:printcolumn:name="Path",type=string,JSONPath=`.status.budgets[0].path`
// +kubebuilder:printcolumn:name="MHz",type=integer,JSONPath=`.status.budgets[0].cpuMHz.size`
// +kubebuilder:printcolumn:name="Left-MHz",type=integer,JSONPath=`.status.budgets[0].cpuMHz.left`
// +kubebuilder:printcolumn:name="MB",type=integer,JSONPath=`.status.budgets[0].memoryMB.size`
// +kubebuilder:printcolumn:name="Left-MB",type=integer,JSONPath=`.status.budgets[0].memoryMB.left`
// +kubebuilder:printcolumn:name="Roles",type=string,JSONPath=`.status.budgets[0].roles`,priority=1
// +kubebuilder:printcolumn:name="Tag-Categories",type=string,JSONPath=`.status.budgets[0].tagCategories`,priority=1
// +kubebuilder:printcolumn:name="Attributes",type=string,JSONPath=`.status.budgets[0].attributes`,priority=1
// +kubebuilder:printcolumn:name="VM-Folders",type=string,JSONPath=`.status.budgets[0].vmFolders`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type PoolGrant struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// status is what the namespace is granted.
	// +kubebuilder:default={}
	// +optional
	Status PoolGrantStatus `json:"status,omitempty"`
}

// PoolGrantList is a list of PoolGrants.
// +kubebuilder:object:root=true
type PoolGrantList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []PoolGrant `json:"items"`
}

// PoolGrantStatus is what one account grants to one namespace.
type PoolGrantStatus struct {
	Summary `json:",inline"`

	// budgetCount is the number of granted pools.
	// +optional
	BudgetCount int32 `json:"budgetCount,omitempty"`

	// budgets are the granted pools, in the account's order, up to 128. While vCenter
	// cannot be asked, their paths and figures are the last that were seen.
	// +listType=atomic
	// +optional
	Budgets []Budget `json:"budgets,omitempty"`
}

// Budget is a granted pool, and what the Pools below it may use.
type Budget struct {
	// under is the entry of the account that grants it.
	Under GrantRoot `json:"under"`

	// path is the pool's inventory path, which works as a parentPath. It is absent while the pool does not exist.
	// +optional
	Path string `json:"path,omitempty"`

	// id is the pool's managed object id.
	// +optional
	ID string `json:"id,omitempty"`

	// cpuMHz is the pool's CPU reservation, and how much of it is taken. It is absent with path.
	// +optional
	CPU *BudgetRoom `json:"cpuMHz,omitempty"`

	// memoryMB is the same for memory.
	// +optional
	Memory *BudgetRoom `json:"memoryMB,omitempty"`

	// tagCategories are those whose tags may be attached.
	// +listType=atomic
	// +optional
	TagCategories []string `json:"tagCategories,omitempty"`

	// attributes are the custom attributes that may be set.
	// +listType=atomic
	// +optional
	Attributes []string `json:"attributes,omitempty"`

	// roles are those that spec.permissions may hand out.
	// +listType=atomic
	// +optional
	Roles []string `json:"roles,omitempty"`

	// vmFolders are the VM folders below which a Pool may have its folder, and select VMs.
	// +listType=atomic
	// +optional
	VMFolders []string `json:"vmFolders,omitempty"`
}

// BudgetRoom is one resource of a budget, in MHz or MB.
type BudgetRoom struct {
	// size is the budget's reservation.
	Size int64 `json:"size"`

	// taken is what the pools in the budget reserve, whoever owns them.
	Taken int64 `json:"taken"`

	// unowned is the part of taken that goes to pools with no owner mark, such as one that was orphaned.
	// +optional
	Unowned int64 `json:"unowned,omitempty"`

	// left is size less taken. VMs that reserve from the budget itself, outside any pool's reservation, may use some of it.
	Left int64 `json:"left"`

	// expandable says that the budget can borrow from the pools above it, so that more than left may fit.
	// +optional
	Expandable bool `json:"expandable,omitempty"`

	// limit caps what the budget's VMs use together, and what it can borrow up to. It is absent if there is none.
	// +optional
	Limit *int64 `json:"limit,omitempty"`
}
