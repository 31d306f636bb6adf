package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// terminate deals with the pool of a Pool that is being deleted.
func (p *planner) terminate() {
	kubeform := slices.Contains(p.Pool.Finalizers, api.KubeformFinalizer)
	switch {
	case !kubeform && !slices.Contains(p.Pool.Finalizers, api.Finalizer):
		p.Record = api.Record{}
		p.refuse(api.ReasonFinalizing, "Nothing is left to do in vCenter. The Pool waits for its other finalizers: %s.",
			strings.Join(p.Pool.Finalizers, ", "))
	case p.spec.TerminationPolicy == api.TerminationPolicyDoNotTerminate:
		p.keepWhileWaiting(problem.New(api.ReasonTerminationBlocked,
			"spec.terminationPolicy is DoNotTerminate, so the pool stays. "+
				"Set it to Delete to destroy the pool, or to Orphan to leave it in vCenter."))
	case OrphansOnDelete(p.Pool):
		p.orphan()
	case p.Unavailable != nil:
		p.terminateOffline(kubeform)
	case p.sameVCenter():
		p.destroyOwn(kubeform)
	}
}

// terminateOffline lets a Pool go that never had credentials to make anything with. Any other waits.
func (p *planner) terminateOffline(kubeform bool) {
	never := []api.Reason{api.ReasonSecretNotFound, api.ReasonInvalidSecret, api.ReasonAccountNotFound, api.ReasonNotGranted}
	mayHavePool := p.ownsOrIntends() || kubeform && NamedID(p.spec) != ""
	if !mayHavePool && !p.Record.HasFolderEntries() && slices.Contains(never, p.Unavailable.Reason) {
		p.do(Step{Action: Release})
		return
	}
	p.refuse(p.Unavailable.Reason, "%s To delete the Pool without its pool, set spec.terminationPolicy to Orphan.", p.Unavailable.Message)
}

func (p *planner) destroyOwn(kubeform bool) {
	pool := p.own()
	if pool == nil && kubeform {
		pool = p.kubeformsOwn()
		if p.Refusal != nil {
			return
		}
	}
	if pool == nil {
		p.release()
		return
	}
	p.Live, p.Paused = pool, p.pause(pool.PausedAt)
	if !pool.Empty() {
		p.keepWhileWaiting(problem.New(api.ReasonNotEmpty,
			"%s holds %s. Deletion goes on once it is empty. To leave the pool in vCenter, set spec.terminationPolicy to Orphan. "+
				"To call the deletion off, do that and then apply the Pool again with takeoverPolicy: ByName.", pool.Path, contents(pool)))
		return
	}
	if !p.mayWrite("destroying "+pool.Path, pool.PausedAt) {
		return
	}
	// With a binding, the next plan confirms by id that the pool is gone before it lets the Pool go.
	if planned := p.destroy(pool); planned && p.Record.Binding == nil {
		p.bind(pool)
		p.noteAccount()
	}
}

// keepWhileWaiting keeps the pool of a deleted Pool as written. The wait can last months, and its VMs still depend on it.
func (p *planner) keepWhileWaiting(wait *problem.Problem) {
	pool := p.Seen.Recorded
	owned := pool != nil && p.Record.VCenterUUID == p.Server.UUID && p.owns(pool)
	if owned && !OrphansOnDelete(p.Pool) {
		if faults := p.Pool.Validate(); len(faults) > 0 {
			p.refuse(api.ReasonInvalidSpec, "%v", faults.ToAggregate())
		}
		p.refuseWith(cmp.Or(p.Unavailable, p.Forbidden))
		if p.Refusal == nil {
			p.noteAccount()
			p.update(pool)
		}
	}
	p.Waits, p.Refusal = wait, Meanwhile(wait, p.Refusal)
}

// Meanwhile adds, to what a deletion waits for, whatever keeps the pool from being as written during that wait.
func Meanwhile(wait, other *problem.Problem) *problem.Problem {
	if other == nil {
		return wait
	}
	return problem.New(wait.Reason, "%s Meanwhile, %s: %s", wait.Message, other.Reason, other.Message)
}

// own is the pool that this Pool is bound to or would bind without a takeover, if it has one.
func (p *planner) own() *Found {
	pool := p.Seen.Recorded
	justCreated := pool != nil && pool.ID == p.Pass.Created
	stillOwned := pool != nil && p.owns(pool)
	switch {
	case p.Record.Binding == nil && !justCreated:
		pool = p.ownWork()
	case p.Record.Binding != nil && !stillOwned:
		return nil
	}
	// Outside the grant only a mark, or a record made under that grant, shows that a pool is ours.
	if pool != nil && pool.Hidden && pool.Owner != p.owner && p.Record.Account != p.account() {
		return nil
	}
	return pool
}

