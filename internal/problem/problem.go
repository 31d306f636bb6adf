// Package problem is the error that ends up in a condition: a reason, and a
// message that says what is wrong and what to do.
package problem

import (
	"errors"
	"fmt"
	"strings"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers"
)

// Problem is why an object is not Ready.
type Problem struct {
	Reason  api.Reason
	Message string
}

// New makes a Problem.
func New(reason api.Reason, format string, args ...any) *Problem {
	return &Problem{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func (p *Problem) Error() string { return p.Message }

type advice struct {
	reason api.Reason
	next   string
}

var byFault = map[providers.Fault]advice{
	providers.Unreachable: {api.ReasonUnreachable, "This is retried; if it lasts, check vCenter and the network to it."},
	providers.Conflict:    {api.ReasonUnreachable, "This is retried."},
	providers.EndpointNotAllowed: {
		api.ReasonEndpointNotAllowed, "Correct the address in the Secret, or add it to the operator's --allowed-endpoints.",
	},
	providers.UntrustedCertificate: {
		api.ReasonUntrustedCertificate, "Put vCenter's CA in the Secret as ca.crt, or check its thumbprint and put that in as thumbprint.",
	},
	providers.LoginFailed: {api.ReasonLoginFailed, "Correct the user or password in the Secret."},
	providers.PermissionDenied: {
		api.ReasonPermissionDenied, "Give the account that privilege in vCenter; kubectl pool check lists all that are missing.",
	},
	providers.NotFound:              {api.ReasonNotFound, "Check the manifest against vCenter."},
	providers.PrincipalNotFound:     {api.ReasonPrincipalNotFound, `Write the principal as DOMAIN\name, with group: true for a group.`},
	providers.NotManageable:         {api.ReasonNotManageable, "Name an ordinary resource pool."},
	providers.DuplicateName:         {api.ReasonAlreadyExists, "Choose another spec.resource.name."},
	providers.InsufficientResources: {api.ReasonInsufficientResources, "Lower the reservation, or make room in the parent."},
	providers.NotSupported:          {api.ReasonNotSupported, "Check DRS, the licence, and that this host or cluster offers the setting."},
	providers.Invalid:               {api.ReasonInvalidSpec, "Correct the manifest."},
	providers.Unreadable:            {api.ReasonUnreadable, "Nothing is written to it until vCenter can; this is retried."},
	providers.LockOut: {
		api.ReasonWouldLockOut, "Name another principal, or also list that account in spec.permissions with its own role, propagated.",
	},
}

// From gives the Problem in err, or makes one of a provider's error. It gives nil for any other error.
func From(err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	failure, ok := errors.AsType[*providers.Error](err)
	if !ok {
		return nil
	}
	what := strings.TrimSuffix(err.Error(), ".")
	for _, fact := range [][2]string{{"privilege", failure.Privilege}, {"thumbprint", failure.Thumbprint}} {
		if !strings.Contains(what, fact[1]) {
			what += fmt.Sprintf(" (%s %s)", fact[0], fact[1])
		}
	}
	a := byFault[failure.Fault]
	return New(a.reason, "%s. %s", what, a.next)
}
