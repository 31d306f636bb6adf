package bench

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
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

var toolNames = map[Tool]string{Poolwright: "Poolwright", Floor: "Floor", Tofu: "OpenTofu", TofuDefault: "OpenTofu, default"}

// Markdown gives the figures as tables that also read well in a terminal.
func (r *Report) Markdown() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Measured on %s, with at most %d requests to vCenter at a time.\n", r.Machine, r.Concurrency)
	section := func(title string, rows [][]string) {
		if len(rows) > 1 {
			fmt.Fprintf(&text, "\n### %s\n\n%s", title, table(rows))
		}
	}
	headline := r.headline()
	section("Targets, for "+targetCase.describe()+" unless stated", r.targetRows())
	section("Each phase, for "+headline.describe(), r.phaseRows(headline))
	section("Requests by method, for "+headline.describe(), r.methodRows(headline))
	section("Seconds at each size and latency", r.sizeRows())
	placement := [][]string{{"What", "Milliseconds"}}
	for _, timing := range r.Placement {
		placement = append(placement, []string{timing.What, number(timing.Milliseconds)})
	}
	section("Placement", placement)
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

func (r *Report) phaseRows(setting Case) [][]string {
	rows := [][]string{
		{"Phase", "Tool", "Seconds", "vCenter requests", "Watch replies", "Pool writes", "Events", "CPU s", "Peak MiB", "API server CPU s"},
	}
	for _, phase := range Phases {
		for _, tool := range Tools {
			result, found := r.find(setting.with(tool), phase)
			if !found {
				continue
			}
			took := number(result.Seconds)
			if phase == Repair {
				took = fmt.Sprintf("median %s, p99 %s", number(result.MedianSeconds), number(result.P99Seconds))
			}
			rows = append(rows, []string{
				string(phase), toolNames[tool], took, number(total(result.Requests)), number(result.WatchReplies),
				number(result.Writes["pools"]), number(result.Writes["events"]),
				orBlank(result.CPUSeconds), orBlank(result.PeakRSSMiB), orBlank(result.APIServerCPUSeconds),
			})
		}
	}
	return rows
}

func (r *Report) methodRows(setting Case) [][]string {
	rows := [][]string{{"Phase", "Poolwright's requests"}}
	for _, phase := range Phases {
		result, _ := r.find(setting.with(Poolwright), phase)
		methods := slices.SortedFunc(maps.Keys(result.Requests), func(a, b string) int {
			return cmp.Or(result.Requests[b]-result.Requests[a], strings.Compare(a, b))
		})
		for i, method := range methods {
			methods[i] = number(result.Requests[method]) + " " + method
		}
		if len(methods) > 0 {
			rows = append(rows, []string{string(phase), strings.Join(methods, ", ")})
		}
	}
	return rows
}

func (r *Report) sizeRows() [][]string {
	timed := []Phase{Create, Update, Drift, Restart, Newcomer, Delete}
	rows := [][]string{{"Pools", "Latency", "Tool"}}
	for _, phase := range timed {
		rows[0] = append(rows[0], string(phase))
	}
	rows[0] = append(rows[0], "Peak MiB")
	for _, setting := range r.settings() {
		for _, tool := range Tools {
			if _, ran := r.find(setting.with(tool), Create); !ran {
				continue
			}
			row, peak := []string{number(setting.Pools), fmt.Sprint(setting.LatencyMS, " ms"), toolNames[tool]}, 0
			for _, phase := range Phases {
				result, _ := r.find(setting.with(tool), phase)
				if peak = max(peak, result.PeakRSSMiB); slices.Contains(timed, phase) {
					row = append(row, orBlank(result.Seconds))
				}
			}
			rows = append(rows, append(row, orBlank(peak)))
		}
	}
	return rows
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
