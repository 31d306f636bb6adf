package placement

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kmapi "kmodules.xyz/client-go/api/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/scheduler"
	"github.com/poolwright/poolwright/internal/scheduler/framework"
)

// loanLag is how long vCenter's figures get to show a loan before more is borrowed for the same Pool.
const loanLag = time.Minute

// borrow nominates the Pool, and then records the loans. In that order, a crash between the two leaves a nominee that
// borrows again. In the other it would leave loans whose room any Pool could take.
func (t turn) borrow(ctx context.Context, outcome *scheduler.Outcome) error {
	unsettled := outcome.Unsettled()
	if unsettled {
		t.result.within(retrySoon)
	}
	// vCenter's figures lag behind a loan. Borrowing on them now would take the same amount a second time.
	figuresMayLag := unsettled || t.borrowedLately(t.pool.UID)
	if figuresMayLag && waitsOnlyForLoans(t.pool, outcome) {
		t.result.within(retrySoon)
		return nil
	}
	if unsettled || outcome.Preemption == nil {
		return outcome.Problem()
	}

	nominee := t.cycle.Nominate(outcome)
	if nominee == nil {
		t.result.within(gatherDelay)
		return nil
	}
	t.result.within(retryFailed)
	if _, err := t.store(ctx, t.pool, nominee); err != nil {
		return err
	}
	loans, _ := outcome.Preemption.Loans()
	for _, loan := range loans {
		lender := t.cycle.Lend(loan, t.pool)
		t.showLending(ctx, lender)
		if _, err := t.store(ctx, loan.Lender.Object, lender); err != nil {
			return err
		}
		borrower := names(lender.Namespace, []api.Pool{*t.pool})
		t.env.Events.Warning(lender, api.ReasonPreempted,
			fmt.Sprintf("Lent %s of its reservation to %s. It goes back when there is room.", loan.Amount, borrower))
		t.env.Events.Normal(t.pool, api.ReasonBorrowed,
			fmt.Sprintf("Borrowed %s from %s.", loan.Amount, names(t.pool.Namespace, []api.Pool{*lender})))
	}
	if len(loans) > 0 {
		t.noteLoan(t.pool.UID, time.Now())
	}
	return nil
}

// waitsOnlyForLoans says that the Pool is nominated for a target which lacks nothing but room.
func waitsOnlyForLoans(pool *api.Pool, outcome *scheduler.Outcome) bool {
	placed := pool.Status.Placement
	return placed != nil && slices.ContainsFunc(outcome.Decision.Verdicts, func(v *framework.Verdict) bool {
		return v.LacksOnlyRoom() && string(v.Target.ID) == placed.NominatedParentID
	})
}

// repay gives a lender back as much as there is room for.
func (t turn) repay(ctx context.Context) error {
	t.result.within(t.poll())
	if t.env.ReadOnly || api.Paused(t.pool) {
		return nil
	}
	repaid, err := t.cycle.Repay(ctx, t.pool)
	if repaid == nil {
		if problem.From(err) != nil {
			return nil // The Pool controller reports what is wrong with vCenter.
		}
		return err
	}
	t.showLending(ctx, repaid)
	if _, err := t.store(ctx, t.pool, repaid); err != nil {
		return err
	}
	message := fmt.Sprintf("Got back %s of its reservation.", framework.Lent(t.pool).Minus(framework.Lent(repaid)))
	if repaid.Status.Loan != nil {
		message += fmt.Sprintf(" %s are still lent.", framework.Lent(repaid))
	}
	t.env.Events.Normal(repaid, api.ReasonLoanReturned, message)
	return nil
}

// showLending brings a lender's condition in line with its loan, and drops borrowers that are gone.
func (s *reconciler) showLending(ctx context.Context, lender *api.Pool) {
	loan := lender.Status.Loan
	if loan == nil {
		api.RemoveCondition(&lender.Status.Conditions, api.ConditionLending)
		return
	}
	var borrowers []api.Pool
	loan.Borrowers = slices.DeleteFunc(loan.Borrowers, func(uid types.UID) bool {
		found, err := s.list(ctx, uidIndex, string(uid))
		borrowers = append(borrowers, found...)
		return err == nil && len(found) == 0
	})
	setCondition(lender, api.ConditionLending, api.ReasonPreempted,
		fmt.Sprintf("%s of its reservation are lent to %s. They go back when the parent has room.", framework.Lent(lender),
			names(lender.Namespace, borrowers)))
}

// showBorrowing brings a Pool's condition in line with the loans that name it.
func (s *reconciler) showBorrowing(ctx context.Context, pool *api.Pool) error {
	lenders, err := s.list(ctx, borrowerIndex, string(pool.UID))
	if len(lenders) == 0 {
		api.RemoveCondition(&pool.Status.Conditions, api.ConditionBorrowing)
		return err
	}
	setCondition(pool, api.ConditionBorrowing, api.ReasonBorrowed,
		fmt.Sprintf("Some of its reservation is borrowed from %s. It keeps that; the lenders are repaid when the parent has room.",
			names(pool.Namespace, lenders)))
	return nil
}

func setCondition(pool *api.Pool, kind kmapi.ConditionType, reason api.Reason, message string) {
	api.SetCondition(&pool.Status.Conditions, kmapi.Condition{
		Type: kind, Status: metav1.ConditionTrue, Reason: string(reason), Message: message, ObservedGeneration: pool.Generation,
	})
}

const maxNames = 5

// names lists Pools for a reader in that namespace, who is not told what others are called.
func names(namespace string, pools []api.Pool) string {
	var named []string
	for i := range pools {
		if pools[i].Namespace == namespace {
			named = append(named, "Pool "+pools[i].Name)
		}
	}
	slices.Sort(named)
	elsewhere := len(named) < len(pools)
	if len(named) > maxNames {
		named = append(named[:maxNames], fmt.Sprintf("%d more", len(named)-maxNames))
	}
	if elsewhere {
		named = append(named, "another namespace")
	}
	if len(named) == 0 {
		return "Pools that are gone"
	}
	return strings.Join(named, ", ")
}

func (s *reconciler) noteLoan(borrower types.UID, at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at.IsZero() {
		delete(s.borrowed, borrower)
	} else {
		s.borrowed[borrower] = at
	}
}

func (s *reconciler) borrowedLately(borrower types.UID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Since(s.borrowed[borrower]) < loanLag
}
