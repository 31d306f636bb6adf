package netguard

import (
	"errors"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

// hostName wants a letter in the last label, so that a mistyped IP address is not taken for a name.
var hostName = regexp.MustCompile(`^(\*\.)?([a-z0-9_-]+\.)*[a-z0-9_-]*[a-z][a-z0-9_-]*$`)

// rule is one entry of the list: a name or a prefix. Port 0 stands for any.
type rule struct {
	name   string
	prefix netip.Prefix
	port   uint16
}

func parseRule(entry string) (rule, error) {
	if r, ok := parseHost(entry); ok {
		return r, nil
	}
	host, port, err := net.SplitHostPort(entry)
	r, ok := parseHost(host)
	if err != nil || !ok {
		return rule{}, errors.New("write a host name, *.suffix, an IP address or a CIDR, with an optional :port " +
			"and no scheme or path; with a port, IPv6 goes in brackets")
	}
	r.port, err = parsePort(port)
	return r, err
}

func parseHost(host string) (rule, bool) {
	if name := cleanName(host); hostName.MatchString(name) {
		return rule{name: name}, true
	}
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		host = host[1 : len(host)-1]
	}
	if addr, err := netip.ParseAddr(host); err == nil && addr.Zone() == "" {
		addr = addr.Unmap()
		return rule{prefix: netip.PrefixFrom(addr, addr.BitLen())}, true
	}
	prefix, err := netip.ParsePrefix(host)
	if prefix.Addr().Is4In6() {
		prefix = netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-96)
	}
	return rule{prefix: prefix.Masked()}, err == nil && prefix.IsValid()
}

func parsePort(text string) (uint16, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return 0, errors.New("the port must be a number from 1 to 65535")
	}
	return uint16(port), nil
}

func (r rule) matchesName(host string) bool {
	host = cleanName(host)
	if suffix, wild := strings.CutPrefix(r.name, "*"); wild {
		// Only a name can match: the zone of an IPv6 address may end in anything.
		return hostName.MatchString(host) && strings.HasSuffix(host, suffix)
	}
	return host == r.name
}

func cleanName(name string) string { return strings.TrimSuffix(strings.ToLower(name), ".") }
