package scheduler

import (
	"context"
	"fmt"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/scheduler/framework"
	"github.com/poolwright/poolwright/providers"
)

// preempt looks for loans that would make room. Only now are the lenders' own figures read.
func (c *Cycle) preempt(ctx context.Context, o *Outcome) error {
	var lenders []*framework.Pool
	var ids []providers.ID
	for _, v := range o.Decision.Verdicts {
		for _, p := range o.snapshot.parent(v.Target.ID).pools {
			p.Lendable = compute.Amount{} // An earlier decision on this snapshot may have set it.
			if v.LacksOnlyRoom() && mayLend(p, o.Decision.Pool()) {
				lenders, ids = append(lenders, p), append(ids, providers.ID(p.Object.Status.ID))
			}
		}
	}
	if err := c.readRoom(ctx, ids); err != nil {
		return err
	}
	for _, lender := range lenders {
		lender.Lendable = c.lendable(o.snapshot, lender)
	}
	candidates, err := o.extenders.Preempt(ctx, o.Decision, o.Decision.Candidates())
	if err != nil {
		return err
	}
	// If the loans that were already agreed for this Pool are enough, it waits for them and borrows nothing elsewhere.
	nominated := promisedParent(o.request.Pool, c.uuid)
	for _, candidate := range candidates {
		if candidate.Verdict.Target.ID == nominated && len(candidate.Victims) == 0 {
			candidates = []*framework.Candidate{candidate}
			break
		}
	}
	o.Preemption = framework.Gentlest(candidates)
	return nil
}

func mayLend(lender, borrower *framework.Pool) bool {
	spec := lender.Object.Spec.Placement
	return spec != nil && spec.Preemptible && lender.Priority < borrower.Priority && CanResize(lender.Object)
}

// lendable is what a lender reserves beyond its floor, and beyond what its VMs and its children, made or promised, reserve.
func (c *Cycle) lendable(s *snapshot, lender *framework.Pool) compute.Amount {
	id := providers.ID(lender.Object.Status.ID)
	live, exists := c.inventory.Pool(id)
	inside, wasRead := c.readings[id]
	if !exists || !wasRead {
		return compute.Amount{}
	}
	used := compute.Reserved(inside.Usage).AtLeast(inside.childrenTotal)
	if asParent := s.parents[id]; asParent != nil {
		used = used.Plus(asParent.assumed)
	}
	keeps := used.AtLeast(amountOf(lender.Object.Spec.Placement.Floor))
	return lender.Request.AtMost(compute.Reservation(live.Settings)).Over(keeps)
}

// Nominate promises the Pool the room that an Outcome's Preemption will free, and gives the Pool as it is to be stored
// before any lender is. It gives nil if another choice was assumed since the decision, which must then be made again.
func (c *Cycle) Nominate(o *Outcome) *api.Pool {
	c.cache.mu.Lock()
	defer c.cache.mu.Unlock()
	if o.snapshot.version != c.cache.versions[c.uuid] {
		return nil
	}
	target := o.Preemption.Verdict.Target
	nominee := c.withPlacement(o.request.Pool, api.PlacementStatus{
		NominatedParentID: string(target.ID), Held: asReservation(o.Decision.Pool().Request), Reason: api.ReasonUnschedulable,
		Message: fmt.Sprintf("%s. It is borrowing from Pools of lower priority in %s, and is placed once they have shrunk.",
			o.Decision.Summary(), target.Path),
	})
	c.cache.assume(nominee)
	return nominee
}

// Lend gives the lender as it is to be stored with that much more lent.
func (c *Cycle) Lend(loan framework.Loan, borrower *api.Pool) *api.Pool {
	lender := c.withLoan(loan.Lender.Object, framework.Lent(loan.Lender.Object).Plus(loan.Amount))
	if !slices.Contains(lender.Status.Loan.Borrowers, borrower.UID) {
		lender.Status.Loan.Borrowers = append(lender.Status.Loan.Borrowers, borrower.UID)
	}
	c.cache.mu.Lock()
	defer c.cache.mu.Unlock()
	c.cache.assume(lender)
	return lender
}

// Repay promises a lender as much of its loan as its parent has room for, and gives the lender as it is to be stored.
// It gives nil if there is no room.
func (c *Cycle) Repay(ctx context.Context, lender *api.Pool) (*api.Pool, error) {
	live, exists := c.inventory.Pool(providers.ID(lender.Status.ID))
	if !exists || lender.Status.Binding == nil || lender.Status.VCenterUUID != c.uuid {
		return nil, nil
	}
	if err := c.prepare(ctx, []providers.ID{live.Parent}, ""); err != nil {
		return nil, err
	}
	c.cache.mu.Lock()
	defer c.cache.mu.Unlock()
	if err := c.updateSnapshot(ctx, ""); err != nil {
		return nil, err
	}
	// A lender that has not shrunk yet can simply keep that part. If a borrower is waiting for it, the borrower's
	// promise has already made Free that much lower.
	parent := c.snapshot.parent(live.Parent)
	notYetGivenUp := compute.Reservation(parent.byID[live.ID].Settings).Over(framework.NewPool(lender).Request)
	room := parent.room.Free().Plus(notYetGivenUp).AtLeast(compute.Amount{})
	stillLent := framework.Lent(lender).AtMost(framework.Reservation(lender)).Over(room)
	if stillLent == framework.Lent(lender) && !stillLent.IsZero() {
		return nil, nil
	}
	repaid := c.withLoan(lender, stillLent)
	c.cache.assume(repaid)
	return repaid, nil
}

// withLoan copies a bound Pool with that much lent. It is promised the room that it gets back, but none for an edit
// that has raised its reservation meanwhile.
func (c *Cycle) withLoan(pool *api.Pool, lent compute.Amount) *api.Pool {
	pool = pool.DeepCopy()
	if placed := pool.Status.Placement; placed != nil {
		live, _ := c.inventory.Pool(providers.ID(pool.Status.ID))
		has := compute.Reservation(live.Settings).AtLeast(amountOf(placed.Held))
		getsBack := framework.Lent(pool).Over(lent)
		placed.Held = asReservation(framework.Reservation(pool).Over(lent).AtMost(has.Plus(getsBack)))
	}
	loan := &api.Loan{CpuReservation: lent.CPU, MemoryReservation: lent.Memory}
	if old := pool.Status.Loan; old != nil {
		loan.Borrowers = old.Borrowers
	}
	if lent.IsZero() {
		loan = nil
	}
	pool.Status.Loan = loan
	// The Pool controller takes a difference under the applied generation for drift, and would report the resize as such.
	pool.Status.Binding.AppliedGeneration = 0
	return pool
}
