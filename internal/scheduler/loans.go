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
func (s *Survey) preempt(ctx context.Context, o *Outcome) error {
	r, newcomer := o.request, o.Decision.Pool()
	var lenders []*framework.Pool
	var ids []providers.ID
	for _, v := range o.Decision.Verdicts {
		for _, p := range o.tally.site(v.Target.ID).pools {
			p.Lendable = compute.Amount{}
			if spec := p.Object.Spec.Placement; v.Short() && spec != nil && spec.Preemptible && p.Priority < newcomer.Priority &&
				Obeys(p.Object) {
				lenders, ids = append(lenders, p), append(ids, providers.ID(p.Object.Status.ID))
			}
		}
	}
	if fresh, err := s.read(ctx, ids); err != nil {
		return err
	} else if fresh {
		s.tally = nil
	}
	for i, p := range lenders {
		live, exists := s.inventory.Pool(ids[i])
		inside, wasRead := s.readings[ids[i]]
		if !exists || !wasRead {
			continue
		}
		used := compute.Reserved(inside.Usage).AtLeast(inside.counted)
		if site := o.tally.sites[ids[i]]; site != nil {
			used = used.Plus(site.assumed)
		}
		p.Lendable = p.Request.AtMost(compute.Reservation(live.Settings)).Over(used.AtLeast(amountOf(p.Object.Spec.Placement.Floor)))
	}
	candidates, err := r.Extenders.Preempt(ctx, o.Decision, o.Decision.Candidates())
	if err != nil {
		return err
	}
	// Room that is already on its way is better than any other.
	if i := slices.IndexFunc(candidates, func(c *framework.Candidate) bool {
		return c.Verdict.Target.ID == promisedParent(r.Pool, s.uuid) && len(c.Victims) == 0
	}); i >= 0 {
		candidates = candidates[i : i+1]
	}
	o.Preemption = framework.Gentlest(candidates)
	return nil
}

// Nominate holds the room of an Outcome's Preemption, and gives the Pool as it is to be stored before
// any lender is. It gives nil if the ledger has changed since the decision, which must then be made again.
func (s *Survey) Nominate(o *Outcome) *api.Pool {
	s.ledger.mu.Lock()
	defer s.ledger.mu.Unlock()
	if o.tally.version != s.ledger.versions[s.uuid] {
		return nil
	}
	target := o.Preemption.Verdict.Target
	nominee := s.withPlacement(o.request.Pool, api.PlacementStatus{
		NominatedParentID: string(target.ID), Held: asReservation(o.Decision.Pool().Request), Reason: api.ReasonUnschedulable,
		Message: fmt.Sprintf("%s. It is borrowing from Pools of lower priority in %s, and is placed once they have shrunk.",
			o.Decision.Summary(), target.Path),
	})
	s.ledger.promise(nominee)
	return nominee
}

// Lend gives the lender as it is to be stored with that much more lent.
func (s *Survey) Lend(loan framework.Loan, borrower *api.Pool) *api.Pool {
	lender := s.withLoan(loan.Lender.Object, framework.Lent(loan.Lender.Object).Plus(loan.Amount))
	if !slices.Contains(lender.Status.Loan.Borrowers, borrower.UID) {
		lender.Status.Loan.Borrowers = append(lender.Status.Loan.Borrowers, borrower.UID)
	}
	s.ledger.mu.Lock()
	defer s.ledger.mu.Unlock()
	s.ledger.promise(lender)
	return lender
}

// Repay holds for a lender as much of its loan as its parent has room for, and gives the
// lender as it is to be stored. It gives nil if there is no room.
func (s *Survey) Repay(ctx context.Context, lender *api.Pool) (*api.Pool, error) {
	live, exists := s.inventory.Pool(providers.ID(lender.Status.ID))
	if !exists || lender.Status.Binding == nil || lender.Status.VCenterUUID != s.uuid {
		return nil, nil
	}
	if err := s.prepare(ctx, []providers.ID{live.Parent}, ""); err != nil {
		return nil, err
	}
	s.ledger.mu.Lock()
	defer s.ledger.mu.Unlock()
	if err := s.retally(ctx, ""); err != nil {
		return nil, err
	}
	site, kept := s.tally.site(live.Parent), framework.NewPool(lender).Request
	// What the pool has not yet given up is still its own, unless a borrower is waiting for it.
	room := site.room.Free().Plus(compute.Reservation(site.byID[live.ID].Settings).Over(kept))
	lent := framework.Lent(lender).AtMost(framework.Reservation(lender)).Over(room.AtLeast(compute.Amount{}))
	if lent == framework.Lent(lender) && !lent.IsZero() {
		return nil, nil
	}
	repaid := s.withLoan(lender, lent)
	s.ledger.promise(repaid)
	return repaid, nil
}

// withLoan copies a bound Pool with that much lent. What it gets back is held for it, and no more.
func (s *Survey) withLoan(pool *api.Pool, lent compute.Amount) *api.Pool {
	pool = pool.DeepCopy()
	if placed := pool.Status.Placement; placed != nil {
		live, _ := s.inventory.Pool(providers.ID(pool.Status.ID))
		most := compute.Reservation(live.Settings).AtLeast(amountOf(placed.Held)).Plus(framework.Lent(pool).Over(lent))
		placed.Held = asReservation(framework.Reservation(pool).Over(lent).AtMost(most))
	}
	loan := &api.Loan{CpuReservation: lent.CPU, MemoryReservation: lent.Memory}
	if old := pool.Status.Loan; old != nil {
		loan.Borrowers = old.Borrowers
	}
	if pool.Status.Loan = loan; lent.IsZero() {
		pool.Status.Loan = nil
	}
	pool.Status.Binding.AppliedGeneration = 0 // or the change would be reported as drift
	return pool
}
