package providers

// Feature is a part of Poolwright that needs privileges of its own.
type Feature string

// The features. Only FeatureBase is always needed.
const (
	FeatureBase        Feature = "base"
	FeatureMarks       Feature = "marks"
	FeatureTags        Feature = "tags"
	FeaturePermissions Feature = "permissions"
	FeatureVMs         Feature = "vms"
	FeatureFolders     Feature = "folders"
)

// Scope is where a privilege must be granted.
type Scope string

// The scopes.
const (
	// OnCluster is each cluster that holds pools, propagated to what is below it.
	OnCluster Scope = "cluster"
	// OnRootFolder is the top of the inventory. Session.MissingPrivileges takes an empty ID for it.
	OnRootFolder Scope = "root folder"
	// OnVMFolder is each VM folder below which Pools have their own, propagated. A role on a cluster does not reach it.
	OnVMFolder Scope = "VM folder"
	// OnTags is a global permission, or one on the tag or its category. No inventory object shows it.
	OnTags Scope = "tags"
)

// The privileges that vCenter's tagging service checks without naming them.
const (
	PrivilegeAttachTag        = "InventoryService.Tagging.AttachTag"
	PrivilegeObjectAttachable = "InventoryService.Tagging.ObjectAttachable"
)

// Privilege is one line of the least role.
type Privilege struct {
	ID      string
	Feature Feature
	Scope   Scope
	// Purpose completes "needed to ...".
	Purpose string
}

// LeastRole lists every privilege that Poolwright uses, beyond the System ones that all roles hold.
func LeastRole() []Privilege {
	return []Privilege{
		{"Resource.CreatePool", FeatureBase, OnCluster, "create pools"},
		{"Resource.EditPool", FeatureBase, OnCluster, "change a pool's settings or name"},
		{"Resource.MovePool", FeatureBase, OnCluster, "give a pool another parent"},
		{"Resource.DeletePool", FeatureBase, OnCluster, "destroy empty pools"},
		{"Global.SetCustomField", FeatureMarks, OnCluster, "mark a pool's owner and set custom attributes"},
		{"Global.ManageCustomFields", FeatureMarks, OnRootFolder, "define Poolwright's two attributes, once"},
		{PrivilegeAttachTag, FeatureTags, OnTags, "attach and detach a tag"},
		{PrivilegeObjectAttachable, FeatureTags, OnCluster, "let a pool carry tags"},
		{"Authorization.ModifyPermissions", FeaturePermissions, OnCluster, "give users and groups a role on a pool"},
		{"Resource.AssignVMToPool", FeatureVMs, OnCluster, "move VMs into a pool"},
		{"Folder.Create", FeatureFolders, OnVMFolder, "create a Pool's VM folder"},
	}
}
