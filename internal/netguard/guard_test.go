package netguard

import (
	"net"
	"net/netip"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func guard(t *testing.T, list string) *Guard {
	t.Helper()
	g, err := New(strings.Split(list, ","))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return g
}

func TestNoListAllowsTheseAddresses(t *testing.T) {
	for _, list := range []string{"", "0.0.0.0/0,::/0,vc.example,169.254.169.254"} {
		for _, to := range []string{
			"169.254.169.254:80", "[::ffff:169.254.169.254]:80", "[64:ff9b::a9fe:a9fe]:80", "[fe80::1]:443",
			"[fe80::1%eth0]:443", "[ff02::1]:443", "0.0.0.0:443", "[::]:443", "[::ffff:0.0.0.0]:443", "[::%lo]:443",
			"100.100.100.200:80", "168.63.129.16:80", "192.0.0.192:80", "[fd00:ec2::254]:80",
			"[fd00:ec2::254%eth0]:80", "[fd20:ce::254]:80",
		} {
			err := guard(t, list).check("vc.example", netip.MustParseAddrPort(to))
			NewWithT(t).Expect(err).To(MatchError(ErrNotAllowed), "%s with list %q", to, list)
		}
		NewWithT(t).Expect(guard(t, list).check("", netip.AddrPort{})).To(MatchError(ErrNotAllowed))
	}
}

func TestTheList(t *testing.T) {
	for _, c := range []struct {
		list, host, to string
		allowed        bool
	}{
		{"", "localhost", "127.0.0.1:443", true},
		{"", "vc.example", "[2001:db8::1]:443", true},
		{" VC.example. ,", "vc.EXAMPLE", "192.0.2.1:443", true},
		{"vc.example", "vc.example.other", "192.0.2.1:443", false},
		{"vc.example:443", "vc.example", "192.0.2.1:443", true},
		{"vc.example:443", "vc.example", "192.0.2.1:22", false},
		{"*.corp.example", "a.b.corp.example.", "192.0.2.1:443", true},
		{"*.corp.example", "corp.example", "192.0.2.1:443", false},
		{"*.corp.example", "notcorp.example", "192.0.2.1:443", false},
		{"*.corp.example", "::1%a.corp.example", "[::1]:443", false},
		{"192.0.2.1", "vc.example", "[::ffff:192.0.2.1]:443", true},
		{"192.0.2.1", "vc.example", "192.0.2.2:443", false},
		{"192.0.2.9/24:443", "vc.example", "192.0.2.200:443", true},
		{"192.0.2.0/24:443", "vc.example", "192.0.2.200:80", false},
		{"::ffff:192.0.2.0/120", "vc.example", "192.0.2.200:80", true},
		{"2001:db8::/32", "vc.example", "[2001:db8::1]:443", true},
		{"[2001:db8::/32]:443", "vc.example", "[2001:db8::1]:80", false},
		{"[2001:db8::1]:443", "vc.example", "[2001:db8::1]:443", true},
		{"[2001:db8::1]", "vc.example", "[2001:db8::1]:80", true},
	} {
		err := guard(t, c.list).check(c.host, netip.MustParseAddrPort(c.to))
		NewWithT(t).Expect(err == nil).To(Equal(c.allowed), "%+v: %v", c, err)
	}
}

func TestABadEntryIsRefusedByName(t *testing.T) {
	for _, entry := range []string{
		"https://vc.example", "vc.example/sdk", "*", "vc.*.example", "vc.example:0", "vc.example:https",
		"vc.example:", "192.0.2.0/33", "192.0.2.256", "192.0.2", "two words", ":443", "fe80::1%eth0",
	} {
		_, err := New([]string{"vc.example", entry})
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(`"`+entry+`"`)), entry)
	}
}

func TestDialingLoopback(t *testing.T) {
	g := NewWithT(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = listener.Close() })
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	address := "localhost:" + port

	for _, list := range []string{"", "localhost", "127.0.0.0/8", "127.0.0.1:" + port} {
		conn, err := guard(t, list).DialContext(t.Context(), "tcp4", address)
		g.Expect(err).NotTo(HaveOccurred(), list)
		g.Expect(conn.Close()).To(Succeed())
	}
	for _, list := range []string{"vc.example", "127.0.0.2", "localhost:1"} {
		_, err := guard(t, list).DialContext(t.Context(), "tcp4", address)
		g.Expect(err).To(MatchError(ErrNotAllowed), list)
		g.Expect(err.Error()).To(And(ContainSubstring(address), Not(ContainSubstring("127.0.0.1"))))
	}
	_, err = guard(t, "").DialContext(t.Context(), "udp", address)
	g.Expect(err).To(MatchError(ErrNotAllowed))
}
