package v1alpha1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

func init() { register(&PoolSet{}, &PoolSetList{}) }

// PoolSet keeps one Pool in each of several clusters.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=poolwright,shortName=rpset
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Clusters",type=integer,JSONPath=`.status.clusters`
// +kubebuilder:printcolumn:name="Up-to-date",type=integer,JSONPath=`.status.updatedMembers`
// +kubebuilder:printcolumn:name="Available",type=integer,JSONPath=`.status.readyMembers`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 180",message="metadata.name may have at most 180 characters, as the members' names begin with it"
type PoolSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says which Pool to keep in which clusters.
	// +required
	Spec PoolSetSpec `json:"spec"`

	// status lists the members, with each one's share and state.
	// +kubebuilder:default={}
	// +optional
	Status PoolSetStatus `json:"status,omitempty"`
}

// PoolSetList is a list of PoolSets.
// +kubebuilder:object:root=true
type PoolSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []PoolSet `json:"items"`
}

// PoolSetSpec is a Pool template, the clusters that get it, and how they share it.
// +kubebuilder:validation:XValidation:rule="!has(self.policyRef) || has(self.clusters)",fieldPath=".clusters",message="say how many clusters policyRef should pick, or remove policyRef"
// +kubebuilder:validation:XValidation:rule="!has(self.clusters) || self.?minMember.orValue(0) <= self.clusters",fieldPath=".minMember",message="is more than spec.clusters, so it can never be met; lower it"
// +kubebuilder:validation:XValidation:rule="!has(self.divideBy) || self.?division.orValue('Duplicated') == 'Divided'",fieldPath=".divideBy",message="counts only with division: Divided; set that, or remove the line"
// +kubebuilder:validation:XValidation:rule="!has(self.weights) || size(self.weights) == 0 || (self.?division.orValue('Duplicated') == 'Divided' && self.?divideBy.orValue('Weights') == 'Weights')",fieldPath=".weights",message="count only with division: Divided and divideBy: Weights; set those, or remove weights"
type PoolSetSpec struct {
	// selector says which Pools of this namespace are members. It must match the
	// template's labels, and cannot be changed.
	// +kubebuilder:validation:XValidation:rule="(has(self.matchLabels) && size(self.matchLabels) > 0) || (has(self.matchExpressions) && size(self.matchExpressions) > 0)",message="is empty, which would claim every Pool; give matchLabels, and the same labels in the template"
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot be changed; delete the set with --cascade=orphan and create it again"
	Selector metav1.LabelSelector `json:"selector"`

	// template is the Pool that each cluster gets.
	Template PoolTemplate `json:"template"`

	// clusterAffinity selects the clusters. It is required: {} says every cluster, present and future.
	// +required
	ClusterAffinity *ClusterAffinity `json:"clusterAffinity"`

	// clusters limits the set to this many of the selected clusters, the best by
	// policyRef. A choice is not revisited. Leave it out for all of them.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1024
	// +optional
	Clusters *int32 `json:"clusters,omitempty"`

	// policyRef names the PlacementPolicy, in this namespace, that ranks the clusters.
	// It needs clusters. Leave it out for the default policy.
	// +optional
	PolicyRef *Reference `json:"policyRef,omitempty"`

	// division is Duplicated, the default, which gives each cluster the template's
	// reservations and limits in full, or Divided, which shares them out.
	// +optional
	Division Division `json:"division,omitempty"`

	// divideBy says how a Divided set is shared out: by Weights, the default, by each
	// cluster's FreeCapacity, or Aggregated into as few clusters as have room for it.
	// +optional
	DivideBy DivideBy `json:"divideBy,omitempty"`

	// weights are the clusters' weights under divideBy: Weights. A cluster has the largest
	// that matches it, and gets no Pool if none does. If none matches any, all weigh 1.
	// +kubebuilder:validation:MaxItems=128
	// +listType=atomic
	// +optional
	Weights []ClusterWeight `json:"weights,omitempty"`

	// minMember holds back the first members until this many fit together. The default is 0.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1024
	// +optional
	MinMember int32 `json:"minMember,omitempty"`

	// maxUnavailable is how many members take a change at a time: a number, or a
	// percentage such as "25%", which is rounded down but never to 0. The default is 1.
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 1 : self.matches('^([1-9][0-9]?|100)%$')",message="must be 1 or more, or a percentage from 1% to 100%"
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`

	// leaveAfter is how long a member stays once a change in vCenter alone, such as a detached tag, has deselected its
	// cluster. Write it as 90s, 10m or 24h. The default is 10m. An edit of the set removes a member without this wait.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,3}$')",message="must be a length of time with a unit of s, m or h, such as 10m or 24h"
	// +optional
	LeaveAfter *metav1.Duration `json:"leaveAfter,omitempty"`
}

// DefaultLeaveAfter is the leaveAfter of a set that gives none.
const DefaultLeaveAfter = 10 * time.Minute

// LeaveDelay gives leaveAfter, or its default.
func (s *PoolSetSpec) LeaveDelay() time.Duration {
	if s.LeaveAfter == nil {
		return DefaultLeaveAfter
	}
	return s.LeaveAfter.Duration
}

// PoolTemplate is a Pool without a name or a parent.
type PoolTemplate struct {
	// metadata is what each member carries. A change reaches them all at once.
	// +optional
	Metadata TemplateMetadata `json:"metadata,omitzero"`

	// spec is a Pool's spec with no parent and no id: each member is made directly in its cluster.
	// +kubebuilder:validation:XValidation:rule="!has(self.parentPath) && !has(self.parentRef) && !has(self.placement) && !has(self.resource.parentResourcePoolID)",message="a template has no parent, as each member's is its cluster; remove parentPath, parentRef, placement and resource.parentResourcePoolID"
	// +kubebuilder:validation:XValidation:rule="!has(self.resource.id) && !has(self.state)",message="an id names one pool, and a template is for many; remove resource.id and state, and take over with takeoverPolicy: ByName"
	// +kubebuilder:validation:XValidation:rule="!has(self.folder) && !has(self.configMap)",message="a folder or a ConfigMap belongs to one Pool, and a template is for many; remove folder and configMap"
	Spec PoolSpec `json:"spec"`
}

// TemplateMetadata is the part of a member's metadata that its set keeps.
type TemplateMetadata struct {
	// labels must satisfy spec.selector.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// annotations are copied to each member.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// ClusterWeight gives some clusters a weight.
type ClusterWeight struct {
	// clusterAffinity selects the clusters, among those of the set.
	ClusterAffinity ClusterAffinity `json:"clusterAffinity"`

	// weight is each one's part of the whole, relative to the others'.
	// +kubebuilder:validation:Minimum=1
	Weight int32 `json:"weight"`
}

// Division says whether a template's amounts are for each cluster or for all together.
// +kubebuilder:validation:Enum=Duplicated;Divided
type Division string

// The divisions. Unset means Duplicated.
const (
	DivisionDuplicated Division = "Duplicated"
	DivisionDivided    Division = "Divided"
)

// DivideBy says how amounts are shared out.
// +kubebuilder:validation:Enum=Weights;FreeCapacity;Aggregated
type DivideBy string

// The ways to divide. Unset means Weights.
const (
	DivideByWeights      DivideBy = "Weights"
	DivideByFreeCapacity DivideBy = "FreeCapacity"
	DivideByAggregated   DivideBy = "Aggregated"
)
