package scenarios

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
)

// watchGate can hold back the operator's watch of Pools, which makes its cache stale.
type watchGate struct {
	mu      sync.Mutex
	trigger [][]byte
	closed  bool
	opened  chan struct{}
}

// closeAfter lets through the next event that has all of these texts, and then none until open is called.
func (g *watchGate) closeAfter(texts ...string) (open func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.opened = make(chan struct{})
	for _, text := range texts {
		g.trigger = append(g.trigger, []byte(text))
	}
	open = sync.OnceFunc(func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.trigger, g.closed = nil, false
		close(g.opened)
	})
	DeferCleanup(open)
	return open
}

func (g *watchGate) isClosed() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.closed
}

func (g *watchGate) pass(event []byte) {
	g.mu.Lock()
	closed, opened := g.closed, g.opened
	if !closed && g.trigger != nil {
		g.closed = true
		for _, text := range g.trigger {
			g.closed = g.closed && bytes.Contains(event, text)
		}
	}
	g.mu.Unlock()
	if closed {
		<-opened
	}
}

func (g *watchGate) wrap(next http.RoundTripper) http.RoundTripper { return gatedTransport{g, next} }

type gatedTransport struct {
	gate *watchGate
	next http.RoundTripper
}

func (t gatedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err == nil && request.URL.Query().Get("watch") == "true" && strings.HasSuffix(request.URL.Path, "/pools") {
		response.Body = &gatedBody{Closer: response.Body, gate: t.gate, events: bufio.NewReader(response.Body)}
	}
	return response, err
}

// gatedBody reads a watch, which has one event a line.
type gatedBody struct {
	io.Closer
	gate   *watchGate
	events *bufio.Reader
	unread []byte
}

func (b *gatedBody) Read(into []byte) (n int, err error) {
	if len(b.unread) == 0 {
		if b.unread, err = b.events.ReadBytes('\n'); err != nil {
			return 0, err
		}
		b.gate.pass(b.unread)
	}
	n = copy(into, b.unread)
	b.unread = b.unread[n:]
	return n, nil
}
