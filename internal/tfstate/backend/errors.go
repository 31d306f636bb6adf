package backend

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"syscall"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	consul "github.com/hashicorp/consul/api"
	"github.com/jackc/pgx/v5/pgconn"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/netguard"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// errBeingWritten asks for a second reading, under the lock.
var errBeingWritten = errors.New("the state is being written")

// refusal is an answer that is not the one hoped for.
type refusal struct {
	answer string
	status int
}

func (r *refusal) Error() string { return r.answer }

// explain words an error for a condition. The clients' own texts are not passed on: they hold
// URLs with tokens, whatever the server replied, and ports and request ids that differ on each retry.
func (b *Backend) explain(err error) error {
	if err == nil {
		return nil
	}
	if p, ok := errors.AsType[*problem.Problem](err); ok {
		return p
	}
	if e, ok := errors.AsType[*providers.Error](err); ok && e.Fault == providers.EndpointNotAllowed {
		return problem.New(api.ReasonEndpointNotAllowed,
			"The operator may not connect to the %s back end: %v. Correct the address, or have it added to --allowed-endpoints.", b.kind, e)
	}
	if e, ok := errors.AsType[*netguard.ProxyError](err); ok {
		return problem.New(api.ReasonUnreachable,
			"The %s back end cannot be reached through the proxy: %s. Check --state-proxy and what the proxy allows; this is retried.",
			b.kind, proxyCause(e))
	}
	if untrusted(err) {
		return problem.New(api.ReasonUntrustedCertificate,
			"The %s back end's certificate is not trusted for this host. Put its authority in the Secret's key ca.crt.", b.kind)
	}
	r := refusalIn(err)
	switch {
	case r == nil:
		return problem.New(api.ReasonUnreachable,
			"The %s back end cannot be reached: %s. Check its address in the Secret; this is retried.", b.kind, networkCause(err))
	case r.status == http.StatusUnauthorized:
		return problem.New(api.ReasonLoginFailed, "The %s back end rejected the credentials (%s). Correct them in the Secret.", b.kind,
			r.answer)
	case r.status == http.StatusForbidden:
		return problem.New(api.ReasonPermissionDenied,
			"The %s back end denied access (%s). Check that the Secret's credentials may read, write and lock the state.", b.kind, r.answer)
	default:
		return problem.New(api.ReasonBackendFailed,
			"The %s back end answered %s. Check the Secret's settings and the server's log; this is retried.", b.kind, r.answer)
	}
}

func untrusted(err error) bool {
	_, handshake := errors.AsType[*tls.CertificateVerificationError](err)
	_, authority := errors.AsType[x509.UnknownAuthorityError](err) // sslmode=verify-ca checks by itself
	return handshake || authority
}

// refusalIn finds the server's answer, if there was one.
func refusalIn(err error) *refusal {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pgRefusal(e)
	}
	if e, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return &refusal{answer: fmt.Sprintf("HTTP %d %.64q", e.StatusCode, e.ErrorCode), status: e.StatusCode}
	}
	status := cmp.Or(awsStatus(err), googleStatus(err), consulStatus(err))
	if status == 0 {
		return nil
	}
	r := &refusal{answer: fmt.Sprintf("HTTP %d", status), status: status}
	if e, ok := errors.AsType[smithy.APIError](err); ok {
		r.answer += fmt.Sprintf(" %.64q", e.ErrorCode())
	}
	return r
}

func awsStatus(err error) int {
	if e, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && e.Response != nil && e.Response.Response != nil {
		return e.HTTPStatusCode()
	}
	return 0
}

func consulStatus(err error) int {
	refused, _ := errors.AsType[consul.StatusError](err)
	return refused.Code
}

func proxyCause(e *netguard.ProxyError) string {
	switch {
	case e.Status != 0:
		return fmt.Sprintf("it answered HTTP %d", e.Status)
	case untrusted(e.Err):
		return "its certificate is not trusted"
	}
	return networkCause(e.Err)
}

func networkCause(err error) string {
	if e, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Sprintf("the name %.253q does not resolve", e.Name)
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	switch e, ok := errors.AsType[net.Error](err); {
	case errors.Is(err, context.DeadlineExceeded), ok && e.Timeout():
		return "it did not answer in time"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "it closed the connection"
	default:
		return "it does not speak the expected protocol; check the port, and whether it uses TLS"
	}
}
