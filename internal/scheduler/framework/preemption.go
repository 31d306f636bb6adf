package framework

import (
	"cmp"
	"math"
	"slices"

	"github.com/poolwright/poolwright/internal/compute"
)

// Candidate is a target that would have room if its victims lent what they can.
type Candidate struct {
	Verdict *Verdict
	// Victims are in the order of importance. With none, loans that are already agreed will do.
	Victims []*Pool
	// Violations is an extender's count of the harm that these loans would do.
	Violations int64

	need compute.Amount
}

// Loan is what one victim is to go without.
type Loan struct {
	Lender *Pool
	Amount compute.Amount
}

// MayBorrow says that the lender has something to lend to p, which would then be free on the target.
func (p *Pool) MayBorrow(lender *Pool, t *Target) bool {
	return lender.Parent == t.ID && lender.Priority < p.Priority && !lender.Lendable.IsZero()
}

// Candidates lists the targets that failed only for want of room, and where loans would make enough.
func (d *Decision) Candidates() []*Candidate {
	var candidates []*Candidate
	pool := d.context.pool
	for _, v := range d.Verdicts {
		if !v.LacksOnlyRoom() {
			continue
		}
		c := &Candidate{Verdict: v, need: shortfall(pool.Request, v.Target.Room.Free().Plus(v.Target.Releasing))}
		var lendable compute.Amount
		for _, p := range v.Target.Pools {
			if pool.MayBorrow(p, v.Target) {
				c.Victims, lendable = append(c.Victims, p), lendable.Plus(p.Lendable)
			}
		}
		if !c.need.Over(lendable).IsZero() {
			continue
		}
		// Spare, most important first, each victim that the rest can do without.
		slices.SortFunc(c.Victims, ByImportance)
		c.Victims = slices.DeleteFunc(c.Victims, func(p *Pool) bool {
			spared := c.need.Over(lendable.Minus(p.Lendable)).IsZero()
			if spared {
				lendable = lendable.Minus(p.Lendable)
			}
			return spared
		})
		candidates = append(candidates, c)
	}
	return candidates
}

// Loans takes just what is missing, from the least important victims first. It gives
// false if they cannot cover it, as when an extender has struck one off.
func (c *Candidate) Loans() ([]Loan, bool) {
	var loans []Loan
	need := c.need
	for _, victim := range slices.Backward(slices.SortedFunc(slices.Values(c.Victims), ByImportance)) {
		if amount := victim.Lendable.AtMost(need); !amount.IsZero() {
			loans, need = append(loans, Loan{victim, amount}), need.Minus(amount)
		}
	}
	return loans, need.IsZero()
}

// Gentlest picks, of the candidates whose loans suffice, the one that does the least harm. It may give nil.
func Gentlest(candidates []*Candidate) *Candidate {
	var best *Candidate
	var least harm
	for _, c := range candidates {
		loans, enough := c.Loans()
		if !enough {
			continue
		}
		h := harmOf(c, loans)
		if best == nil || h.compare(least) < 0 {
			best, least = c, h
		}
	}
	return best
}

// harm has kube-scheduler's measures of a preemption, each of which breaks ties of the one before.
type harm struct {
	violations, topPriority, prioritySum, victims int64
	// oldestTop is when the oldest victim of topPriority was made. Later is better.
	oldestTop int64
	name      string
}

func harmOf(c *Candidate, loans []Loan) harm {
	h := harm{violations: c.Violations, topPriority: math.MinInt64, victims: int64(len(loans)), name: c.Verdict.Target.Name}
	for _, loan := range loans { // the last is the most important
		h.topPriority, h.oldestTop = int64(loan.Lender.Priority), loan.Lender.Object.CreationTimestamp.Unix()
		h.prioritySum += int64(loan.Lender.Priority) - math.MinInt32
	}
	return h
}

func (h harm) compare(o harm) int {
	return cmp.Or(cmp.Compare(h.violations, o.violations), cmp.Compare(h.topPriority, o.topPriority),
		cmp.Compare(h.prioritySum, o.prioritySum), cmp.Compare(h.victims, o.victims),
		cmp.Compare(o.oldestTop, h.oldestTop), cmp.Compare(h.name, o.name))
}
