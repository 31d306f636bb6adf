// Package report is kubectl pool report: the audit and usage as one HTML file, which asks for nothing outside itself.
package report

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/estate"
	"github.com/poolwright/poolwright/internal/plugin/term"
	"github.com/poolwright/poolwright/internal/usage"
)

// Command is kubectl pool report.
func Command(env *cli.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report [PATH...]",
		Short: "Write the audit and usage as one web page that can be mailed",
		Long: `Write the audit and usage as one web page that can be mailed. It needs no server, and
loads nothing from any address. It holds the names of clusters, pools, Pools and some VMs.
vCenter's Read-only role is enough.`,
		Example: `  kubectl pool report --govc -o report.html
  kubectl pool report -A --by label:cost-center --cpu-price 0.02 --memory-price 0.005`,
	}
	source := estate.AddFlags(cmd, env)
	rules := estate.AddAuditFlags(cmd)
	use := estate.AddUsageFlags(cmd, usage.ByTeam)
	file := cmd.Flags().StringP("output", "o", "report.html", "The file to write, or - for standard output")
	cobra.CheckErr(cmd.MarkFlagFilename("output", "html"))
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if err := use.Validate(env); err != nil {
			return err
		}
		if err := checkFile(*file); err != nil {
			return err
		}
		e, err := source.Read(cmd.Context(), env, paths, estate.Needs{Now: true, History: use.Since()})
		if err != nil {
			return err
		}
		p := newPage(e, rules, use, time.Now())
		html, err := p.render()
		if err != nil {
			return err
		}
		if *file == "-" {
			_, err = cmd.OutOrStdout().Write(html)
		} else if err = os.WriteFile(*file, html, 0o644); err == nil {
			env.Out.Linef(term.Plain, "Wrote %s. %s.", *file, p.Headline)
		}
		if err != nil {
			return err
		}
		e.Tell(env)
		if e.Failed {
			return cli.ExitCode(1)
		}
		return nil
	}
	return cmd
}

// checkFile refuses a slip before vCenter is read, and keeps one from overwriting a file of another kind.
func checkFile(file string) error {
	if slices.Contains([]string{"", "text", "wide", "json", "yaml", "csv", "html"}, file) {
		return fmt.Errorf("-o takes a file here, such as report.html, and not %q; audit and usage have formats for programs", file)
	}
	if !slices.Contains([]string{"", ".html", ".htm"}, strings.ToLower(filepath.Ext(file))) {
		return fmt.Errorf("-o %s: the report is a web page, so end the name in .html", file)
	}
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		return fmt.Errorf("-o %s is a folder; give a file, such as %s", file, filepath.Join(file, "report.html"))
	}
	if _, err := os.Stat(filepath.Dir(file)); err != nil {
		return fmt.Errorf("-o %s: %w", file, err)
	}
	return nil
}
