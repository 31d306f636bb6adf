package vsphere

import (
	"time"

	"github.com/poolwright/poolwright/providers"
)

// SetKeepAlive changes the interval for sessions that are opened before restore is called.
func SetKeepAlive(interval time.Duration) (restore func()) {
	old := keepAlive
	keepAlive = interval
	return func() { keepAlive = old }
}

// SetEchoPatience changes how long a session shows its own write while the watch says nothing of it.
func SetEchoPatience(s providers.Session, patience time.Duration) {
	inv := s.(*session).inventory
	inv.edit(func() { inv.calls.patience = patience })
}
