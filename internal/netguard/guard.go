// Package netguard is the dialer for addresses that tenants choose. It judges
// the address that a socket is about to connect to, so neither a DNS answer nor
// a redirect can lead it somewhere else.
package netguard

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"time"
)

const dialTimeout = 30 * time.Second

// ErrNotAllowed is in every refusal of a Guard.
var ErrNotAllowed = errors.New("endpoint is not allowed")

var (
	// forbidden is refused whatever the list says.
	forbidden = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),
		netip.MustParsePrefix("::/128"),
		netip.MustParsePrefix("169.254.0.0/16"),
		netip.MustParsePrefix("fe80::/10"),
		// Metadata services outside the link-local ranges.
		netip.MustParsePrefix("100.100.100.200/32"), // Alibaba Cloud
		netip.MustParsePrefix("168.63.129.16/32"),   // Azure
		netip.MustParsePrefix("192.0.0.192/32"),     // Oracle Cloud
		netip.MustParsePrefix("fd00:ec2::/64"),      // AWS
		netip.MustParsePrefix("fd20:ce::254/128"),   // Google Cloud
	}
	// nat64 addresses end in the IPv4 address that a gateway forwards them to.
	nat64 = netip.MustParsePrefix("64:ff9b::/96")
)

// Guard dials only what its list allows.
type Guard struct{ rules []rule }

// New makes a Guard. An entry is a host name, "*.suffix", an IP address or a CIDR, each
// with an optional ":port". Blank entries are skipped. An empty list allows every address
// but the link-local, unspecified and cloud metadata ones, which no list can allow.
func New(allowed []string) (*Guard, error) {
	g := &Guard{}
	for _, entry := range allowed {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		r, err := parseRule(entry)
		if err != nil {
			return nil, fmt.Errorf("allowed endpoint %q: %w", entry, err)
		}
		g.rules = append(g.rules, r)
	}
	return g, nil
}

// precheck refuses what can be refused without a look-up.
func (g *Guard) precheck(network, address string) (host string, port uint16, err error) {
	if network != "tcp" && network != "tcp4" && network != "tcp6" {
		return "", 0, fmt.Errorf("%w: %q is not TCP", ErrNotAllowed, network)
	}
	host, portText, err := net.SplitHostPort(address)
	if err != nil {
		return "", 0, fmt.Errorf("%w: %q is not host:port", ErrNotAllowed, address)
	}
	if port, err = parsePort(portText); err != nil {
		return "", 0, fmt.Errorf("%w: %q: %w", ErrNotAllowed, address, err)
	}
	// A name that nothing could allow is not even looked up.
	if !g.allows(host, port, func(netip.Prefix) bool { return true }) {
		return "", 0, notListed(address)
	}
	return host, port, nil
}

// DialContext is net.Dialer's, for TCP only.
func (g *Guard) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	host, _, err := g.precheck(network, address)
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: dialTimeout, Control: func(_, resolved string, _ syscall.RawConn) error {
		to, _ := netip.ParseAddrPort(resolved) // check refuses the zero value
		return g.check(host, to)
	}}
	conn, err := dialer.DialContext(ctx, network, address)
	if op, ok := errors.AsType[*net.OpError](err); ok && errors.Is(err, ErrNotAllowed) {
		return nil, op.Err // without the resolved address, which is not the caller's to learn
	}
	return conn, err
}

// check judges one address that host resolved to.
func (g *Guard) check(host string, to netip.AddrPort) error {
	addr := to.Addr().WithZone("").Unmap()
	asked := net.JoinHostPort(host, fmt.Sprint(to.Port()))
	if isForbidden(addr) {
		return fmt.Errorf("%w: %q is a link-local, unspecified or cloud metadata address", ErrNotAllowed, asked)
	}
	if !g.allows(host, to.Port(), func(p netip.Prefix) bool { return p.Contains(addr) }) {
		return notListed(asked)
	}
	return nil
}

func (g *Guard) allows(host string, port uint16, inRange func(netip.Prefix) bool) bool {
	return len(g.rules) == 0 || slices.ContainsFunc(g.rules, func(r rule) bool {
		if r.port != 0 && r.port != port {
			return false
		}
		if r.prefix.IsValid() {
			return inRange(r.prefix)
		}
		return r.matchesName(host)
	})
}

func isForbidden(addr netip.Addr) bool {
	if nat64.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	return !addr.IsValid() || addr.IsLinkLocalMulticast() ||
		slices.ContainsFunc(forbidden, func(p netip.Prefix) bool { return p.Contains(addr) })
}

func notListed(address string) error {
	return fmt.Errorf("%w: %q is not on the operator's list", ErrNotAllowed, address)
}
