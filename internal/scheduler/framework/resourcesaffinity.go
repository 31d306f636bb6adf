package framework

import (
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

// resourcesAffinity keeps targets with special hardware for the Pools that ask for it.
type resourcesAffinity struct{ resources []api.ResourceWeight }

func (p resourcesAffinity) score(c *pluginContext, feasible []*Target) []int64 {
	scores := scoreEach(feasible, func(t *Target) int64 {
		return weightedMean(p.resources, func(name string) int64 {
			asked, offered := c.pool.Extended[name], t.ExtendedCapacity(name)
			if name == api.ResourceCPU || name == api.ResourceMemory {
				asked, offered = part(c.pool.Request, name), part(t.Room.Capacity(), name)
			}
			if (asked > 0) == (offered > 0) {
				return 100
			}
			return 0
		})
	})
	least, most := slices.Min(scores), slices.Max(scores)
	for i, score := range scores {
		scores[i] = 100
		if most > least {
			scores[i] = (score - least) * 100 / (most - least)
		}
	}
	return scores
}
