package framework

import (
	"slices"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// nodeAffinity applies the Pool's nodeSelector and node affinity.
type nodeAffinity struct{}

func (nodeAffinity) filter(c *pluginContext) func(*Target) string {
	admits := c.admits()
	return func(t *Target) string {
		if !admits(t) {
			return "no match for the Pool's nodeSelector or nodeAffinity"
		}
		return ""
	}
}

func (nodeAffinity) score(c *pluginContext, feasible []*Target) []int64 {
	scores := make([]int64, len(feasible))
	if c.pool.spec.Affinity.NodeAffinity == nil {
		return scores
	}
	for _, preferred := range c.pool.spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
		meets := meetsTerm(preferred.Preference.MatchExpressions)
		for i, t := range feasible {
			if meets(t.Labels) {
				scores[i] += int64(preferred.Weight)
			}
		}
	}
	best := max(slices.Max(scores), 1)
	for i := range scores {
		scores[i] = scores[i] * 100 / best
	}
	return scores
}

// admits prepares the test of whether a target is a candidate whose labels the Pool accepts.
func (c *pluginContext) admits() func(*Target) bool {
	var terms []func(TargetLabels) bool
	a := c.pool.spec.Affinity.NodeAffinity
	if a != nil && a.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		for _, term := range a.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
			terms = append(terms, meetsTerm(term.MatchExpressions))
		}
	}
	return func(t *Target) bool {
		for key, value := range c.pool.spec.NodeSelector {
			if !slices.Contains(t.Labels[key], value) {
				return false
			}
		}
		meetsATerm := len(terms) == 0 || slices.ContainsFunc(terms, func(meets func(TargetLabels) bool) bool { return meets(t.Labels) })
		return meetsATerm && !t.Hidden && !t.Excluded.isSet()
	}
}

var operators = map[core.NodeSelectorOperator]selection.Operator{
	core.NodeSelectorOpIn: selection.In, core.NodeSelectorOpNotIn: selection.NotIn,
	core.NodeSelectorOpExists: selection.Exists, core.NodeSelectorOpDoesNotExist: selection.DoesNotExist,
	core.NodeSelectorOpGt: selection.GreaterThan, core.NodeSelectorOpLt: selection.LessThan,
}

// meetsTerm prepares the test of all the expressions. Kubernetes' own matcher knows one value for each key.
func meetsTerm(expressions []core.NodeSelectorRequirement) func(TargetLabels) bool {
	var requirements labels.Requirements
	for _, e := range expressions {
		r, err := labels.NewRequirement(e.Key, operators[e.Operator], e.Values)
		if err != nil {
			return func(TargetLabels) bool { return false }
		}
		requirements = append(requirements, *r)
	}
	return func(l TargetLabels) bool { return l.meet(requirements) }
}
