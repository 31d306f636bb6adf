package connect

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// Config is what a Manager works with.
type Config struct {
	Open providers.Opener
	Dial providers.DialFunc
	// Cache answers for the metadata of Secrets, and API for their data.
	Cache, API client.Reader
	// Concurrency caps the requests in flight to one server.
	Concurrency int
	// Poll and ReadOnly are those of providers.Options.
	Poll     time.Duration
	ReadOnly bool
	Log      logr.Logger
	// LastWorked, if set, lists the Secrets that worked before the program started. They log in first.
	LastWorked func(context.Context) (map[types.NamespacedName]bool, error)
}

// User is an object that needs a connection.
type User struct {
	Kind string
	types.NamespacedName
}

// Manager shares connections among users.
//
// A user keeps the Conn that Get gave it open until its next Get or its Release, so a rotation
// never cuts a reconcile short. In return, a user that is woken must call one of the two.
type Manager struct {
	config Config
	// ctx ends what is still going on when Close runs out of time.
	ctx    context.Context
	cancel context.CancelFunc
	work   sync.WaitGroup

	headStart *headStart

	// mu is never held during I/O, nor while a listener runs.
	mu          sync.Mutex
	closed      bool
	users       map[User]*use
	secrets     map[types.NamespacedName]*secret
	connections map[providers.Credentials]*connection
	servers     map[string]*server
	wakers      map[string][]func(types.NamespacedName)
	listeners   []func(*Conn, providers.Change)
}

// use is one user's Secret, and the connection that it was last given.
type use struct {
	secret *secret
	inUse  *connection
}

// secret is a Secret that has users.
type secret struct {
	key   types.NamespacedName
	users map[User]struct{}

	// reading lets one read of the Secret serve all the users who wait for it. It guards the next two fields.
	reading sync.Mutex
	read    bool
	// cached is the version that the cache showed when the Secret was last read. The read goes past the cache,
	// so content may be newer, and seeing either version again calls for no new read.
	cached string

	// content is written under both locks.
	content content
	// current is the connection for content. While it opens, previous may stand in.
	current, previous *connection
}

// NewManager makes a Manager. Tell it of Secrets through SecretChanged, and Close it.
func NewManager(config Config) *Manager {
	ctx, cancel := context.WithCancel(context.Background())
	return &Manager{
		config: config, ctx: ctx, cancel: cancel, headStart: newHeadStart(),
		users:       map[User]*use{},
		secrets:     map[types.NamespacedName]*secret{},
		connections: map[providers.Credentials]*connection{},
		servers:     map[string]*server{},
		wakers:      map[string][]func(types.NamespacedName){},
	}
}

// OnWake has wake called for each user of that kind whose Get may now answer differently. It must not block.
func (m *Manager) OnWake(kind string, wake func(types.NamespacedName)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.wakers[kind] = append(m.wakers[kind], wake)
}

// OnChange has listen called with each change of each connection. It must not block.
func (m *Manager) OnChange(listen func(*Conn, providers.Change)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.listeners = append(m.listeners, listen)
}

// Get gives the connection for a Secret, and never waits for vCenter. It fails with a
// *problem.Problem, after which the user is woken when that may have changed, or with an error of Kubernetes.
func (m *Manager) Get(ctx context.Context, user User, key types.NamespacedName) (*Conn, error) {
	m.findLastWorked(ctx)
	s := m.join(user, key)
	if err := m.refresh(ctx, s, false); err != nil {
		return nil, fmt.Errorf("read Secret %s: %w", key, err)
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	c, err := s.answer()
	if u := m.users[user]; u != nil {
		m.setInUse(u, c)
	}
	if err != nil {
		return nil, err
	}
	return c.conn, nil
}

// Peek gives the Conn that the user's last Get gave, or nil. It is for polls on a user's behalf.
func (m *Manager) Peek(user User) *Conn {
	m.mu.Lock()
	defer m.mu.Unlock()
	if u := m.users[user]; u != nil && u.inUse != nil {
		return u.inUse.conn
	}
	return nil
}

// Latest gives the Conn for the user's Secret as it was last read, if that is open, even if the user has yet to Get it.
func (m *Manager) Latest(user User) *Conn {
	m.mu.Lock()
	defer m.mu.Unlock()
	if u := m.users[user]; u != nil && u.secret.current != nil {
		return u.secret.current.conn
	}
	return nil
}

// Release says that the user needs no connection any more.
func (m *Manager) Release(user User) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.leave(user)
}

