package estate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/poolwright/poolwright/internal/audit"
	"github.com/poolwright/poolwright/internal/plugin/cli"
)

// AuditFlags are those that the audit and the report share.
type AuditFlags struct {
	hostsDown, growth cli.Number
	skip              ruleNames
}

// AddAuditFlags adds --hosts-down, --growth and --skip.
func AddAuditFlags(cmd *cobra.Command) *AuditFlags {
	f := &AuditFlags{
		hostsDown: cli.Number{Value: 1, Most: 96, Whole: true, Example: "2"}, // the most hosts that a cluster can have
		growth:    cli.Number{Most: 10_000, Suffix: "%", Example: "20"},
	}
	cmd.Flags().Var(&f.hostsDown, "hosts-down", "How many of its largest hosts each cluster must be able to lose")
	cmd.Flags().Var(&f.growth, "growth", "By how many percent reservations and demand must be able to grow")
	cmd.Flags().Var(&f.skip, "skip", "Leave out a rule; repeat the flag, or separate rules by commas")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("skip", cobra.FixedCompletions(allRules(), cobra.ShellCompDirectiveNoFileComp)))
	return f
}

// HostsDown is the value of --hosts-down.
func (f *AuditFlags) HostsDown() int { return int(f.hostsDown.Value) }

// GrowthPercent is the value of --growth.
func (f *AuditFlags) GrowthPercent() float64 { return f.growth.Value }

// Skipped is the rules of --skip.
func (f *AuditFlags) Skipped() []string { return f.skip }

// Audit runs the rules on an estate that was read with Needs.Now, and adds to LeftOut what they could not judge.
func (e *Estate) Audit(f *AuditFlags) []audit.Finding {
	var unrun []string
	for _, rule := range audit.Rules {
		if rule.NeedsKubernetes && e.Kubernetes == nil && !slices.Contains(f.skip, rule.Name) {
			unrun = append(unrun, rule.Name)
		}
	}
	if len(unrun) > 0 {
		e.leaveOut("Skipped %s, because %s.", strings.Join(unrun, " and "), e.WhyNoKubernetes)
	}
	if e.whyNoInstance != "" && !slices.Contains(f.skip, audit.StaleMark) {
		e.leaveOut("Skipped %s, because %s.", audit.StaleMark, e.whyNoInstance)
	}
	if !slices.Contains(f.skip, audit.NoFailoverRoom) {
		e.noteFailover(f.HostsDown())
	}
	in := audit.Input{Pools: e.Pools(), HostsDown: f.HostsDown(), GrowthPercent: f.GrowthPercent(), Kubernetes: e.Kubernetes}
	return audit.Run(in, f.skip...)
}

func (e *Estate) noteFailover(hostsDown int) {
	var standalone, unread, hidden []string
	for _, tree := range e.Trees {
		switch cluster := tree.Cluster; {
		case !tree.IsRoot():
		case audit.JudgesFailover(cluster, hostsDown):
			if cluster.HostsHidden() {
				hidden = append(hidden, cluster.Path)
			}
		case cluster.Standalone:
			standalone = append(standalone, cluster.Path)
		default:
			unread = append(unread, cluster.Path)
		}
	}
	if len(standalone) > 0 {
		e.leaveOut("Skipped no-failover-room for %s: a standalone host has no other to fail over to.", some(standalone))
	}
	if len(unread) > 0 {
		e.leaveOut("Skipped no-failover-room for %s, in which the account sees no host.", some(unread))
	}
	if len(hidden) > 0 {
		e.leaveOut("The account may not read every host of %s, so they are taken to be of one size.", some(hidden))
	}
}

func allRules() (names []string) {
	for _, rule := range audit.Rules {
		names = append(names, rule.Name)
	}
	return slices.Sorted(slices.Values(names))
}

// ruleNames is the flag --skip.
type ruleNames []string

func (r *ruleNames) Type() string   { return "rule" }
func (r *ruleNames) String() string { return strings.Join(*r, ",") }

func (r *ruleNames) Set(value string) error {
	for name := range strings.SplitSeq(value, ",") {
		name = strings.ToLower(strings.TrimSpace(name))
		if !slices.Contains(allRules(), name) {
			return fmt.Errorf("there is no rule %q; the rules are %s", name, strings.Join(allRules(), ", "))
		}
		*r = append(*r, name)
	}
	return nil
}
