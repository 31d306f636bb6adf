package framework

import (
	"maps"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/compute"
)

const fitFilter = "Fit"

// fit passes a target that can still reserve what the Pool asks for.
type fit struct{}

func (fit) filter(c *pluginContext) func(*Target) string {
	return func(t *Target) string {
		switch short := shortfall(c.pool.Request, t.Room.Free()); {
		case short.CPU > 0 && short.Memory > 0:
			return "too little unreserved CPU and memory"
		case short.CPU > 0:
			return "too little unreserved CPU"
		case short.Memory > 0:
			return "too little unreserved memory"
		}
		return ""
	}
}

// shortfall is what must be freed for a request to fit. Asking for none of a resource always fits.
func shortfall(request, free compute.Amount) compute.Amount {
	short := request.Over(free)
	if request.CPU == 0 {
		short.CPU = 0
	}
	if request.Memory == 0 {
		short.Memory = 0
	}
	return short
}

// extendedFit is fit for extended resources. It stands apart because no loan can free them.
type extendedFit struct{}

func (extendedFit) filter(c *pluginContext) func(*Target) string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(c.pool.Extended)), func(name string) bool {
		return c.pool.Extended[name] == 0 || slices.Contains(c.profile.unchecked, name)
	})
	return func(t *Target) string {
		for _, name := range names {
			if reserved, capacity := c.allocation(t, name); reserved > capacity {
				return "too little " + name
			}
		}
		return ""
	}
}

// allocation is what would be reserved of a resource with the Pool on the target, for scoring, and the most that can be.
func (c *pluginContext) allocation(t *Target, resource string) (reserved, capacity int64) {
	if resource != api.ResourceCPU && resource != api.ResourceMemory {
		return ExtendedUsed(c.targets, t, resource) + c.pool.Extended[resource], t.ExtendedCapacity(resource)
	}
	padding, known := c.padding[t]
	if !known {
		padding = c.pool.standIn()
		for _, p := range t.Pools {
			hasStandIn := p.Request.CPU == 0 || p.Request.Memory == 0
			if hasStandIn && p.Parent == t.ID {
				padding = padding.Plus(p.standIn())
			}
		}
		c.padding[t] = padding
	}
	all := t.Room.Capacity()
	return part(all.Minus(t.Room.Free()).Plus(c.pool.Request).Plus(padding), resource), part(all, resource)
}

// part gives the CPU or the memory of an amount.
func part(a compute.Amount, resource string) int64 {
	if resource == api.ResourceCPU {
		return a.CPU
	}
	return a.Memory
}

func weightedMean(weights []api.ResourceWeight, score func(name string) int64) int64 {
	var sum, total int64
	for _, w := range weights {
		sum += score(w.Name) * w.Weight
		total += w.Weight
	}
	if total == 0 {
		return 0
	}
	return sum / total
}
