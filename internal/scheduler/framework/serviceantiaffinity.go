package framework

// serviceAntiAffinity spreads the Pools of a service over the values of some labels.
type serviceAntiAffinity struct{ keys []string }

func (p serviceAntiAffinity) score(c *pluginContext, feasible []*Target) []int64 {
	var all int64
	members := map[*Target]int64{}
	for _, t := range feasible {
		members[t] = c.countPeers(t, c.service)
		all += members[t]
	}
	sums := map[*Target]float64{}
	for _, key := range p.keys {
		domains := domainCounts{}
		for t, n := range members {
			domains.add(key, t, n)
		}
		for _, t := range feasible {
			switch {
			case len(t.Labels[key]) == 0:
			case all == 0:
				sums[t] += 100
			default:
				sums[t] += 100 * float64(all-domains.in(key, t)) / float64(all)
			}
		}
	}
	return scoreEach(feasible, func(t *Target) int64 { return int64(sums[t] / float64(max(len(p.keys), 1))) })
}
