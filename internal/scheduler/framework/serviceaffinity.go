package framework

import "slices"

// serviceAffinity keeps the Pools of a service on targets that agree in some labels.
type serviceAffinity struct{ keys []string }

func (p serviceAffinity) filter(c *pluginContext) func(*Target) string {
	var oldest *Pool
	var home TargetLabels
	for _, t := range c.targets {
		for _, other := range t.Pools {
			if c.peer(other, c.service) && (oldest == nil || byAge(other, oldest) < 0) {
				oldest, home = other, t.Labels
			}
		}
	}
	return func(t *Target) string {
		for _, key := range p.keys {
			value, ok := c.pool.spec.NodeSelector[key]
			if !ok {
				value, ok = home.Value(key)
			}
			if ok && !slices.Contains(t.Labels[key], value) {
				return "another " + key + " than the rest of the service"
			}
		}
		return ""
	}
}
