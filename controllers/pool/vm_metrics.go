package pool

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/vmsync"
	"github.com/poolwright/poolwright/internal/vms"
)

var (
	vmMoves = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "poolwright_vm_moves_total", Help: "Moves of VMs that were sent, by result: restored, assigned or refused.",
	}, []string{"namespace", "result"})
	displacedDesc = prometheus.NewDesc("poolwright_vms_displaced",
		"VMs that are outside a Pool's pool since it was removed in vCenter. A Pool with none has no series.",
		[]string{"namespace", "pool"}, nil)
	misplacedDesc = prometheus.NewDesc("poolwright_vms_misplaced",
		"VMs that match a Pool's selectors and are not in or below its pool. A Pool with none has no series.",
		[]string{"namespace", "pool"}, nil)
)

func countMoves(namespace string, result *vmsync.Result) {
	for label, outcomes := range map[string][]vms.Outcome{"restored": result.Displaced, "assigned": result.Strays} {
		for _, outcome := range outcomes {
			if outcome.Moved {
				vmMoves.WithLabelValues(namespace, label).Inc()
			}
		}
	}
	if result.Refused > 0 {
		vmMoves.WithLabelValues(namespace, "refused").Add(float64(result.Refused))
	}
}

func collectVMs(out chan<- prometheus.Metric, pool *api.Pool) {
	if n := pool.Status.DisplacedVMs; n > 0 {
		out <- prometheus.MustNewConstMetric(displacedDesc, prometheus.GaugeValue, float64(n), pool.Namespace, pool.Name)
	}
	if n := pool.Status.MisplacedVMs; n > 0 {
		out <- prometheus.MustNewConstMetric(misplacedDesc, prometheus.GaugeValue, float64(n), pool.Namespace, pool.Name)
	}
	// A counter that first appears at 1 shows no increase.
	if pool.Spec.VMs != nil {
		for _, result := range []string{"restored", "assigned", "refused"} {
			vmMoves.WithLabelValues(pool.Namespace, result)
		}
	}
}
