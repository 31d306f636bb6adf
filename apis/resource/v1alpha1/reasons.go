package v1alpha1

import "sigs.k8s.io/cli-utils/pkg/kstatus/status"

// Reason says why a condition is as it is, or why an event was sent.
type Reason string

// ReasonSynced is the reason of a Ready condition that is True.
const ReasonSynced Reason = "Synced"

// Reasons on Ready that clear by themselves, or when something else arrives.
const (
	ReasonConnecting        Reason = "Connecting"
	ReasonUnreachable       Reason = "Unreachable"
	ReasonUnreadable        Reason = "Unreadable"
	ReasonSecretNotFound    Reason = "SecretNotFound"
	ReasonAccountNotFound   Reason = "AccountNotFound"
	ReasonParentNotReady    Reason = "ParentNotReady"
	ReasonParentNotFound    Reason = "ParentNotFound"
	ReasonTagNotFound       Reason = "TagNotFound"
	ReasonAttributeNotFound Reason = "AttributeNotFound"
	ReasonRoleNotFound      Reason = "RoleNotFound"
	ReasonUnschedulable     Reason = "Unschedulable"
	ReasonCreatePending     Reason = "CreatePending"
	ReasonDriftBackoff      Reason = "DriftBackoff"
	ReasonPaused            Reason = "Paused"
)

// Reasons on Ready that need a person.
const (
	ReasonInvalidSpec           Reason = "InvalidSpec"
	ReasonInvalidSecret         Reason = "InvalidSecret"
	ReasonLoginFailed           Reason = "LoginFailed"
	ReasonUntrustedCertificate  Reason = "UntrustedCertificate"
	ReasonEndpointNotAllowed    Reason = "EndpointNotAllowed"
	ReasonPermissionDenied      Reason = "PermissionDenied"
	ReasonInsufficientResources Reason = "InsufficientResources"
	ReasonDRSDisabled           Reason = "DRSDisabled"
	ReasonNotSupported          Reason = "NotSupported"
	ReasonAlreadyExists         Reason = "AlreadyExists"
	ReasonOwnedElsewhere        Reason = "OwnedElsewhere"
	ReasonTakeoverWouldChange   Reason = "TakeoverWouldChange"
	ReasonNotManageable         Reason = "NotManageable"
	ReasonNotFound              Reason = "NotFound"
	ReasonNotGranted            Reason = "NotGranted"
	ReasonReplacementRequired   Reason = "ReplacementRequired"
	ReasonVCenterChanged        Reason = "VCenterChanged"
	ReasonParentCycle           Reason = "ParentCycle"
	ReasonTagConflict           Reason = "TagConflict"
	ReasonWouldLockOut          Reason = "WouldLockOut"
	ReasonPrincipalNotFound     Reason = "PrincipalNotFound"
)

// Reasons on Ready that only a deletion has.
const (
	ReasonNotEmpty           Reason = "NotEmpty"
	ReasonTerminationBlocked Reason = "TerminationBlocked"
	ReasonFinalizing         Reason = "Finalizing"
	ReasonInUse              Reason = "InUse"
)

// Reasons on the other conditions. Paused has ReasonPaused.
const (
	ReasonMarked       Reason = "Marked"
	ReasonCannotMark   Reason = "CannotMark"
	ReasonDiffers      Reason = "Differs"
	ReasonVMsDisplaced Reason = "VMsDisplaced"
)

// Reasons of events. A new failure is also an event, with the reason that Ready has.
const (
	ReasonCreated        Reason = "Created"
	ReasonUpdated        Reason = "Updated"
	ReasonDriftCorrected Reason = "DriftCorrected"
	ReasonTakenOver      Reason = "TakenOver"
	ReasonDestroyed      Reason = "Destroyed"
	ReasonOrphaned       Reason = "Orphaned"
	ReasonLeftBehind     Reason = "LeftBehind"
	ReasonSimilarName    Reason = "SimilarName"
	ReasonMarkLeft       Reason = "MarkLeft"
)

// Phase is the phase of an object that is not being deleted, and whose Ready condition has this reason.
func (r Reason) Phase() status.Status {
	switch r {
	case ReasonSynced:
		return status.CurrentStatus
	case ReasonConnecting, ReasonUnreachable, ReasonUnreadable, ReasonSecretNotFound, ReasonAccountNotFound,
		ReasonParentNotReady, ReasonParentNotFound, ReasonTagNotFound, ReasonAttributeNotFound,
		ReasonRoleNotFound, ReasonUnschedulable, ReasonCreatePending, ReasonDriftBackoff, ReasonPaused, ReasonRestoringVMs,
		ReasonPolicyNotFound, ReasonExtenderFailed, ReasonFinalizing, ReasonNotEmpty, ReasonInUse,
		ReasonMembersNotReady, ReasonRollingOut, ReasonNotEnoughClusters, ReasonClusterNotVisible, ReasonSelectionNotFound:
		return status.InProgressStatus
	default:
		return status.FailedStatus
	}
}
