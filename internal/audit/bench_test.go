package audit_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/poolwright/poolwright/internal/audit"
	build "github.com/poolwright/poolwright/internal/capacity/capacitytest"
)

// BenchmarkRun shows that the cost keeps in step with the size, also where all pools are siblings and each has a finding.
func BenchmarkRun(b *testing.B) {
	const vmsPerPool = 45
	for _, pools := range []int{100, 1000} {
		b.Run(fmt.Sprint(pools*vmsPerPool, "VMs"), func(b *testing.B) {
			var children []build.Builder
			for i := range pools {
				child := pool(fmt.Sprint("p", i)).Running(vmsPerPool).Limits(100_000, none).Using(110_000, 0)
				child.Settings.CPU.Level, child.Settings.CPU.Shares = "custom", int32(1000+i)
				children = append(children, child)
			}
			for b.Loop() {
				cluster := root(children...).ClusterOf("C", 96)
				audit.Grouped(audit.Run(audit.Input{Pools: slices.Collect(cluster.RootPool.All()), HostsDown: 1}))
			}
		})
	}
}
