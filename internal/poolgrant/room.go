package poolgrant

import (
	"math"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// MayFit is false if a budget surely has no room for this much more. One that can borrow may have any amount, up to its limit.
func MayFit(budget api.Budget, more compute.Amount) bool {
	most := func(room *api.BudgetRoom) int64 {
		switch {
		case room == nil, room.Expandable && room.Limit == nil:
			return math.MaxInt64
		case room.Expandable:
			return max(*room.Limit-room.Taken, 0)
		}
		return room.Left
	}
	return more.FitsIn(compute.Amount{CPU: most(budget.CPU), Memory: most(budget.Memory)})
}

// OwnPool is a pool of the namespace.
type OwnPool struct {
	ParentPath string
	Settings   providers.Settings
}

// Spending follows what a namespace's changes to its own pools would take from its budgets. The PoolGrant's figures
// already hold those pools as they are now, and whatever else is in the budgets.
type Spending struct {
	grant *api.PoolGrant
	// pools are by path.
	pools map[string]OwnPool
	// before is what they took from each budget at the start.
	before []compute.Amount
}

// NewSpending starts from the namespace's pools as vCenter has them, by path. It keeps the map.
func NewSpending(grant *api.PoolGrant, pools map[string]OwnPool) *Spending {
	s := &Spending{grant: grant, pools: pools}
	s.before = s.taken()
	return s
}

// Change books a new or changed pool, or refuses it and books nothing.
func (s *Spending) Change(path string, pool OwnPool) *problem.Problem {
	was := s.taken()
	old, existed := s.pools[path]
	s.pools[path] = pool
	for i, is := range s.taken() {
		budget, growth := s.grant.Status.Budgets[i], is.Over(was[i])
		if growth.IsZero() || MayFit(budget, is.Minus(s.before[i])) {
			continue
		}
		if s.pools[path] = old; !existed {
			delete(s.pools, path)
		}
		left := compute.Amount{CPU: budget.CPU.Left, Memory: budget.Memory.Left}.Over(was[i].Minus(s.before[i]))
		return problem.New(api.ReasonInsufficientResources,
			"This takes %s more from the budget %s, which has %s left. Lower the reservation, or ask for a larger budget; "+
				"kubectl describe poolgrant %s shows what is taken.", growth, budget.Path, left, s.grant.Name)
	}
	return nil
}

// Remove books the destruction of a pool, which gives back what it took.
func (s *Spending) Remove(path string) { delete(s.pools, path) }

// taken gives what the namespace's pools take from each budget.
func (s *Spending) taken() []compute.Amount {
	children := map[string][]string{}
	for path, pool := range s.pools {
		children[pool.ParentPath] = append(children[pool.ParentPath], path)
	}
	var inside func(parent string, depth int) compute.Amount
	inside = func(parent string, depth int) (sum compute.Amount) {
		if depth == maxDepth {
			return sum
		}
		for _, path := range children[parent] {
			settings, contents := s.pools[path].Settings, inside(path, depth+1)
			takes := compute.Reservation(settings)
			if settings.CPU.Expandable {
				takes.CPU = max(takes.CPU, contents.CPU)
			}
			if settings.Memory.Expandable {
				takes.Memory = max(takes.Memory, contents.Memory)
			}
			sum = sum.Plus(takes)
		}
		return sum
	}
	taken := make([]compute.Amount, len(s.grant.Status.Budgets))
	for i, budget := range s.grant.Status.Budgets {
		if budget.Path != "" {
			taken[i] = inside(budget.Path, 0)
		}
	}
	return taken
}
