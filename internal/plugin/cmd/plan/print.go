package plan

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/poolwright/poolwright/internal/plugin/cmd/plan/dryrun"
	"github.com/poolwright/poolwright/internal/plugin/term"
)

type look struct {
	action Action
	sign   string
	color  term.Color
}

// looks is in the order of the summary.
var looks = []look{
	{Create, "+", term.Green}, {TakeOver, "=", term.Green}, {Update, "~", term.Yellow}, {Replace, "±", term.Red},
	{Destroy, "-", term.Red}, {Release, "-", term.Yellow}, {Delete, "-", term.Yellow},
	{Store, "*", term.Plain}, {None, " ", term.Plain},
}

const indent = "    "

// Print writes each object that something happens to, and a summary.
func Print(out *term.Printer, r *Report) {
	for _, item := range r.Items {
		if item.Action != None || item.Refusal != nil || len(item.Warnings)+len(item.Notes)+len(item.VMs) > 0 {
			item.print(out)
			out.Blank()
		}
	}
	for _, warning := range r.Warnings {
		out.Linef(term.Yellow, "Warning: %s", warning)
	}
	out.Linef(term.Bold, "%s", r.summary())
}

func (i *Item) print(out *term.Printer) {
	l := looks[slices.IndexFunc(looks, func(l look) bool { return l.action == i.Action })]
	headline := i.headline()
	switch {
	case i.Refused() && (i.Action == None || i.Action == Store):
		l.sign, l.color, headline = "!", term.Red, "refused "+i.Path
	case i.Refused():
		l.sign, l.color = "!", term.Red
	case i.Waits() && i.Action == None:
		l.sign, l.color, headline = "…", term.Yellow, "waits "+i.Path
	}
	if i.Set != "" {
		headline += " (set " + i.Set + ")"
	}
	out.Linef(l.color, "%s %s %s: %s", l.sign, i.Kind, path.Join(i.Namespace, i.Name), strings.TrimSpace(headline))
	for _, diff := range i.Diffs {
		out.Linef(term.Plain, indent+"%s: %s -> %s%s", diff.Field, diff.Old, withUnit(diff), i.appliedNote(diff))
	}
	for _, edit := range i.Edits {
		switch {
		case !i.worthShowing(edit):
		case i.New:
			out.Linef(term.Plain, indent+"%s: %s", strings.TrimPrefix(strings.TrimPrefix(edit.Field, "spec."), "resource."), withUnit(edit))
		default:
			out.Linef(term.Plain, indent+"%s: %s -> %s", edit.Field, edit.Old, withUnit(edit))
		}
	}
	i.printVMs(out)
	if i.Refusal != nil {
		out.Block(l.color, indent, fmt.Sprintf("%s: %s", i.Refusal.Reason, i.Refusal.Message))
		if i.Source != "" && i.Refused() {
			out.Linef(term.Faint, indent+"in %s", i.Source)
		}
	}
	for _, warning := range i.Warnings {
		out.Linef(term.Yellow, indent+"Warning: %s", warning)
	}
	for _, note := range i.Notes {
		out.Linef(term.Faint, indent+"%s", note)
	}
}

var amountField = regexp.MustCompile(`(?:^|\.)(cpu|memory)(?:Reservation|Limit)$`)

// withUnit gives an edit's new value, and after a reservation or a limit its unit.
func withUnit(edit dryrun.Edit) string {
	field := amountField.FindStringSubmatch(edit.Field)
	switch amount, err := strconv.ParseInt(edit.New, 10, 64); {
	case field == nil || err != nil:
		return edit.New
	case amount < 0:
		return edit.New + " (no limit)"
	case field[1] == "cpu":
		return edit.New + " MHz"
	}
	return edit.New + " MB"
}

func (i *Item) headline() string {
	switch {
	case i.Action == Store && i.New:
		return "new object"
	case i.Action == Store && i.Kind == "Pool" && !i.FromStatus && i.Refusal == nil:
		return "edit the object; vCenter stays as it is"
	case i.Action == Store:
		return "edit the object"
	case i.Action == None:
		return "unchanged " + i.Path
	case i.Action == Delete:
		return "delete the object"
	case i.Action == Release:
		return "let the object go; no pool is destroyed"
	case i.Action == TakeOver && len(i.Diffs) == 0:
		return "take over " + i.Path + " as it is"
	}
	return string(i.Action) + " " + i.Path
}

// worthShowing leaves out the edits that the headline or the Diffs already show.
func (i *Item) worthShowing(edit dryrun.Edit) bool {
	if i.Kind != "Pool" || i.FromStatus {
		return true
	}
	setting := strings.HasPrefix(edit.Field, "spec.resource.") && edit.Field != "spec.resource.id" || edit.Field == "spec.permissions"
	if i.New {
		return setting && !changesPath(edit) && len(i.Diffs) == 0 && i.Action != TakeOver
	}
	return len(i.Diffs) == 0 || !setting && !changesPath(edit)
}

func (r *Report) summary() string {
	counts := map[string]int{}
	for _, item := range r.Items {
		switch {
		case item.Refused():
			counts["refused"]++
		case item.Waits():
			counts["waiting"]++
		case item.Action == None:
			counts["unchanged"]++
		default:
			counts["to "+string(item.Action)]++
		}
	}
	if counts["unchanged"] == len(r.Items) {
		return fmt.Sprintf("No changes: %s checked.", term.Count(len(r.Items), "object"))
	}
	var labels, parts []string
	for _, l := range looks {
		labels = append(labels, "to "+string(l.action))
	}
	for _, label := range append(labels, "waiting", "refused", "unchanged") {
		if counts[label] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[label], label))
		}
	}
	return "Plan: " + strings.Join(parts, ", ") + "."
}
