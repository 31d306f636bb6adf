// Package poolgrant writes and reads what a PoolGrant shows: the operator describes a namespace's grants in one, and
// the webhook and the plugin foresee refusals from it. Nothing that decides what a tenant may do imports this package.
package poolgrant

import (
	"fmt"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

const (
	// maxBudgets keeps the object well inside etcd's limit.
	maxBudgets = 128
	// maxDepth ends a walk down a tree in which a half-seen move has made a loop.
	maxDepth = 16
)

// Describe fills in a PoolGrant from the watched inventory.
func Describe(grant *api.PoolGrant, scope access.Scope, inventory providers.Inventory) {
	budgets := scope.Budgets()
	grant.Status.BudgetCount, grant.Status.Budgets = int32(len(budgets)), nil //nolint:gosec // An account holds far fewer.
	for _, budget := range budgets[:min(len(budgets), maxBudgets)] {
		shown := withAllowance(api.Budget{Under: budget.Under}, scope.AllowanceIn(budget))
		if pool, exists := inventory.Pool(budget.ID); exists {
			shown.ID, shown.Path = string(pool.ID), inventory.Path(pool.ID)
			shown.CPU = measure(inventory, pool, func(s providers.Settings) providers.Allocation { return s.CPU })
			shown.Memory = measure(inventory, pool, func(s providers.Settings) providers.Allocation { return s.Memory })
		}
		grant.Status.Budgets = append(grant.Status.Budgets, shown)
	}

	ready := problem.New(api.ReasonSynced, "Pools of this namespace can set accountRef: {name: %s}, and live below the budgets.",
		grant.Name)
	if slices.ContainsFunc(budgets, func(b access.Budget) bool { return b.ID == "" }) {
		ready = problem.New(api.ReasonParentNotFound,
			"A granted pool does not exist in vCenter, so its budget has no path. If that lasts, ask the account's owner.")
	}
	grant.Status.SetReady(grant, ready.Reason, ready.Message)
}

// DescribeOffline is Describe while vCenter cannot be asked. The entries follow the account, and each keeps its last figures.
// Only the reason of the account's trouble is passed on: its message can name the operator's Secret, or other tenants' pools.
func DescribeOffline(grant *api.PoolGrant, scope access.Scope, reason api.Reason) {
	budgets, last := scope.Budgets(), grant.Status.Budgets
	grant.Status.BudgetCount, grant.Status.Budgets = int32(len(budgets)), nil //nolint:gosec // An account holds far fewer.
	for _, budget := range budgets[:min(len(budgets), maxBudgets)] {
		shown := api.Budget{Under: budget.Under}
		if at := slices.IndexFunc(last, func(b api.Budget) bool { return access.SameEntry(b.Under, budget.Under) }); at >= 0 {
			shown = last[at]
		}
		grant.Status.Budgets = append(grant.Status.Budgets, withAllowance(shown, scope.AllowanceIn(budget)))
	}
	grant.Status.SetReady(grant, reason, fmt.Sprintf(
		"The VSphereAccount %q is not logged in to vCenter, so the figures may be old. If that lasts, ask its owner.", grant.Name))
}

func withAllowance(budget api.Budget, allowed access.Allowance) api.Budget {
	set := func(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
	budget.TagCategories, budget.Attributes = set(allowed.TagCategories), set(allowed.Attributes)
	budget.Roles, budget.VMFolders = set(allowed.Roles), set(allowed.VMFolders)
	return budget
}

// resource picks CPU or memory from a pool's settings.
type resource func(providers.Settings) providers.Allocation

// measure adds up the settings that the watch brings. vCenter's own sum includes the VMs, but only a poll could keep it current.
func measure(inventory providers.Inventory, budget providers.Pool, of resource) *api.BudgetRoom {
	allocation := of(budget.Settings)
	// A cluster's root pool says that it is expandable, but has nothing above it.
	room := &api.BudgetRoom{Size: allocation.Reservation, Expandable: allocation.Expandable && budget.Parent != ""}
	if allocation.Limit != providers.Unlimited {
		room.Limit = &allocation.Limit
	}
	for _, id := range budget.Children {
		child, _ := inventory.Pool(id)
		takes := demand(inventory, child, of, maxDepth)
		room.Taken += takes
		if child.Owner == "" {
			room.Unowned += takes
		}
	}
	room.Left = max(room.Size-room.Taken, 0)
	return room
}

// demand is what a pool takes from its parent: its reservation, or more if it has expanded for the pools inside it.
func demand(inventory providers.Inventory, pool providers.Pool, of resource, depth int) int64 {
	allocation := of(pool.Settings)
	if !allocation.Expandable || depth == 0 {
		return allocation.Reservation
	}
	var inside int64
	for _, id := range pool.Children {
		child, _ := inventory.Pool(id)
		inside += demand(inventory, child, of, depth-1)
	}
	return max(allocation.Reservation, inside)
}
