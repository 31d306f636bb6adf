package extender

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"unicode"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

const (
	maxReplyBytes  = 4 << 20
	maxHeaderBytes = 64 << 10
	maxQuoteRunes  = 200
)

type extender struct {
	*api.Extender
	client *http.Client
}

// call posts one request, with no retry. Its error is the same each time the same thing goes wrong.
func call[Request, Reply any](ctx context.Context, e *extender, verb string, request Request, reply *Reply) error {
	body, err := json.Marshal(request)
	if err != nil {
		return fmt.Errorf("encode the request: %w", err)
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimRight(e.URLPrefix, "/")+"/"+verb, bytes.NewReader(body))
	if err != nil {
		return e.failed(verb, "is not at a valid URL")
	}
	post.Header.Set("Content-Type", "application/json")
	response, err := e.client.Do(post)
	if err != nil {
		return e.unreachable(verb, err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return e.failed(verb, fmt.Sprintf("answered with HTTP status %d", response.StatusCode))
	}
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	switch {
	case err != nil:
		return e.unreachable(verb, err)
	case len(answer) > maxReplyBytes:
		return e.failed(verb, fmt.Sprintf("answered with more than %d MiB", maxReplyBytes>>20))
	case json.Unmarshal(answer, reply) != nil:
		return e.failed(verb, "answered with something other than the protocol's JSON")
	}
	return nil
}

func (e *extender) unreachable(verb string, err error) error {
	if providers.FaultOf(err) == providers.EndpointNotAllowed {
		return problem.New(api.ReasonEndpointNotAllowed,
			"The address of the extender %s may not be dialed. Correct it, or add it to the operator's --allowed-endpoints.", e.URLPrefix)
	}
	timeout, ok := errors.AsType[net.Error](err)
	if ok && timeout.Timeout() {
		return e.failed(verb, fmt.Sprintf("did not answer within %s", e.Timeout()))
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return e.failed(verb, "has a certificate that is expired, for another name, or from a CA that tlsConfig does not give")
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return e.failed(verb, "has a host name that does not resolve")
	}
	op, ok := errors.AsType[*net.OpError](err)
	if ok && op.Op == "dial" {
		return e.failed(verb, "accepts no connection")
	}
	return e.failed(verb, "broke off the call; check http against https, and whether it wants a client certificate")
}

func (e *extender) failed(verb, how string) error {
	return problem.New(api.ReasonExtenderFailed,
		"Asked to %s, the extender %s %s. "+
			"This is retried; if it lasts, mend the extender or remove it from the policy.", verb, e.URLPrefix, how)
}

// quote makes an extender's own words fit for a condition.
func quote(words string) string {
	runes := []rune(strings.Join(strings.FieldsFunc(words, func(r rune) bool { return !unicode.IsPrint(r) || r == ' ' }), " "))
	if len(runes) > maxQuoteRunes {
		return string(runes[:maxQuoteRunes]) + "..."
	}
	return string(runes)
}
