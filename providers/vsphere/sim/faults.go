package sim

import (
	"slices"
	"sync"

	"github.com/vmware/govmomi/vim25/types"
)

// Fault picks calls and says what goes wrong with them. Of the injected faults
// that pick a call, the oldest applies.
type Fault struct {
	// Method, Account, Target and Match must all agree with the call. Left zero, each agrees with any.
	// Match runs under the simulator's lock, so it must not call the simulator.
	Method  string
	Account string
	Target  Ref
	Match   func(Call) bool
	// Skip lets that many such calls pass first. Times is how many are then hit; 0 is all.
	Skip, Times int

	// Before runs ahead of the call, and After between its work and its reply.
	// Both may call the simulator.
	Before, After func(Call)
	// Fail refuses the call with this fault. REST answers 401 for NotAuthenticated,
	// 403 for NoPermission, 404 for NotFound and otherwise 500.
	Fail types.BaseMethodFault
	// Status refuses the call with a bare HTTP status, as a proxy does.
	Status int
	// Drop cuts the connection, and the call is not carried out.
	Drop bool
	// LoseReply carries the call out, then cuts the connection.
	LoseReply bool
	// LandLate cuts the connection, and carries the call out at Release.
	LandLate bool
	// Hang holds the call until Release. If the client gives up first, it is never carried out.
	Hang bool
	// InTask applies Fail and Hang to the task of a pool's Destroy_Task or Rename_Task, not to the call.
	InTask bool
}

// Injection is a Fault in force.
type Injection struct {
	v        *VCenter
	fault    Fault
	seen     int
	released chan struct{}
	late     sync.WaitGroup
}

// Inject puts a fault in force until it is released.
func (v *VCenter) Inject(f Fault) *Injection {
	v.mu.Lock()
	defer v.mu.Unlock()
	in := &Injection{v: v, fault: f, released: make(chan struct{})}
	v.injections = append(v.injections, in)
	return in
}

// Hits is the number of calls that the fault has been applied to.
func (in *Injection) Hits() int {
	in.v.mu.Lock()
	defer in.v.mu.Unlock()
	return max(0, in.seen-in.fault.Skip)
}

// Release removes the fault and lets hanging calls go on. It returns once the
// calls that land late, and the tasks that hung, have landed. It may be called twice.
func (in *Injection) Release() {
	in.v.mu.Lock()
	if i := slices.Index(in.v.injections, in); i >= 0 {
		in.v.injections = slices.Delete(in.v.injections, i, i+1)
		close(in.released)
	}
	in.v.mu.Unlock()
	in.late.Wait()
}

// injectionFor finds the fault that hits a call, or else one that does nothing.
func (v *VCenter) injectionFor(call Call) *Injection {
	for _, in := range v.injections {
		f := &in.fault
		spent := f.Times > 0 && in.seen >= f.Skip+f.Times
		if spent || !f.picks(call) {
			continue
		}
		if in.seen++; in.seen > f.Skip {
			return in
		}
	}
	return &Injection{v: v}
}

func (f *Fault) picks(call Call) bool {
	return (f.Method == "" || f.Method == call.Method) &&
		(f.Account == "" || among([]string{f.Account}, call.Account)) &&
		(f.Target == Ref{} || f.Target == call.Target) &&
		(f.Match == nil || f.Match(call))
}

// atRelease runs work once the fault is released, unless the simulator closes first.
// The caller holds the lock; work runs without it.
func (in *Injection) atRelease(work func()) {
	in.late.Add(1)
	in.v.running.Go(func() {
		defer in.late.Done()
		select {
		case <-in.released:
			work()
		case <-in.v.closed:
		}
	})
}
