package crash

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/vmware/govmomi/vim25/types"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

// write is one that the operator makes. It is named by what it does, and not by its
// place in line, since two controllers write side by side.
type write struct {
	what string
	nth  int // among those that do the same
}

func (w write) String() string {
	if w.nth == 1 {
		return w.what
	}
	return fmt.Sprintf("%s (#%d)", w.what, w.nth)
}

// mayReportWait says that this write could be a status that reports a wait, as for a parent that the watch has yet to show.
// Timing decides whether a run makes such a write.
func (w write) mayReportWait() bool {
	unfinished := strings.HasSuffix(w.what, ", unbound") || strings.HasSuffix(w.what, ", bound")
	return strings.Contains(w.what, "status of") && (w.nth > 1 || unfinished)
}

// mishap is what happens to one write.
type mishap string

const (
	diesBefore mishap = "dies before"
	diesAfter  mishap = "dies after"
	losesReply mishap = "lives on without the reply to"
	diesDuring mishap = "dies, and is back before vCenter gets to"
)

// verdict is what a fuse does with a request.
type verdict int

const (
	pass verdict = iota
	block
	dropReply
	delay
)

// fuse stands in the way of all that the operator writes for one world, to Kubernetes and to
// vCenter. It blows at one write and then blocks the rest, so the world stays just as a crash
// at that point would leave it. That lets one SIGKILL stand for the crashes of many worlds.
type fuse struct {
	// sending is held by each write to Kubernetes until it is noted, which is after a test can see its effect.
	sending sync.RWMutex

	mu     sync.Mutex
	armed  bool
	at     write
	mishap mishap
	blown  bool
	done   []write
}

func (f *fuse) arm(at write, m mishap) {
	// The last write of the set-up may be visible and not yet noted, and would then count as the operation's.
	f.sending.Lock()
	defer f.sending.Unlock()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.armed, f.at, f.mishap = true, at, m
}

func (f *fuse) disarm() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.armed = false
}

func (f *fuse) hasBlown() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.blown
}

// writes are those that succeeded while the fuse was armed.
func (f *fuse) writes() []write {
	f.sending.Lock()
	defer f.sending.Unlock()
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.done)
}

func (f *fuse) next(what string) write {
	w := write{what, 1}
	for slices.Contains(f.done, w) {
		w.nth++
	}
	return w
}

// judge says what is to become of a write that is about to be sent.
func (f *fuse) judge(what string) verdict {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case !f.armed:
		return pass
	case f.blown && f.mishap != losesReply:
		return block
	case f.blown || f.next(what) != f.at:
		return pass
	}
	return map[mishap]verdict{diesBefore: block, diesAfter: dropReply, losesReply: dropReply, diesDuring: delay}[f.mishap]
}

// settle notes what became of a write. One that the server refused does not count.
func (f *fuse) settle(what string, v verdict, succeeded bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.armed && succeeded {
		f.done = append(f.done, f.next(what))
	}
	f.blown = f.blown || v == block || v == delay || v == dropReply && succeeded
}

// guard puts the fuse in front of a simulator. Releasing what it returns lets a delayed write land.
func (f *fuse) guard(vcenter *sim.VCenter) *sim.Injection {
	inject := func(v verdict, fault sim.Fault) *sim.Injection {
		fault.Account = sim.DefaultUser
		fault.Match = func(c sim.Call) bool { return c.IsWrite() && f.judge(describeCall(c)) == v }
		if v == block || v == delay {
			fault.Before = func(sim.Call) { f.settle("", v, false) }
		} else {
			fault.After = func(c sim.Call) { f.settle(describeCall(c), v, !c.Failed) }
		}
		return vcenter.Inject(fault)
	}
	inject(block, sim.Fault{Hang: true})
	inject(dropReply, sim.Fault{LoseReply: true})
	inject(pass, sim.Fault{})
	return inject(delay, sim.Fault{LandLate: true})
}

func describeCall(c sim.Call) string {
	switch body := c.Body.(type) {
	case *types.AddCustomFieldDef:
		return "vCenter: define " + body.Name
	case *types.UpdateConfig:
		if strings.HasPrefix(body.Name, "moving-") {
			return temporaryName
		}
	case *types.SetField:
		if strings.HasPrefix(body.Value, instance+"/") {
			return "vCenter: mark"
		}
		return fmt.Sprintf("vCenter: SetField %q", body.Value)
	}
	return "vCenter: " + c.Method
}

// fuseBox holds each namespace's fuse, in front of the API server.
type fuseBox struct {
	fuses sync.Map
	next  http.RoundTripper
}

func (b *fuseBox) wrap(next http.RoundTripper) http.RoundTripper {
	b.next = next
	return b
}

var (
	// Events are left out: nothing reads them back.
	objectPath = regexp.MustCompile(`/namespaces/([^/]+)/(pools|secrets)/([^/]+)(/status)?$`)
	errBlown   = errors.New("the fuse has blown")
)

func (b *fuseBox) RoundTrip(r *http.Request) (*http.Response, error) {
	match := objectPath.FindStringSubmatch(r.URL.Path)
	if r.Method == http.MethodGet || match == nil {
		return b.next.RoundTrip(r)
	}
	found, ok := b.fuses.Load(match[1])
	if !ok {
		return b.next.RoundTrip(r)
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	what, err := describeRequest(match[2]+"/"+match[3], match[4] != "", body)
	if err != nil {
		return nil, err
	}

	f := found.(*fuse)
	f.sending.RLock()
	defer f.sending.RUnlock()
	v := f.judge(what)
	if v == block {
		f.settle(what, v, false)
		return nil, errBlown
	}
	response, err := b.next.RoundTrip(r)
	succeeded := err == nil && response.StatusCode == http.StatusOK
	f.settle(what, v, succeeded)
	if v == dropReply && succeeded {
		return nil, errors.Join(errBlown, response.Body.Close())
	}
	return response, err
}

func describeRequest(object string, isStatus bool, body []byte) (string, error) {
	var sent api.Pool // A patch of a Secret's finalizers decodes as well.
	if err := json.Unmarshal(body, &sent); err != nil {
		return "", err
	}
	if !isStatus {
		return fmt.Sprintf("Kubernetes: finalizers of %s to %v", object, sent.Finalizers), nil
	}
	state := "unbound"
	switch status := sent.Status; {
	case status.Intent != nil:
		state = "with an intent"
	case status.Binding != nil && status.Binding.AppliedGeneration == sent.Generation:
		state = "bound and applied"
	case status.Binding != nil:
		state = "bound"
	}
	return fmt.Sprintf("Kubernetes: status of %s, %s", object, state), nil
}
