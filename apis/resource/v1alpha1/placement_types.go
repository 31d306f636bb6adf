package v1alpha1

import (
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

func init() { register(&PlacementPolicy{}, &PlacementPolicyList{}) }

// Labels that every target has, beside its cluster's tags and kubernetes.io/hostname.
const (
	ClusterLabel    = "vsphere.kubeform.com/cluster"
	DatacenterLabel = "vsphere.kubeform.com/datacenter"
)

// DefaultServiceLabel is a policy's serviceLabel when that is left out.
const DefaultServiceLabel = "app"

// PlacementPolicy says how a parent is chosen for the Pools that name it. Editing or
// deleting it affects only Pools that have no parent yet.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=poolwright,shortName=rppolicy
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Preemption",type=string,JSONPath=`.spec.preemption`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type PlacementPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says which targets there are, and how they are filtered and scored.
	// +optional
	Spec PlacementPolicySpec `json:"spec"`

	// status says whether the policy can be used.
	// +kubebuilder:default={}
	// +optional
	Status Summary `json:"status,omitzero"`
}

// PlacementPolicyList is a list of PlacementPolicies.
// +kubebuilder:object:root=true
type PlacementPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []PlacementPolicy `json:"items"`
}

// The schema below has shapes and sizes only. It cannot see into a plugin's args, and a fault
// that it found would hide those there, so Validate has every rule. A policy that is stored
// while the webhook is down meets the same rules in the controller, and places nothing.

// PlacementPolicySpec is a set of targets and the rules for choosing among them. Its zero value is the default policy.
type PlacementPolicySpec struct {
	// clusterAffinity limits the clusters that are used. Leave it out for all of them.
	// +optional
	ClusterAffinity ClusterAffinity `json:"clusterAffinity,omitzero"`

	// parentSelector makes the targets those Pools of this namespace that it picks,
	// in place of the clusters that they are in. {} picks all of them.
	// +optional
	ParentSelector *metav1.LabelSelector `json:"parentSelector,omitempty"`

	// plugins filter and score the targets. A list replaces the default, which is
	// LeastAllocated, BalancedAllocated, NodeAffinity, InterPodAffinity and, at weight 2, PodTopologySpread.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Plugins []Plugin `json:"plugins,omitempty"`

	// extenders are kube-scheduler extenders to consult. The operator's --allowed-extenders must list them.
	// +kubebuilder:validation:MaxItems=8
	// +listType=atomic
	// +optional
	Extenders []Extender `json:"extenders,omitempty"`

	// preemption is Never, the default, or LowerPriority: a Pool that fits nowhere borrows
	// reservation from preemptible Pools of lower priority. Nothing is destroyed.
	// +optional
	Preemption PreemptionPolicy `json:"preemption,omitempty"`

	// serviceLabel is the label whose value makes Pools of a namespace one service, for
	// ServiceAffinity, ServiceAntiAffinity and default spread constraints. The default is app.
	// +optional
	ServiceLabel string `json:"serviceLabel,omitempty"`
}

// PreemptionPolicy says whether a Pool may borrow.
type PreemptionPolicy string

// The preemption policies. Unset means Never.
const (
	PreemptionNever         PreemptionPolicy = "Never"
	PreemptionLowerPriority PreemptionPolicy = "LowerPriority"
)

// ClusterAffinity selects clusters. Each part that is set must hold.
type ClusterAffinity struct {
	// clusterNames lists the clusters to choose from, each by its name or its inventory path.
	// +kubebuilder:validation:MaxItems=1024
	// +listType=atomic
	// +optional
	ClusterNames []string `json:"clusterNames,omitempty"`

	// exclude lists clusters never to choose, in the same way.
	// +kubebuilder:validation:MaxItems=1024
	// +listType=atomic
	// +optional
	Exclude []string `json:"exclude,omitempty"`

	// labelSelector picks clusters by their vSphere tags, as category: tag, and by
	// vsphere.kubeform.com/datacenter and vsphere.kubeform.com/cluster.
	// +optional
	LabelSelector *metav1.LabelSelector `json:"labelSelector,omitempty"`

	// fieldSelector picks clusters by provider (always vsphere), region and zone.
	// +optional
	FieldSelector *FieldSelector `json:"fieldSelector,omitempty"`
}

