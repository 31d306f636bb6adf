package vmsync

import (
	"context"
	"maps"
	"slices"
	"time"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/owner"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/vms"
	"github.com/poolwright/poolwright/providers"
)

// RecordInterval is the least time between two writes that change only a Pool's members. Reads that let
// members be forgotten fall on multiples of it, so that one serves every Pool that is due.
func RecordInterval(forgetAfter time.Duration) time.Duration { return forgetAfter / 3 }

func (s *Sync) identity() vms.Identity {
	id := vms.Identity{Owner: owner.Of(s.Instance, s.Pool), VCenterUUID: s.Session.Server().UUID, Cluster: s.target.Cluster}
	id.Account = plan.AccountOf(&s.Pool.Spec)
	return id
}

// remember brings the record up to date, unless it cannot tell what has become of the pool.
func (s *Sync) remember(ctx context.Context) (err error) {
	status := &s.Pool.Status
	if s.target.Destroyed {
		vms.Store(&status.Record, &api.VMRecord{})
		s.Memory.Roster = vms.Roster{}
	}
	if s.suspended() {
		return nil
	}
	s.facts = vms.Facts{
		Identity: s.identity(), Tree: s.tree, Pool: s.target.Pool, Roster: s.Memory.Roster, Removed: s.Removed,
		RemovedWasOwn: slices.Contains(s.Memory.bound, s.Removed.ID), Now: time.Now(), ForgetAfter: s.ForgetAfter,
	}
	if s.facts.MayRecord, err = s.mayRecord(ctx); err != nil {
		return err
	}
	if due, waits := s.proofDue(s.Memory.Roster); waits && s.Memory.Roster.Pool == s.target.Pool && !due.After(s.facts.Now) {
		s.facts.Proof = s.Host.Prove(ctx, s.target.Pool, due)
	}
	record, roster := vms.Remember(&status.Record, s.facts)

	lost := record.LostPoolID != "" && (status.VMRecord == nil || record.LostPoolID != status.VMRecord.LostPoolID)
	if lost && !s.isGone(ctx, providers.ID(record.LostPoolID)) {
		s.RecheckIn(retryObstacle)
		return nil
	}
	s.locate(ctx, record)
	if token := s.dismissal(record); len(record.Displaced) > 0 && plan.Confirmed(s.Pool, token) {
		record.Displaced, record.Unknown, status.Confirmed = nil, 0, token
	}
	if lost && s.target.Pool == "" {
		// Otherwise the planner would count the same VMs again, once it learns of the loss.
		status.VMs = nil
	}
	wasTracked := vms.Tracked(&status.Record)
	s.store(record, roster)
	s.Recorded, s.Lost = true, lost
	if lost && len(record.Displaced) > 0 {
		s.tell(true, api.ReasonVMsDisplaced, "The pool %s was removed in vCenter, which displaced %s: %s.",
			record.LostPoolID, vms.Count(len(record.Displaced)), vms.List(s.lastRead(record.Displaced)))
	}
	if wasTracked && !vms.Tracked(&status.Record) && status.DisplacedVMs > 0 {
		s.RecheckIn(atOnce) // The bare count is the planner's to report.
	}
	return nil
}

// suspended says that the Pool is bound to a pool that the loop could not work on, and that may be as it was:
// the credentials reach another vCenter, the grant has changed, or someone has taken the pool.
func (s *Sync) suspended() bool {
	status := &s.Pool.Status
	if s.target.Pool != "" || status.ID == "" {
		return false
	}
	_, exists := s.tree.Pool(providers.ID(status.ID))
	return exists || !s.identity().Owns(status.VMRecord)
}

// isGone tells a pool that was removed from one that is hidden. The planner has done that for a pool which it let go of.
func (s *Sync) isGone(ctx context.Context, id providers.ID) bool {
	if s.Pool.Status.ID != string(id) && s.Pool.Spec.ManagementPolicy != api.ManagementPolicyObserve {
		return true
	}
	_, err := s.Session.Read(ctx, id)
	return providers.FaultOf(err) == providers.NotFound
}

// locate reads, in one batch, the displaced VMs that may have moved and those whose names this process lacks.
func (s *Sync) locate(ctx context.Context, record *api.VMRecord) {
	asked := vms.Unlocated(record, s.facts)
	known := map[providers.ID]providers.VM{}
	for _, entry := range record.Displaced {
		id := providers.ID(entry.ID)
		if vm, ok := s.Memory.displaced[id]; ok {
			known[id] = vm
		} else {
			asked = append(asked, id)
		}
	}
	slices.Sort(asked)
	asked = slices.Compact(asked)
	read, err := s.api.ReadVMs(ctx, asked)
	if err != nil {
		asked = nil
	}
	vms.Locate(record, s.facts, asked, read)
	maps.Copy(known, read)
	if s.Memory.displaced = known; len(known) == 0 {
		s.Memory.displaced = nil
	}
	// No watch tells of a VM that comes to rest in a pool which is not known yet.
	for _, entry := range record.Displaced {
		switch {
		case known[providers.ID(entry.ID)].Unreadable:
			s.RecheckIn(retryObstacle)
		case err != nil || entry.FellTo == "":
			s.RecheckIn(retryRead)
		}
	}
}

// lastRead gives displaced VMs as they were last read. One whose id has come to name another VM has no name.
func (s *Sync) lastRead(entries []api.DisplacedVM) (list []providers.VM) {
	for _, entry := range entries {
		vm, known := s.Memory.displaced[providers.ID(entry.ID)]
		if !known || vm.InstanceUUID != entry.InstanceUUID {
			vm.ID, vm.Name = providers.ID(entry.ID), ""
		}
		list = append(list, vm)
	}
	return list
}

func (s *Sync) store(record *api.VMRecord, roster vms.Roster) {
	s.record, s.roster = record, &roster
	vms.Store(&s.Pool.Status.Record, record)
	if due, waits := s.proofDue(roster); waits && due.After(s.facts.Now) {
		s.RecheckIn(time.Until(due))
	} else if waits {
		s.RecheckIn(s.ForgetAfter) // The read failed, or proved nothing.
	}
}

// proofDue is when a read can first let a member be forgotten. It says false if none has left.
func (s *Sync) proofDue(roster vms.Roster) (time.Time, bool) {
	left, interval := roster.FirstLeft(), RecordInterval(s.ForgetAfter)
	due := left.Add(s.ForgetAfter)
	// Adding to due, unlike truncating it, keeps to the monotonic clock.
	return due.Add(due.Truncate(interval).Add(interval).Sub(due)), !left.IsZero()
}

// dismissal is the token that lets every displaced VM go. It stays the same while they are being restored.
func (s *Sync) dismissal(record *api.VMRecord) string {
	return plan.Token(record.Owner, record.VCenterUUID, s.Pool.Status.Confirmed, "vms", record.LostPoolID)
}
