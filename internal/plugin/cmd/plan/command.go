package plan

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/objects"
)

// Command is kubectl pool plan.
func Command(env *cli.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan [-f FILE... [--prune (-l SELECTOR | --all)] | NAME...]",
		Short: "Show what applying manifests would do in vCenter",
		Long: `Show what applying manifests would do in vCenter. Without -f, show what the operator
will do with the Pools as they are stored. Nothing is written.

The exit code is that of kubectl diff: 0 for no change, 1 for changes, and 2 if
something would be refused or the plan could not be made.`,
		Example: `  kubectl pool plan -f pools/
  kustomize build overlays/prod | kubectl pool plan -f -
  kubectl pool plan -f pools/ --prune -l team=shop
  kubectl pool plan -A`,
		Annotations: map[string]string{cli.LikeDiff: ""},
	}
	files := cli.AddFiles(cmd)
	selection := cli.AddSelection(cmd, env)
	output := cli.AddOutput(cmd, "text", "json", "yaml")
	var options Options
	cmd.Flags().StringVar(&options.Instance, "instance", "", "The operator's --instance (default: the one that it publishes)")
	prune := cmd.Flags().Bool("prune", false, "Also show the deletion of the stored Pools, sets and policies that the files lack")
	all := cmd.Flags().Bool("all", false, "With --prune, take all stored objects in the files' namespaces, in place of those of -l")

	plan := func(ctx context.Context, names []string) (*Report, error) {
		switch bySelector := cmd.Flag("selector").Value.String() != ""; {
		case *all && !*prune:
			return nil, errors.New("--all is for --prune; for every namespace, give -A")
		case *prune && len(files.Paths) == 0:
			return nil, errors.New("--prune needs -f, with the manifests that stay")
		case *prune && *all == bySelector:
			return nil, errors.New("--prune needs either -l or --all, to say which stored objects the files stand for")
		}
		if len(files.Paths) == 0 {
			pools, err := selection.Pools(ctx, env, names)
			if err != nil {
				return nil, err
			}
			return Live(ctx, env, pools, options)
		}
		if len(names) > 0 || (selection.Narrows() && !*prune) {
			return nil, errors.New("-f plans all that is in the files, so it takes no names, and -A or -l only with --prune;" +
				" put -f before each file")
		}
		documents, err := files.Read(env)
		if err != nil {
			return nil, err
		}
		// A pipe whose first command failed must not pass for "no changes".
		if len(documents) == 0 {
			return nil, errors.New("the files hold no objects")
		}
		if !slices.ContainsFunc(documents, objects.Concerns) {
			env.Warnf("the files hold nothing of Poolwright's; a Pool has apiVersion resource.vsphere.kubeform.com/v1alpha1")
		}
		if *prune {
			if options.Prune, documents, err = newPrune(env, selection, documents); err != nil {
				return nil, err
			}
		}
		return Files(ctx, env, documents, options)
	}
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		report, err := plan(cmd.Context(), names)
		if err != nil {
			return err
		}
		if err := output.Print(env.Out, report, func() { Print(env.Out, report) }); err != nil {
			return err
		}
		return cli.ExitCode(report.ExitCode())
	}
	return cmd
}
