package v1alpha1

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Annotations that a Pool obeys.
const (
	// PausedAnnotation, with any value but "false", stops every write to vCenter.
	PausedAnnotation = "vsphere.kubeform.com/paused"
	// ConfirmAnnotation takes the token that a condition printed, and confirms that one situation.
	ConfirmAnnotation = "vsphere.kubeform.com/confirm"
)

// Paused says that PausedAnnotation is in force on an object.
func Paused(obj metav1.Object) bool {
	value, set := obj.GetAnnotations()[PausedAnnotation]
	return set && !strings.EqualFold(value, "false")
}

// Finalizers.
const (
	// Finalizer is on a Pool from before its resource pool can exist until that is dealt with.
	Finalizer = "vsphere.kubeform.com/pool"
	// KubeformFinalizer is the one that Kubeform left. It is exchanged for Finalizer at takeover.
	KubeformFinalizer = "vsphere.kubeform.com/finalizer"
	// InUseFinalizer is on a Secret or a VSphereAccount while Pools need it.
	InUseFinalizer = "vsphere.kubeform.com/in-use"
)

// Where the operator publishes its instance and its version, in its own namespace.
const (
	InstanceConfigMap = "poolwright"
	InstanceKey       = "instance"
	VersionKey        = "version"
)
