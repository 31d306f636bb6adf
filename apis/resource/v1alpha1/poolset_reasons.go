package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

const (
	// PoolSetFinalizer keeps a set until its members have its last terminationPolicy.
	PoolSetFinalizer = "vsphere.kubeform.com/poolset"
	// PoolSetLabel is on a set's ConfigMap, with the value "true".
	PoolSetLabel = "vsphere.kubeform.com/poolset"
	// InheritedAnnotation lists the labels, annotations and terminationPolicy that a member has from its set.
	InheritedAnnotation = "vsphere.kubeform.com/inherited"
	// LeavingAnnotation is put by a set, with the value "true", on a member whose cluster is no longer chosen.
	LeavingAnnotation = "vsphere.kubeform.com/leaving"
)

// LeavingSet says that the Pool is a member of a PoolSet that will delete it once its pool is empty.
// Nothing should be put into such a pool.
func (p *Pool) LeavingSet() bool {
	controller := metav1.GetControllerOfNoCopy(p)
	return p.Annotations[LeavingAnnotation] == "true" && controller != nil && controller.Kind == "PoolSet"
}

// Reasons on a PoolSet's Ready that clear by themselves, or when something else arrives.
const (
	ReasonMembersNotReady   Reason = "MembersNotReady"
	ReasonRollingOut        Reason = "RollingOut"
	ReasonNotEnoughClusters Reason = "NotEnoughClusters"
	ReasonClusterNotVisible Reason = "ClusterNotVisible"
	ReasonSelectionNotFound Reason = "SelectionNotFound"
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
	ReasonPoolNotAdopted       Reason = "PoolNotAdopted"
	ReasonReleasedPool         Reason = "ReleasedPool"
)
