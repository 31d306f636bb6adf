package v1alpha1

// StateFinalizer is on a Pool from before its entry can be in Terraform state until that is removed.
const StateFinalizer = "vsphere.kubeform.com/state"

// Reasons that only StateSynced has. It shares those about Secrets and connections with Ready.
const (
	ReasonNotBound            Reason = "NotBound"
	ReasonBackendNotSupported Reason = "BackendNotSupported"
	ReasonBackendFailed       Reason = "BackendFailed"
	ReasonStateLocked         Reason = "StateLocked"
	ReasonStateUnreadable     Reason = "StateUnreadable"
	ReasonStateNameClash      Reason = "StateNameClash"
	ReasonStateOutputTaken    Reason = "StateOutputTaken"
	ReasonFinalizerRefused    Reason = "FinalizerRefused"
)
