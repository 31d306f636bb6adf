// Package list lists Pools, sets and policies from the cluster alone, with filters, sorting and pages.
package list

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/views"
)

// Command is kubectl pool list.
func Command(env *cli.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list [pools|sets|policies]",
		Short: "List Pools, sets and policies",
		Long: `List Pools, sets and policies. What you may not read is named after the rest.

The properties to filter and sort by are ` + strings.Join(views.Properties(), ", ") + ".",
		Example: `  kubectl pool list pools -A --filter-by phase=Failed
  kubectl pool list --sort-by namespace,-creationTimestamp --items-per-page 20 --page 2`,
		Args: cobra.MaximumNArgs(1),
	}
	selection := cli.AddSelection(cmd, env)
	cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"pools", "sets", "policies"}, cobra.ShellCompDirectiveNoFileComp)
	output := cli.AddOutput(cmd, "text", "json", "yaml")
	var query views.Query
	cmd.Flags().StringSliceVar(&query.Filter, "filter-by", nil,
		"Only items whose properties contain these texts, such as name=web,phase=Failed")
	cmd.Flags().StringSliceVar(&query.Sort, "sort-by", nil, "Properties to sort by; - in front of one reverses it")
	cmd.Flags().IntVar(&query.ItemsPerPage, "items-per-page", -1, "The size of a page, or -1 for one page")
	cmd.Flags().IntVar(&query.Page, "page", 1, "The page to show, from 1")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("sort-by",
		cobra.FixedCompletions(views.Properties(), cobra.ShellCompDirectiveNoFileComp)))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		kinds := views.Kinds
		if len(args) > 0 {
			kind, err := views.ParseKind(args[0])
			if err != nil {
				return err
			}
			kinds = []views.Kind{kind}
		}
		namespace, err := selection.Namespace(env)
		if err != nil {
			return err
		}
		selector, err := selection.Labels()
		if err != nil {
			return err
		}
		if query.Page != 1 && !query.Paged() {
			env.Warnf("this is the whole list: pages need --items-per-page, and count from 1")
		}
		list, err := views.ReadList(cmd.Context(), env, kinds, namespace, selector, query)
		if err != nil {
			return err
		}
		return output.Print(env.Out, list, func() { printList(env.Out, list, query, selection.All) })
	}
	return cmd
}
