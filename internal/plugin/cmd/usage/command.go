// Package usage is kubectl pool usage.
package usage

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/estate"
	"github.com/poolwright/poolwright/internal/usage"
)

// Command is kubectl pool usage.
func Command(env *cli.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "usage [PATH...]",
		Short: "Show who has used what, from vCenter's own history",
		Long: `Show who has used what, from vCenter's own history. It covers every pool, with or
without a Pool, and needs only vCenter's Read-only role.

Each row has its own part only, without the pools below it, and (rest) has what is in no
other row. So the rows add up, except for P95 and PEAK. Time that vCenter has no sample
for is neither counted as zero nor priced: COVERAGE is the part that was measured.
Reservations and sizes are today's.`,
		Example: `  kubectl pool usage --govc --since 7d
  kubectl pool usage -A --by namespace --cpu-price 0.02 --memory-price 0.005 -o csv
  kubectl pool usage --advise`,
	}
	source := estate.AddFlags(cmd, env)
	flags := estate.AddUsageFlags(cmd, usage.ByPool)
	advise := cmd.Flags().Bool("advise", false, "Also give the reservations and CPU limits to change, from at least 14 days")
	output := cli.AddOutput(cmd, "text", "csv", "json", "yaml")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		switch err := flags.Validate(env); {
		case err != nil:
			return err
		case *advise && flags.Since() < usage.LeastHistory:
			return errors.New("--advise needs --since 14d or more, so that it has seen each weekday twice")
		case *advise && output.Value == "csv":
			return errors.New("--advise has no place in -o csv; use text, json or yaml")
		}
		e, err := source.Read(cmd.Context(), env, paths, estate.Needs{History: flags.Since(), Now: *advise})
		if err != nil {
			return err
		}
		r := newResult(e, flags, *advise)
		if output.Value == "csv" {
			err = env.Out.CSV(r.records())
		} else {
			err = output.Print(env.Out, r, func() { r.print(env.Out, len(e.Servers) > 1) })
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

// result is the output for programs.
type result struct {
	// Start, End and SampleSeconds are left out where there is no history.
	Start         time.Time `json:"start,omitzero"`
	End           time.Time `json:"end,omitzero"`
	SampleSeconds int       `json:"sampleSeconds,omitempty"`
	By            string    `json:"by"`
	Items         []item    `json:"items"`
	Total         item      `json:"total"`
	// Advice is an empty list if it was asked for and there is none.
	Advice  []usage.Advice `json:"advice,omitzero"`
	Caveat  string         `json:"caveat,omitempty"`
	LeftOut []string       `json:"leftOut,omitempty"`

	priced bool
}

func newResult(e *estate.Estate, flags *estate.UsageFlags, advise bool) result {
	table, prices := e.Usage(flags.By()), flags.Prices()
	r := result{
		Start: e.History.Start, End: e.History.End, SampleSeconds: int(e.History.Step.Seconds()),
		By: flags.By().Name, Items: []item{}, Total: itemOf(table.Total, prices), priced: prices != nil,
	}
	for _, row := range table.Rows {
		r.Items = append(r.Items, itemOf(row, prices))
	}
	if advise {
		r.Advice, r.Caveat = append([]usage.Advice{}, e.Advise()...), usage.Caveat
	}
	r.LeftOut = e.LeftOut
	return r
}
