package tree

import (
	"context"
	"path"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/lookup"
	"github.com/poolwright/poolwright/internal/poolgrant"
	"github.com/poolwright/poolwright/providers"
)

// grantsIn lists the PoolGrants of the namespace that the flags choose, but for those whose vCenter the user can see live.
func grantsIn(ctx context.Context, env *cli.Env, scope *cli.Scope, live []lookup.VCenter) ([]api.PoolGrant, error) {
	namespace, err := scope.Namespace(env)
	if err != nil {
		return nil, err
	}
	grants, err := lookup.Grants(ctx, env, namespace)
	return slices.DeleteFunc(grants, func(grant api.PoolGrant) bool {
		usesIt := func(pool *api.Pool) bool {
			return pool.Spec.AccountRef != nil && pool.Spec.AccountRef.Name == grant.Name
		}
		return slices.ContainsFunc(live, func(v lookup.VCenter) bool { return slices.ContainsFunc(v.Pools, usesIt) })
	}), err
}

// addBudgets puts each granted pool at or below the paths into a tree that was built from status, above the pools in it.
func (t *Tree) addBudgets(grants []api.PoolGrant, paths []string) {
	var budgets []*Node
	for _, grant := range grants {
		for _, budget := range grant.Status.Budgets {
			shown := func(n *Node) bool { return n.Path == budget.Path }
			if budget.CPU != nil && budget.Memory != nil && below(budget.Path, paths) &&
				!slices.ContainsFunc(budgets, shown) && !slices.ContainsFunc(t.Roots, shown) {
				budgets = append(budgets, budgetNode(grant.Name, budget))
			}
		}
		if !poolgrant.Current(&grant) {
			t.Warnings = append(t.Warnings, "PoolGrant "+grant.Name+" is not Ready, so its budgets may be old or missing.")
		}
	}
	for _, budget := range budgets {
		t.Roots = slices.DeleteFunc(t.Roots, func(n *Node) bool {
			inside := parentPath(n.Path) == budget.Path
			if inside {
				budget.Children, budget.TotalVMs = append(budget.Children, n), budget.TotalVMs+n.TotalVMs
			}
			return inside
		})
	}
	t.Roots = append(t.Roots, budgets...)
	slices.SortStableFunc(t.Roots, func(a, b *Node) int { return strings.Compare(a.Path, b.Path) })
}

func budgetNode(account string, budget api.Budget) *Node {
	resource := func(room *api.BudgetRoom) Resource {
		return Resource{
			Reservation: room.Size, Limit: ptr.Deref(room.Limit, providers.Unlimited), Expandable: room.Expandable,
			Taken: &room.Taken, Capacity: new(max(room.Size, room.Taken)),
		}
	}
	return &Node{
		Name: providers.UnescapeName(path.Base(budget.Path)), Path: budget.Path, ID: providers.ID(budget.ID), Kind: providers.KindPool,
		GrantedBy: account, CPU: resource(budget.CPU), Memory: resource(budget.Memory),
	}
}
