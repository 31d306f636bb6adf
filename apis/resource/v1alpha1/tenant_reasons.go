package v1alpha1

// PoolConfigMapLabel is on a Pool's ConfigMap, with the value "true". As an annotation there, it has the Pool's name.
const PoolConfigMapLabel = "vsphere.kubeform.com/pool"

// Reasons on a Pool's Ready that need a person.
const (
	ReasonParentRequired     Reason = "ParentRequired"
	ReasonFolderUnusable     Reason = "FolderUnusable"
	ReasonPermissionConflict Reason = "PermissionConflict"
)
