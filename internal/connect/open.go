// Package connect turns Secrets into vCenter connections: one for each
// distinct credential, shared by its users, behind a brake on failed logins.
package connect

import (
	"context"
	"errors"
	"fmt"
	"net"

	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/netguard"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// Conn is an open connection. All users of one credential get the same pointer.
type Conn struct {
	providers.Session
	// Address is the server's host:port.
	Address string
}

// Unwrap lets providers.As find what else the Session can do.
func (c *Conn) Unwrap() providers.Session { return c.Session }

// guarded is a *netguard.Guard or a *netguard.Proxy.
type guarded interface {
	DialContext(ctx context.Context, network, address string) (net.Conn, error)
}

// Dialer dials through the guard, and reports its refusals as EndpointNotAllowed.
func Dialer(guard guarded) providers.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := guard.DialContext(ctx, network, address)
		if errors.Is(err, netguard.ErrNotAllowed) {
			return nil, &providers.Error{Fault: providers.EndpointNotAllowed, Err: err}
		}
		return conn, err
	}
}

// Open connects at once and waits for the result, for a program that runs one
// command. The caller closes the Conn. A failure is a *problem.Problem.
func Open(ctx context.Context, open providers.Opener, credentials providers.Credentials, options providers.Options) (*Conn, error) {
	session, err := open(ctx, credentials, options)
	if err != nil {
		return nil, explain(credentials.Server, err)
	}
	return &Conn{Session: session, Address: credentials.Server}, nil
}

// explain gives the problem in an error of the connection to target.
func explain(target string, err error) *problem.Problem {
	if errors.Is(err, errNotTried) {
		return problem.New(api.ReasonUnreachable, "Cannot connect to %s: %v. Its turn comes within minutes.", target, err)
	}
	if providers.FaultOf(err) == "" {
		err = &providers.Error{Fault: providers.Unreachable, Err: err}
	}
	return problem.From(fmt.Errorf("Cannot connect to %s: %w", target, err))
}

// ReadSecret reads and parses a provider Secret. It fails with the
// *problem.Problem SecretNotFound or InvalidSecret, or with the reader's error.
func ReadSecret(ctx context.Context, reader client.Reader, key types.NamespacedName) (providers.Credentials, error) {
	content, err := readContent(ctx, reader, key)
	switch {
	case err != nil:
		return providers.Credentials{}, err
	case content.fault != nil:
		return providers.Credentials{}, content.fault
	}
	return content.credentials, nil
}

// content is what one version of a Secret amounts to: credentials, or a fault.
type content struct {
	version     string
	credentials providers.Credentials
	fault       *problem.Problem
}

func readContent(ctx context.Context, reader client.Reader, key types.NamespacedName) (content, error) {
	var secret core.Secret
	switch err := reader.Get(ctx, key, &secret); {
	case apierrors.IsNotFound(err):
		return content{fault: problem.New(api.ReasonSecretNotFound,
			"Secret %q does not exist in namespace %q. Create it, with vCenter's address and credentials.", key.Name, key.Namespace)}, nil
	case err != nil:
		return content{}, err
	}
	credentials, err := ParseSecret(secret.Data)
	if err != nil {
		return content{version: secret.ResourceVersion, fault: problem.New(api.ReasonInvalidSecret,
			"Secret %q in namespace %q cannot be used: %v. Correct the Secret; nothing else is needed.", key.Name, key.Namespace, err)}, nil
	}
	return content{version: secret.ResourceVersion, credentials: credentials}, nil
}

func (c content) same(other content) bool {
	if c.fault != nil && other.fault != nil {
		return c.fault.Message == other.fault.Message
	}
	return c.fault == other.fault && c.credentials == other.credentials
}
