package bench

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

// The figures stand between these lines of docs/performance.md.
const (
	startMarker = "<!-- Written by `make bench-docs` from here. -->\n"
	endMarker   = "<!-- Written by `make bench-docs` up to here. -->\n"
)

var toolNames = map[Tool]string{
	Poolwright: "Poolwright", Floor: "Floor", WatchedFloor: "Floor, watched", Tofu: "OpenTofu", TofuDefault: "OpenTofu, default",
}

// Markdown gives the figures as tables that also read well in a terminal.
func (r *Report) Markdown() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Measured on %s, with at most %d requests to vCenter at a time.\n", r.Machine, r.Concurrency)
	section := func(title string, rows [][]string) {
		if len(rows) > 1 {
			fmt.Fprintf(&text, "\n### %s\n\n%s", title, table(rows))
		}
	}
	section("Targets, for "+targetCase.describe()+" unless stated", r.targetRows())
	section("Phases", r.phaseRows())
	return text.String()
}

// Page gives docs/performance.md with its figures replaced by the report's.
func (r *Report) Page(page string) (string, error) {
	head, rest, started := strings.Cut(page, startMarker)
	_, tail, ended := strings.Cut(rest, endMarker)
	if !started || !ended {
		return "", errors.New("the page lacks the two comments that its figures stand between")
	}
	return head + startMarker + "\n" + r.Markdown() + "\n" + endMarker + tail, nil
}

func (c Case) describe() string {
	if c.VMs > 0 {
		return fmt.Sprintf("%s Pools and %s VMs at %d ms", number(c.Pools), number(c.VMs), c.LatencyMS)
	}
	return fmt.Sprintf("%s Pools at %d ms", number(c.Pools), c.LatencyMS)
}

func (r *Report) targetRows() [][]string {
	rows := [][]string{{"What", "Target", "Measured", "Met"}}
	for _, t := range targets() {
		if figure, measured, met := t.judge(r); measured {
			bound := map[bool]string{false: "at most ", true: "at least "}[t.atLeast] + number(t.bound)
			rows = append(rows, []string{t.what, bound, number(figure), map[bool]string{false: "**no**", true: "yes"}[met]})
		}
	}
	return rows
}

// phaseRows names each case once, and has the tools of one phase together.
func (r *Report) phaseRows() [][]string {
	head := []string{"Case", "Phase", "Tool", "Seconds", "Until idle", "Requests", "Pool writes", "CPU s", "API server CPU s", "Peak MiB"}
	rows := [][]string{head}
	for _, setting := range settingsOf(slices.Concat(r.Results, r.Estate)) {
		name := setting.describe()
		for _, phase := range slices.Concat(Phases, []Phase{Restore}, estatePhases) {
			for _, tool := range Tools {
				if result, found := r.find(setting.with(tool), phase); found {
					rows, name = append(rows, append([]string{name}, result.cells()...)), ""
				}
			}
		}
	}
	name := "Placement"
	for _, timing := range r.Placement {
		row := make([]string, len(head))
		copy(row, []string{name, timing.What, toolNames[Poolwright], number(timing.Milliseconds / 1000)})
		rows, name = append(rows, row), ""
	}
	return rows
}

func (r Result) cells() []string {
	took, idle := number(r.Seconds), orBlank(r.IdleSeconds)
	if r.P99Seconds > 0 {
		took, idle = "p99 "+number(r.P99Seconds), ""
	}
	return []string{
		string(r.Phase), toolNames[r.Tool], took, idle, number(total(r.Requests)), number(r.Writes["pools"]),
		orBlank(r.CPUSeconds), orBlank(r.APIServerCPUSeconds), orBlank(r.PeakRSSMiB),
	}
}

// table lines up the columns of a Markdown table, whose first row is its head.
func table(rows [][]string) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 1, ' ', 0)
	for _, row := range slices.Insert(slices.Clone(rows), 1, slices.Repeat([]string{"---"}, len(rows[0]))) {
		_, _ = fmt.Fprintf(columns, "| %s\t|\n", strings.Join(row, "\t| "))
	}
	_ = columns.Flush()
	return text.String()
}

// number gives three significant digits, or a whole number with its thousands set apart.
func number[N int | float64](n N) string {
	if math.Round(float64(n)) < 100 {
		return strconv.FormatFloat(float64(n), 'g', 3, 64)
	}
	digits := strconv.FormatFloat(float64(n), 'f', 0, 64)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

func orBlank[N int | float64](n N) string {
	if n == 0 {
		return ""
	}
	return number(n)
}
