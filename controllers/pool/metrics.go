package pool

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/controllerenv"
)

var (
	driftCorrections = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "poolwright_drift_corrections_total", Help: "Times that a change made in vCenter was put back.",
	}, []string{"namespace"})
	poolsDesc = prometheus.NewDesc("poolwright_pools", "Pools by phase and by the reason of their Ready condition.",
		[]string{"namespace", "phase", "reason"}, nil)
	pausedDesc = prometheus.NewDesc("poolwright_pools_paused", "Pools whose writes to vCenter are paused.", []string{"namespace"}, nil)
)

// poolCounter counts this shard's Pools at each scrape. Only the leader does, so that replicas add up.
type poolCounter struct {
	pools *controllerenv.CachedPools
	mine  func(client.Object) bool
}

// Start implements manager.Runnable.
func (c *poolCounter) Start(ctx context.Context) error {
	defer controllerenv.Export(c)()
	<-ctx.Done()
	return nil
}

// Describe implements prometheus.Collector.
func (c *poolCounter) Describe(descs chan<- *prometheus.Desc) {
	descs <- poolsDesc
	descs <- pausedDesc
	descs <- displacedDesc
	descs <- misplacedDesc
}

// Collect implements prometheus.Collector.
func (c *poolCounter) Collect(out chan<- prometheus.Metric) {
	type state struct{ namespace, phase, reason string }
	states, paused := map[state]int{}, map[string]int{}
	for _, pool := range c.pools.All() {
		if !c.mine(pool) {
			continue
		}
		s := state{namespace: pool.Namespace, phase: string(pool.Status.Phase)}
		if ready := api.FindCondition(pool.Status.Conditions, api.ConditionReady); ready != nil {
			s.reason = ready.Reason
		}
		states[s]++
		collectVMs(out, pool)
		paused[pool.Namespace] += 0
		if api.FindCondition(pool.Status.Conditions, api.ConditionPaused) != nil {
			paused[pool.Namespace]++
		}
	}
	for s, n := range states {
		out <- prometheus.MustNewConstMetric(poolsDesc, prometheus.GaugeValue, float64(n), s.namespace, s.phase, s.reason)
	}
	for namespace, n := range paused {
		out <- prometheus.MustNewConstMetric(pausedDesc, prometheus.GaugeValue, float64(n), namespace)
		// A counter that first appears at 1 shows no increase.
		driftCorrections.WithLabelValues(namespace)
	}
}
