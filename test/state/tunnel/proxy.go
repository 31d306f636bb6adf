// Package tunnel is an HTTP proxy for tests. It answers CONNECT for the targets that it is given, and reaches nothing else.
package tunnel

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
)

// Proxy listens on loopback. Close it when done.
type Proxy struct {
	*httptest.Server

	mu       sync.Mutex
	routes   map[string]string
	requests []Request
}

// Request is what the proxy was asked.
type Request struct {
	Target, Authorization string
	Refused               bool
}

// Start makes a proxy that refuses everything until it has routes.
func Start() *Proxy {
	p := &Proxy{routes: map[string]string{}}
	p.Server = httptest.NewServer(http.HandlerFunc(p.serve))
	return p
}

// Route leads a target's host:port to a server of the test's own.
func (p *Proxy) Route(target, to string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.routes[target] = to
}

// Requests lists all so far.
func (p *Proxy) Requests() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return append([]Request(nil), p.requests...)
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	to := p.routes[r.Host]
	refused := to == "" || r.Method != http.MethodConnect
	p.requests = append(p.requests, Request{Target: r.Host, Authorization: r.Header.Get("Proxy-Authorization"), Refused: refused})
	p.mu.Unlock()
	if refused {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	server, err := net.Dial("tcp", to)
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	defer server.Close()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	_, _ = io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n")
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}
