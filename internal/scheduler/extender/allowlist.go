package extender

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// allowlist is --allowed-extenders. A rule with no scheme or port stands for any.
type allowlist []*url.URL

func parseAllowlist(entries []string) (allowlist, error) {
	var list allowlist
	for _, entry := range entries {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		text := entry
		if !strings.Contains(entry, "://") {
			text = "//" + entry
		}
		rule, err := url.Parse(text)
		if err != nil || strings.Trim(rule.Hostname(), "*.") == "" || strings.Contains(strings.TrimPrefix(rule.Host, "*."), "*") ||
			rule.User != nil || strings.ContainsAny(entry, "?#") || (rule.Scheme == "" && rule.Path != "") ||
			(rule.Scheme != "" && defaultPorts[rule.Scheme] == "") {
			return nil, fmt.Errorf("--allowed-extenders entry %q: write a URL such as https://extender.example.com/scheduler, or a host, "+
				"host:port or *.suffix", entry)
		}
		list = append(list, rule)
	}
	return list, nil
}

var defaultPorts = map[string]string{"http": "80", "https": "443"}

func (l allowlist) allows(rawURL string) bool {
	u, err := url.Parse(rawURL)
	return err == nil && slices.ContainsFunc(l, func(rule *url.URL) bool {
		host, want := hostOf(u), hostOf(rule)
		suffix, wild := strings.CutPrefix(want, "*")
		// The zone of an IPv6 address may end in anything.
		return (host == want || (wild && strings.HasSuffix(host, suffix) && !strings.Contains(host, ":"))) &&
			(rule.Scheme == "" || rule.Scheme == u.Scheme) &&
			(portOf(rule) == "" || portOf(rule) == portOf(u)) &&
			strings.HasPrefix(u.Path+"/", strings.TrimRight(rule.Path, "/")+"/")
	})
}

func hostOf(u *url.URL) string { return strings.TrimSuffix(strings.ToLower(u.Hostname()), ".") }

func portOf(u *url.URL) string { return cmp.Or(u.Port(), defaultPorts[u.Scheme]) }
