package framework

import api "github.com/poolwright/poolwright/apis/resource/v1alpha1"

// leastAllocated prefers the target that would have the most left.
type leastAllocated struct{ resources []api.ResourceWeight }

func (p leastAllocated) score(c *pluginContext, feasible []*Target) []int64 {
	return scoreEach(feasible, func(t *Target) int64 {
		return weightedMean(p.resources, func(name string) int64 { return percentLeft(c.allocation(t, name)) })
	})
}

func percentLeft(reserved, capacity int64) int64 {
	if capacity <= 0 || reserved > capacity {
		return 0
	}
	return (capacity - max(reserved, 0)) * 100 / capacity
}
