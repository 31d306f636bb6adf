package explain

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/poolwright/poolwright/internal/plugin/term"
)

// Print writes the report for people.
func Print(out *term.Printer, report Report) {
	for i, item := range report.Items {
		if i > 0 {
			out.Blank()
		}
		policy := "the default policy"
		if item.Policy != "" {
			policy = "policy " + item.Policy
		}
		out.Linef(term.Bold, "Pool %s/%s asks for %s, at priority %d, under %s.", item.Namespace, item.Name, item.Request, item.Priority,
			policy)
		out.Linef(term.Plain, "%s.", strings.TrimSuffix(item.Summary, "."))
		if item.FromGrant {
			printFromGrant(out, item)
			continue
		}
		printTargets(out, item)
		printOutcome(out, item)
	}
}

func printTargets(out *term.Printer, item *Item) {
	if len(item.Targets) == 0 {
		return
	}
	filters := term.NewTable("TARGET", "FREE MHZ", "FREE MB", "FILTER")
	for _, t := range item.Targets {
		color, result := term.Plain, "passed"
		if !t.Fits {
			color, result = term.Faint, t.Filter+": "+t.Reason
		}
		filters.Row(color, t.Path, number(t.Free.CPU), number(t.Free.Memory), result)
	}
	out.Blank()
	out.Table(filters)
	out.Blank()
	if !item.Targets[0].Fits {
		return
	}

	header := []string{"TARGET", "TOTAL"}
	for _, s := range item.Targets[0].Scores {
		header = append(header, fmt.Sprintf("%s x%d", s.Plugin, s.Weight))
	}
	scores := term.NewTable(header...)
	for _, t := range item.Targets {
		if t.Fits {
			cells := []string{t.Path, number(t.Total)}
			for _, s := range t.Scores {
				cells = append(cells, number(s.Score))
			}
			scores.Row(term.Plain, cells...)
		}
	}
	out.Table(scores)
	out.Blank()
}

func printOutcome(out *term.Printer, item *Item) {
	switch {
	case item.Placed != "":
		out.Linef(term.Green, "It is placed in %s, and stays there. The figures are for a new Pool like it.", item.Placed)
	case item.Choice != "":
		out.Linef(term.Green, "It would be placed in %s.", item.Choice)
	default:
		out.Linef(term.Red, "It fits nowhere.")
	}
	for _, loan := range item.Loans {
		out.Linef(term.Yellow, "It would borrow %s from %s.", loan.Amount, cmp.Or(loan.Lender, "a Pool of another namespace"))
	}
	for _, url := range item.SkippedExtenders {
		out.Linef(term.Yellow, "The extender %s was not asked, and may choose otherwise.", url)
	}
	operatorMayDisagree := item.Choice != "" || len(item.SkippedExtenders) > 0
	if item.Waiting != "" && operatorMayDisagree {
		out.Linef(term.Yellow, "The operator says: %s", item.Waiting)
	}
}

func number(n int64) string { return strconv.FormatInt(n, 10) }
