package plan

import (
	"fmt"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/vms"
	"github.com/poolwright/poolwright/providers"
)

// create records an intent and then sends the create, which carries no marker of its own.
func (p *planner) create() {
	if !p.canCreate() {
		return
	}
	name, settings := p.spec.Resource.PoolName(), p.fitted(p.wantedSettings())
	path := p.Parent.Path + "/" + providers.EscapeName(name)
	if !p.mayWrite("creating "+path, p.Parent.PausedAt) || p.backingOff("the pool was removed") {
		return
	}
	// A pool made anew has nothing to undo, and a standalone host refuses even "disabled".
	if settings.Scaling == providers.ScalingDisabled {
		settings.Scaling = providers.ScalingUnset
	}
	intended := Describe(name, p.Parent.ID, settings)
	p.Record.Intent = &api.Intent{UID: p.Pool.UID, Time: metav1.NewMicroTime(p.Now), Resource: *intended}
	p.Record.VCenterUUID = p.Server.UUID
	p.Record.Managed = p.claims(api.Managed{Scaling: p.Record.Managed.Scaling})

	p.lock(Lock{Place: Place{p.Parent.ID, name}}, Lock{Place: Place{ID: p.Parent.ID}, Shared: true})
	p.addFinalizer()
	p.do(Step{Action: Save}, Step{Action: Create, Parent: p.Parent.ID, Name: name, Settings: settings})
	if p.Drift {
		p.tell(api.ReasonDriftCorrected, "%s (%s) was removed in vCenter, and is created again. %s", path, p.vanished, HowToPause)
	} else {
		p.tell(api.ReasonCreated, "Created %s.", path)
	}
	if other := p.Seen.OtherCase; other != nil {
		p.warn(api.ReasonSimilarName, "%s is a second pool beside %s (%s): takeoverPolicy ByName minds letter case. "+
			"To take over the other, delete this Pool and apply it with the name %q.", path, other.Path, other.ID, other.Name)
	}
}

func (p *planner) canCreate() bool {
	switch placed := p.Pool.Status.Placement; {
	case p.Parent.Problem != nil:
		p.refuseWith(p.Parent.Problem)
	case p.Parent.Deleting:
		p.refuse(api.ReasonParentNotReady, "The parent Pool %s is being deleted. Apply it again, or name another parent.",
			p.spec.ParentRef.Name)
	case p.spec.Placement != nil && placed != nil && placed.Refusal != "":
		p.refuse(api.ReasonUnschedulable, "Another parent is being chosen. %s", placed.Refusal)
	case !p.Parent.Cluster.DRS:
		p.refuse(api.ReasonDRSDisabled, "DRS is off in %s, and a cluster without it has no resource pools. Switch DRS on.",
			p.Parent.Cluster.Path)
	default:
		return true
	}
	return false
}

// recreate deals with a bound pool that the inventory lacks.
func (p *planner) recreate() {
	id := providers.ID(p.Record.ID)
	if !p.fresh(Place{ID: id}) {
		return
	}
	p.vanished, p.Drift = id, p.Record.Binding.AppliedGeneration == p.Pool.Generation
	vmCount := p.Pass.LastVMs
	if reported := p.Pool.Status.VMs; reported != nil {
		vmCount = max(vmCount, *reported)
	}
	if !p.recordsVMs() && !vms.Tracked(&p.Record) {
		p.Record.DisplacedVMs = max(p.Record.DisplacedVMs, vmCount)
	}
	p.Record.ID, p.Record.Binding, p.Record.Managed = "", nil, api.Managed{Scaling: p.Record.Managed.Scaling}
	p.claim()
}

// BeingCreated is the message of CreatePending while a lost pool is made anew, and nothing has gone wrong with that.
const BeingCreated = "The pool is being created."

// intentSettled says that no earlier create can still land, and otherwise waits or reads afresh.
func (p *planner) intentSettled() bool {
	intent := p.Record.Intent
	if intent == nil {
		return true
	}
	sent := intent.Time.Time
	if p.Pass.InFlightUntil.After(sent) {
		sent = p.Pass.InFlightUntil
	}
	// The plugin asks for no wait at all with a Settle of 0, and its clock may be behind the one that timed the intent.
	if wait := sent.Add(p.Settle).Sub(p.Now); p.Settle > 0 && wait > 0 {
		p.Recheck = wait
		cause := ""
		if p.Pass.CreateError != "" {
			cause = " (" + p.Pass.CreateError + ")"
		}
		p.refuse(api.ReasonCreatePending,
			"vCenter has not said whether it created %q%s. Nothing else is sent until the pool shows, or %s (--settle) has passed.",
			intent.Resource.PoolName(), cause, p.Settle)
		return false
	}
	if !p.fresh(IntentPlace(intent)) {
		return false
	}
	if pool := p.Seen.Intended; pool != nil && pool != p.Seen.Namesake && p.claimant(pool) == "" {
		p.leaveBehind(pool)
	}
	p.dropIntent()
	return true
}

func (p *planner) dropIntent() { DropIntent(&p.Record) }

// DropIntent forgets a create that did not happen, and the claims that were recorded with it.
func DropIntent(record *api.Record) {
	record.Intent = nil
	if record.Binding == nil {
		record.ID, record.VCenterUUID = "", ""
		record.Managed = api.Managed{Scaling: record.Managed.Scaling}
	}
}

// reportDisplaced keeps saying that VMs lost their pool, until as many are back or a person confirms.
// It is for a bare count, from before their ids were recorded. Package vmsync deals with VMs whose ids are known.
func (p *planner) reportDisplaced() {
	lost := p.Record.DisplacedVMs
	if lost == 0 || vms.Tracked(&p.Record) {
		return
	}
	message := fmt.Sprintf("The pool held %s when it was removed in vCenter. "+
		"They are outside it now, without its reservation, limit and shares.", vms.Count(int(lost)))
	if p.Live == nil {
		p.Displaced = message
		return
	}
	switch token := p.token("vms", string(p.Live.ID), strconv.Itoa(int(lost))); {
	case len(p.Live.VMs) >= int(lost):
		p.Record.DisplacedVMs = 0
	case p.confirmed(token):
		p.Record.DisplacedVMs, p.Record.Confirmed = 0, token
	default:
		p.Displaced = fmt.Sprintf("%s Move them back into %s, or %s", message, p.Live.Path, howToConfirm(token))
	}
}
