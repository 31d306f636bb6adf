package framework

import api "github.com/poolwright/poolwright/apis/resource/v1alpha1"

// nodeLabel looks at which label keys a target has, and never at their values.
type nodeLabel struct{ *api.NodeLabelArgs }

func (p nodeLabel) filter(*pluginContext) func(*Target) string {
	return func(t *Target) string {
		for _, key := range p.PresentLabels {
			if len(t.Labels[key]) == 0 {
				return "no label " + key
			}
		}
		for _, key := range p.AbsentLabels {
			if len(t.Labels[key]) > 0 {
				return "the unwanted label " + key
			}
		}
		return ""
	}
}

func (p nodeLabel) score(_ *pluginContext, feasible []*Target) []int64 {
	entries := int64(len(p.PresentLabelsPreference) + len(p.AbsentLabelsPreference))
	return scoreEach(feasible, func(t *Target) int64 {
		var satisfied int64
		for _, key := range p.PresentLabelsPreference {
			if len(t.Labels[key]) > 0 {
				satisfied++
			}
		}
		for _, key := range p.AbsentLabelsPreference {
			if len(t.Labels[key]) == 0 {
				satisfied++
			}
		}
		return 100 * satisfied / max(entries, 1)
	})
}
