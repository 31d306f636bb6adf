package vsphere

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"reflect"
	"strings"

	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers"
)

// These keep what a server says to the length of a condition's message.
const (
	maxMessageRunes = 300
	maxCauses       = 6
)

var (
	// errExpired marks the one refusal that a new login cures.
	errExpired = errors.New("the login has expired")
	errClosed  = errors.New("the session is closed")
)

func failure(fault providers.Fault, format string, args ...any) *providers.Error {
	return &providers.Error{Fault: fault, Err: fmt.Errorf(format, args...)}
}

func errReadOnly() *providers.Error {
	return failure(providers.PermissionDenied, "this session is read-only")
}

func errRejected() *providers.Error {
	return failure(providers.LoginFailed, "the server rejected the user name or password")
}

func notFound(id providers.ID) error {
	err := failure(providers.NotFound, "%s does not exist", id)
	err.Object = id
	return err
}

// statusError is an HTTP refusal. Only the REST API says more than its code.
type statusError struct {
	code    int
	rest    bool
	message string
}

func (e *statusError) Error() string {
	text := fmt.Sprintf("the server answered %d %s", e.code, http.StatusText(e.code))
	if e.message != "" {
		text += ": " + oneLine(e.message)
	}
	return text
}

func restError(res *http.Response) *statusError {
	var body struct {
		Type  string `json:"type"`
		Value struct {
			Messages []struct {
				Text string `json:"default_message"`
			} `json:"messages"`
		} `json:"value"`
	}
	err := &statusError{code: res.StatusCode, rest: true}
	if json.NewDecoder(res.Body).Decode(&body) == nil && len(body.Value.Messages) > 0 {
		err.message = body.Value.Messages[0].Text
	}
	// A proxy, or a tagging service that is not running, also answers 404. Only the API's own error says that a thing is absent.
	if res.StatusCode == http.StatusNotFound && !strings.HasSuffix(body.Type, "not_found") {
		err.rest = false
	}
	return err
}

// classify types any error from govmomi. Written says that a write may have reached the server.
func classify(err error, written bool) *providers.Error {
	if typed, ok := errors.AsType[*providers.Error](err); ok {
		return typed
	}
	if soap.IsSoapFault(err) {
		return fromFault(err.(faulter).Fault(), soap.ToSoapFault(err).String, written)
	}
	if status, ok := errors.AsType[*statusError](err); ok {
		return fromStatus(status, written)
	}
	return &providers.Error{Fault: providers.Unreachable, OutcomeUnknown: written, Err: steady(err)}
}

type faulter interface{ Fault() types.BaseMethodFault }

func fromStatus(status *statusError, written bool) *providers.Error {
	if status.rest {
		switch status.code {
		case http.StatusUnauthorized:
			return &providers.Error{Fault: providers.Unreachable, Err: errExpired}
		case http.StatusForbidden:
			return &providers.Error{Fault: providers.PermissionDenied, Err: status}
		case http.StatusNotFound:
			return &providers.Error{Fault: providers.NotFound, Err: status}
		case http.StatusBadRequest:
			return &providers.Error{Fault: providers.Invalid, Err: status}
		}
	}
	return &providers.Error{Fault: providers.Unreachable, OutcomeUnknown: written, Err: status}
}

