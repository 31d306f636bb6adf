// Package sim is a vCenter for tests. It follows VMware's documentation and
// knows nothing of the code that is tested against it.
//
// The inventory lives in govmomi's vcsim, which also answers every call that
// has nothing to do with pools. This package serves the rest itself, because
// vcsim is wrong or silent there: pools and their admission rules, logins and
// privileges, the property collector, custom attributes, tags and permissions.
// One lock covers it all, so each call is atomic.
//
// The exported methods act as an administrator that nobody sees: they are not
// counted, logged, delayed or failed, but watchers are notified of what they do.
//
// It does not enforce vSphere's maximums, or time out idle logins.
package sim

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
)

// Ref names a managed object.
type Ref = types.ManagedObjectReference

// PoolRef is the reference of the resource pool with this id.
func PoolRef(id string) Ref { return Ref{Type: "ResourcePool", Value: id} }

// VCenter is a running simulator. Its methods are safe for concurrent use.
type VCenter struct {
	options     Options
	content     types.ServiceContent
	certificate tls.Certificate
	address     string
	server      *http.Server
	closed      chan struct{}
	closeOnce   sync.Once
	running     sync.WaitGroup // the listener, its connections, and calls that outlive theirs

	mu          sync.Mutex
	model       *simulator.Model
	objects     *simulator.Registry
	observer    *observer
	datacenter  *simulator.Datacenter // of a dump, the first
	gaps        []string
	pools       map[Ref]*pool
	vms         map[Ref]*pool // the pool that each VM is in
	accounts    map[string]*account
	sessions    map[string]*session
	restLogins  map[string]*account
	principals  map[principal]string // to the directory's own spelling
	permissions map[Ref][]types.Permission
	directory   directory
	quirks      quirks
	tagging     tagging
	events      eventLog
	capacities  capacities
	histories   histories
	injections  []*Injection
	defects     Defects
	traffic     traffic
	latency     time.Duration
	down        bool
	restarts    int
	connections map[net.Conn]struct{}
	serial      int32
}

// Start builds the inventory and serves it over HTTPS.
func Start(o Options) (*VCenter, error) {
	o = o.withDefaults()
	var recorded *dump
	if o.From != "" {
		var err error
		if recorded, err = readDump(o.From); err != nil {
			return nil, err
		}
		about := recorded.content.About
		o.ESXi, o.InstanceUUID = about.ApiType == "HostAgent", cmp.Or(about.InstanceUuid, o.InstanceUUID)
	}
	v := &VCenter{
		options:     o,
		closed:      make(chan struct{}),
		pools:       map[Ref]*pool{},
		vms:         map[Ref]*pool{},
		accounts:    map[string]*account{},
		sessions:    map[string]*session{},
		restLogins:  map[string]*account{},
		principals:  map[principal]string{},
		permissions: map[Ref][]types.Permission{},
		directory:   directory{aliases: map[string]string{}, members: map[principal][]principal{}},
		quirks:      quirks{unreadable: map[edge]types.BaseMethodFault{}},
		tagging:     newTagging(),
		capacities:  newCapacities(),
		histories:   newHistories(),
		connections: map[net.Conn]struct{}{},
		serial:      100,
	}
	for _, builtIn := range simulator.DefaultUserGroup {
		v.addPrincipal(builtIn.Principal, builtIn.Group)
	}
	v.AddAccount(o.User, o.Password)
	if err := v.createModel(recorded); err != nil {
		return nil, fmt.Errorf("start vcsim: %w", err)
	}
	if err := v.buildInventory(recorded); err != nil {
		v.model.Remove()
		return nil, fmt.Errorf("build the inventory: %w", err)
	}
	if err := v.listen(); err != nil {
		v.model.Remove()
		return nil, err
	}
	return v, nil
}

