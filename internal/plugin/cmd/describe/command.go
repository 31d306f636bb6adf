// Package describe shows one Pool, set or policy with what surrounds it: parent, members, conditions and events.
package describe

import (
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/views"
)

// Command is kubectl pool describe.
func Command(env *cli.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "describe [pool|set|policy] NAME",
		Short: "Describe a Pool, a set with its members, or a policy with its Pools",
		Example: `  kubectl pool describe web
  kubectl pool describe set shop -o yaml`,
		Args: cobra.RangeArgs(1, 2),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				names, directive := cli.CompletePools(env)(cmd, nil, typed)
				return append(names, "pool", "set", "policy"), directive
			}
			kind, err := views.ParseKind(args[0])
			if err != nil || len(args) > 1 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return cli.CompleteNames(env, api.SchemeGroupVersion.String(), string(kind)+"List")(cmd, nil, typed)
		},
	}
	output := cli.AddOutput(cmd, "text", "json", "yaml")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		word, name, qualified := strings.Cut(strings.Join(args, "/"), "/")
		if !qualified {
			word, name = "pool", word
		}
		kind, err := views.ParseKind(word)
		if err != nil {
			return err
		}
		namespace, _, err := env.Namespace()
		if err != nil {
			return err
		}
		detail, err := views.ReadDetail(cmd.Context(), env, kind, client.ObjectKey{Namespace: namespace, Name: name})
		if err != nil {
			return err
		}
		return output.Print(env.Out, detail, func() { printDetail(env.Out, detail) })
	}
	return cmd
}
