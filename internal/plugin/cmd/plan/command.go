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
		Use:   "plan [-f FILE... | NAME...]",
		Short: "Show what applying manifests would do in vCenter",
		Long: `Show what applying manifests would do in vCenter. Without -f, show what the operator
will do with the Pools as they are stored. Nothing is written.

The exit code is that of kubectl diff: 0 for no change, 1 for changes, and 2 if
something would be refused or the plan could not be made.`,
		Example: `  kubectl pool plan -f pools/
  kustomize build overlays/prod | kubectl pool plan -f -
  kubectl pool plan -A`,
		Annotations: map[string]string{cli.LikeDiff: ""},
	}
	files := cli.AddFiles(cmd)
	selection := cli.AddSelection(cmd, env)
	output := cli.AddOutput(cmd, "text", "json", "yaml")
	var options Options
	cmd.Flags().StringVar(&options.Instance, "instance", "", "The operator's --instance (default: the one that it publishes)")

	plan := func(ctx context.Context, names []string) (*Report, error) {
		if len(files.Paths) == 0 {
			pools, err := selection.Pools(ctx, env, names)
			if err != nil {
				return nil, err
			}
			return Live(ctx, env, pools, options)
		}
		if len(names) > 0 || selection.Narrows() {
			return nil, errors.New("-f plans all that is in the files, so it takes no names, -A or -l; put -f before each file")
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
