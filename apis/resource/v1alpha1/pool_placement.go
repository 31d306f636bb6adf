package v1alpha1

import "k8s.io/apimachinery/pkg/util/validation/field"

// Placement asks the operator to choose a Pool's parent.
type Placement struct {
	// policyRef names the PlacementPolicy, in this namespace. Leave it out for the default policy.
	// +optional
	PolicyRef *Reference `json:"policyRef,omitempty"`
}

func (p *Placement) validate(path *field.Path) field.ErrorList {
	if p.PolicyRef == nil {
		return nil
	}
	return validateObjectName(path.Child("policyRef", "name"), p.PolicyRef.Name, "PlacementPolicy")
}

// PlacementStatus is the choice of a parent.
type PlacementStatus struct {
	// parentID is the id of the chosen parent pool.
	// +optional
	ParentID string `json:"parentID,omitempty"`

	// vcenterUUID identifies the vCenter on which parentID holds.
	// +optional
	VCenterUUID string `json:"vcenterUUID,omitempty"`

	// reason says why no parent is chosen. Left out, it is Unschedulable.
	// +optional
	Reason Reason `json:"reason,omitempty"`

	// message says the same for people.
	// +optional
	Message string `json:"message,omitempty"`

	// refusal is why vCenter refused the create under parentID, which is therefore given up.
	// +optional
	Refusal string `json:"refusal,omitempty"`
}

// Loan is reservation that a Pool goes without, for now.
type Loan struct {
	// cpuReservation is the lent CPU, in MHz.
	// +optional
	CpuReservation int64 `json:"cpuReservation,omitempty"`

	// memoryReservation is the lent memory, in MB.
	// +optional
	MemoryReservation int64 `json:"memoryReservation,omitempty"`
}
