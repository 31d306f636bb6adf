package netguard

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"time"
)

const (
	// lookupTimeout is short because a network that needs a proxy often leaves outside names unanswered.
	lookupTimeout = 2 * time.Second
	maxProxyReply = 64 << 10
)

// numericName matches the old ways to write an IPv4 address, such as 0x7f000001 or 127.1, which a proxy may understand.
var numericName = regexp.MustCompile(`(^|\.)(0x[0-9a-f]*|[0-9]+)$`)

// ProxyError says that the proxy, and not the target, is at fault.
type ProxyError struct {
	// Status is the proxy's answer to CONNECT, or 0 if it gave none.
	Status int
	Err    error
}

func (e *ProxyError) Error() string {
	if e.Status != 0 {
		return fmt.Sprintf("the proxy answered HTTP %d", e.Status)
	}
	return fmt.Sprintf("the proxy gave no answer: %v", e.Err)
}

func (e *ProxyError) Unwrap() error { return e.Err }

// Proxy dials through an HTTP proxy's CONNECT. The guard judges the target; the proxy itself is the operator's choice, and is not judged.
type Proxy struct {
	guard *Guard
	url   *url.URL
	// direct lists the targets that are dialled without the proxy.
	direct *Guard
	lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// Through makes a Proxy. direct has entries as for New, which are compared with a target as it is written, without a look-up.
func (g *Guard) Through(proxyURL string, direct []string) (*Proxy, error) {
	u, err := url.Parse(proxyURL)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		// The address is not quoted, as it may hold a password.
		return nil, errors.New("the proxy must be a URL such as http://proxy.example.com:3128")
	}
	exceptions, err := New(direct)
	if err != nil {
		return nil, err
	}
	return &Proxy{guard: g, url: u, direct: exceptions, lookup: net.DefaultResolver.LookupNetIP}, nil
}

// DialContext is Guard.DialContext, through the proxy. It may also fail with a *ProxyError.
func (p *Proxy) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := p.guard.precheck(network, address)
	if err != nil {
		return nil, err
	}
	literal, _ := netip.ParseAddr(host) // no range contains the zero value that a name gives
	if len(p.direct.rules) > 0 && p.direct.allows(host, port, func(r netip.Prefix) bool { return r.Contains(literal.Unmap()) }) {
		return p.guard.DialContext(ctx, network, address)
	}
	target, err := p.target(ctx, host, port)
	if err != nil {
		return nil, err
	}
	return p.tunnel(ctx, net.JoinHostPort(target, strconv.Itoa(int(port))))
}

// target gives the host to ask the proxy for. The proxy resolves a name where we cannot see, so it is given
// one only if the list allows that name wherever it leads. A name that a range allows goes as the address that was checked.
func (p *Proxy) target(ctx context.Context, host string, port uint16) (string, error) {
	if literal, err := netip.ParseAddr(host); err == nil {
		return literal.WithZone("").String(), p.guard.check(host, netip.AddrPortFrom(literal, port))
	}
	if name := cleanName(host); !hostName.MatchString(name) || numericName.MatchString(name) {
		return "", fmt.Errorf("%w: %q is neither a host name nor an IP address", ErrNotAllowed, host)
	}
	allowedByName := p.guard.allows(host, port, func(netip.Prefix) bool { return false })
	if allowedByName && len(p.guard.rules) > 0 {
		return host, nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	resolved, _ := p.lookup(ctx, "ip", host) // a name that only the proxy can resolve gives none
	for _, addr := range resolved {
		if err := p.guard.check(host, netip.AddrPortFrom(addr, port)); err != nil {
			return "", err
		}
	}
	switch {
	case allowedByName:
		return host, nil
	case len(resolved) == 0:
		return "", notListed(net.JoinHostPort(host, strconv.Itoa(int(port))))
	}
	return resolved[0].Unmap().String(), nil
}

func (p *Proxy) tunnel(ctx context.Context, target string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	dial := (&net.Dialer{}).DialContext
	if p.url.Scheme == "https" {
		dial = (&tls.Dialer{}).DialContext
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(p.url.Hostname(), cmp.Or(p.url.Port(), p.url.Scheme)))
	if err != nil {
		return nil, &ProxyError{Err: err}
	}
	stopWatching := context.AfterFunc(ctx, func() { _ = conn.Close() })
	status, err := p.connect(conn, target)
	if !stopWatching() {
		err = ctx.Err()
	}
	if err != nil || status != http.StatusOK {
		_ = conn.Close()
		return nil, &ProxyError{Status: status, Err: err}
	}
	return conn, nil
}

// connect may drop its read buffer, because in TLS, HTTP and PostgreSQL the server says nothing until the client has.
func (p *Proxy) connect(conn net.Conn, target string) (status int, err error) {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target, Header: http.Header{}}
	if user := p.url.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return 0, err
	}
	reply, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxProxyReply)), request) //nolint:bodyclose // it is the tunnel
	if err != nil {
		return 0, err
	}
	return reply.StatusCode, nil
}
