package operator

import (
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// withPoolNamespace repeats the label namespace as pool_namespace, in every series that has it. Some scrapers,
// OpenShift's among them, overwrite the first with the operator's own namespace, so alerts and panels use the second.
type withPoolNamespace struct{ metrics.RegistererGatherer }

// Gather implements prometheus.Gatherer.
func (r withPoolNamespace) Gather() ([]*dto.MetricFamily, error) {
	families, err := r.RegistererGatherer.Gather()
	for _, family := range families {
		for _, series := range family.Metric {
			at := slices.IndexFunc(series.Label, func(label *dto.LabelPair) bool { return label.GetName() == "namespace" })
			if at < 0 {
				continue
			}
			// A collector gives the same slice at each scrape, so it must not be changed in place.
			labels := append(slices.Clip(series.Label), &dto.LabelPair{Name: new("pool_namespace"), Value: series.Label[at].Value})
			slices.SortFunc(labels, func(a, b *dto.LabelPair) int { return strings.Compare(a.GetName(), b.GetName()) })
			series.Label = labels
		}
	}
	return families, err
}
