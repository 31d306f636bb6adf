package usage

import (
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/utils/ptr"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

// vSphere's MHz and MB, in Prometheus' base units.
const (
	hertz = 1e6
	bytes = 1 << 20
)

type gauge struct {
	desc *prometheus.Desc
	unit float64
}

func newGauge(name string, unit float64, help string) gauge {
	return gauge{prometheus.NewDesc(name, help, []string{"namespace", "pool"}, nil), unit}
}

var (
	cpuUsed        = newGauge("poolwright_pool_cpu_used_hertz", hertz, "CPU that the VMs in and below the pool use.")
	cpuReserved    = newGauge("poolwright_pool_cpu_reserved_hertz", hertz, "The pool's CPU reservation.")
	cpuLimit       = newGauge("poolwright_pool_cpu_limit_hertz", hertz, "The pool's CPU limit, if it has one.")
	memoryUsed     = newGauge("poolwright_pool_memory_used_bytes", bytes, "Host memory that the VMs in and below the pool use.")
	memoryReserved = newGauge("poolwright_pool_memory_reserved_bytes", bytes, "The pool's memory reservation.")
	memoryLimit    = newGauge("poolwright_pool_memory_limit_bytes", bytes, "The pool's memory limit, if it has one.")
	ballooned      = newGauge("poolwright_pool_memory_ballooned_bytes", bytes,
		"Memory that the balloon driver has taken from the pool's VMs.")
	swapped = newGauge("poolwright_pool_memory_swapped_bytes", bytes, "Memory of the pool's VMs that hosts have swapped out.")
	vms     = newGauge("poolwright_pool_vms", 1, "VMs directly in the pool.")
)

// Describe implements prometheus.Collector.
func (p *poller) Describe(descs chan<- *prometheus.Desc) {
	for _, g := range []gauge{cpuUsed, cpuReserved, cpuLimit, memoryUsed, memoryReserved, memoryLimit, ballooned, swapped, vms} {
		descs <- g.desc
	}
}

// Collect implements prometheus.Collector.
func (p *poller) Collect(out chan<- prometheus.Metric) {
	p.each(func(pool *api.Pool, conn *connect.Conn) {
		set := func(g gauge, value int64) {
			if value != providers.Unlimited {
				out <- prometheus.MustNewConstMetric(g.desc, prometheus.GaugeValue, float64(value)*g.unit, pool.Namespace, pool.Name)
			}
		}
		settings := plan.SettingsOf(pool.Status.Observed)
		set(cpuReserved, settings.CPU.Reservation)
		set(cpuLimit, settings.CPU.Limit)
		set(memoryReserved, settings.Memory.Reservation)
		set(memoryLimit, settings.Memory.Limit)
		set(vms, int64(ptr.Deref(pool.Status.VMs, 0)))

		p.mu.Lock()
		usage, polled := p.readings[conn][providers.ID(pool.Status.ID)]
		p.mu.Unlock()
		if polled {
			set(cpuUsed, usage.CPUUsedMHz)
			set(memoryUsed, usage.MemoryUsedMB)
			set(ballooned, usage.BalloonedMB)
			set(swapped, usage.SwappedMB)
		}
	})
}
