package top

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/poolwright/poolwright/internal/plugin/term"
)

// pressed is the share of a limit from which a row stands out.
const pressed = 0.9

// Print writes a table. An order that is not among its columns adds one.
func Print(out *term.Printer, rows []Row, order string) {
	header := []string{"NAMESPACE", "NAME", "CPU MHZ", "RESERVED", "LIMIT", "MEMORY MB", "RESERVED", "LIMIT", "BALLOONED", "SWAPPED", "VMS"}
	percentOf := percentages[order]
	if percentOf != nil {
		header = append(header, strings.ToUpper(order))
	}
	table := term.NewTable(header...)
	for _, r := range rows {
		cpu, cpuShare := against(r.CPUUsedMHz, r.CPULimitMHz)
		memory, memoryShare := against(r.MemoryUsedMB, r.MemoryLimitMB)
		color := term.Plain
		if max(cpuShare, memoryShare) >= pressed {
			color = term.Yellow
		}
		cells := []string{
			r.Namespace, r.Name,
			cpu, figure(&r.CPUReservedMHz, ""), figure(r.CPULimitMHz, "none"),
			memory, figure(&r.MemoryReservedMB, ""), figure(r.MemoryLimitMB, "none"),
			figure(r.BalloonedMB, "?"), figure(r.SwappedMB, "?"), figure(&r.VMs, ""),
		}
		if percentOf != nil {
			cells = append(cells, percentage(percentOf(r)))
		}
		table.Row(color, cells...)
	}
	out.Table(table)
}

// CSV writes the rows for a spreadsheet. No limit, and an unknown figure, are empty cells.
func CSV(out *term.Printer, rows []Row) error {
	records := [][]string{{
		"namespace", "name", "path", "included_in", "cpu_used_mhz", "cpu_reserved_mhz", "cpu_limit_mhz",
		"memory_used_mb", "memory_reserved_mb", "memory_limit_mb", "ballooned_mb", "swapped_mb", "vms", "total_vms",
	}}
	for _, r := range rows {
		record := []string{term.Text(r.Namespace), term.Text(r.Name), term.Text(r.Path), term.Text(r.Parent)}
		for _, n := range []*int64{
			r.CPUUsedMHz, &r.CPUReservedMHz, r.CPULimitMHz, r.MemoryUsedMB, &r.MemoryReservedMB, r.MemoryLimitMB, r.BalloonedMB,
			r.SwappedMB, &r.VMs, r.TotalVMs,
		} {
			record = append(record, figure(n, ""))
		}
		records = append(records, record)
	}
	return out.CSV(records)
}

func against(used, limit *int64) (string, float64) {
	if used == nil || limit == nil || *limit == 0 {
		return figure(used, "?"), 0
	}
	share := float64(*used) / float64(*limit)
	return fmt.Sprintf("%d (%.0f%%)", *used, share*100), share
}

func percentage(n *float64) string {
	if n == nil {
		return "?"
	}
	return fmt.Sprintf("%.0f%%", *n)
}

func figure(n *int64, otherwise string) string {
	if n == nil {
		return otherwise
	}
	return strconv.FormatInt(*n, 10)
}
