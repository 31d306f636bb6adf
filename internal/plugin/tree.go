package plugin

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/survey"
	"github.com/poolwright/poolwright/internal/plugin/term"
	"github.com/poolwright/poolwright/internal/plugin/tree"
)

func init() { register(treeCommand) }

func treeCommand(env *cli.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tree [PATH...]",
		Short: "Show the pools in vCenter, and which Pool owns each",
		Long: `Show the pools in vCenter, and which Pool owns each.

MHZ and MB are the pool's reservations. A bar is what its contents have reserved, out
of what they could. VMS is the VMs in the pool + those below it. SHARES/VM is its CPU
and memory shares for each of those; ! marks a pool whose VMs get less than those of
a sibling with fewer shares.`,
		Example: `  kubectl pool tree --secret vcenter
  kubectl pool tree /DC0/host/DC0_C0 -o wide`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	secret := cli.AddSecret(cmd, env, "The Secret with vCenter's credentials (default: those that the Pools use)")
	scope := cli.AddScope(cmd)
	output := cli.AddOutput(cmd, "text", "wide", "json", "yaml")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		ctx := cmd.Context()
		key, err := secret.Key(env)
		if err != nil {
			return err
		}
		var pools []api.Pool
		if key == nil {
			if pools, err = (&cli.Selection{Scope: scope}).Pools(ctx, env, nil); err != nil {
				return err
			} else if len(pools) == 0 {
				return errors.New("no Pool here names a vCenter; give its credentials with --secret NAME, or try -n or -A")
			}
		}
		sites, blind, err := survey.Connect(ctx, env, pools, key)
		if err != nil {
			return err
		}
		trees, err := liveTrees(ctx, env, sites, paths)
		if err != nil {
			return err
		}
		if len(blind) > 0 {
			trees = append(trees, tree.FromStatus(survey.Unseen(blind), paths))
		}
		err = output.Print(env.Out, struct {
			Trees []tree.Tree `json:"trees"`
		}{trees}, func() { tree.Print(env.Out, trees, output.Value == "wide") })
		return cmp.Or(err, admitBlindness(env, blind, "capacity, present use and all other pools"))
	}
	return cmd
}

// liveTrees gives one tree for each vCenter that has the paths.
func liveTrees(ctx context.Context, env *cli.Env, sites []survey.Site, paths []string) ([]tree.Tree, error) {
	if len(sites) == 0 {
		return nil, nil
	}
	owners, err := survey.ReadOwners(ctx, env)
	if err != nil {
		return nil, err
	}
	var trees []tree.Tree
	var missing error
	for _, site := range sites {
		roots, err := survey.Roots(site.Inventory(), paths...)
		if err != nil {
			missing = err
			continue
		}
		t, err := tree.Live(ctx, site, owners, roots)
		if err != nil {
			return nil, err
		}
		// Two accounts on one vCenter may each see another part of it.
		if !slices.ContainsFunc(trees, t.Same) {
			trees = append(trees, t)
		}
	}
	if len(trees) == 0 {
		return nil, missing
	}
	return trees, nil
}

// admitBlindness says what the output lacks. It fails unless that is only for want of the user's rights.
func admitBlindness(env *cli.Env, blind []survey.Blind, lacking string) error {
	var failed error
	for _, group := range blind {
		env.Warnf("for %s this is from status, and lacks %s. Cause: %s", term.Count(len(group.Pools), "Pool"), lacking, group.Cause())
		if !group.Forbidden() {
			failed = exitCode(1)
		}
	}
	return failed
}