func fromFault(fault types.BaseMethodFault, message string, written bool) *providers.Error {
	name := "an unknown fault"
	if fault != nil {
		name = reflect.Indirect(reflect.ValueOf(fault)).Type().Name()
	}
	err := &providers.Error{Err: errors.New(withCauses(cmp.Or(oneLine(message), name), fault))}
	// Subtypes come before the types that they embed.
	switch f := fault.(type) {
	case *types.NotAuthenticated:
		err.Fault, err.Err = providers.Unreachable, errExpired
	case types.BaseInvalidLogin:
		return errRejected()
	case types.BaseNoPermission:
		return fromNoPermission(f.GetNoPermission())
	case *types.ManagedObjectNotFound:
		err.Fault, err.Object = providers.NotFound, idOf(f.Obj)
		err.Err = fmt.Errorf("%s does not exist", f.Obj.Value)
	case *types.NotFound:
		err.Fault = providers.NotFound
	case *types.UserNotFound:
		err.Fault, err.Err = providers.PrincipalNotFound, fmt.Errorf("there is no user or group %q", f.Principal)
	case *types.DuplicateName:
		err.Fault, err.Object = providers.DuplicateName, idOf(f.Object)
	case types.BaseInsufficientResourcesFault:
		err.Fault = providers.InsufficientResources
	case *types.ConcurrentAccess:
		err.Fault = providers.Conflict
	case types.BaseNotSupported, types.BaseInvalidState, types.BaseNotEnoughLicenses,
		*types.RestrictedVersion, *types.MethodDisabled, *types.MethodNotFound, *types.NotImplemented:
		err.Fault = providers.NotSupported
	case *types.InvalidType:
		err.Fault = providers.NotManageable
	case types.BaseInvalidArgument, *types.InvalidName, *types.AuthMinimumAdminPermission:
		err.Fault = providers.Invalid
	case types.BaseSecurityError:
		err.Fault = providers.PermissionDenied
	case types.BaseTaskInProgress:
		err.Fault = providers.Unreachable
	default:
		// SystemError and its like can come halfway through the work.
		err.Fault, err.OutcomeUnknown = providers.Unreachable, written
	}
	return err
}

// withCauses adds what a fault's own fields say. Its text is often no more than "A specified parameter was not correct".
func withCauses(text string, fault types.BaseMethodFault) string {
	var causes []string
	for fault != nil && len(causes) < maxCauses {
		// Dozens of unrelated faults have one of these two fields.
		for _, name := range []string{"InvalidProperty", "Reason"} {
			if field := reflect.Indirect(reflect.ValueOf(fault)).FieldByName(name); field.Kind() == reflect.String {
				causes = append(causes, field.String())
			}
		}
		details := fault.GetMethodFault()
		for _, message := range details.FaultMessage {
			causes = append(causes, cmp.Or(message.Message, message.Key))
		}
		cause := orElse(details.FaultCause, types.LocalizedMethodFault{})
		fault, causes = cause.Fault, append(causes, cause.LocalizedMessage)
	}
	for _, cause := range causes[:min(len(causes), maxCauses)] {
		cause = oneLine(cause)
		if !strings.Contains(text, cause) {
			text = strings.TrimRight(text, ".: ") + ": " + cause
		}
	}
	return strings.TrimRight(text, ": ")
}

func fromNoPermission(f *types.NoPermission) *providers.Error {
	err := &providers.Error{Fault: providers.PermissionDenied, Privilege: f.PrivilegeId}
	if f.Object != nil {
		err.Object = idOf(*f.Object)
	}
	if len(f.MissingPrivileges) > 0 && len(f.MissingPrivileges[0].PrivilegeIds) > 0 {
		err.Object, err.Privilege = idOf(f.MissingPrivileges[0].Entity), f.MissingPrivileges[0].PrivilegeIds[0]
	}
	err.Err = fmt.Errorf("the account lacks %s on %s", cmp.Or(err.Privilege, "a privilege"), cmp.Or(err.Object, "an object"))
	return err
}

// steady words a network error so that it is the same at each retry, or each would rewrite a Pool's status. It also
// drops whatever the server said: one that is no vCenter may be any service that a Secret's author could not read.
func steady(err error) error {
	dns, isDNS := errors.AsType[*net.DNSError](err)
	syscall, isSyscall := errors.AsType[*os.SyscallError](err)
	op, isOp := errors.AsType[*net.OpError](err)
	_, isPlain := errors.AsType[tls.RecordHeaderError](err)
	_, isHuge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case errors.Is(err, context.Canceled):
		return context.Canceled
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Errorf("no answer in time: %w", context.DeadlineExceeded)
	case isDNS:
		return fmt.Errorf("the name %s does not resolve", dns.Name)
	case isSyscall:
		return syscall.Err
	case isOp:
		return op.Err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the connection closed before the answer came")
	case isPlain:
		return errors.New("the server does not speak TLS on this port")
	case isHuge:
		return fmt.Errorf("the answer is longer than %d MiB", maxReplyBytes>>20)
	}
	return errors.New("the connection broke, or the answer was not one of the vSphere API")
}

func oneLine(message string) string {
	return fmt.Sprintf("%.*s", maxMessageRunes, strings.Join(strings.Fields(message), " "))
}
