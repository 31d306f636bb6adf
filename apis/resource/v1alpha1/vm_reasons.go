package v1alpha1

import kmapi "kmodules.xyz/client-go/api/v1"

// ConditionVMsMisplaced is True while VMs that match a selector are outside the pool.
const ConditionVMsMisplaced kmapi.ConditionType = "VMsMisplaced"

// ReasonRestoringVMs is on Ready while a pool that was created again waits for VMs to give their reservations back.
const ReasonRestoringVMs Reason = "RestoringVMs"

// Reasons on VMsMisplaced.
const (
	ReasonVMsMisplaced       Reason = "VMsMisplaced"
	ReasonSelectorUnresolved Reason = "SelectorUnresolved"
)

// Reasons of events, one for each batch of moves.
const (
	ReasonVMsRestored Reason = "VMsRestored"
	ReasonVMsAssigned Reason = "VMsAssigned"
)