// SecretChanged reports that a Secret was made, changed or deleted. It does not block.
// Users are woken only if the credentials differ, so a new label or finalizer costs one read.
func (m *Manager) SecretChanged(key types.NamespacedName, deleted bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := m.secrets[key]
	if s == nil || m.closed {
		return
	}
	m.work.Go(func() {
		if m.refresh(m.ctx, s, deleted) != nil {
			// Their own Get will report the error, and be retried.
			m.update(func() []*secret { return []*secret{s} })
		}
	})
}

// Close logs out of everything, and returns when that is done or ctx is.
func (m *Manager) Close(ctx context.Context) {
	defer m.cancel()
	defer context.AfterFunc(ctx, m.cancel)()
	m.mu.Lock()
	m.closed = true
	for _, c := range m.connections {
		m.retire(c)
	}
	m.mu.Unlock()
	m.work.Wait()
}

func (m *Manager) join(user User, key types.NamespacedName) *secret {
	m.mu.Lock()
	defer m.mu.Unlock()
	if u := m.users[user]; u != nil && u.secret.key == key {
		return u.secret
	}
	// Nothing of the old Secret may stand in for the new one: the two can carry different rights.
	m.leave(user)
	s := m.secrets[key]
	if s == nil {
		s = &secret{key: key, users: map[User]struct{}{}}
		m.secrets[key] = s
	}
	s.users[user] = struct{}{}
	m.users[user] = &use{secret: s}
	return s
}

func (m *Manager) leave(user User) {
	u := m.users[user]
	if u == nil {
		return
	}
	delete(m.users, user)
	delete(u.secret.users, user)
	m.setInUse(u, nil)
	if len(u.secret.users) == 0 {
		delete(m.secrets, u.secret.key)
		m.point(u.secret, nil, nil)
	}
}

// refresh reads a Secret's data, if the cache shows a version that has not been read.
func (m *Manager) refresh(ctx context.Context, s *secret, force bool) error {
	s.reading.Lock()
	defer s.reading.Unlock()
	meta := &metav1.PartialObjectMetadata{}
	meta.SetGroupVersionKind(core.SchemeGroupVersion.WithKind("Secret"))
	if err := m.config.Cache.Get(ctx, s.key, meta); client.IgnoreNotFound(err) != nil {
		return err
	}
	alreadyRead := s.read && (meta.ResourceVersion == s.cached || meta.ResourceVersion == s.content.version)
	if alreadyRead && !force {
		s.cached = meta.ResourceVersion
		return nil
	}
	fresh, err := readContent(ctx, m.config.API, s.key)
	if err != nil {
		return err
	}
	first := !s.read
	s.read, s.cached = true, meta.ResourceVersion

	m.update(func() []*secret {
		changed := !s.content.same(fresh)
		s.content = fresh
		if !changed || len(s.users) == 0 {
			return nil
		}
		m.follow(s)
		m.noteRead(s, !first)
		if first {
			return nil // Its users are all waiting in Get.
		}
		return []*secret{s}
	})
	return nil
}

// follow points a Secret at the connection for its new content.
func (m *Manager) follow(s *secret) {
	if s.content.fault != nil || m.closed {
		m.point(s, nil, nil)
		return
	}
	next, serving := m.connectionFor(s.content.credentials), s.serving()
	rotation := serving != nil && next.opening() && serving.server == next.server && serving.brake == next.brake
	if !rotation {
		serving = nil
	}
	m.point(s, next, serving)
}

// serving is the open connection that the Secret's users get, if there is one.
func (s *secret) serving() *connection {
	if s.current != nil && s.current.conn != nil {
		return s.current
	}
	return s.previous
}

func (s *secret) answer() (*connection, error) {
	if s.content.fault != nil {
		return nil, s.content.fault
	}
	if s.previous != nil && s.previous.failure() == nil {
		return s.previous, nil
	}
	if s.current != nil {
		if err := s.current.failure(); err != nil {
			return nil, explain(fmt.Sprintf("%s with Secret %q in namespace %q", s.current.server.address, s.key.Name, s.key.Namespace),
				err)
		}
		if s.current.conn != nil {
			return s.current, nil
		}
	}
	return nil, problem.New(api.ReasonConnecting, "Connecting to vCenter %s.", s.content.credentials.Server)
}

// update runs change under the lock, and then wakes the users of the Secrets that it returns.
func (m *Manager) update(change func() []*secret) {
	var wakes []func()
	m.mu.Lock()
	for _, s := range change() {
		for user := range s.users {
			for _, wake := range m.wakers[user.Kind] {
				wakes = append(wakes, func() { wake(user.NamespacedName) })
			}
		}
	}
	m.mu.Unlock()
	for _, wake := range wakes {
		wake()
	}
}
