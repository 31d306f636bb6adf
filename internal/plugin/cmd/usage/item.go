package usage

import (
	"math"
	"strconv"

	"github.com/poolwright/poolwright/internal/capacity"
	"github.com/poolwright/poolwright/internal/plugin/term"
	"github.com/poolwright/poolwright/internal/usage"
)

// item is one row. A nil figure was not measured.
type item struct {
	Name   string `json:"name"`
	Rest   bool   `json:"rest,omitempty"`
	Server string `json:"server,omitempty"`
	// Path is that of the pool, or of the cluster whose rest this is.
	Path string `json:"path,omitempty"`
	Pool string `json:"pool,omitempty"`

	CPU                levels   `json:"cpuMHz"`
	Memory             levels   `json:"memoryMB"`
	CPUGHzHours        *float64 `json:"cpuGHzHours"`
	MemoryGBHours      *float64 `json:"memoryGBHours"`
	Cost               *float64 `json:"cost,omitempty"`
	VMs                int64    `json:"vms"`
	VCPUs              int64    `json:"vCPUs"`
	ConfiguredMemoryMB int64    `json:"configuredMemoryMB"`
	StorageGB          float64  `json:"storageGB"`
	CoveragePercent    float64  `json:"coveragePercent"`
}

type levels struct {
	Mean     *float64 `json:"mean"`
	P95      *float64 `json:"p95"`
	Peak     *float64 `json:"peak"`
	Reserved int64    `json:"reserved"`
}

func itemOf(row usage.Row, prices *usage.Prices) item {
	const bytesPerGB = 1 << 30
	it := item{
		Name: row.Name, Rest: row.IsRest, Server: row.Server, VMs: row.VMs, VCPUs: row.VCPUs, ConfiguredMemoryMB: row.MemoryMB,
		StorageGB: round(float64(row.StorageBytes)/bytesPerGB, 2),
		// Rounded down, so that 100 means that nothing is missing.
		CoveragePercent: math.Floor(round(1000*row.Coverage(), 6)) / 10,
	}
	if row.Pool != nil {
		it.Path = row.Pool.Path
	}
	if row.Pool != nil && !row.IsRest {
		it.Pool = row.Pool.Manifest.String()
	}
	it.CPU, it.CPUGHzHours = levelsOf(row, capacity.CPU)
	it.Memory, it.MemoryGBHours = levelsOf(row, capacity.Memory)
	if prices != nil && (it.CPUGHzHours != nil || it.MemoryGBHours != nil) {
		it.Cost = new(round(prices.Cost(row), 4))
	}
	return it
}

func levelsOf(row usage.Row, r capacity.Resource) (l levels, unitHours *float64) {
	l.Reserved = row.Reserved[r]
	if use := row.Use[r]; use.Coverage > 0 {
		l.Mean, l.P95, l.Peak = new(round(use.Mean, 1)), new(round(use.P95, 1)), new(round(use.Peak, 1))
		unitHours = new(round(use.UnitHours, 3))
	}
	return l, unitHours
}

func round(n float64, decimals int) float64 {
	return math.Round(n*math.Pow10(decimals)) / math.Pow10(decimals)
}

// records gives the CSV, which has no row for the total, so that a column can be summed as it stands.
func (r result) records() [][]string {
	records := [][]string{{
		"name", "server", "path", "pool",
		"cpu_mean_mhz", "cpu_p95_mhz", "cpu_peak_mhz", "cpu_reserved_mhz", "cpu_ghz_hours",
		"memory_mean_mb", "memory_p95_mb", "memory_peak_mb", "memory_reserved_mb", "memory_gb_hours",
		"vms", "vcpus", "configured_memory_mb", "storage_gb", "cost", "coverage_percent",
	}}
	whole := func(n int64) *float64 { return new(float64(n)) }
	for _, it := range r.Items {
		record := []string{term.Text(it.Name), term.Text(it.Server), term.Text(it.Path), term.Text(it.Pool)}
		if it.Rest {
			record[0] = usage.Rest
		}
		for _, n := range []*float64{
			it.CPU.Mean, it.CPU.P95, it.CPU.Peak, whole(it.CPU.Reserved), it.CPUGHzHours,
			it.Memory.Mean, it.Memory.P95, it.Memory.Peak, whole(it.Memory.Reserved), it.MemoryGBHours,
			whole(it.VMs), whole(it.VCPUs), whole(it.ConfiguredMemoryMB), &it.StorageGB, it.Cost, &it.CoveragePercent,
		} {
			cell := ""
			if n != nil {
				cell = strconv.FormatFloat(*n, 'f', -1, 64)
			}
			record = append(record, cell)
		}
		records = append(records, record)
	}
	return records
}
