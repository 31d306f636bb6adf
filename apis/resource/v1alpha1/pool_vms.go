package v1alpha1

// VMPolicy says which VMs belong in a pool, and whether the operator puts them there.
type VMPolicy struct {
	// restore says what happens to the pool's VMs after the pool was removed in vCenter, as it
	// is when DRS goes off. Manual, the default, reports them in the condition VMsDisplaced.
	// Automatic moves them back. It can be set after the event.
	// +optional
	Restore RestorePolicy `json:"restore,omitempty"`

	// assign says what happens to a VM that matches a selector and is not in or below the pool.
	// Report, the default, lists it in the condition VMsMisplaced. Move also moves it in, if it
	// is in a pool above this one. No VM is ever moved out for not matching.
	// +optional
	Assign AssignPolicy `json:"assign,omitempty"`

	// selectors pick the VMs of the pool's cluster that belong in it. Any one may match.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Selectors []VMSelector `json:"selectors,omitempty"`
}

// VMSelector matches the VMs of which all that it gives is true.
// +kubebuilder:validation:XValidation:rule="has(self.folder) || has(self.name) || has(self.tags) && size(self.tags) > 0",message="give a folder, tags or a name; to match every VM, write name: '*'"
type VMSelector struct {
	// folder is the inventory path of a VM folder, such as /DC0/vm/shop. It includes its subfolders.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	Folder string `json:"folder,omitempty"`

	// tags must all be on the VM. Write each as category/name, or as its id.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=1024
	// +listType=atomic
	// +optional
	Tags []string `json:"tags,omitempty"`

	// name is the VM's whole name, in which * stands for any text. Letter case matters.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Name string `json:"name,omitempty"`
}

// RestorePolicy says whether displaced VMs are moved back.
// +kubebuilder:validation:Enum=Manual;Automatic
type RestorePolicy string

// The restore policies. Unset means Manual.
const (
	RestoreManual    RestorePolicy = "Manual"
	RestoreAutomatic RestorePolicy = "Automatic"
)

// AssignPolicy says whether VMs that match a selector are moved in.
// +kubebuilder:validation:Enum=Report;Move
type AssignPolicy string

// The assign policies. Unset means Report.
const (
	AssignReport AssignPolicy = "Report"
	AssignMove   AssignPolicy = "Move"
)

// RestoresVMs says that displaced VMs are to be moved back.
func (s *PoolSpec) RestoresVMs() bool { return s.VMs != nil && s.VMs.Restore == RestoreAutomatic }

// AssignsVMs says that VMs that match a selector are to be moved in.
func (s *PoolSpec) AssignsVMs() bool { return s.VMs != nil && s.VMs.Assign == AssignMove }

// VMSelectors gives spec.vms.selectors, if there are any.
func (s *PoolSpec) VMSelectors() []VMSelector {
	if s.VMs == nil {
		return nil
	}
	return s.VMs.Selectors
}

// AwaitsVMs says that recorded VMs are displaced from the Pool's pool, or are about to be as it is gone.
func (p *Pool) AwaitsVMs() bool {
	record := p.Status.VMRecord
	return record != nil && (len(record.Displaced) > 0 || len(record.Members) > 0 && record.PoolID != p.Status.ID)
}

// VMRecord is which VMs a pool holds, and which it has lost. It is void if its owner,
// vCenter, account or cluster is no longer the Pool's.
type VMRecord struct {
	// owner is <instance>/<namespace>/<name> of the Pool that the record was made for.
	Owner string `json:"owner"`

	// vcenterUUID identifies the vCenter on which the ids hold.
	VCenterUUID string `json:"vcenterUUID"`

	// account is the VSphereAccount through which the VMs were seen.
	// +optional
	Account string `json:"account,omitempty"`

	// clusterID is the cluster of the pool and its VMs.
	ClusterID string `json:"clusterID"`

	// poolID is the pool that the members are in. It is left out while there is none.
	// +optional
	PoolID string `json:"poolID,omitempty"`

	// path is where the pool is, or was last.
	// +optional
	Path string `json:"path,omitempty"`

	// members are the ids of the VMs directly in the pool, and of any that have only just left it.
	// +listType=atomic
	// +optional
	Members []string `json:"members,omitempty"`

	// lostPoolID is the pool whose removal last displaced VMs.
	// +optional
	LostPoolID string `json:"lostPoolID,omitempty"`

	// displaced are the VMs that were members when a pool was removed, and are still where they fell.
	// +listType=atomic
	// +optional
	Displaced []DisplacedVM `json:"displaced,omitempty"`

	// unknown is a count of VMs that were displaced before their ids were recorded.
	// It returns to displacedVMs when the list is empty.
	// +optional
	Unknown int32 `json:"unknown,omitempty"`
}

// DisplacedVM is a VM that lost its pool.
type DisplacedVM struct {
	// id is the VM's managed object id, such as vm-42.
	ID string `json:"id"`

	// instanceUuid tells the VM from another that comes to have its id. It is left out until the VM could be read.
	// +optional
	InstanceUUID string `json:"instanceUuid,omitempty"`

	// fellTo is the id of the pool in which the VM was first seen after the loss.
	// +optional
	FellTo string `json:"fellTo,omitempty"`
}
