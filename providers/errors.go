package providers

import "errors"

// Fault is the kind of an Error: what a caller can do about it.
type Fault string

// The faults.
const (
	// Unreachable is a network error, a timeout or a passing fault of the server. Try again.
	Unreachable Fault = "Unreachable"
	// EndpointNotAllowed is for Options.Dial to return, and is passed on as it is.
	EndpointNotAllowed    Fault = "EndpointNotAllowed"
	UntrustedCertificate  Fault = "UntrustedCertificate"
	LoginFailed           Fault = "LoginFailed"
	PermissionDenied      Fault = "PermissionDenied"
	NotFound              Fault = "NotFound"
	PrincipalNotFound     Fault = "PrincipalNotFound"
	NotManageable         Fault = "NotManageable"
	DuplicateName         Fault = "DuplicateName"
	InsufficientResources Fault = "InsufficientResources"
	// Conflict means that someone else edited the pool first. The Inventory now shows their edit.
	Conflict Fault = "Conflict"
	// NotSupported covers DRS being off, a disabled method, a licence, and what ESXi lacks.
	NotSupported Fault = "NotSupported"
	// Invalid means that vCenter will never accept this name or these values.
	Invalid Fault = "Invalid"
	// Unreadable means that vCenter answers with a fault for part of this one object. Nothing is written to it.
	Unreadable Fault = "Unreadable"
	// LockOut means that a change of permissions would take access from the Session's own account.
	LockOut Fault = "LockOut"
)

// Error is how every call fails. Its text holds no credential, and nothing that differs between retries.
type Error struct {
	Fault Fault
	// OutcomeUnknown says that a write was sent and may have been, or may yet be, carried out.
	OutcomeUnknown bool
	// Object is what is missing, in the way or forbidden, if vCenter said.
	Object ID
	// Privilege is the one that is lacking, if vCenter said.
	Privilege string
	// Thumbprint is that of an untrusted certificate, in the form of Server.Thumbprint.
	Thumbprint string
	Err        error
}

func (e *Error) Error() string {
	if e.Err == nil {
		return string(e.Fault)
	}
	return e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// FaultOf gives the Fault of the *Error in err, and "" if there is none.
func FaultOf(err error) Fault {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Fault
	}
	return ""
}
