package framework

import (
	"math"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

// capacityRatio scores how full a target would be on the policy's own curve.
type capacityRatio struct {
	*api.RequestedToCapacityRatioArgs
}

func (p capacityRatio) score(c *pluginContext, feasible []*Target) []int64 {
	return scoreEach(feasible, func(t *Target) int64 {
		var sum, total float64 // the weights have no upper bound
		for _, r := range p.Resources {
			if score := p.at(100 - percentLeft(c.allocation(t, r.Name))); score > 0 {
				sum += float64(score) * float64(r.Weight)
				total += float64(r.Weight)
			}
		}
		if total == 0 {
			return 0
		}
		return int64(math.Round(sum / total))
	})
}

// at reads the curve, which is flat beyond its ends, on a scale of 100.
func (p capacityRatio) at(utilization int64) int64 {
	from := p.Shape[0]
	for _, to := range p.Shape[1:] {
		if from.Utilization < utilization && utilization <= to.Utilization {
			return from.Score*10 + (to.Score-from.Score)*10*(utilization-from.Utilization)/(to.Utilization-from.Utilization)
		}
		if utilization > to.Utilization {
			from = to
		}
	}
	return from.Score * 10
}
