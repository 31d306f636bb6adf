package plugin

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/survey"
	"github.com/poolwright/poolwright/internal/plugin/term"
	"github.com/poolwright/poolwright/internal/plugin/top"
)

func init() { register(topCommand) }

func topCommand(env *cli.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "top [NAME...]",
		Short: "Show what each Pool uses, against its reservation and limit",
		Long: `Show what each Pool uses, against its reservation and limit.

A pool's use includes that of the pools below it. In CSV, add up only the rows whose
included_in is empty.`,
		Example: `  kubectl pool top --sort-by memory
  kubectl pool top -A -o csv > chargeback.csv`,
	}
	selection := cli.AddSelection(cmd, env)
	secret := cli.AddSecret(cmd, env, "Read vCenter with this Secret, in place of each Pool's own")
	order := cli.AddChoice(cmd, "sort-by", "", "Order", top.SortKeys...)
	output := cli.AddOutput(cmd, "text", "csv", "json", "yaml")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		sites, blind, err := survey.Select(cmd.Context(), env, selection, names, secret)
		if err != nil {
			return err
		}
		rows, err := top.Rows(cmd.Context(), sites, blind, env.Warnf)
		if err != nil {
			return err
		}
		top.Sort(rows, order.Value)
		switch {
		case output.Value == "csv":
			err = top.CSV(env.Out, rows)
		case output.Value == "text" && len(rows) == 0:
			env.Err.Linef(term.Plain, "No Pool here has a pool.")
		default:
			err = output.Print(env.Out, struct {
				Items []top.Row `json:"items"`
			}{rows}, func() { top.Print(env.Out, rows) })
		}
		return cmp.Or(err, admitBlindness(env, blind, "present use, which the operator's metrics have"))
	}
	return cmd
}