// FieldSelector has the shape of Karmada's.
type FieldSelector struct {
	// matchExpressions must all hold. A key is provider, region or zone, and an operator In or NotIn.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	MatchExpressions []core.NodeSelectorRequirement `json:"matchExpressions,omitempty"`
}

// Plugin is one filter or scorer.
type Plugin struct {
	// name is LeastAllocated, MostAllocated, BalancedAllocated, RequestedToCapacityRatio,
	// LoadAware, LocalStoragePoolChecker, NodeLabel, NodeAffinity, NodeResourcesAffinity,
	// PodTopologySpread, InterPodAffinity, ServiceAffinity or ServiceAntiAffinity.
	// +optional
	Name PluginName `json:"name"`

	// weight multiplies the plugin's score of 0 to 100. It is from 0, which leaves only
	// the plugin's filter, to 1000000. The default is 1.
	// +optional
	Weight *int64 `json:"weight,omitempty"`

	// args are the plugin's own, as in a kube-scheduler configuration. Leave them out for its defaults.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Args *runtime.RawExtension `json:"args,omitempty"`
}

// Extender is a kube-scheduler extender. It is sent the Pool as a Pod, and the targets as Nodes.
type Extender struct {
	// urlPrefix is the http or https URL to which each verb is appended.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	URLPrefix string `json:"urlPrefix"`

	// filterVerb is the call that rules targets out. Leave a verb out to skip that call.
	// +optional
	FilterVerb string `json:"filterVerb,omitempty"`

	// prioritizeVerb is the call that scores targets, from 0 to 10.
	// +optional
	PrioritizeVerb string `json:"prioritizeVerb,omitempty"`

	// bindVerb is the call that approves the choice. The operator still creates the pool.
	// +optional
	BindVerb string `json:"bindVerb,omitempty"`

	// preemptVerb is the call that edits the lists of Pools to borrow from.
	// +optional
	PreemptVerb string `json:"preemptVerb,omitempty"`

	// weight multiplies the scores, after they are scaled to 100. prioritizeVerb needs it.
	// +optional
	Weight int64 `json:"weight,omitempty"`

	// enableHTTPS insists on an https urlPrefix, which uses TLS with or without it.
	// +optional
	EnableHTTPS bool `json:"enableHTTPS,omitempty"`

	// tlsConfig says whom to trust, and who we are. Leave it out to trust the system's roots.
	// +optional
	TLSConfig ExtenderTLS `json:"tlsConfig,omitzero"`

	// httpTimeout bounds each call, as a duration such as 500ms, up to 1m. The default is 5s.
	// +optional
	HTTPTimeout string `json:"httpTimeout,omitempty"`

	// nodeCacheCapable sends the targets' names in place of whole Nodes.
	// +optional
	NodeCacheCapable bool `json:"nodeCacheCapable,omitempty"`

	// managedResources limits the extender to Pools that ask for one of these extended resources.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	ManagedResources []ManagedResource `json:"managedResources,omitempty"`

	// ignorable lets placement go on when a filter or preempt call fails. A failed bind always stops it.
	// +optional
	Ignorable bool `json:"ignorable,omitempty"`
}

// ExtenderTLS is an extender's TLS settings.
type ExtenderTLS struct {
	// insecure accepts any certificate. Leave it out to verify.
	// +optional
	Insecure bool `json:"insecure,omitempty"`

	// serverName is the name to expect in the certificate. The default is the host of urlPrefix.
	// +optional
	ServerName string `json:"serverName,omitempty"`

	// caData is the PEM certificates to trust in place of the system's roots, in base64.
	// +optional
	CAData []byte `json:"caData,omitempty"`

	// secretRef names a Secret, in this namespace, with ca.crt to trust, or a client
	// certificate in tls.crt and tls.key, or all three.
	// +optional
	SecretRef *Reference `json:"secretRef,omitempty"`
}

// ManagedResource is an extended resource that an extender looks after.
type ManagedResource struct {
	// name has a domain prefix, as in example.com/gpu.
	// +optional
	Name string `json:"name"`

	// ignoredByScheduler leaves it to the extender to say whether a target has enough.
	// +optional
	IgnoredByScheduler bool `json:"ignoredByScheduler,omitempty"`
}
