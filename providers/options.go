package providers

import (
	"context"
	"net"
	"time"
)

// Credentials say where and how to log in. Equal values can share a Session.
type Credentials struct {
	// Server is host:port.
	Server         string
	User, Password string
	// CA is PEM, and replaces the system's roots. Thumbprint pins the certificate, by
	// SHA-256 or SHA-1 in upper-case pairs joined by colons. Each that is set must hold.
	CA, Thumbprint string
	// Insecure accepts any certificate, unless CA or Thumbprint is set.
	Insecure bool
	// Timeout is the deadline of each call. Zero means a minute.
	Timeout time.Duration
}

// String keeps the password out of anything that prints a Credentials.
func (c Credentials) String() string { return c.Server }

// GoString does the same for %#v.
func (c Credentials) GoString() string { return c.String() }

// DialFunc opens a TCP connection.
type DialFunc func(ctx context.Context, network, address string) (net.Conn, error)

// Limiter caps requests in flight. A *semaphore.Weighted is one.
type Limiter interface {
	Acquire(ctx context.Context, n int64) error
	Release(n int64)
}

// Options are a Session's surroundings. Only Dial is required.
type Options struct {
	// Dial makes every connection. No proxy setting applies.
	Dial DialFunc
	// Limiter is held for each request but the watch's long poll. Waiting for it
	// counts toward the deadline, and a call that never got it has a known outcome.
	Limiter Limiter
	// GuardLogin wraps each login, the first and every renewal, and may refuse to run it.
	GuardLogin func(ctx context.Context, login func() error) error
	// GuardTagLogin, if set, takes its place for the logins to the tagging service, which can reject a password that works elsewhere.
	GuardTagLogin func(ctx context.Context, login func() error) error
	// Poll is the interval of the tag and permission polls. Zero means a minute.
	Poll time.Duration
	// ReadOnly makes every write fail with PermissionDenied, unsent.
	ReadOnly bool
	// OnChange is told of each change once the Session shows it, our own writes included,
	// but not of the first load. It is called with no lock held, and must not block.
	OnChange func(Change)
	// OnRequest is told of each request. The method is the API's name for it, and holds no id.
	OnRequest func(method string, took time.Duration, err error)
	// OnTask is told how each turn of a Task ended, as no caller is there to be told. It must not block.
	OnTask func(Task, error)
}

// Task is work that a Session does of its own accord.
type Task string

// The tasks.
const (
	// TaskWatch fails each time that the watch breaks, and succeeds each time that it has loaded the inventory again.
	TaskWatch Task = "watch"
	// TaskUnreadable reads again the objects that vCenter could not describe in full, and fails while there is one.
	TaskUnreadable  Task = "unreadable"
	TaskTags        Task = "tags"
	TaskPermissions Task = "permissions"
	TaskKeepAlive   Task = "keepalive"
)

// Change is news from vCenter.
type Change struct {
	// Before and After are one pool, as it was and as it is. Before is nil for a new pool,
	// and After for one that is gone. They are equal when its tags or permissions changed.
	Before, After *Pool
	// All, set in place of the above, says that anything may have changed: Health, a cluster
	// (its tags too), a folder, or the definition of an attribute, a tag or a role.
	All bool
	// Folder, set in place of the above, is a VM folder that came or went, or whose path or permissions changed.
	// Only a caller that has used Folders gets such a Change.
	Folder ID
}
