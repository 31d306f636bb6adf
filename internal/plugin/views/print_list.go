package views

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/term"
	"github.com/poolwright/poolwright/providers"
)

// PrintList writes a table for each kind on the page, the total, and what could not be read.
func PrintList(out *term.Printer, list *List, query Query, namespaces bool) {
	for _, kind := range Kinds {
		if table := tableOf(kind, list.Items, namespaces); table != nil {
			out.Table(table)
			out.Blank()
		}
	}
	total := list.ListMeta.TotalItems
	if query.Paged() && query.ItemsPerPage > 0 {
		out.Linef(term.Plain, "Total: %d; page %d of %d", total, query.Page, (total-1)/query.ItemsPerPage+1)
	} else {
		out.Linef(term.Plain, "Total: %d", total)
	}
	printErrors(out, list.Errors)
}

func printErrors(out *term.Printer, errors []string) {
	for _, err := range errors {
		out.Linef(term.Red, "Error: %s", err)
	}
}

var headers = map[Kind][]string{
	Pool:   {"POOL", "PHASE", "REASON", "MHZ", "MB", "VMS", "SET", "POLICY", "AGE", "PATH"},
	Set:    {"SET", "PHASE", "REASON", "READY", "UPDATED", "DIVISION", "POLICY", "AGE", "CLUSTERS"},
	Policy: {"POLICY", "PHASE", "REASON", "POOLS", "SETS", "PREEMPTION", "AGE", "PLUGINS"},
}

// tableOf gives nil if no item is of the kind.
func tableOf(kind Kind, items []Item, namespaces bool) *term.Table {
	if !slices.ContainsFunc(items, func(i Item) bool { return i.Kind == kind }) {
		return nil
	}
	first := func(namespace string, cells []string) []string {
		if namespaces {
			return append([]string{namespace}, cells...)
		}
		return cells
	}
	table := term.NewTable(first("NAMESPACE", headers[kind])...)
	for _, item := range items {
		if item.Kind == kind {
			table.Row(colorOf(item.Phase),
				first(item.Namespace, append([]string{item.Name, dash(string(item.Phase)), dash(item.Reason)}, item.cells()...))...)
		}
	}
	return table
}

func (i Item) cells() []string {
	switch i.Kind {
	case Set:
		s := i.Set
		return []string{
			fmt.Sprintf("%d/%d", s.ReadyMembers, s.Clusters), fmt.Sprint(s.UpdatedMembers), s.Division, dash(i.PolicyRef),
			age(i.CreationTimestamp), s.clusters(),
		}
	case Policy:
		p := i.Policy
		var plugins []string
		for _, plugin := range p.Spec.Plugins {
			plugins = append(plugins, string(plugin.Name))
		}
		return []string{
			count(p.Pools), count(p.Sets), string(cmp.Or(p.Spec.Preemption, api.PreemptionNever)), age(i.CreationTimestamp),
			cmp.Or(strings.Join(plugins, ","), "(defaults)"),
		}
	default:
		p, vms := i.Pool, "-"
		if p.VMs != nil {
			vms = fmt.Sprint(*p.VMs)
		}
		share := p.Spec.Resource.Share()
		return []string{
			fmt.Sprint(share.CpuReservation), fmt.Sprint(share.MemoryReservation), vms, dash(p.SetRef), dash(i.PolicyRef),
			age(i.CreationTimestamp), dash(p.Path),
		}
	}
}

func (s *SetView) clusters() string {
	if s.Best != nil {
		return fmt.Sprintf("the best %d of: %s", *s.Best, affinity(s.ClusterAffinity))
	}
	return affinity(s.ClusterAffinity)
}

func affinity(a api.ClusterAffinity) string {
	var parts []string
	if len(a.ClusterNames) > 0 {
		parts = append(parts, strings.Join(a.ClusterNames, ", "))
	}
	if s := a.LabelSelector; s != nil && len(s.MatchLabels)+len(s.MatchExpressions) > 0 {
		parts = append(parts, selector(s))
	}
	if a.FieldSelector != nil {
		for _, e := range a.FieldSelector.MatchExpressions {
			parts = append(parts, fmt.Sprintf("%s %s (%s)", e.Key, e.Operator, strings.Join(e.Values, ", ")))
		}
	}
	text := cmp.Or(strings.Join(parts, "; "), "every cluster")
	if len(a.Exclude) > 0 {
		text += " except " + strings.Join(a.Exclude, ", ")
	}
	return text
}

// selector does not go through labels.Selector, whose syntax vSphere's tag names need not obey.
func selector(s *metav1.LabelSelector) string {
	var parts []string
	for key, value := range s.MatchLabels {
		parts = append(parts, key+"="+value)
	}
	slices.Sort(parts)
	for _, e := range s.MatchExpressions {
		parts = append(parts, strings.TrimSuffix(fmt.Sprintf("%s %s (%s)", e.Key, e.Operator, strings.Join(e.Values, ", ")), " ()"))
	}
	return strings.Join(parts, ", ")
}

func colorOf(phase status.Status) term.Color {
	return map[status.Status]term.Color{
		status.FailedStatus: term.Red, status.InProgressStatus: term.Yellow, status.TerminatingStatus: term.Yellow,
	}[phase]
}

func age(t metav1.Time) string { return duration.HumanDuration(time.Since(t.Time)) }

func dash(text string) string { return cmp.Or(text, "-") }

func count(names []string) string {
	if names == nil {
		return "?"
	}
	return strconv.Itoa(len(names))
}

func limit(n int64) string {
	if n == providers.Unlimited {
		return "none"
	}
	return strconv.FormatInt(n, 10)
}
