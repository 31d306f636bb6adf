package framework

import (
	"maps"
	"math"
	"slices"

	core "k8s.io/api/core/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

// topologySpread evens Pools out over the values of a target label.
type topologySpread struct {
	defaults []api.TopologySpreadConstraint
}

// spread is one constraint, with the Pools that it counts in each domain.
type spread struct {
	key     string
	maxSkew int64
	self    int64
	counts  map[string]int64
}

func (p topologySpread) filter(c *pluginContext) func(*Target) string {
	spreads := p.count(c, core.DoNotSchedule)
	emptiest := make([]int64, len(spreads))
	for i, s := range spreads {
		if len(s.counts) > 0 {
			emptiest[i] = slices.Min(slices.Collect(maps.Values(s.counts)))
		}
	}
	return func(t *Target) string {
		for i, s := range spreads {
			domain, ok := t.Labels.Value(s.key)
			if !ok {
				return "no label " + s.key + " to spread over"
			}
			if s.counts[domain]+s.self-emptiest[i] > s.maxSkew {
				return "over maxSkew for " + s.key
			}
		}
		return ""
	}
}

func (p topologySpread) score(c *pluginContext, feasible []*Target) []int64 {
	spreads := p.count(c, core.ScheduleAnyway)
	labelled := slices.DeleteFunc(slices.Clone(feasible), func(t *Target) bool { return !hasKeys(t, spreads) })
	sums := map[*Target]float64{}
	for _, s := range spreads {
		domains := map[string]bool{}
		for _, t := range labelled {
			domains[t.Labels[s.key][0]] = true
		}
		for _, t := range labelled {
			sums[t] += float64(s.counts[t.Labels[s.key][0]])*math.Log(float64(len(domains)+2)) + float64(s.maxSkew-1)
		}
	}
	least, most := int64(math.MaxInt64), int64(0)
	for _, t := range labelled {
		least, most = min(least, int64(sums[t])), max(most, int64(sums[t]))
	}
	return scoreEach(feasible, func(t *Target) int64 {
		switch {
		case !hasKeys(t, spreads):
			return 0
		case most == 0:
			return 100
		}
		return 100 * (most + least - int64(sums[t])) / most
	})
}

// count finds the domains that the Pool could be in, full ones included, and the matching Pools in each.
func (p topologySpread) count(c *pluginContext, when core.UnsatisfiableConstraintAction) []spread {
	constraints, service := c.pool.spec.TopologySpreadConstraints, poolSelector(nil)
	if c.service != nil && len(constraints) == 0 {
		constraints, service = p.defaults, c.service
	}
	var spreads []spread
	var selectors []poolSelector
	for _, constraint := range constraints {
		if constraint.WhenUnsatisfiable != when {
			continue
		}
		s, selector := spread{key: constraint.TopologyKey, maxSkew: int64(constraint.MaxSkew), counts: map[string]int64{}}, service
		if selector == nil {
			selector = newPoolSelector(constraint.LabelSelector)
		}
		if selector.matches(c.pool) {
			s.self = 1
		}
		spreads, selectors = append(spreads, s), append(selectors, selector)
	}
	admits := c.admits()
	for _, t := range c.targets {
		if admits(t) && hasKeys(t, spreads) {
			for _, s := range spreads {
				s.counts[t.Labels[s.key][0]] = 0
			}
		}
	}
	for i, s := range spreads {
		for _, t := range c.targets {
			domain, labelled := t.Labels.Value(s.key)
			n, known := s.counts[domain]
			if labelled && known {
				s.counts[domain] = n + c.countPeers(t, selectors[i])
			}
		}
	}
	return spreads
}

func hasKeys(t *Target, spreads []spread) bool {
	return !slices.ContainsFunc(spreads, func(s spread) bool { return len(t.Labels[s.key]) == 0 })
}
