package describe

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/term"
	"github.com/poolwright/poolwright/internal/plugin/views"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

// sheet is a column of labelled facts.
type sheet struct{ *term.Table }

// add leaves out a fact that is empty.
func (s sheet) add(label, fact string) {
	if fact != "" {
		s.Row(term.Plain, label+":", fact)
	}
}

// printDetail describes an object.
func printDetail(out *term.Printer, d *views.Detail) {
	facts := sheet{term.NewTable()}
	facts.add(string(d.Kind), d.Namespace+"/"+d.Name)
	facts.add("Labels", labels.Set(d.Labels).String())
	facts.add("Age", views.Age(d.CreationTimestamp))
	facts.Row(views.ColorOf(d.Phase), "Phase:", string(d.Phase))
	facts.add("Reason", d.Reason)
	facts.add("Message", d.Message)
	section := func(title string, table *term.Table) {
		if table != nil {
			table.Indent = "  "
			out.Blank()
			out.Linef(term.Plain, "%s:", title)
			out.Table(table)
		}
	}
	switch d.Kind {
	case views.Pool:
		poolFacts(facts, d)
		out.Table(facts.Table)
		section("Settings", settings(d.Pool))
		section("Parent and children", views.Table(views.Pool, d.Related, false))
	case views.Set:
		setFacts(facts, d)
		out.Table(facts.Table)
		section("Members", members(d))
	case views.Policy:
		policyFacts(facts, d.Policy)
		facts.add("Used by", fmt.Sprintf("Pools: %s, sets: %s", views.Count(d.Policy.Pools), views.Count(d.Policy.Sets)))
		out.Table(facts.Table)
		section("Pools that use it", views.Table(views.Pool, d.Related, false))
	}
	section(map[views.Kind]string{views.Pool: "Member of", views.Policy: "Sets that use it"}[d.Kind],
		views.Table(views.Set, d.Related, false))
	if at := slices.IndexFunc(d.Related, func(i views.Item) bool { return i.Kind == views.Policy }); at >= 0 {
		policy, about := d.Related[at], sheet{term.NewTable()}
		about.add("Policy", fmt.Sprintf("%s (%s)", policy.Name, policy.Phase))
		policyFacts(about, policy.Policy)
		section("Scheduled by", about.Table)
	}
	section("Other conditions", otherConditions(d))
	section("Events", eventTable(d))
	if len(d.Errors) > 0 {
		out.Blank()
		views.PrintErrors(out, d.Errors)
	}
}

func poolFacts(facts sheet, d *views.Detail) {
	p, spec := d.Pool, d.Pool.Spec
	facts.add("Name in vCenter", spec.Resource.PoolName())
	facts.add("Path", p.Path)
	facts.add("ID", p.ID)
	switch {
	case spec.ParentRef != nil:
		facts.add("Parent", "Pool "+spec.ParentRef.Name)
	case spec.Placement != nil:
		facts.add("Parent",
			fmt.Sprintf("chosen by the policy %s, at priority %d", cmp.Or(d.PolicyRef, "(default)"), spec.Placement.Priority))
	case spec.OmitsParent():
		facts.add("Parent", "the namespace's budget")
	default:
		facts.add("Parent", cmp.Or(spec.ParentPath, ptr.Deref(spec.Resource.ParentResourcePoolID, "")))
	}
	facts.add("Folder", spec.Folder)
	facts.add("ConfigMap", ptr.Deref(spec.ConfigMap, api.Reference{}).Name)
	facts.add("Secret", spec.ProviderRef.Name)
	facts.add("Account", ptr.Deref(spec.AccountRef, api.Reference{}).Name)
	facts.add("Management", string(cmp.Or(spec.ManagementPolicy, api.ManagementPolicyManage)))
	facts.add("Termination", string(cmp.Or(spec.TerminationPolicy, api.TerminationPolicyDelete)))
	facts.add("Set", p.SetRef)
	if p.VMs != nil {
		facts.add("VMs", fmt.Sprint(*p.VMs))
	}
	if p.Loan != nil {
		facts.add("Lent out", fmt.Sprintf("%d MHz, %d MB", p.Loan.CpuReservation, p.Loan.MemoryReservation))
	}
	facts.add("Scale shares", scaling(p))
	var tags []string
	for _, ref := range spec.Resource.Tags {
		tags = append(tags, nameOf(ref, p.Names))
	}
	facts.add("Tags", strings.Join(tags, ", "))
	attributes := spec.Resource.Attributes()
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		facts.add("Attribute", nameOf(name, p.Names)+"="+attributes[name])
	}
	for _, permission := range spec.Permissions {
		facts.add("Permission", fmt.Sprintf("%s has %s (group: %t, propagate: %t)",
			permission.Principal, permission.Role, permission.Group, permission.Propagate))
	}
}

// nameOf gives the name of a tag or an attribute that a manifest has by id or key, as Kubeform's do.
func nameOf(ref string, names []api.NamedID) string {
	isName := slices.ContainsFunc(names, func(n api.NamedID) bool { return n.Name == ref })
	i := slices.IndexFunc(names, func(n api.NamedID) bool { return n.ID == ref })
	if i >= 0 && !isName {
		return names[i].Name
	}
	return ref
}

