package top

import (
	"cmp"
	"math"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/poolwright/poolwright/providers"
)

// measure fills in what only vCenter knows. A root pool's reservation is its cluster's capacity.
func (r *Row) measure(now providers.PoolStatistics, root providers.Settings) {
	r.CPUUsedMHz, r.MemoryUsedMB, r.BalloonedMB, r.SwappedMB = &now.CPUUsedMHz, &now.MemoryUsedMB, &now.BalloonedMB, &now.SwappedMB
	deniedMB := now.BalloonedMB + now.SwappedMB
	r.ThrottledPercent = new(max(percent(now.CPUDemandMHz-now.CPUUsedMHz, now.CPUDemandMHz), percent(deniedMB, now.MemoryUsedMB+deniedMB)))
	r.OverReservedPercent = new(max(
		percent(r.CPUReservedMHz-now.CPUDemandMHz, root.CPU.Reservation),
		percent(r.MemoryReservedMB-now.MemoryUsedMB, root.Memory.Reservation)))
}

// percent has two decimals, and is never negative.
func percent(part, whole int64) float64 {
	if part <= 0 || whole <= 0 {
		return 0
	}
	return math.Round(10_000*float64(part)/float64(whole)) / 100
}

func rootOf(inventory providers.Inventory, pool providers.Pool) providers.Settings {
	cluster, _ := inventory.Cluster(pool.Cluster)
	root, _ := inventory.Pool(cluster.Root)
	return root.Settings
}

// percentages are the orders by a figure that is worked out.
var percentages = map[string]func(Row) *float64{
	"throttled":     func(r Row) *float64 { return r.ThrottledPercent },
	"over-reserved": func(r Row) *float64 { return r.OverReservedPercent },
}

// SortKeys are the orders that Sort knows.
var SortKeys = []string{"name", "cpu", "memory", "throttled", "over-reserved"}

// Sort orders rows by name, or the highest figure first and unknown ones last.
func Sort(rows []Row, key string) {
	figure := func(r Row) float64 {
		switch key {
		case "name":
			return 0
		case "cpu":
			return float64(ptr.Deref(r.CPUUsedMHz, -1))
		case "memory":
			return float64(ptr.Deref(r.MemoryUsedMB, -1))
		}
		return ptr.Deref(percentages[key](r), -1)
	}
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(figure(b), figure(a)), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
}