// kubeformsOwn is the pool of a Pool that was deleted before it could be taken over, if a takeover would bind it.
func (p *planner) kubeformsOwn() *Found {
	pool := p.Seen.Named
	if p.Record.Binding != nil || pool == nil || pool.Hidden || pool.Kind != providers.KindPool || p.claimant(pool) != "" {
		return nil
	}
	for _, unknown := range []*problem.Problem{p.Wanted.Problem, pool.Unread} {
		if unknown != nil && unknown.Reason == api.ReasonUnreachable {
			p.refuseWith(unknown)
		}
	}
	if cmp.Or(p.Parent.Problem, p.Wanted.Problem, pool.Unread) != nil || len(p.allDiffs(pool, api.Managed{})) > 0 {
		return nil
	}
	return pool
}

// destroy destroys an empty pool of ours, once a fresh read has shown it to be both.
func (p *planner) destroy(pool *Found) bool {
	p.lock(Lock{Place: Place{ID: pool.ID}})
	if !p.fresh(Place{ID: pool.ID}) {
		return false
	}
	p.do(Step{Action: Destroy, ID: pool.ID})
	p.tell(api.ReasonDestroyed, "Destroyed %s (%s).", pool.Path, pool.ID)
	return true
}

// release lets a Pool go that has no pool, once it is sure of that.
func (p *planner) release() {
	if p.Record.Binding != nil && p.Record.ID != "" && !p.fresh(Place{ID: providers.ID(p.Record.ID)}) {
		return
	}
	if !p.folderReleased() {
		return
	}
	told := len(p.Events)
	if !p.intentSettled() {
		return
	}
	if pool := cmp.Or(p.Seen.Recorded, p.pointedAt(), p.Seen.Namesake); pool != nil && len(p.Events) == told {
		p.leaveBehind(pool)
	}
	p.do(Step{Action: Release})
}

func (p *planner) leaveBehind(pool *Found) {
	if !pool.Hidden {
		p.warn(api.ReasonLeftBehind, "%s (%s) stays in vCenter: this Pool does not own it.", cmp.Or(pool.Path, string(pool.Kind)), pool.ID)
	}
}

// orphan leaves the pool where it is, and waits for nothing.
func (p *planner) orphan() {
	defer p.do(Step{Action: Release})
	otherVCenter := p.Record.VCenterUUID != "" && p.Record.VCenterUUID != p.Server.UUID
	offline := p.Unavailable != nil || otherVCenter
	var pool *Found
	if !offline {
		pool = p.own()
		if pool == nil && len(p.Seen.Marked) > 0 && p.Seen.Marked[0].Kind == providers.KindPool {
			pool = p.Seen.Marked[0]
		}
	}

	marked := pool != nil && pool.Owner == p.owner
	switch status := &p.Pool.Status; {
	case pool != nil:
		p.tellOrphaned(pool.Path, string(pool.ID), pool.Settings)
	case offline && p.Record.Binding != nil && status.Observed != nil:
		p.tellOrphaned(status.Path, status.ID, SettingsOf(status.Observed))
		marked = p.Record.Binding.Marked
	case p.Record.Intent != nil:
		p.warn(api.ReasonLeftBehind, "vCenter has not said whether it created %q. If it does, that pool stays.",
			p.Record.Intent.Resource.PoolName())
	}
	switch {
	case !marked:
	case pool == nil || p.pause(pool.PausedAt) != "" || p.spec.ManagementPolicy == api.ManagementPolicyObserve:
		p.warn(api.ReasonMarkLeft, MarkLeft)
	default:
		p.do(Step{Action: Unmark, ID: pool.ID})
	}
}

// MarkLeft is the warning about an orphaned pool that could not be unmarked.
const MarkLeft = "The pool keeps its mark. Clear the custom attribute " + providers.OwnerAttribute +
	" in vCenter before another Pool takes it over."

func (p *planner) tellOrphaned(path, id string, s providers.Settings) {
	p.tell(api.ReasonOrphaned, "%s (%s) stays in vCenter, and still reserves %d MHz and %d MB.", path, id, s.CPU.Reservation,
		s.Memory.Reservation)
}

func contents(pool *Found) string {
	list := strings.Join(pool.Contents, ", ")
	switch unnamed := len(pool.VMs) + len(pool.Children) - len(pool.Contents); {
	case len(pool.Contents) == 0 && unnamed == 1:
		return "1 VM, vApp or pool"
	case len(pool.Contents) == 0:
		return fmt.Sprintf("%d VMs, vApps or pools", unnamed)
	case unnamed > 0:
		return fmt.Sprintf("%s and %d more", list, unnamed)
	}
	return list
}

// OrphansOnDelete says that deleting the Pool leaves its pool, and so waits for nothing.
func OrphansOnDelete(pool *api.Pool) bool {
	return pool.Spec.ManagementPolicy == api.ManagementPolicyObserve || pool.Spec.TerminationPolicy == api.TerminationPolicyOrphan
}
