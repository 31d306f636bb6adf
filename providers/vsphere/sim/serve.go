package sim

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/vmware/govmomi/vim25/types"
)

// reply is an encoded answer, which no longer needs the lock.
type reply struct {
	status int
	body   []byte
	cookie *http.Cookie
	failed bool
}

// exchange is one request, as its protocol hands it over. Its functions run under the lock.
type exchange struct {
	call    Call
	perform func(*Injection) reply
	refuse  func(types.BaseMethodFault) reply
}

// serve takes a request of either protocol through counting, latency and faults.
func (v *VCenter) serve(w http.ResponseWriter, r *http.Request, x exchange) {
	var in *Injection
	var latency time.Duration
	v.locked(func() {
		v.traffic.of(x.call.Account).requests[x.call.Method]++
		v.traffic.fly(x.call, 1)
		in, latency = v.injectionFor(x.call), v.latency
		if in.fault.LandLate {
			// Registered along with the hit, so that a Release on seeing the hit waits for it.
			in.atRelease(func() { v.carryOut(r.Context(), x, in) })
		}
	})
	defer v.locked(func() { v.traffic.fly(x.call, -1) })

	time.Sleep(latency / 2)
	if in.fault.Before != nil {
		in.fault.Before(x.call)
	}
	if in.fault.LandLate {
		cutConnection()
	}
	if in.fault.Hang && !in.fault.InTask {
		select {
		case <-in.released:
		case <-r.Context().Done():
			v.locked(func() { v.logWrite(x.call, true) })
			cutConnection()
		}
	}
	answer := v.carryOut(r.Context(), x, in)
	time.Sleep(latency / 2)
	pastIdleLimit := errors.Is(r.Context().Err(), context.DeadlineExceeded)
	if in.fault.Drop || in.fault.LoseReply || pastIdleLimit {
		cutConnection()
	}
	if answer.cookie != nil {
		http.SetCookie(w, answer.cookie)
	}
	w.WriteHeader(answer.status)
	_, _ = w.Write(answer.body) // A client that has left needs no answer.
}

// readBody gives no answer to a request that did not arrive whole, as its client has left.
func readBody(r *http.Request) []byte {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		cutConnection()
	}
	return body
}

// cutConnection ends a request without an answer, and does not return. A handler that merely returned would answer 200 OK.
// Even a client that is giving up can still read that, as TLS tells the server of the close before the socket is closed.
func cutConnection() {
	panic(http.ErrAbortHandler)
}

func (v *VCenter) carryOut(ctx context.Context, x exchange, in *Injection) (answer reply) {
	f := in.fault
	v.locked(func() {
		switch {
		case ctx.Value(restartsKey{}) != v.restarts:
			answer = reply{status: http.StatusServiceUnavailable, failed: true}
		case f.Drop || f.Status != 0:
			answer = reply{status: f.Status, failed: true}
		case f.Fail != nil && !f.InTask:
			answer = x.refuse(f.Fail)
		default:
			answer = x.perform(in)
		}
		v.logWrite(x.call, answer.failed)
	})
	if f.After != nil {
		x.call.Failed = answer.failed
		f.After(x.call)
	}
	return answer
}

func (v *VCenter) logWrite(call Call, failed bool) {
	if call.Failed = failed; call.IsWrite() {
		v.traffic.writes = append(v.traffic.writes, call)
	}
}

func (v *VCenter) locked(f func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	f()
}