func (v *VCenter) listen() error {
	listener, err := net.Listen("tcp", v.options.Listen)
	if err != nil {
		return err
	}
	v.address = listener.Addr().String()
	if v.certificate, err = selfSigned(listener.Addr().(*net.TCPAddr).IP); err != nil {
		return errors.Join(err, listener.Close())
	}

	mux := http.NewServeMux()
	mux.HandleFunc("POST "+vim25.Path, v.serveSOAP)
	mux.HandleFunc("GET "+vim25.Path+"/vimServiceVersions.xml", v.model.Service.ServiceVersions)
	if !v.options.ESXi {
		mux.HandleFunc(restPrefix, v.serveREST)
		mux.HandleFunc("POST /pbm", v.serveStoragePolicies)
	}
	v.server = &http.Server{
		Handler:           mux,
		ConnState:         v.trackConnection,
		ConnContext:       v.admitConnection,
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(withoutHandshakeErrors{log.Writer()}, "sim: ", log.LstdFlags),
	}
	v.running.Go(func() {
		// Serve only returns once Close has closed the listener.
		_ = v.server.Serve(tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{v.certificate}}))
	})
	return nil
}

func (v *VCenter) trackConnection(conn net.Conn, state http.ConnState) {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch state {
	case http.StateNew:
		v.running.Add(1)
	case http.StateClosed, http.StateHijacked:
		delete(v.connections, conn)
		v.running.Done()
	case http.StateActive, http.StateIdle:
	}
}

// restartsKey finds in a request's context how many restarts came before its connection.
type restartsKey struct{}

// admitConnection stamps a connection and makes it known to SetDown in one step. A restart between the two would
// leave it open with a stale stamp, and every request over it would be refused.
func (v *VCenter) admitConnection(ctx context.Context, conn net.Conn) context.Context {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.connections[conn] = struct{}{}
	if v.down {
		cut(conn)
	}
	return context.WithValue(ctx, restartsKey{}, v.restarts)
}

// cut closes a connection as a failing network does, with no TLS goodbye.
func cut(conn net.Conn) { _ = conn.(*tls.Conn).NetConn().Close() }

// URL is the SOAP endpoint, with the first account's initial credentials.
func (v *VCenter) URL() *url.URL {
	return &url.URL{Scheme: "https", Host: v.address, Path: vim25.Path, User: url.UserPassword(v.options.User, v.options.Password)}
}

// InstanceUUID identifies this vCenter. For ESXi it is the host's hardware UUID.
func (v *VCenter) InstanceUUID() string { return v.options.InstanceUUID }

// Restart ends every login, every connection, and the requests that came over them. The inventory stays.
func (v *VCenter) Restart() {
	v.SetDown(true)
	v.locked(func() { v.restarts++ })
	v.ExpireSessions()
	v.SetDown(false)
}

// SetDown cuts every connection, present and new, until it is called with false.
// Logins survive, as they do when only the network fails.
func (v *VCenter) SetDown(down bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.down = down; down {
		for conn := range v.connections {
			cut(conn)
		}
	}
}

// Close stops the server and waits for its goroutines. Calls that still hang never land.
func (v *VCenter) Close() {
	v.closeOnce.Do(func() {
		close(v.closed)
		_ = v.server.Close()
		v.running.Wait()
		v.model.Remove()
	})
}

// nextSerial numbers ids, keys and versions. Like vCenter's, they repeat between instances.
func (v *VCenter) nextSerial() int32 {
	v.serial++
	return v.serial
}

// asError gives a fault the form that a govmomi client would return.
func asError(fault types.BaseMethodFault) error {
	if fault == nil {
		return nil
	}
	return soap.WrapVimFault(fault)
}

// withoutHandshakeErrors keeps the log free of clients that refuse the certificate, as tests make them do.
type withoutHandshakeErrors struct{ io.Writer }

func (w withoutHandshakeErrors) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte("TLS handshake error")) {
		return len(line), nil
	}
	return w.Writer.Write(line)
}
