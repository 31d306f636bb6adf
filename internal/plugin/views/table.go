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

// PrintErrors writes what the user may not read.
func PrintErrors(out *term.Printer, errors []string) {
	for _, err := range errors {
		out.Linef(term.Red, "Error: %s", err)
	}
}

var headers = map[Kind][]string{
	Pool:   {"POOL", "PHASE", "REASON", "MHZ", "MB", "VMS", "SET", "POLICY", "AGE", "PATH"},
	Set:    {"SET", "PHASE", "REASON", "READY", "UPDATED", "DIVISION", "POLICY", "AGE", "CLUSTERS"},
	Policy: {"POLICY", "PHASE", "REASON", "POOLS", "SETS", "PREEMPTION", "AGE", "PLUGINS"},
}

// Table has a row for each item of the kind, and is nil if there is none.
func Table(kind Kind, items []Item, namespaces bool) *term.Table {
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
			table.Row(ColorOf(item.Phase),
				first(item.Namespace, append([]string{item.Name, Dash(string(item.Phase)), Dash(item.Reason)}, item.cells()...))...)
		}
	}
	return table
}

func (i Item) cells() []string {
	switch i.Kind {
	case Set:
		s := i.Set
		return []string{
			fmt.Sprintf("%d/%d", s.ReadyMembers, s.Clusters), fmt.Sprint(s.UpdatedMembers), s.Division, Dash(i.PolicyRef),
			Age(i.CreationTimestamp), s.Where(),
		}
	case Policy:
		p := i.Policy
		var plugins []string
		for _, plugin := range p.Spec.Plugins {
			plugins = append(plugins, string(plugin.Name))
		}
		return []string{
			Count(p.Pools), Count(p.Sets), string(cmp.Or(p.Spec.Preemption, api.PreemptionNever)), Age(i.CreationTimestamp),
			cmp.Or(strings.Join(plugins, ","), "(defaults)"),
		}
	default:
		p, vms := i.Pool, "-"
		if p.VMs != nil {
			vms = fmt.Sprint(*p.VMs)
		}
		share := p.Spec.Resource.Share()
		return []string{
			fmt.Sprint(share.CpuReservation), fmt.Sprint(share.MemoryReservation), vms, Dash(p.SetRef), Dash(i.PolicyRef),
			Age(i.CreationTimestamp), Dash(p.Path),
		}
	}
}

// Where says which clusters a set chooses.
func (s *SetView) Where() string {
	if s.Best != nil {
		return fmt.Sprintf("the best %d of: %s", *s.Best, Affinity(s.ClusterAffinity))
	}
	return Affinity(s.ClusterAffinity)
}

// Affinity says in words which clusters match.
func Affinity(a api.ClusterAffinity) string {
	var parts []string
	if len(a.ClusterNames) > 0 {
		parts = append(parts, strings.Join(a.ClusterNames, ", "))
	}
	s := a.LabelSelector
	if s != nil && len(s.MatchLabels)+len(s.MatchExpressions) > 0 {
		parts = append(parts, Selector(s))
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

// Selector writes a label selector. It does not go through labels.Selector, whose syntax vSphere's tag names need not obey.
func Selector(s *metav1.LabelSelector) string {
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

// ColorOf is the color of a row in that phase.
func ColorOf(phase status.Status) term.Color {
	return map[status.Status]term.Color{
		status.FailedStatus: term.Red, status.InProgressStatus: term.Yellow, status.TerminatingStatus: term.Yellow,
	}[phase]
}

// Age is the time since t, as kubectl writes it.
func Age(t metav1.Time) string { return duration.HumanDuration(time.Since(t.Time)) }

// Dash fills an empty cell.
func Dash(text string) string { return cmp.Or(text, "-") }

// Count is the number of names, and "?" for nil, which means that they could not be read.
func Count(names []string) string {
	if names == nil {
		return "?"
	}
	return strconv.Itoa(len(names))
}

// Limit writes a limit, and "none" for no limit.
func Limit(n int64) string {
	if n == providers.Unlimited {
		return "none"
	}
	return strconv.FormatInt(n, 10)
}
