package framework

import api "github.com/poolwright/poolwright/apis/resource/v1alpha1"

// mostAllocated prefers the target that would be fullest, which keeps others free for big Pools.
type mostAllocated struct{ resources []api.ResourceWeight }

func (p mostAllocated) score(c *pluginContext, feasible []*Target) []int64 {
	return scoreEach(feasible, func(t *Target) int64 {
		return weightedMean(p.resources, func(name string) int64 {
			reserved, capacity := c.allocation(t, name)
			if capacity <= 0 || reserved > capacity {
				return 0
			}
			return max(reserved, 0) * 100 / capacity
		})
	})
}
