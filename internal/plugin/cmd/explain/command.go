package explain

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/cmd/plan/dryrun"
)

// Command is kubectl pool explain.
func Command(env *cli.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain NAME... | -f FILE...",
		Short: "Show why a Pool is placed where it is, or nowhere",
		Long: `Show how each target fares for a Pool with spec.placement: the filter that rules it out,
or each plugin's score. A Pool that is placed is judged as if it were new. With -f, the
files' Pools are judged one by one, under the files' policies. Extenders are not called.`,
		Example: `  kubectl pool explain web
  kubectl pool explain -f web.yaml -f policy.yaml -o json`,
		ValidArgsFunction: cli.CompletePools(env),
	}
	files := cli.AddFiles(cmd)
	output := cli.AddOutput(cmd, "text", "json", "yaml")
	instance := cmd.Flags().String("instance", "", "The operator's --instance (default: the one that it publishes)")

	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		ctx := cmd.Context()
		pools, err := poolsToExplain(ctx, env, files, names)
		if err != nil {
			return err
		}
		if *instance == "" {
			if *instance, err = env.Instance(ctx); err != nil {
				return fmt.Errorf("%w; give --operator-namespace or --instance", err)
			}
		}
		var report Report
		for i := range pools {
			item, err := Pool(ctx, env, &pools[i], *instance)
			if apierrors.IsForbidden(err) {
				item, err = fromGrant(ctx, env, &pools[i])
			}
			if err != nil {
				return fmt.Errorf("explain Pool %s: %w", pools[i].Name, err)
			}
			report.Items = append(report.Items, item)
		}
		return output.Print(env.Out, report, func() { Print(env.Out, report) })
	}
	return cmd
}

func poolsToExplain(ctx context.Context, env *cli.Env, files *cli.Files, names []string) ([]api.Pool, error) {
	if (len(names) > 0) == (len(files.Paths) > 0) {
		return nil, errors.New("give the name of a Pool, or -f before each file, but not both")
	}
	if len(names) > 0 {
		return (&cli.Selection{Scope: &cli.Scope{}}).Pools(ctx, env, names)
	}
	documents, err := files.Read(env)
	if err != nil {
		return nil, err
	}
	outcomes, err := dryrun.Apply(ctx, env, documents)
	if err != nil {
		return nil, err
	}
	var pools []api.Pool
	for _, o := range outcomes {
		if o.Refusal != nil {
			return nil, fmt.Errorf("%s: %w", o.Source, o.Refusal)
		}
		pool, ok := o.Applied.(*api.Pool)
		if ok && pool.Spec.Placement != nil {
			pools = append(pools, *pool)
		}
	}
	if len(pools) == 0 {
		return nil, errors.New("the files hold no Pool with spec.placement")
	}
	return pools, nil
}
