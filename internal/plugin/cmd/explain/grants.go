package explain

import (
	"context"
	"fmt"
	"path"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/lookup"
	"github.com/poolwright/poolwright/internal/plugin/term"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/poolgrant"
)

// fromGrant says what can be said without the credentials: what the operator reported, and which budgets have room.
func fromGrant(ctx context.Context, env *cli.Env, pool *api.Pool) (*Item, error) {
	item := &Item{
		Namespace: pool.Namespace, Name: pool.Name, Priority: pool.Spec.Placement.Priority, FromGrant: true, Targets: []Target{},
		Request: compute.Reservation(plan.SettingsOf(&pool.Spec.Resource)),
		Summary: "vCenter was not asked, as " + lookup.WhyForbidden(pool) + ". So this lacks the policy's targets, filters and scores",
	}
	if ref := pool.Spec.Placement.PolicyRef; ref != nil {
		item.Policy = ref.Name
	}
	if pool.Status.Path != "" {
		item.Placed = path.Dir(pool.Status.Path)
	}
	if placed := pool.Status.Placement; placed != nil {
		item.Waiting = placed.Message
	}
	grant, err := lookup.GrantOf(ctx, env, pool.Namespace, &pool.Spec)
	if grant == nil {
		return item, err
	}
	for _, budget := range grant.Status.Budgets {
		if budget.CPU == nil || budget.Memory == nil {
			continue
		}
		target := Target{
			Name: path.Base(budget.Path), Path: budget.Path, Fits: poolgrant.MayFit(budget, item.Request),
			Capacity: compute.Amount{CPU: budget.CPU.Size, Memory: budget.Memory.Size},
			Free:     compute.Amount{CPU: budget.CPU.Left, Memory: budget.Memory.Left},
		}
		if !target.Fits {
			target.Reason = fmt.Sprintf("only %s are left", target.Free)
		}
		item.Targets = append(item.Targets, target)
	}
	return item, nil
}

func printFromGrant(out *term.Printer, item *Item) {
	if len(item.Targets) > 0 {
		budgets := term.NewTable("BUDGET", "LEFT MHZ", "LEFT MB", "ROOM FOR A POOL LIKE IT")
		for _, t := range item.Targets {
			color, room := term.Faint, "no"
			if item.Request.FitsIn(t.Free) {
				color, room = term.Plain, "yes"
			} else if t.Fits {
				color, room = term.Plain, "if it can borrow"
			}
			budgets.Row(color, t.Path, number(t.Free.CPU), number(t.Free.Memory), room)
		}
		out.Blank()
		out.Table(budgets)
		out.Blank()
	}
	if item.Placed != "" {
		out.Linef(term.Green, "It is placed in %s, and stays there.", item.Placed)
	}
	if item.Waiting != "" {
		out.Linef(term.Yellow, "The operator says: %s", item.Waiting)
	}
}
