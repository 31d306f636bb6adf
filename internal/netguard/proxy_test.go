package netguard

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/test/state/tunnel"
)

func TestWhatTheProxyIsAskedFor(t *testing.T) {
	const refused = ""
	addresses := map[string]string{"inside.example": "192.0.2.1", "outside.example": "198.51.100.1", "metadata.example": "169.254.169.254"}
	for _, c := range []struct{ list, host, want string }{
		{"", "outside.example", "outside.example"},
		{"", "unresolved.example", "unresolved.example"},
		{"", "192.0.2.1", "192.0.2.1"},
		{"", "metadata.example", refused},
		{"", "169.254.169.254", refused},
		{"", "0xa9fea9fe", refused},
		{"", "2852039166", refused},
		{"", "a.example\r\nHost: b", refused},
		{"*.example", "unresolved.example", "unresolved.example"},
		{"*.example", "192.0.2.1", refused},
		{"192.0.2.0/24", "inside.example", "192.0.2.1"},
		{"192.0.2.0/24", "outside.example", refused},
		{"192.0.2.0/24", "unresolved.example", refused},
		{"inside.example:22", "inside.example", refused},
	} {
		p := &Proxy{guard: guard(t, c.list), lookup: func(_ context.Context, _, host string) ([]netip.Addr, error) {
			if addresses[host] == "" {
				return nil, errors.New("no such host")
			}
			return []netip.Addr{netip.MustParseAddr(addresses[host])}, nil
		}}
		target, err := p.target(t.Context(), c.host, 443)
		if c.want == refused {
			NewWithT(t).Expect(err).To(MatchError(ErrNotAllowed), "%v", c)
		} else {
			NewWithT(t).Expect(target, err).To(Equal(c.want), "%v", c)
		}
	}
}

func TestDialingThroughAProxy(t *testing.T) {
	g, proxy := NewWithT(t), tunnel.Start()
	defer proxy.Close()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Host) }))
	defer server.Close()
	proxy.Route("state.invalid:80", server.Listener.Addr().String())
	_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	p, err := guard(t, "state.invalid,closed.invalid,127.0.0.1:"+port).
		Through(strings.Replace(proxy.URL, "//", "//ann:hunter2@", 1), []string{"127.0.0.0/8"})
	g.Expect(err).NotTo(HaveOccurred())
	client := &http.Client{Transport: &http.Transport{DialContext: p.DialContext, DisableKeepAlives: true}}
	get := func(url string) error {
		reply, err := client.Get(url)
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		g.Expect(io.ReadAll(reply.Body)).To(BeEquivalentTo(strings.TrimPrefix(url, "http://")))
		return nil
	}

	g.Expect(get("http://state.invalid")).To(Succeed())
	g.Expect(get(server.URL)).To(Succeed())
	g.Expect(get("http://unlisted.invalid")).To(MatchError(ErrNotAllowed))
	g.Expect(proxy.Requests()).To(Equal([]tunnel.Request{{Target: "state.invalid:80", Authorization: "Basic YW5uOmh1bnRlcjI="}}))
	g.Expect(get("http://closed.invalid")).To(MatchError(ContainSubstring("the proxy answered HTTP 403")))

	_, err = guard(t, "").Through("ann:hunter2@proxy", nil)
	g.Expect(err).To(MatchError(And(ContainSubstring("must be a URL"), Not(ContainSubstring("hunter2")))))
}
