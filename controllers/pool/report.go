package pool

import (
	"cmp"
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kmapi "kmodules.xyz/client-go/api/v1"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/owner"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/vms"
)

// quiet are the reasons that get no event: they are a matter of course, or another controller tells of them.
var quiet = []api.Reason{
	api.ReasonSynced, api.ReasonConnecting, api.ReasonParentNotReady, api.ReasonFinalizing, api.ReasonUnschedulable, api.ReasonRestoringVMs,
}

// report turns the pass's outcome into status, and tells of what is newly wrong.
func (p *pass) report(ctx context.Context) error {
	ready := cmp.Or(p.reworded, p.loop.Problem(), &problem.Problem{Reason: api.ReasonSynced, Message: "vCenter holds the pool as written."})
	observing := p.pool.Spec.ManagementPolicy == api.ManagementPolicyObserve
	if ready.Reason == api.ReasonSynced && observing {
		ready.Message = "The pool is observed, and never written to."
	}
	p.pool.SetReady(ready.Reason, shorten(ready.Message))
	// A pass that failed before its first plan knows nothing new.
	if p.loop.Planned {
		p.reportPool(observing)
	}
	p.vms.Report()
	if err := p.writeReport(ctx); err != nil {
		return err
	}

	last := api.FindCondition(p.conditionsBefore, api.ConditionReady)
	isNews := last == nil || last.Reason != string(ready.Reason) || last.ObservedGeneration != p.pool.Generation
	if isNews || last.Message != shorten(ready.Message) {
		p.wakePeers()
	}
	if isNews && !slices.Contains(quiet, ready.Reason) {
		p.tell(ctx, plan.Event{Warning: ready.Reason != api.ReasonPaused, Reason: ready.Reason, Message: ready.Message})
	}
	if p.loop.Plan.Displaced != "" && api.FindCondition(p.conditionsBefore, api.ConditionVMsDisplaced) == nil {
		p.tell(ctx, plan.Event{Warning: true, Reason: api.ReasonVMsDisplaced, Message: p.loop.Plan.Displaced})
	}
	return nil
}

// wakePeers wakes the Pools of the namespace that this one has begun to wait for. They may be waiting for this one in turn,
// and may have looked for such a cycle before it was closed.
func (p *pass) wakePeers() {
	names := slices.Clone(p.loop.WaitsWith)
	if namesake := p.loop.Input.Seen.Namesake; namesake != nil {
		if mark, _ := owner.Parse(namesake.Owner); mark.Instance == p.Instance && mark.Namespace == p.name.Namespace {
			names = append(names, mark.Name)
		}
	}
	for _, name := range names {
		if name != p.name.Name {
			p.index.wake(client.ObjectKey{Namespace: p.name.Namespace, Name: name})
		}
	}
}

// withdrawReady keeps a write in the middle of a pass from showing a healthy Pool that has no pool.
func (p *pass) withdrawReady() {
	if p.loop.Plan.Gone && p.pool.Status.Phase == status.CurrentStatus {
		p.pool.SetReady(api.ReasonCreatePending, plan.BeingCreated)
		p.reportPool(false)
	}
}

func (p *pass) reportPool(observing bool) {
	status, live := &p.pool.Status, p.loop.Plan.Live
	switch {
	case live != nil:
		status.Path, status.Observed = live.Path, p.loop.Plan.Observed
		status.Names = namesOf(p.loop.Input.Wanted, status.Names)
		//nolint:gosec // vCenter's maximums are far lower.
		status.VMs, status.ChildPools = new(int32(len(live.VMs))), new(int32(len(live.Children)))
	case p.loop.Plan.Gone:
		status.Path, status.Observed, status.VMs, status.ChildPools = "", nil, nil, nil
		status.Names = nil
	}

	switch {
	case p.loop.Plan.Unmarked != "":
		p.setCondition(api.ConditionMarked, metav1.ConditionFalse, api.ReasonCannotMark, p.loop.Plan.Unmarked)
	case live != nil && live.Owner == owner.Of(p.Instance, p.pool):
		p.setCondition(api.ConditionMarked, metav1.ConditionTrue, api.ReasonMarked, "")
	case p.conn != nil:
		api.RemoveCondition(&status.Conditions, api.ConditionMarked)
	}

	drifted := ""
	leftAsItIs := observing || p.loop.Plan.Paused != ""
	if live != nil && len(p.loop.Plan.Diffs) > 0 && leftAsItIs {
		drifted = "vCenter -> manifest: " + plan.Summarize(p.loop.Plan.Diffs)
	}
	if drifted == "" && live != nil && observing {
		p.setCondition(api.ConditionDrifted, metav1.ConditionFalse, api.ReasonSynced, "")
	} else {
		p.setWhile(api.ConditionDrifted, api.ReasonDiffers, drifted)
	}
	p.setWhile(api.ConditionPaused, api.ReasonPaused, p.loop.Plan.Paused)
	if !vms.Tracked(&status.Record) {
		p.setWhile(api.ConditionVMsDisplaced, api.ReasonVMsDisplaced, p.loop.Plan.Displaced)
	}
}

// setWhile keeps a condition for as long as it has a message.
func (p *pass) setWhile(condition kmapi.ConditionType, reason api.Reason, message string) {
	if message == "" {
		api.RemoveCondition(&p.pool.Status.Conditions, condition)
	} else {
		p.setCondition(condition, metav1.ConditionTrue, reason, message)
	}
}

func (p *pass) setCondition(condition kmapi.ConditionType, status metav1.ConditionStatus, reason api.Reason, message string) {
	api.SetCondition(&p.pool.Status.Conditions, kmapi.Condition{
		Type: condition, Status: status, Reason: string(reason), Message: shorten(message), ObservedGeneration: p.pool.Generation,
	})
}

// shorten cuts a long message in the middle, as its end says what to do.
func shorten(message string) string {
	const head, tail = 6000, 1000
	if len(message) <= head+tail {
		return message
	}
	return strings.ToValidUTF8(message[:head]+" ... "+message[len(message)-tail:], "")
}
