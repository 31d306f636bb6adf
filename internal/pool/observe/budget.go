package observe

import (
	"cmp"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/pool/plan"
)

// parentByGrant is the parent of a tenant's Pool that names none.
func (ob *observation) parentByGrant(seen plan.Seen) plan.Parent {
	budget, found := ob.budget(seen)
	if !found {
		var paths []string
		for _, budget := range ob.scope.Budgets() {
			paths = append(paths, ob.inventory.Path(budget.ID))
		}
		return plan.Parent{Problem: access.ParentRequired(ob.pool.Spec.AccountRef.Name, paths)}
	}
	if budget.ID == "" {
		waiting := waitFor(api.ReasonParentNotReady,
			"The pool that the VSphereAccount %q grants to this namespace does not exist. This goes on once it does.",
			ob.pool.Spec.AccountRef.Name)
		waiting.Budget = &budget.Under
		return waiting
	}
	return plan.Parent{ID: budget.ID, Budget: &budget.Under}
}

// budget picks the granted pool, in such a way that neither a second grant nor the loss of status moves a pool.
func (ob *observation) budget(seen plan.Seen) (access.Budget, bool) {
	entries := ob.scope.Entries()
	if recorded := ob.pool.Status.Budget; recorded != nil {
		if at := slices.IndexFunc(entries, func(b access.Budget) bool { return access.SameEntry(b.Under, *recorded) }); at >= 0 {
			return entries[at], true
		}
	}
	if existing := cmp.Or(append([]*plan.Found{seen.Recorded, seen.Named}, seen.Marked...)...); existing != nil {
		for _, above := range access.Lineage(ob.inventory, existing.Parent) {
			if at := slices.IndexFunc(entries, func(b access.Budget) bool { return b.ID == above.ID }); at >= 0 {
				return entries[at], true
			}
		}
	}
	if budgets := ob.scope.Budgets(); len(budgets) == 1 {
		return budgets[0], true
	}
	return access.Budget{}, false
}
