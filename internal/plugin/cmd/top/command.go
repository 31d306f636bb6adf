package top

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/lookup"
	"github.com/poolwright/poolwright/internal/plugin/term"
)

// Command is kubectl pool top.
func Command(env *cli.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "top [NAME...]",
		Short: "Show what each Pool uses, against its reservation and limit",
		Long: `Show what each Pool uses, against its reservation and limit.

A pool's use includes that of the pools below it. In CSV, add up only the rows whose
included_in is empty, and for VMs take the column total_vms.

--sort-by throttled puts first the pools whose VMs are denied most of what they ask for,
and over-reserved those that leave most of their cluster reserved and unused.`,
		Example: `  kubectl pool top --sort-by throttled
  kubectl pool top -A -o csv > chargeback.csv`,
	}
	selection := cli.AddSelection(cmd, env)
	secret := cli.AddSecret(cmd, env, "Read vCenter with this Secret, in place of each Pool's own")
	order := cli.AddChoice(cmd, "sort-by", "", "Order", SortKeys...)
	output := cli.AddOutput(cmd, "text", "csv", "json", "yaml")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		vcenters, offline, err := lookup.Select(cmd.Context(), env, selection, names, secret)
		if err != nil {
			return err
		}
		rows, err := Rows(cmd.Context(), vcenters, offline, env.Warnf)
		if err != nil {
			return err
		}
		Sort(rows, order.Value)
		switch {
		case output.Value == "csv":
			err = CSV(env.Out, rows)
		case output.Value == "text" && len(rows) == 0:
			env.Err.Linef(term.Plain, "No Pool here has a pool.")
		default:
			err = output.Print(env.Out, struct {
				Items []Row `json:"items"`
			}{rows}, func() { Print(env.Out, rows, order.Value) })
		}
		return cmp.Or(err, lookup.WarnOffline(env, offline, "present use, which the operator's metrics have"))
	}
	return cmd
}
