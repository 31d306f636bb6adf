package vmsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/vms"
	"github.com/poolwright/poolwright/providers"
)

const (
	// A batch ends after so many VMs or so long. The Pool then reports, and gives its worker to the next in line.
	batchSize = 50
	batchTime = 5 * time.Second
	// retryLock is the wait for another Pool's batch under the same memory limit.
	retryLock = 200 * time.Millisecond
)

// batch is the moves of one pass.
type batch struct {
	began    time.Time
	attempts int
	// over says that the VMs which are left must wait for the next pass.
	over bool
	// limited is the topmost pool whose memory limit the moves count toward, if any.
	limited providers.ID
	// saved says that the record is stored, and read has the pools that were read past the watch.
	saved bool
	read  []providers.ID
	// readMembers says that the pool's own list of VMs was read too.
	readMembers bool
}

// judge decides on a VM that was just read. It says false if the VM is no longer the Pool's concern.
type judge func(fresh providers.VM) (vms.Verdict, bool, error)

// attempt moves one VM in, unless its verdict, stays or a second verdict on fresh facts says otherwise.
func (s *Sync) attempt(ctx context.Context, verdict vms.Verdict, stays string, again judge) (vms.Outcome, error) {
	outcome := vms.Outcome{Verdict: verdict, Stays: cmp.Or(verdict.Obstacle, stays)}
	id := verdict.VM.ID
	// Whether a stopped stray would fit is known only from a read.
	if s.Explain && stays != "" && verdict.Obstacle == "" && !verdict.Displaced && !verdict.VM.Running {
		fresh, _, err := s.readAndJudge(ctx, id, again)
		outcome.Obstacle, outcome.Stays = fresh.Obstacle, cmp.Or(fresh.Obstacle, stays)
		return outcome, err
	}
	if outcome.Stays != "" {
		return outcome, nil
	}
	if wait, cause := s.wait(id); wait > 0 {
		s.RecheckIn(wait)
		outcome.Stays = cause
		return outcome, nil
	}
	if !s.hasTurn() {
		return outcome, nil
	}

	s.batch.attempts++
	err := s.move(ctx, &outcome, again)
	switch {
	case outcome.Moved:
		s.Memory.backoff.Moved(id, time.Now())
		return outcome, nil
	case err != nil && providers.FaultOf(err) == "":
		return outcome, err
	case err != nil:
		outcome.Stays = s.refusal(err)
	}
	if wait, _ := s.wait(id); wait == 0 {
		s.Memory.backoff.Refused(id, time.Now(), outcome.Stays)
	}
	wait, _ := s.wait(id)
	s.RecheckIn(wait)
	return outcome, nil
}

// wait is how long a VM is still to be left alone, and why. A refusal for the pool holds for every VM.
func (s *Sync) wait(vm providers.ID) (time.Duration, string) {
	// A rehearsal tries each VM once, however long it takes.
	now := time.Now()
	if s.Explain {
		now = s.batch.began
	}
	if wait, cause := s.Memory.backoff.Wait(s.target.Pool, now); wait > 0 {
		return wait, cause
	}
	return s.Memory.backoff.Wait(vm, now)
}

func (s *Sync) hasTurn() bool {
	full := s.batch.attempts >= batchSize || s.batch.attempts > 0 && time.Since(s.batch.began) > batchTime
	switch {
	case s.batch.over, full && !s.Explain:
		s.RecheckIn(atOnce)
		return false
	case s.batch.limited != "" && !s.Host.LockLimit(s.batch.limited):
		s.RecheckIn(retryLock)
		return false
	}
	return true
}

// move reads the VM last of all, so that as little time as possible lies between that read and the move.
func (s *Sync) move(ctx context.Context, outcome *vms.Outcome, again judge) error {
	if err := s.refresh(ctx, outcome.VM.Pool); err != nil {
		return err
	}
	fresh, concerns, err := s.readAndJudge(ctx, outcome.VM.ID, again)
	if err != nil {
		return err
	}
	// The pools and the Pool that were just checked are those of where the VM was.
	if !concerns || fresh.Obstacle == "" && fresh.VM.Pool != outcome.VM.Pool {
		outcome.Stays = "it has just changed in vCenter"
		return nil
	}
	outcome.Verdict, outcome.Stays = fresh, cmp.Or(fresh.Obstacle, s.closed())
	if outcome.Stays != "" {
		return nil
	}
	err = s.api.MoveVM(ctx, fresh.VM, s.target.Pool)
	if outcome.Moved = err == nil; !outcome.Moved {
		s.Refused++
	}
	return err
}

func (s *Sync) readAndJudge(ctx context.Context, id providers.ID, again judge) (vms.Verdict, bool, error) {
	read, err := s.api.ReadVMs(ctx, []providers.ID{id})
	vm, exists := read[id]
	if err != nil || !exists {
		return vms.Verdict{}, false, err
	}
	return again(vm)
}

// refresh makes sure of all that a move rests on, other than the VM itself.
func (s *Sync) refresh(ctx context.Context, source providers.ID) error {
	// After a crash, the next process must know where each displaced VM fell, to tell which a person has moved since.
	if !s.batch.saved && vms.Tracked(&s.Pool.Status.Record) {
		s.Report()
		if err := s.Host.Save(ctx); err != nil {
			return err
		}
		s.Saved()
	}
	s.batch.saved = true
	// Which VMs are in the pool matters only to a memory limit.
	if s.batch.limited != "" && !s.batch.readMembers {
		if _, err := s.Session.Read(ctx, s.target.Pool); err != nil {
			return err
		}
		s.batch.read, s.batch.readMembers = append(s.batch.read, s.target.Pool), true
	}
	readInThisBatch := func(id providers.ID) bool { return slices.Contains(s.batch.read, id) }
	unread := slices.DeleteFunc([]providers.ID{s.target.Pool, source}, readInThisBatch)
	if err := s.api.RefreshPools(ctx, unread...); err != nil {
		return err
	}
	s.batch.read = append(s.batch.read, unread...)
	if holder, held := s.world.Holders[source]; held {
		var pool api.Pool
		err := s.Reader.Get(ctx, client.ObjectKey{Namespace: holder.Namespace, Name: holder.Name}, &pool)
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("read the Pool that has the VM: %w", err)
		}
		holder.Paused = api.Paused(&pool)
		s.world.Holders[source] = holder
	}
	return s.Host.Reread(ctx)
}

// refusal words a failure in vCenter as a cause of staying, and decides whether the batch goes on.
func (s *Sync) refusal(err error) string {
	failure, _ := errors.AsType[*providers.Error](err)
	switch {
	case failure.Fault == providers.PermissionDenied && failure.Object == s.target.Pool:
		// Every other move would be refused in the same way.
		cause := "the account lacks " + cmp.Or(failure.Privilege, "a privilege") + " on the pool"
		s.Memory.backoff.Refused(s.target.Pool, time.Now(), cause)
		return cause
	case failure.Fault == providers.PermissionDenied:
		return "the account lacks " + cmp.Or(failure.Privilege, "a privilege") + " on it"
	case failure.Fault == providers.InsufficientResources:
		return "the pool has no room for its reservation and its memory overhead"
	case failure.Fault == providers.Unreachable:
		// vCenter may be hanging. The next pass begins with the other VMs, while this one backs off.
		s.batch.over = true
	}
	return fmt.Sprintf("the move failed (%v)", err)
}
