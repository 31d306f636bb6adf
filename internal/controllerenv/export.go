package controllerenv

import (
	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// Export serves a collector's metrics until stop is called. Of several operators in one
// process, as tests run them, only the first is served.
func Export(collector prometheus.Collector) (stop func()) {
	if metrics.Registry.Register(collector) != nil {
		return func() {}
	}
	return func() { metrics.Registry.Unregister(collector) }
}
