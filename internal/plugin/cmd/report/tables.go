package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/poolwright/poolwright/internal/audit"
	"github.com/poolwright/poolwright/internal/capacity"
	"github.com/poolwright/poolwright/internal/plugin/estate"
	"github.com/poolwright/poolwright/internal/usage"
)

// cell is a figure in a table. Value is what it sorts by, and is empty for one that is unknown or does not apply.
type cell struct{ Text, Value, Class string }

var (
	notMeasured = cell{Text: "?", Class: "faint"}
	notSet      = cell{Text: "–", Class: "faint"}
)

func number(n float64, text string) cell {
	return cell{Text: text, Value: strconv.FormatFloat(n, 'f', -1, 32)}
}

func whole(n int64) cell { return number(float64(n), grouped(fmt.Sprint(n))) }

// inUnits gives MHz or MB as GHz or GB, which the column's heading names.
func inUnits[N int64 | float64](r capacity.Resource, n N) cell {
	text := grouped(capacity.Figure(float64(n) / r.PerUnit()))
	if text == "0" && n >= 1 {
		text = "<0.1"
	}
	return number(float64(n), text)
}

func coverageCell(coverage float64) cell {
	const thin = 0.9
	c := number(coverage, percent(coverage))
	if coverage < thin {
		c.Class = "thin"
	}
	return c
}

type teamTable struct {
	// By heads the first column, and Meaning says what a row is.
	By, Meaning string
	// Prices is empty if there are none.
	Prices string
	Rows   []teamRow
	Total  teamRow
}

type teamRow struct {
	Name string
	Use  [len(capacity.Resources)]share
	// Cells are the reservations, VMs and storage.
	Cells          []cell
	Cost, Coverage cell
}

// share is a team's mean use, and its part of all that was used. Bar is that part against the largest team's.
type share struct {
	cell
	Percent string
	Bar     float64
}

func newTeamTable(table usage.Table, use *estate.UsageFlags) teamTable {
	by, prices := use.By(), use.Prices()
	t := teamTable{By: by.Name, Meaning: "Each row is one " + by.Name + "."}
	if by.Label != "" {
		t.By, t.Meaning = by.Label, "Each row is one value of the Pools' label "+by.Label+"."
	} else if by.Name == usage.ByTeam.Name {
		t.Meaning = "A team is the Kubernetes namespace that owns a pool or, where none does, " +
			"the name of the pool at the top of the cluster."
	}
	if prices != nil {
		t.Prices = fmt.Sprintf("Cost is the measured use at %s a GHz-hour and %s a GB-hour.",
			strconv.FormatFloat(prices[capacity.CPU], 'f', -1, 64), strconv.FormatFloat(prices[capacity.Memory], 'f', -1, 64))
	}
	part := func(row usage.Row, r capacity.Resource) float64 {
		return fraction(row.Use[r].UnitHours, table.Total.Use[r].UnitHours)
	}
	rows := slices.SortedStableFunc(slices.Values(table.Rows), func(a, b usage.Row) int {
		return cmp.Or(cmp.Compare(part(b, capacity.CPU)+part(b, capacity.Memory), part(a, capacity.CPU)+part(a, capacity.Memory)),
			cmp.Compare(b.VMs, a.VMs))
	})
	var largest float64
	for _, row := range rows {
		largest = max(largest, part(row, capacity.CPU), part(row, capacity.Memory))
	}
	rowOf := func(row usage.Row) teamRow {
		const bytesPerGB = 1 << 30
		out := teamRow{Name: teamName(row), Cost: notMeasured, Coverage: coverageCell(row.Coverage())}
		for _, r := range capacity.Resources {
			out.Use[r].cell = notMeasured
			if row.Use[r].Coverage > 0 {
				out.Use[r] = share{inUnits(r, row.Use[r].Mean), percent(part(row, r)), fraction(part(row, r), largest)}
			}
			out.Cells = append(out.Cells, inUnits(r, row.Reserved[r]))
		}
		out.Cells = append(out.Cells, whole(row.VMs), whole(row.StorageBytes/bytesPerGB))
		if prices != nil && row.Coverage() > 0 {
			out.Cost = number(prices.Cost(row), grouped(fmt.Sprintf("%.2f", prices.Cost(row))))
		}
		return out
	}
	for _, row := range rows {
		t.Rows = append(t.Rows, rowOf(row))
	}
	t.Total = rowOf(table.Total)
	return t
}

