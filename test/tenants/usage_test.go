package tenants

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = It("exports each Pool's usage, and writes none of it to status", func() {
	const mhz, mb = 1e6, 1 << 20
	t := newTenant()
	usage := func(pool *api.Pool) func() map[string]float64 {
		return func() map[string]float64 {
			metrics, values := Must(suite.Operator.Metrics(ctx)), map[string]float64{}
			for name := range metrics.Families {
				for _, value := range metrics.Values(name, sandbox.Labels{"namespace": pool.Namespace, "pool": pool.Name}) {
					values[strings.TrimPrefix(name, "poolwright_pool_")] = value
				}
			}
			return values
		}
	}
	web := t.Ready(t.pool("web").CPUReservation(1000).CPULimit(4000).MemoryLimit(8192))
	ref := sim.PoolRef(web.Status.ID)
	Must(t.Sim.AddVM(ref, "web-1"))
	Must(t.Sim.AddVM(ref, "web-2"))
	web = t.Await(web, HaveField("Status.VMs", HaveValue(BeEquivalentTo(2))))

	t.Sim.SetUsage(ref, types.ResourcePoolQuickStats{OverallCpuUsage: 3500, HostMemoryUsage: 8000, BalloonedMemory: 300, SwappedMemory: 20})
	Eventually(usage(web)).Should(Equal(map[string]float64{
		"cpu_used_hertz": 3500 * mhz, "cpu_reserved_hertz": 1000 * mhz, "cpu_limit_hertz": 4000 * mhz,
		"memory_used_bytes": 8000 * mb, "memory_reserved_bytes": 0, "memory_limit_bytes": 8192 * mb,
		"memory_ballooned_bytes": 300 * mb, "memory_swapped_bytes": 20 * mb, "vms": 2,
	}))
	Expect(usage(t.budget)()).To(And(HaveKey("cpu_used_hertz"), Not(HaveKey(ContainSubstring("limit")))))
	Expect(t.Get(web)()).To(HaveField("ResourceVersion", web.ResourceVersion))

	t.Edit(web, func(p *PoolBuilder) { p.OnDelete(api.TerminationPolicyOrphan) })
	t.Delete(web)
	Eventually(usage(web)).Should(BeEmpty())
})
