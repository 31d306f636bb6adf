package estate

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/poolwright/poolwright/internal/capacity"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/term"
	"github.com/poolwright/poolwright/internal/usage"
)

// UsageFlags are those that usage and the report share.
type UsageFlags struct {
	since                 cli.Period
	by                    grouping
	cpuPrice, memoryPrice cli.Number
}

// AddUsageFlags adds --since, --by and the prices.
func AddUsageFlags(cmd *cobra.Command, by usage.Grouping) *UsageFlags {
	price := cli.Number{Most: 1e9, Example: "0.02"}
	f := &UsageFlags{since: cli.Period(30 * 24 * time.Hour), by: grouping{by}, cpuPrice: price, memoryPrice: price}
	cmd.Flags().Var(&f.since, "since", "How far back to read, such as 12h, 30d or 1y")
	cmd.Flags().Var(&f.by, "by", "Group by pool, team, namespace, cluster or label:KEY")
	cmd.Flags().Var(&f.cpuPrice, "cpu-price", "The price of one GHz for an hour")
	cmd.Flags().Var(&f.memoryPrice, "memory-price", "The price of one GB for an hour")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("by",
		cobra.FixedCompletions([]string{"pool", "team", "namespace", "cluster", "label:"}, cobra.ShellCompDirectiveNoFileComp)))
	return f
}

// Validate refuses what the flags cannot mean together.
func (f *UsageFlags) Validate(env *cli.Env) error {
	if env.Govc && f.by.Label != "" {
		return errors.New("--by label:KEY needs the Pools' labels, which --govc does not read; use --secret, or --by namespace")
	}
	return nil
}

// Since is the value of --since.
func (f *UsageFlags) Since() time.Duration { return time.Duration(f.since) }

// By is the value of --by.
func (f *UsageFlags) By() usage.Grouping { return f.by.Grouping }

// Prices is nil unless a price was given.
func (f *UsageFlags) Prices() *usage.Prices {
	if !f.cpuPrice.Given && !f.memoryPrice.Given {
		return nil
	}
	return &usage.Prices{capacity.CPU: f.cpuPrice.Value, capacity.Memory: f.memoryPrice.Value}
}

// noticeableExcess is more than samples that were taken a moment apart can explain.
const noticeableExcess = 0.01

// Usage groups the use of an estate that was read with Needs.History, and adds to LeftOut what the rows cannot show.
func (e *Estate) Usage(by usage.Grouping) usage.Table {
	table := usage.Group(e.Trees, &e.History, by)
	if by.Label != "" && e.Kubernetes == nil {
		e.leaveOut("The labels of some Pools, because %s. Their pools count as unlabelled.", e.WhyNoKubernetes)
	}
	if e.History.Steps() > 0 && table.Total.Coverage() == 0 {
		e.leaveOut("Past use: vCenter has no samples for this period. A new pool has none until vCenter next sums up its statistics.")
	}
	if excess := table.Excess(); excess > noticeableExcess {
		e.leaveOut("Where pools were before: the rows come to %.0f%% more than their clusters used. "+
			"A pool that was moved during the period is also in its former parent's history.", 100*excess)
	}
	return table
}

// Advise gives advice from an estate that was read with both Needs, and adds to LeftOut the pools that it cannot judge.
func (e *Estate) Advise() []usage.Advice {
	advice, tooShort := usage.Advise(e.Trees, &e.History)
	if tooShort > 0 {
		e.leaveOut("Advice for %s with less than 14 days of history.", term.Count(tooShort, "pool"))
	}
	return advice
}

// grouping is the flag --by.
type grouping struct{ usage.Grouping }

func (g *grouping) Type() string   { return "string" }
func (g *grouping) String() string { return g.Name }

func (g *grouping) Set(value string) (err error) {
	g.Grouping, err = usage.ParseGrouping(value)
	return err
}