func teamName(row usage.Row) string {
	switch {
	case row.IsRest && row.Pool != nil:
		return "Everything else in " + placeOf(row.Pool, false).String()
	case row.IsRest:
		return "Everything else"
	case row.Pool != nil:
		return placeOf(row.Pool, false).String()
	}
	return row.Name
}

type poolTable struct {
	// Columns are the headings under each resource.
	Columns   []string
	HasOwners bool
	Rows      []poolRow
	// Shown is how many rows are shown at first. With more than that, Ranked says that they are not in the order of the tree.
	Shown  int
	Ranked bool
}

type poolRow struct {
	Place       place
	Path, Owner string
	// Findings has the worst severity as its class, and FindingTitles names them all.
	Findings      cell
	FindingTitles string
	Cells         []cell
}

func newPoolTable(e *estate.Estate, findings []audit.Finding, withHistory bool) poolTable {
	t := poolTable{Columns: []string{"Reserved", "Limit", "Now"}, Shown: 40}
	if withHistory {
		t.Columns = append(t.Columns, "Mean", "p95")
	}
	about := map[object][]audit.Finding{}
	for _, f := range findings {
		about[object{f.Server, f.Path}] = append(about[object{f.Server, f.Path}], f)
	}
	pools := slices.DeleteFunc(e.Pools(), (*capacity.Pool).IsRoot)
	t.Ranked = len(pools) > t.Shown
	if t.Ranked {
		urgency := func(p *capacity.Pool) audit.Severity {
			if own := about[objectOf(p)]; len(own) > 0 {
				return own[0].Severity
			}
			return audit.Info
		}
		pools = largestFirst(pools)
		slices.SortStableFunc(pools, func(a, b *capacity.Pool) int { return urgency(b).Compare(urgency(a)) })
	}
	for _, pool := range pools {
		row := poolRow{Place: placeOf(pool, len(e.Servers) > 1), Path: pool.Path, Owner: pool.Manifest.String()}
		if own := about[objectOf(pool)]; len(own) > 0 {
			worst := own[0].Severity
			row.Findings = number(float64(slices.Index(audit.Severities, worst)), severityLabels[worst])
			row.Findings.Class = string(worst)
			for _, f := range own {
				row.FindingTitles += f.Rule + ": " + f.Message + " "
			}
		}
		row.Cells = poolCells(pool, &e.History, withHistory)
		t.Rows, t.HasOwners = append(t.Rows, row), t.HasOwners || row.Owner != ""
	}
	return t
}

func poolCells(pool *capacity.Pool, history *usage.History, withHistory bool) []cell {
	cells, coverage := []cell{whole(int64(pool.RunningVMs))}, 1.0
	for _, r := range capacity.Resources {
		reserved, limit := notSet, notSet
		if n := pool.Allocation(r).Reservation; n > 0 {
			reserved = inUnits(r, n)
		}
		if n, limited := pool.Limit(r); limited {
			limit = inUnits(r, n)
		}
		reserved.Class += " first"
		cells = append(cells, reserved, limit, inUnits(r, pool.Used(r)))
		stats := history.Summarize(r, history.Of(pool, r))
		coverage = min(coverage, stats.Coverage)
		if stats.Coverage > 0 {
			cells = append(cells, inUnits(r, stats.Mean), inUnits(r, stats.P95))
		} else if withHistory {
			cells = append(cells, notMeasured, notMeasured)
		}
	}
	if withHistory {
		cells = append(cells, coverageCell(coverage))
	}
	return cells
}
