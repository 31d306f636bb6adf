package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

func init() { register(&VSphereAccount{}, &VSphereAccountList{}) }

// VSphereAccount lets namespaces use parts of a vCenter without holding its password.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,path=vsphereaccounts,categories=poolwright,shortName=rpaccount
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type VSphereAccount struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says whose credentials these are, and who may use them for what.
	// +required
	Spec VSphereAccountSpec `json:"spec"`

	// status says whether the credentials work, and whether each grant's pools exist.
	// +kubebuilder:default={}
	// +optional
	Status Summary `json:"status,omitempty"`
}

// VSphereAccountList is a list of VSphereAccounts.
// +kubebuilder:object:root=true
type VSphereAccountList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []VSphereAccount `json:"items"`
}

// VSphereAccountSpec is a Secret and the grants on it.
type VSphereAccountSpec struct {
	// secretRef names the Secret, in the operator's namespace, with vCenter's address and credentials.
	SecretRef Reference `json:"secretRef"`

	// grants say which namespaces may do what. With none, no Pool can use the account.
	// Withdrawing one destroys nothing: its Pools stop changing.
	// +kubebuilder:validation:MaxItems=512
	// +listType=atomic
	// +optional
	Grants []Grant `json:"grants,omitempty"`
}

// Grant opens some pools, tags, attributes and roles to some namespaces.
type Grant struct {
	// namespaceSelector picks the namespaces by label. {} picks them all.
	NamespaceSelector metav1.LabelSelector `json:"namespaceSelector"`

	// under lists the pools below which Pools may live. Those pools themselves are not granted.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=128
	// +listType=atomic
	Under []GrantRoot `json:"under"`

	// tagCategories names the categories whose tags may be attached. The default is none.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	TagCategories []string `json:"tagCategories,omitempty"`

	// attributes names the custom attributes that may be set. The default is none.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Attributes []string `json:"attributes,omitempty"`

	// roles are those that may be handed out, by name or label. The default is none.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Roles []string `json:"roles,omitempty"`

	// vmFolders lists VM folders by path, such as /DC0/vm/shop. The namespaces' selectors may
	// take the VMs below them from a cluster's root. The default is none.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=2048
	// +listType=atomic
	// +optional
	VMFolders []string `json:"vmFolders,omitempty"`
}

// GrantRoot names a pool, by its Pool or by its path.
// +kubebuilder:validation:XValidation:rule="has(self.poolRef) != has(self.path)",message="set exactly one of poolRef and path"
type GrantRoot struct {
	// poolRef names a Pool on the account's vCenter.
	// +optional
	PoolRef *NamespacedReference `json:"poolRef,omitempty"`

	// path is the inventory path of a cluster or a pool, written as a Pool's parentPath.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	Path string `json:"path,omitempty"`
}

// NamespacedReference names an object in any namespace.
type NamespacedReference struct {
	// namespace is that object's namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`

	Reference `json:",inline"`
}
