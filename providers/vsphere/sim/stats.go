package sim

import (
	"slices"
	"strings"
	"time"

	"github.com/vmware/govmomi/vim25/types"
)

// Call is one request, SOAP or REST.
type Call struct {
	// Method is the SOAP method. For REST it is the name of govmomi's method, such
	// as AttachTag, or one of RESTLogin, RESTLogout and RESTSession.
	Method string
	// Account made the call, or tried to log in. It is empty without a login.
	Account string
	// Target is what the call acts on: the parent of a create, the pool that is
	// moved, the entity that gets an attribute, tag or permission, else the receiver.
	Target Ref
	// Body is the SOAP request, such as *types.CreateResourcePool, or a *RESTBody.
	Body types.AnyType
	// Failed says, in Writes and for Fault.After, that the call was refused.
	Failed bool
}

// IsWrite reports whether the call can change something that outlives its session.
func (c Call) IsWrite() bool {
	if strings.HasSuffix(c.Method, "View") || strings.HasSuffix(c.Method, "Collector") || strings.HasSuffix(c.Method, "Filter") {
		return false
	}
	return !slices.ContainsFunc(readPrefixes, func(p string) bool { return strings.HasPrefix(c.Method, p) })
}

var readPrefixes = []string{
	"Retrieve", "ContinueRetrieve", "CancelRetrieve", "Fetch", "Find", "Query", "Read", "Has", "Get", "List",
	"WaitFor", "CancelWaitFor", "CheckFor", "CreateCollectorFor", "Refresh",
	"Login", "Logout", "Session", "CurrentTime", "REST", "PbmRetrieve",
}

// Stats counts since the start or ResetStats. The open things are as of now.
type Stats struct {
	// Requests counts by Call.Method, whatever the outcome.
	Requests map[string]int
	// Logins and RESTLogins succeeded. FailedLogins is for both protocols.
	Logins, RESTLogins, FailedLogins int
	// Sessions, RESTSessions, Views and Collectors are open. A session's default collector is not counted.
	Sessions, RESTSessions, Views, Collectors int
	// MaxInFlight is the most requests served at once, without waits for updates.
	// For several accounts it is the highest of them; for none, the whole server's.
	MaxInFlight int
}

// Total is the number of requests.
func (s Stats) Total() (n int) {
	for _, count := range s.Requests {
		n += count
	}
	return n
}

type traffic struct {
	accounts map[string]*counters
	flight   gauge
	writes   []Call
}

type counters struct {
	requests                         map[string]int
	logins, restLogins, failedLogins int
	flight                           gauge
}

type gauge struct{ now, peak int }

func (g *gauge) add(n int) {
	g.now += n
	g.peak = max(g.peak, g.now)
}

func (t *traffic) of(account string) *counters {
	if t.accounts == nil {
		t.accounts = map[string]*counters{}
	}
	if t.accounts[account] == nil {
		t.accounts[account] = &counters{requests: map[string]int{}}
	}
	return t.accounts[account]
}

func (t *traffic) fly(call Call, n int) {
	if !strings.HasPrefix(call.Method, "WaitFor") {
		t.flight.add(n)
		t.of(call.Account).flight.add(n)
	}
}

// among reports whether an account is one of those named, or none is named.
func among(accounts []string, name string) bool {
	return len(accounts) == 0 || slices.ContainsFunc(accounts, func(a string) bool { return strings.EqualFold(a, name) })
}

// Stats sums up these accounts, or all traffic if none is named.
func (v *VCenter) Stats(accounts ...string) Stats {
	v.mu.Lock()
	defer v.mu.Unlock()
	stats := Stats{Requests: map[string]int{}}
	if len(accounts) == 0 {
		stats.MaxInFlight = v.traffic.flight.peak
	}
	for name, c := range v.traffic.accounts {
		if !among(accounts, name) {
			continue
		}
		for method, n := range c.requests {
			stats.Requests[method] += n
		}
		stats.Logins += c.logins
		stats.RESTLogins += c.restLogins
		stats.FailedLogins += c.failedLogins
		stats.MaxInFlight = max(stats.MaxInFlight, c.flight.peak)
	}
	for _, s := range v.sessions {
		if among(accounts, s.account.name) {
			stats.Sessions++
			stats.Views += len(s.views)
			stats.Collectors += len(s.collectors) - 1
		}
	}
	for _, a := range v.restLogins {
		if among(accounts, a.name) {
			stats.RESTSessions++
		}
	}
	return stats
}

// Writes lists the writes of these accounts, or of all, in the order that they ended.
// One that was refused, or stopped by a Fault, is there too and is marked Failed.
func (v *VCenter) Writes(accounts ...string) []Call {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(v.traffic.writes), func(c Call) bool { return !among(accounts, c.Account) })
}

// ResetStats zeroes the counts and empties the log of writes.
func (v *VCenter) ResetStats() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.traffic.writes = nil
	v.traffic.flight.peak = v.traffic.flight.now
	for _, c := range v.traffic.accounts {
		*c = counters{requests: map[string]int{}, flight: gauge{c.flight.now, c.flight.now}}
	}
}

// SetLatency delays every request by d, half on its way in and half on its way out.
func (v *VCenter) SetLatency(d time.Duration) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.latency = d
}
