package v1alpha1

// PoolSetLabel is on a set's ConfigMap, with the value "true".
const PoolSetLabel = "vsphere.kubeform.com/poolset"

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
