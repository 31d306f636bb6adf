package framework

import (
	"cmp"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/compute"
)

// loadAware avoids clusters whose hosts are busy, whatever is reserved there.
type loadAware struct{ *api.LoadAwareArgs }

func (p loadAware) filter(*pluginContext) func(*Target) string {
	return func(t *Target) string {
		if t.Load == nil {
			return "no reading of its load"
		}
		if p.FilterExpiredNodeMetrics && t.Load.Age.Seconds() > float64(cmp.Or(p.NodeMetricExpirationSeconds, 30)) {
			return "the reading of its load is too old"
		}
		for _, name := range []string{api.ResourceCPU, api.ResourceMemory} {
			threshold, set := p.UsageThresholds[name]
			if set && part(t.Load.Used, name)*100 > threshold*part(t.Load.Capacity, name) {
				return name + " use is over the threshold"
			}
		}
		return ""
	}
}

func (p loadAware) score(c *pluginContext, feasible []*Target) []int64 {
	request := c.pool.Request.Plus(c.pool.standIn())
	return scoreEach(feasible, func(t *Target) int64 {
		if t.Load.Capacity.CPU == 0 || t.Load.Capacity.Memory == 0 {
			return 0
		}
		var unsampled compute.Amount
		for _, other := range c.targets {
			if other.Cluster == t.Cluster {
				unsampled = unsampled.Plus(other.Assumed)
			}
		}
		return weightedMean(p.Resources, func(name string) int64 {
			factor := cmp.Or(p.EstimatedScalingFactors[name], 100)
			expected := part(t.Load.Used, name) + part(unsampled, name)*factor/100 + part(request, name)*factor/100
			return percentLeft(expected, part(t.Load.Capacity, name))
		})
	})
}
