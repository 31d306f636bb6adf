package v1alpha1

const (
	// PoolSetFinalizer keeps a set until its members have its last terminationPolicy.
	PoolSetFinalizer = "vsphere.kubeform.com/poolset"
	// PoolSetLabel is on a set's ConfigMap, with the value "true".
	PoolSetLabel = "vsphere.kubeform.com/poolset"
	// InheritedAnnotation lists the labels and annotations that a member has from its set.
	InheritedAnnotation = "vsphere.kubeform.com/inherited"
)

// Reasons on a PoolSet's Ready that clear by themselves, or when something else arrives.
const (
	ReasonMembersNotReady   Reason = "MembersNotReady"
	ReasonRollingOut        Reason = "RollingOut"
	ReasonNotEnoughClusters Reason = "NotEnoughClusters"
	ReasonClusterNotVisible Reason = "ClusterNotVisible"
)

// Reasons on a PoolSet's Ready that need a person. Each is also an event.
const (
	ReasonMemberFailed     Reason = "MemberFailed"
	ReasonRolloutHalted    Reason = "RolloutHalted"
	ReasonFailedCreatePool Reason = "FailedCreatePool"
	ReasonFailedUpdatePool Reason = "FailedUpdatePool"
	ReasonFailedDeletePool Reason = "FailedDeletePool"
	ReasonFailedConfigMap  Reason = "FailedConfigMap"
)

// Reasons of a PoolSet's other events.
const (
	ReasonSuccessfulCreatePool Reason = "SuccessfulCreatePool"
	ReasonSuccessfulUpdatePool Reason = "SuccessfulUpdatePool"
	ReasonSuccessfulDeletePool Reason = "SuccessfulDeletePool"
	ReasonAdoptedPool          Reason = "AdoptedPool"
	ReasonReleasedPool         Reason = "ReleasedPool"
)
