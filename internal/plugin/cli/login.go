package cli

import (
	"context"
	"time"

	"github.com/poolwright/poolwright/internal/netguard"
	"github.com/poolwright/poolwright/providers"
)

type login struct {
	session providers.Session
	err     error
}

// Login opens a read-only session, which lasts until Close. Each credential is tried
// once, however many Pools use it: vCenter locks accounts.
func (e *Env) Login(ctx context.Context, credentials providers.Credentials) (providers.Session, error) {
	if known, ok := e.logins[credentials]; ok {
		return known.session, known.err
	}
	// Someone else may have written the Secret, so its address gets the operator's guard.
	guard, err := netguard.New(nil)
	if err != nil {
		return nil, err
	}
	e.Err.Progress("Reading the inventory of %s", credentials.Server)
	defer e.Err.Done()
	session, err := e.open(ctx, credentials, providers.Options{Dial: guard.DialContext, ReadOnly: true})
	e.logins[credentials] = login{session, err}
	return session, err
}

// Close logs out, also after an interrupt.
func (e *Env) Close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	for credentials, l := range e.logins {
		if l.err != nil {
			continue
		}
		if err := l.session.Close(ctx); err != nil {
			e.Warnf("could not log out of %s: %v", credentials.Server, err)
		}
	}
}