// scaling gives scaleDescendantsShares as the manifest has it, and vCenter's value where that is another.
func scaling(p *views.PoolView) string {
	wanted := ptr.Deref(p.Spec.Resource.ScaleDescendantsShares, "")
	seen := ptr.Deref(ptr.Deref(p.Observed, api.PoolSpecResource{}).ScaleDescendantsShares, "")
	switch {
	case wanted == "" && seen == string(providers.ScalingEnabled):
		return seen + " (in vCenter; the manifest leaves it alone)"
	case wanted != "" && seen != "" && seen != wanted:
		return wanted + " (in vCenter: " + seen + ")"
	}
	return wanted
}

func settings(p *views.PoolView) *term.Table {
	table := term.NewTable("", "RESERVATION", "LIMIT", "EXPANDABLE", "SHARES")
	row := func(label string, a providers.Allocation) {
		shares := string(a.Level)
		if a.Level == providers.SharesCustom {
			shares = fmt.Sprint(a.Shares)
		}
		table.Row(term.Plain, label, fmt.Sprint(a.Reservation), views.Limit(a.Limit), fmt.Sprint(a.Expandable), shares)
	}
	wanted := plan.SettingsOf(&p.Spec.Resource)
	seen := plan.SettingsOf(cmp.Or(p.Observed, &p.Spec.Resource))
	row("CPU MHz", wanted.CPU)
	if seen.CPU != wanted.CPU {
		row("  in vCenter", seen.CPU)
	}
	row("Memory MB", wanted.Memory)
	if seen.Memory != wanted.Memory {
		row("  in vCenter", seen.Memory)
	}
	return table
}

func setFacts(facts sheet, d *views.Detail) {
	s := d.Set
	facts.add("Cluster affinity", s.Where())
	if s.Best != nil {
		facts.add("Policy", cmp.Or(d.PolicyRef, "(default)"))
	}
	facts.add("Division", s.Division)
	for _, w := range s.Weights {
		facts.add("Weight", fmt.Sprintf("%d for %s", w.Weight, views.Affinity(w.ClusterAffinity)))
	}
	facts.add("Template", fmt.Sprintf("reserves %d MHz and %d MB; CPU limit %s, memory limit %s",
		s.Template.CpuReservation, s.Template.MemoryReservation, views.Limit(s.Template.CpuLimit), views.Limit(s.Template.MemoryLimit)))
	facts.add("Members", fmt.Sprintf("%d wanted, %d ready, %d updated", s.Clusters, s.ReadyMembers, s.UpdatedMembers))
	if s.MinMember > 0 {
		facts.add("Min member", fmt.Sprint(s.MinMember))
	}
	facts.add("ConfigMap", s.ConfigMap)
}

// members takes shares from the set's status and, if the user may read them, states from the Pools.
func members(d *views.Detail) *term.Table {
	if len(d.Set.Members) == 0 {
		return nil
	}
	table := term.NewTable("POOL", "CLUSTER", "MHZ", "LIMIT", "MB", "LIMIT", "UPDATED", "PHASE", "REASON", "MESSAGE")
	for _, m := range d.Set.Members {
		state := views.Item{Phase: m.Phase, Reason: string(m.Reason)}
		if at := slices.IndexFunc(d.Related, func(i views.Item) bool { return i.Kind == views.Pool && i.Name == m.Name }); at >= 0 {
			state = d.Related[at]
		}
		if state.Reason == string(api.ReasonSynced) {
			state.Message = ""
		}
		updated := fmt.Sprint(m.Updated)
		if m.Leaving {
			updated = "leaving"
		}
		table.Row(views.ColorOf(state.Phase), m.Name, m.Cluster,
			fmt.Sprint(m.Share.CpuReservation), views.Limit(m.Share.CpuLimit),
			fmt.Sprint(m.Share.MemoryReservation), views.Limit(m.Share.MemoryLimit),
			updated, views.Dash(string(state.Phase)), views.Dash(state.Reason), state.Message)
	}
	return table
}

func policyFacts(facts sheet, p *views.PolicyView) {
	facts.add("Cluster affinity", views.Affinity(p.Spec.ClusterAffinity))
	if s := p.Spec.ParentSelector; s != nil {
		facts.add("Parents", "Pools with "+cmp.Or(views.Selector(s), "any labels"))
	}
	if len(p.Spec.Plugins) == 0 {
		facts.add("Plugins", "(defaults)")
	}
	for _, plugin := range p.Spec.Plugins {
		text := fmt.Sprintf("%s, weight %d", plugin.Name, ptr.Deref(plugin.Weight, 1))
		if plugin.Args != nil {
			text += " " + string(plugin.Args.Raw)
		}
		facts.add("Plugin", text)
	}
	for _, extender := range p.Spec.Extenders {
		facts.add("Extender", extender.URLPrefix)
	}
	facts.add("Preemption", string(cmp.Or(p.Spec.Preemption, api.PreemptionNever)))
}

// otherConditions leaves out those that only repeat the phase.
func otherConditions(d *views.Detail) *term.Table {
	var table *term.Table
	for _, c := range d.Conditions {
		if c.Type != api.ConditionReady && c.Type != api.ConditionReconciling && c.Type != api.ConditionStalled {
			table = cmp.Or(table, term.NewTable("TYPE", "STATUS", "AGE", "MESSAGE"))
			table.Row(term.Plain, string(c.Type), string(c.Status), views.Age(c.LastTransitionTime), c.Message)
		}
	}
	return table
}

func eventTable(d *views.Detail) *term.Table {
	if len(d.Events) == 0 {
		return nil
	}
	table := term.NewTable("AGE", "TYPE", "REASON", "MESSAGE")
	for _, e := range d.Events {
		table.Row(term.Plain, views.Age(e.Time), e.Type, e.Reason, e.Message)
	}
	return table
}
