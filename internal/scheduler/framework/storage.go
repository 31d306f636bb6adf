package framework

import (
	"maps"
	"slices"
	"strings"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

const bytesPerGB = 1 << 30

// storage is LocalStoragePoolChecker: it looks at the roomiest datastore of each class that the Pool asks for.
type storage struct {
	*api.LocalStoragePoolCheckerArgs
}

func (storage) filter(c *pluginContext) func(*Target) string {
	asks := c.pool.spec.StorageGB
	classes := slices.Sorted(maps.Keys(asks))
	return func(t *Target) string {
		for _, class := range classes {
			store, ok := roomiest(t, class)
			if !ok {
				return "no datastore of class " + class
			}
			if store.FreeBytes < asks[class]*bytesPerGB {
				return "too little free space on any datastore of class " + class
			}
		}
		return ""
	}
}

func (p storage) score(c *pluginContext, feasible []*Target) []int64 {
	asks := c.pool.spec.StorageGB
	var weights []api.ResourceWeight
	for class := range asks {
		weight := int64(1)
		i := slices.IndexFunc(p.StorageClassWeights, func(w api.ResourceWeight) bool { return strings.EqualFold(w.Name, class) })
		if i >= 0 {
			weight = p.StorageClassWeights[i].Weight
		}
		weights = append(weights, api.ResourceWeight{Name: class, Weight: weight})
	}
	return scoreEach(feasible, func(t *Target) int64 {
		return weightedMean(weights, func(class string) int64 {
			store, _ := roomiest(t, class)
			if store.CapacityBytes <= 0 {
				return 0
			}
			left := min(store.FreeBytes-asks[class]*bytesPerGB, store.CapacityBytes)
			if p.ScorePolicy == api.LeastAvailable {
				return (store.CapacityBytes - left) * 100 / store.CapacityBytes
			}
			return left * 100 / store.CapacityBytes
		})
	})
}

func roomiest(t *Target, class string) (best Datastore, found bool) {
	if t.Load == nil {
		return best, false
	}
	for _, store := range t.Load.Datastores {
		isClass := slices.ContainsFunc(store.Classes, func(c string) bool { return strings.EqualFold(c, class) })
		if isClass && (!found || store.FreeBytes > best.FreeBytes) {
			best, found = store, true
		}
	}
	return best, found
}
