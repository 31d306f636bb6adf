package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/poolwright/poolwright/internal/audit"
	"github.com/poolwright/poolwright/internal/plugin/estate"
	"github.com/poolwright/poolwright/internal/plugin/term"
)

// shownPerGroup keeps one common finding from pushing all the others off the screen.
const shownPerGroup = 5

var colors = map[audit.Severity]term.Color{audit.Critical: term.Red, audit.Warning: term.Yellow, audit.Info: term.Bold}

func printFindings(out *term.Printer, e *estate.Estate, findings []audit.Finding, all bool) {
	for _, group := range audit.Grouped(findings) {
		out.Linef(colors[group.Severity], "%s: %s (%s)", strings.ToUpper(string(group.Severity)), group.Rule.Title, group.Rule.Name)
		for i, f := range group.Findings {
			if i == shownPerGroup && !all {
				out.Linef(term.Faint, "  and %d more, which -o wide lists", len(group.Findings)-i)
				break
			}
			printFinding(out, f, len(e.Servers) > 1)
		}
		out.Linef(term.Plain, "  To do: %s", group.Fix)
		out.Blank()
	}
	out.Linef(term.Bold, "%s in %s of %s.", summary(findings),
		term.Count(len(e.Pools())-roots(e), "pool"), term.Count(len(e.Clusters()), "cluster"))
}

func printFinding(out *term.Printer, f audit.Finding, withServer bool) {
	object := f.Path
	if withServer {
		object = f.Server + object
	}
	if f.Pool != "" {
		object = strings.TrimSpace(object + " (Pool " + f.Pool + ")")
	}
	out.Linef(term.Bold, "  %s", object)
	out.Linef(term.Plain, "    %s", f.Message)
	if f.Edit != nil {
		out.Linef(term.Plain, "    In Pool %s, under %s:", f.Edit.Pool, f.Edit.Under)
		for _, line := range f.Edit.Lines {
			out.Linef(term.Green, "      %s", line)
		}
	}
}

func roots(e *estate.Estate) (n int) {
	for _, tree := range e.Trees {
		if tree.IsRoot() {
			n++
		}
	}
	return n
}

func summary(findings []audit.Finding) string {
	if len(findings) == 0 {
		return "No findings"
	}
	counts := map[audit.Severity]int{}
	for _, f := range findings {
		counts[f.Severity]++
	}
	var parts []string
	for _, severity := range slices.Backward(audit.Severities) {
		if counts[severity] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[severity], severity))
		}
	}
	return fmt.Sprintf("%s (%s)", term.Count(len(findings), "finding"), strings.Join(parts, ", "))
}
