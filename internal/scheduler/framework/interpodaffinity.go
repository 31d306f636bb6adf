package framework

import "slices"

// interPodAffinity puts a Pool near other Pools, or away from them.
type interPodAffinity struct{ hardWeight int64 }

// domainCounts holds a number for each value of each topology key.
type domainCounts map[string]map[string]int64

func (t domainCounts) add(key string, at *Target, n int64) {
	if domain, ok := at.Labels.Value(key); ok {
		if t[key] == nil {
			t[key] = map[string]int64{}
		}
		t[key][domain] += n
	}
}

func (t domainCounts) in(key string, at *Target) int64 {
	if domain, ok := at.Labels.Value(key); ok {
		return t[key][domain]
	}
	return 0
}

func (t domainCounts) sum(at *Target) int64 {
	var sum int64
	for key := range t {
		sum += t.in(key, at)
	}
	return sum
}

func (interPodAffinity) filter(c *pluginContext) func(*Target) string {
	var attracts, repels []*term
	for i := range c.pool.terms {
		t := &c.pool.terms[i]
		if t.required && t.anti {
			repels = append(repels, t)
		} else if t.required {
			attracts = append(attracts, t)
		}
	}
	matchesAll := func(p *Pool) bool {
		return len(attracts) > 0 && !slices.ContainsFunc(attracts, func(t *term) bool { return !t.matches(p) })
	}
	wanted, unwanted, unwelcome := domainCounts{}, domainCounts{}, domainCounts{}
	for _, at := range c.targets {
		for _, p := range at.Pools {
			if matchesAll(p) {
				for _, t := range attracts {
					wanted.add(t.key, at, 1)
				}
			}
			for _, t := range repels {
				if t.matches(p) {
					unwanted.add(t.key, at, 1)
				}
			}
			for i := range p.terms {
				t := &p.terms[i]
				if t.required && t.anti && t.matches(c.pool) {
					unwelcome.add(t.key, at, 1)
				}
			}
		}
	}
	// The first of a group of Pools that require each other may go anywhere, or none of them could ever be placed.
	firstOfGroup := len(wanted) == 0 && matchesAll(c.pool)
	return func(at *Target) string {
		unmet := func(t *term) bool {
			inNoDomain := len(at.Labels[t.key]) == 0
			return inNoDomain || (!firstOfGroup && wanted.in(t.key, at) == 0)
		}
		switch {
		case slices.ContainsFunc(attracts, unmet):
			return "not near a Pool that podAffinity requires"
		case unwanted.sum(at) > 0:
			return "near a Pool that podAntiAffinity rules out"
		case unwelcome.sum(at) > 0:
			return "near a Pool whose podAntiAffinity rules this one out"
		}
		return ""
	}
}

func (p interPodAffinity) score(c *pluginContext, feasible []*Target) []int64 {
	pull := domainCounts{}
	for _, at := range c.targets {
		for _, other := range at.Pools {
			for i := range c.pool.terms {
				t := &c.pool.terms[i]
				if !t.required && t.matches(other) {
					pull.add(t.key, at, p.pull(t))
				}
			}
			for i := range other.terms {
				t := &other.terms[i]
				if p.pull(t) != 0 && t.matches(c.pool) {
					pull.add(t.key, at, p.pull(t))
				}
			}
		}
	}
	scores := scoreEach(feasible, pull.sum)
	least, most := min(slices.Min(scores), 0), max(slices.Max(scores), 0)
	for i, raw := range scores {
		if most > least {
			scores[i] = int64(100 * (float64(raw-least) / float64(most-least)))
		}
	}
	return scores
}

func (p interPodAffinity) pull(t *term) int64 {
	switch {
	case t.anti:
		return -t.weight // zero for a required one, which the filter has dealt with
	case t.required:
		return p.hardWeight
	}
	return t.weight
}
