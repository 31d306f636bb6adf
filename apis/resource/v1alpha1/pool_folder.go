package v1alpha1

import (
	"slices"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// maxFolderDepth bounds how many folders one manifest can have made.
const maxFolderDepth = 16

// FolderRecord is the VM folder that a Pool has found or made.
type FolderRecord struct {
	// id is the folder's managed object id, such as group-v42.
	ID string `json:"id"`

	// path is where the folder is now. It follows a rename or a move in vCenter.
	Path string `json:"path"`

	// requested is the spec.folder that led to this folder.
	Requested string `json:"requested"`

	// vcenterUUID identifies the vCenter on which id holds.
	VCenterUUID string `json:"vcenterUUID"`

	// owner is the Pool that made this record, written as binding.owner. A copy in another cluster ignores the record.
	Owner string `json:"owner"`

	// account is the VSphereAccount whose grant covered the folder.
	// +optional
	Account string `json:"account,omitempty"`

	// principals are those whose entries on the folder are this Pool's, written as in managed.principals.
	// +listType=atomic
	// +optional
	Principals []string `json:"principals,omitempty"`
}

// HasFolderEntries says that the Pool has permission entries on a folder, which its deletion takes off.
func (r *Record) HasFolderEntries() bool { return r.Folder != nil && len(r.Folder.Principals) > 0 }

// OmitsParent says that the manifest gives no parent, and so means the one pool that its namespace is granted.
func (s *PoolSpec) OmitsParent() bool {
	return s.ParentPath == "" && s.ParentRef == nil && s.Placement == nil && s.Resource.ParentResourcePoolID == nil
}

// validateHandover checks the fields that hand the pool to a workload cluster.
func (s *PoolSpec) validateHandover(path *field.Path) field.ErrorList {
	var faults field.ErrorList
	if s.Folder != "" {
		faults = validateOwnFolder(path.Child("folder"), s.Folder)
	}
	if s.ConfigMap != nil {
		faults = append(faults, validateObjectName(path.Child("configMap", "name"), s.ConfigMap.Name, "ConfigMap")...)
	}
	return faults
}

// validateOwnFolder is strict, because a folder that was made by mistake is never removed.
func validateOwnFolder(path *field.Path, folder string) field.ErrorList {
	if faults := validateVMFolder(path, folder); len(faults) > 0 {
		return faults
	}
	names := strings.FieldsFunc(folder, func(r rune) bool { return r == '/' })
	unescape := strings.NewReplacer("%25", "%", "%2f", "/", "%2F", "/", "%5c", `\`, "%5C", `\`)
	unfit := func(name string) bool {
		return name != strings.TrimSpace(name) || name == "." || name == ".." ||
			utf8.RuneCountInString(unescape.Replace(name)) > maxNameLength
	}
	var advice string
	switch {
	case !slices.Contains(names[1:len(names)-1], "vm"):
		advice = "give a folder below a datacenter's vm, such as /DC0/vm/shop"
	case len(names) > maxFolderDepth:
		advice = "give a path of at most 16 names"
	case slices.ContainsFunc(names, unfit):
		advice = "give each folder a name of at most 79 characters, with no outer space, and not . or .."
	default:
		return nil
	}
	return field.ErrorList{field.Invalid(path, folder, advice)}
}
