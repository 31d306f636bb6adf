// Package audit is kubectl pool audit.
package audit

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/poolwright/poolwright/internal/audit"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/estate"
	"github.com/poolwright/poolwright/internal/plugin/term"
)

// Command is kubectl pool audit.
func Command(env *cli.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit [PATH...]",
		Short: "Find pools that starve, throttle or waste, and clusters with no room for a failure",
		Long: `Find pools that starve, throttle or waste, and clusters with no room for a failure.
It covers every pool, with or without a Pool, and needs only vCenter's Read-only role.

The exit code is 1 if a finding is as severe as --fail-on, and 2 after an error.

Rules:` + ruleList(),
		Example: `  kubectl pool audit --govc
  kubectl pool audit /DC0/host/DC0_C0 --secret vcenter --hosts-down 2 --growth 20
  kubectl pool audit -A --fail-on critical --skip pool-as-folder -o json`,
		Annotations: map[string]string{cli.LikeDiff: ""},
	}
	source := estate.AddFlags(cmd, env)
	rules := estate.AddAuditFlags(cmd)
	failOn := cli.AddChoice(cmd, "fail-on", "", "Exit with 1 from this severity on",
		"none", string(audit.Info), string(audit.Warning), string(audit.Critical))
	output := cli.AddOutput(cmd, "text", "wide", "json", "yaml")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		e, err := source.Read(cmd.Context(), env, paths, estate.Needs{Now: true})
		if err != nil {
			return err
		}
		findings := e.Audit(rules)
		err = output.Print(env.Out, struct {
			Findings []audit.Finding `json:"findings"`
			LeftOut  []string        `json:"leftOut,omitempty"`
		}{findings, e.LeftOut}, func() { printFindings(env.Out, e, findings, output.Value == "wide") })
		if err != nil {
			return err
		}
		e.Tell(env)
		fails := func(f audit.Finding) bool { return f.Severity.Compare(audit.Severity(failOn.Value)) >= 0 }
		switch {
		case e.Failed:
			return cli.ExitCode(2)
		case failOn.Value != "none" && slices.ContainsFunc(findings, fails):
			return cli.ExitCode(1)
		}
		return nil
	}
	return cmd
}

func ruleList() string {
	var text strings.Builder
	table := term.NewTable()
	table.Indent = "  "
	for _, rule := range audit.Rules {
		table.Row(term.Plain, rule.Name, rule.Title)
	}
	term.NewPrinter(&text).Table(table)
	return "\n" + strings.TrimRight(text.String(), "\n")
}
