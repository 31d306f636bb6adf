package access

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// Budget is an entry of a grant's under, and the pool that it names.
type Budget struct {
	Under api.GrantRoot
	// ID is empty while there is no such pool.
	ID providers.ID
}

// ParentRequired refuses a Pool with no parent in a namespace that has several budgets. A missing one has no path.
func ParentRequired(account string, paths []string) *problem.Problem {
	const named = 5
	count := len(paths)
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return path == "" })
	return problem.New(api.ReasonParentRequired,
		"The VSphereAccount %q grants this namespace %d pools, so the parent cannot be left out. Set spec.parentPath to one of "+
			"those that kubectl describe poolgrant %[1]s shows: %[3]q.", account, count, paths[:min(len(paths), named)])
}

// AllowsFolder says that a path is spelled as lying strictly below a granted VM folder.
func (a Allowance) AllowsFolder(path string) bool {
	return a.All || slices.ContainsFunc(a.VMFolders, func(granted string) bool {
		return strings.HasPrefix(providers.CleanPath(path), providers.CleanPath(granted)+"/")
	})
}

// SameEntry says that two entries are written alike, but for the spelling of a path.
func SameEntry(a, b api.GrantRoot) bool {
	return ptr.Equal(a.PoolRef, b.PoolRef) && providers.CleanPath(a.Path) == providers.CleanPath(b.Path)
}

// Offline is the Scope of a vCenter that cannot be asked. It knows the grants' entries, and allows no pool.
func (a Access) Offline() Scope { return Scope{access: a} }

// Entries lists every entry of the namespace's grants, in the account's order. Two may name one pool.
func (s Scope) Entries() []Budget {
	var budgets []Budget
	for _, grant := range s.access.grants {
		for _, under := range grant.Under {
			budget := Budget{Under: under}
			if at := slices.IndexFunc(s.granted, func(g grantedPool) bool { return SameEntry(g.under, under) }); at >= 0 {
				budget.ID = s.granted[at].id
			}
			budgets = append(budgets, budget)
		}
	}
	return budgets
}

// Budgets is Entries with each pool once, under the first entry that names it.
func (s Scope) Budgets() []Budget {
	var budgets []Budget
	for _, entry := range s.Entries() {
		same := func(b Budget) bool { return entry.ID != "" && b.ID == entry.ID || SameEntry(b.Under, entry.Under) }
		if !slices.ContainsFunc(budgets, same) {
			budgets = append(budgets, entry)
		}
	}
	return budgets
}

// AllowanceIn gives what is open to the Pools in a budget, also while its pool is missing.
func (s Scope) AllowanceIn(budget Budget) Allowance {
	if budget.ID != "" {
		return s.AllowanceUnder(budget.ID)
	}
	s.access.grants = slices.DeleteFunc(slices.Clone(s.access.grants), func(grant api.Grant) bool {
		return !slices.ContainsFunc(grant.Under, func(under api.GrantRoot) bool { return SameEntry(under, budget.Under) })
	})
	return s.AllowanceUnder("")
}
