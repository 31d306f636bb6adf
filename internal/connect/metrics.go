package connect

import (
	"cmp"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/poolwright/poolwright/providers"
)

var (
	requests = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "poolwright_vcenter_requests_total",
		Help: "Requests to vCenter, by the API's method and by result: success, or the kind of fault.",
	}, []string{"server", "method", "result"})
	requestSeconds = promauto.With(metrics.Registry).NewHistogramVec(prometheus.HistogramOpts{
		Name:    "poolwright_vcenter_request_duration_seconds",
		Help:    "How long vCenter took to answer.",
		Buckets: []float64{.005, .025, .1, .25, .5, 1, 2.5, 5, 15, 60},
	}, []string{"server", "method"})
	logins = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "poolwright_vcenter_logins_total",
		Help: "Logins sent to vCenter, renewals included, by result: success, or the kind of fault.",
	}, []string{"server", "result"})
	taskFailures = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "poolwright_vcenter_task_failures_total",
		Help: "Failures of what a connection does by itself, by task: watch, unreadable, tags, permissions or keepalive.",
	}, []string{"server", "task"})
	watchHealthy = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "poolwright_vcenter_watch_healthy",
		Help: "1 while every connection to the server follows its inventory, else 0.",
	}, []string{"server"})
)

func resultOf(err error) string {
	if err == nil {
		return "success"
	}
	return string(cmp.Or(providers.FaultOf(err), providers.Unreachable))
}

func countRequest(server, method string, took time.Duration, err error) {
	requests.WithLabelValues(server, method, resultOf(err)).Inc()
	requestSeconds.WithLabelValues(server, method).Observe(took.Seconds())
}

// forgetMetrics keeps the addresses that people once mistyped from piling up.
func forgetMetrics(server string) {
	labels := prometheus.Labels{"server": server}
	requests.DeletePartialMatch(labels)
	requestSeconds.DeletePartialMatch(labels)
	logins.DeletePartialMatch(labels)
	taskFailures.DeletePartialMatch(labels)
}
