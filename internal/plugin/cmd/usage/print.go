package usage

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/poolwright/poolwright/internal/capacity"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/term"
)

// thinCoverage is the percentage below which a row stands out.
const thinCoverage = 90

func (r result) print(out *term.Printer, withServer bool) {
	if r.SampleSeconds > 0 {
		const layout = "2006-01-02 15:04"
		out.Linef(term.Faint, "From %s to %s UTC, in averages of %s. Each row is without the pools below it that have their own.",
			r.Start.Format(layout), r.End.Format(layout), new(cli.Period(time.Duration(r.SampleSeconds)*time.Second)))
	}
	withPools := slices.ContainsFunc(r.Items, func(it item) bool { return it.Pool != "" })
	optional := func(cells []string, cost, pool string) []string {
		if r.priced {
			cells = append(cells, cost)
		}
		if withPools {
			cells = append(cells, pool)
		}
		return cells
	}
	table := term.NewTable(optional([]string{"", "CPU GHZ", "", "", "", "MEMORY GB"}, "", "")...)
	table.Row(term.Bold, optional([]string{
		strings.ToUpper(r.By), "MEAN", "P95", "PEAK", "RESERVED", "MEAN", "P95", "PEAK", "RESERVED",
		"VMS", "VCPUS", "VM GB", "DISK GB", "COVERAGE",
	}, "COST", "OWNER")...)
	add := func(color term.Color, it item) {
		name, cost := it.Name, "?"
		if it.Rest {
			name = strings.TrimSpace(it.Path + " " + it.Name)
		}
		if withServer {
			name = it.Server + name
		}
		if it.Cost != nil {
			cost = fmt.Sprintf("%.2f", *it.Cost)
		}
		table.Row(color, optional(slices.Concat([]string{name}, it.CPU.cells(capacity.CPU), it.Memory.cells(capacity.Memory), []string{
			strconv.FormatInt(it.VMs, 10), strconv.FormatInt(it.VCPUs, 10),
			capacity.Figure(float64(it.ConfiguredMemoryMB) / capacity.Memory.PerUnit()), capacity.Figure(it.StorageGB),
			fmt.Sprintf("%d%%", int(it.CoveragePercent)),
		}), cost, it.Pool)...)
	}
	for _, it := range r.Items {
		if it.CoveragePercent < thinCoverage {
			add(term.Yellow, it)
		} else {
			add(term.Plain, it)
		}
	}
	add(term.Bold, r.Total)
	out.Table(table)
	if r.Advice != nil {
		r.printAdvice(out)
	}
}

func (l levels) cells(r capacity.Resource) (cells []string) {
	for _, n := range []*float64{l.Mean, l.P95, l.Peak, new(float64(l.Reserved))} {
		if n == nil {
			cells = append(cells, "?")
		} else {
			cells = append(cells, capacity.Figure(*n/r.PerUnit()))
		}
	}
	return cells
}

func (r result) printAdvice(out *term.Printer) {
	out.Blank()
	for _, advice := range r.Advice {
		if advice.Pool != "" {
			out.Linef(term.Bold, "In Pool %s, under spec.resource:", advice.Pool)
		} else {
			out.Linef(term.Bold, "For %s, which no manifest of its own sets:", advice.Path)
		}
		for _, change := range advice.Changes {
			out.Linef(term.Plain, "  %s: %d  # now %d; %s", change.Field, change.To, change.From, change.Why)
		}
	}
	if len(r.Advice) == 0 {
		out.Linef(term.Plain, "There is nothing to change in the pools that have enough history.")
	}
	out.Linef(term.Yellow, "%s", r.Caveat)
}
