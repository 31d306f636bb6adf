package cli

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/netguard"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

type login struct {
	conn *connect.Conn
	err  error
}

// Session logs in with a Secret of Objects. It fails with a *problem.Problem, or with the cluster's error.
func (e *Env) Session(ctx context.Context, secret client.ObjectKey) (*connect.Conn, error) {
	credentials, err := connect.ReadSecret(ctx, e.Objects, secret)
	if err != nil {
		return nil, err
	}
	conn, err := e.Login(ctx, credentials)
	if failure := problem.From(err); failure != nil {
		return nil, failure
	}
	return conn, err
}

// Login opens a read-only session, which lasts until Close. Each credential is tried
// once, however many Pools use it: vCenter locks accounts.
func (e *Env) Login(ctx context.Context, credentials providers.Credentials) (*connect.Conn, error) {
	if known, ok := e.logins[credentials]; ok {
		return known.conn, known.err
	}
	// Someone else may have written the Secret, so its address gets the operator's guard.
	guard, err := netguard.New(nil)
	if err != nil {
		return nil, err
	}
	e.Err.Progress("Reading the inventory of %s", credentials.Server)
	defer e.Err.Done()
	session, err := e.open(ctx, credentials, providers.Options{Dial: connect.Dialer(guard), ReadOnly: true})
	result := login{err: err}
	if err == nil {
		result.conn = &connect.Conn{Session: session, Address: credentials.Server}
	}
	e.logins[credentials] = result
	return result.conn, err
}

// Close logs out, also after an interrupt.
func (e *Env) Close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	for credentials, l := range e.logins {
		if l.err != nil {
			continue
		}
		if err := l.conn.Close(ctx); err != nil {
			e.Warnf("could not log out of %s: %v", credentials.Server, err)
		}
	}
}
