package vms

import (
	"cmp"
	"fmt"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/providers"
)

// Verdict is what becomes of one VM.
type Verdict struct {
	VM providers.VM
	// Displaced says that the move would be a restore. Otherwise the VM is a stray.
	Displaced bool
	// Obstacle is why the VM may not be moved in, whatever the manifest asks for. It completes "it stays, as ...".
	Obstacle string
}

// Asked says that the claimant's manifest asks for this move.
func (v Verdict) Asked(c Claimant) bool {
	return v.Displaced && c.Restores || !v.Displaced && c.Assigns
}

// JudgeDisplaced says whether a displaced VM, freshly read, may go back. It is exempt from memory limits and from
// the tenant's folders, as it was in the pool before.
func (w World) JudgeDisplaced(c Claimant, entry api.DisplacedVM, vm providers.VM) Verdict {
	verdict := Verdict{VM: vm, Displaced: true}
	switch {
	case vm.Unreadable:
		verdict.Obstacle = "the account cannot read it"
	case entry.InstanceUUID != "" && vm.InstanceUUID != "" && entry.InstanceUUID != vm.InstanceUUID:
		// This is not the VM that the Pool had, so its name may be none of the Pool's business.
		verdict.VM = providers.VM{ID: vm.ID}
		verdict.Obstacle = "its id now names a VM with another instanceUuid"
	case vm.Special == "" && (entry.InstanceUUID == "" || vm.InstanceUUID == ""):
		verdict.Obstacle = "its instanceUuid is not known"
	case entry.FellTo == "" || entry.FellTo != string(vm.Pool):
		verdict.Obstacle = "it has not been seen to come to rest"
	case c.Pool == "":
		verdict.Obstacle = "the pool does not exist yet"
	default:
		verdict.Obstacle = cmp.Or(w.anyMove(c, vm), w.contested(c, vm))
	}
	return verdict
}

// contested deals with a VM that two Pools have lost. On one branch the lower has the better claim,
// since a VM passes through the pools above its own as it falls.
func (w World) contested(c Claimant, vm providers.VM) string {
	for _, other := range w.Losers[vm.ID] {
		if other.Path != c.Path && !PathAbove(other.Path, c.Path) {
			return mention(c, other.Namespace, other.Name) + " has lost it too"
		}
	}
	return ""
}

// anyMove holds the rules for every move.
func (w World) anyMove(c Claimant, vm providers.VM) string {
	supervised := func(pool providers.Pool) bool { return pool.Kind == providers.KindNamespace }
	holder := w.Holders[vm.Pool]
	switch {
	case vm.Special != "":
		return "it is " + string(vm.Special)
	case vm.Paused:
		return "it carries the custom attribute " + providers.PausedAttribute
	case slices.ContainsFunc(lineage(w.Tree, vm.Pool), supervised):
		return "it is in a Supervisor's pools"
	case !above(w.Tree, vm.Pool, c.Pool):
		return "it is in a pool that is not above this one"
	case holder.Paused:
		return "it is in the pool of " + mention(c, holder.Namespace, holder.Name) + ", which is paused"
	}
	return ""
}

// Candidates lists the VMs of the cluster that match a selector and are not in or below the pool, whether or not the
// claimant Sees them. It needs only Tree, VM and HasTag, so a Pool with nothing to do never looks at other Pools.
//
// A shortlist that is not nil has every VM that could match. If those are all in place, no other pool is looked at.
func (w World) Candidates(c Claimant, shortlist []providers.ID) (vms []providers.VM) {
	outside := map[providers.ID]bool{}
	for _, id := range shortlist {
		outside[id] = true
	}
	for pool := range subtree(w.Tree, c.Pool, "") {
		for _, id := range pool.VMs {
			delete(outside, id)
		}
	}
	if shortlist != nil && len(outside) == 0 {
		return nil
	}
	for pool := range subtree(w.Tree, rootOf(w.Tree, c.Pool), c.Pool) {
		for _, id := range pool.VMs {
			if shortlist != nil && !outside[id] {
				continue
			}
			// The tree shows our own moves at once, and the watch only later.
			if vm, known := w.VM(id); known && Matches(c.Selectors, vm, w.HasTag) {
				vm.Pool = pool.ID
				vms = append(vms, vm)
			}
		}
	}
	return vms
}

// JudgeStrays gives a verdict on each of the VMs that is a stray, and none on the rest. Each that may
// move counts toward the memory limits of those that follow.
func (w World) JudgeStrays(c Claimant, vms []providers.VM) (verdicts []Verdict) {
	own, _ := w.Tree.Pool(c.Pool)
	limits := memoryLimits{World: w, claimant: c, used: map[providers.ID]int64{}}
	for _, vm := range vms {
		source, _ := w.Tree.Pool(vm.Pool)
		if source.Cluster != own.Cluster || within(w.Tree, vm.Pool, c.Pool) || !w.Sees(c, vm) || !Matches(c.Selectors, vm, w.HasTag) {
			continue
		}
		obstacle := cmp.Or(w.anyMove(c, vm), w.spokenFor(c, vm, source))
		if obstacle == "" && vm.Running {
			obstacle = limits.admit(vm)
		}
		verdicts = append(verdicts, Verdict{VM: vm, Obstacle: obstacle})
	}
	return verdicts
}

// spokenFor says who else has a claim on a stray.
func (w World) spokenFor(c Claimant, vm providers.VM, source providers.Pool) string {
	if !w.mayTakeFrom(c, source) {
		return "the pool that it is in is not the root, a granted pool, or a pool that this namespace owns"
	}
	for _, other := range w.Losers[vm.ID] {
		// The path alone does not show that two Pools mean one pool: anyone in a shared budget can take a name that has come free.
		if observesThisPool := other.Observes && other.Path == c.Path; !observesThisPool {
			return mention(c, other.Namespace, other.Name) + " has lost it"
		}
	}
	for _, rival := range w.Rivals {
		// A Pool on the same path observes this very pool.
		if rival.Path == c.Path || PathAbove(rival.Path, c.Path) || !w.Sees(rival, vm) || !mayMatch(rival.Selectors, vm, w.HasTag) {
			continue
		}
		if !PathAbove(c.Path, rival.Path) {
			return mention(c, rival.Namespace, rival.Name) + " matches it too"
		}
		// Taking it first would make where it ends up depend on which Pool is quicker.
		if rival.Assigns && w.mayTakeFrom(rival, source) {
			return mention(c, rival.Namespace, rival.Name) + ", below this one, is to take it"
		}
	}
	return ""
}

// FitsOnceStarted is the last rule for a stray that is stopped: vCenter would take it, and then refuse to start it.
// It gives the obstacle, if there is one.
func FitsOnceStarted(vm providers.VM, unreserved compute.Amount) string {
	needs := compute.Amount{CPU: vm.CPUReservationMHz, Memory: vm.MemoryReservationMB + vm.OverheadMB}
	if vm.Running || needs.FitsIn(unreserved) {
		return ""
	}
	return fmt.Sprintf("it is stopped, and the %s that it would reserve on starting do not fit", needs)
}
