// Package explain shows how the scheduler judges each target for a Pool.
package explain

import (
	"context"
	"errors"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/scheduler"
	"github.com/poolwright/poolwright/internal/scheduler/extender"
	"github.com/poolwright/poolwright/internal/scheduler/framework"
)

// Report is the output of explain.
type Report struct {
	Items []*Item `json:"items"`
}

// Item is one Pool.
type Item struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Policy is empty for the default policy.
	Policy   string         `json:"policy,omitempty"`
	Priority int32          `json:"priority"`
	Request  compute.Amount `json:"request"`
	// Placed is the path of the parent that the Pool has, whatever the scores say now.
	Placed string `json:"placed,omitempty"`
	// Choice is the path of the target that a new Pool would get, with Loans if it must borrow.
	Choice  string `json:"choice,omitempty"`
	Loans   []Loan `json:"loans,omitempty"`
	Summary string `json:"summary"`
	// Waiting is what the operator says of a Pool that it has not placed.
	Waiting string `json:"waiting,omitempty"`
	// SkippedExtenders have a say that is not shown.
	SkippedExtenders []string `json:"skippedExtenders,omitempty"`
	// FromGrant says that the user may not ask vCenter. Targets are then the namespace's budgets, judged by their room alone.
	FromGrant bool `json:"fromGrant,omitempty"`
	// Targets has those that fit, best first, and then the rest.
	Targets []Target `json:"targets"`
}

// Target is one candidate parent.
type Target struct {
	Name     string                 `json:"name"`
	Path     string                 `json:"path"`
	Labels   framework.TargetLabels `json:"labels"`
	Capacity compute.Amount         `json:"capacity"`
	// Free leaves out what is promised to other Pools.
	Free compute.Amount `json:"free"`
	Fits bool           `json:"fits"`
	framework.Rejection
	Scores []framework.Score `json:"scores,omitempty"`
	Total  int64             `json:"total"`
}

// Loan is what a Pool would lend.
type Loan struct {
	// Lender is empty for a Pool of another namespace.
	Lender string `json:"lender,omitempty"`
	compute.Amount
}

// Pool judges the targets for one Pool, with the credentials and the grant that the operator would use.
func Pool(ctx context.Context, env *cli.Env, pool *api.Pool, instance string) (*Item, error) {
	if pool.Spec.Placement == nil {
		return nil, errors.New("its manifest or its grant gives its parent; only a Pool with spec.placement has one chosen")
	}
	if faults := pool.Validate(); len(faults) > 0 {
		return nil, faults.ToAggregate()
	}
	policy, err := scheduler.Policy(ctx, env.Objects, pool.Namespace, pool.Spec.Placement.PolicyRef)
	if err != nil {
		return nil, err
	}
	granted, err := access.Resolve(ctx, env.Objects, env.OperatorNamespace, pool.Namespace, &pool.Spec)
	if err != nil {
		return nil, err
	}
	session, err := env.Session(ctx, granted.Secret)
	if err != nil {
		return nil, err
	}
	scope, err := granted.Scope(ctx, env.Objects, session)
	if err != nil {
		return nil, err
	}
	outcome, err := scheduler.Explain(ctx, env.Objects, session,
		scheduler.Request{Pool: pool, Policy: policy, Instance: instance, Allows: scope.AllowsParent})
	if err != nil {
		return nil, err
	}

	item := describe(pool, outcome)
	item.Policy = policy.Name
	for _, i := range extender.Concerned(policy, pool) {
		item.SkippedExtenders = append(item.SkippedExtenders, policy.Spec.Extenders[i].URLPrefix)
	}
	if outcome.Existing != "" {
		item.Placed = session.Inventory().Path(outcome.Existing)
	}
	return item, nil
}

func describe(pool *api.Pool, outcome *scheduler.Outcome) *Item {
	d := outcome.Decision
	item := &Item{
		Namespace: pool.Namespace, Name: pool.Name, Priority: d.Pool().Priority, Request: d.Pool().Request, Summary: d.Summary(),
		Targets: []Target{},
	}
	if len(d.Verdicts) == 0 {
		item.Summary = outcome.Problem().Message
	}
	if placed := pool.Status.Placement; placed != nil {
		item.Waiting = placed.Message
	}
	for _, v := range append(d.Ranked(), slices.DeleteFunc(slices.Clone(d.Verdicts), (*framework.Verdict).Feasible)...) {
		t := v.Target
		item.Targets = append(item.Targets, Target{
			Name: t.Name, Path: t.Path, Labels: t.Labels, Capacity: t.Room.Capacity(), Free: t.Room.Free().AtLeast(compute.Amount{}),
			Fits: v.Feasible(), Rejection: v.Rejection, Scores: v.Scores, Total: v.Total,
		})
	}
	if outcome.Blocked != nil {
		item.Waiting = outcome.Blocked.Message
	}
	if best := outcome.Best(); best != nil {
		item.Choice = best.Path
	} else if outcome.Preemption != nil {
		item.Choice = outcome.Preemption.Verdict.Target.Path
		loans, _ := outcome.Preemption.Loans()
		for _, loan := range loans {
			item.Loans = append(item.Loans, Loan{Amount: loan.Amount})
			lender := loan.Lender.Object
			if lender.Namespace == pool.Namespace {
				item.Loans[len(item.Loans)-1].Lender = lender.Name
			}
		}
	}
	return item
}
