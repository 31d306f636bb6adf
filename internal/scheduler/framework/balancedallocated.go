package framework

import (
	"math"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

// balancedAllocated prefers the target whose CPU and memory would be equally full.
type balancedAllocated struct{}

func (balancedAllocated) score(c *pluginContext, feasible []*Target) []int64 {
	return scoreEach(feasible, func(t *Target) int64 {
		cpu, memory := fraction(c.allocation(t, api.ResourceCPU)), fraction(c.allocation(t, api.ResourceMemory))
		if cpu >= 1 || memory >= 1 {
			return 0
		}
		return int64((1 - math.Abs(cpu-memory)) * 100)
	})
}

func fraction(reserved, capacity int64) float64 {
	if capacity <= 0 {
		return 1
	}
	return float64(max(reserved, 0)) / float64(capacity)
}
