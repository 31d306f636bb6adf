package tree

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/lookup"
)

// Command is kubectl pool tree.
func Command(env *cli.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tree [PATH...]",
		Short: "Show the pools in vCenter, and which Pool owns each",
		Long: `Show the pools in vCenter, and which Pool owns each.

MHZ and MB are the pool's reservations. A bar is what its contents have reserved, out
of what they could. VMS is the VMs in the pool + those below it. SHARES/VM is its CPU
and memory shares for each of those. ! marks a pool whose VMs, with all VMs busy, get
less than those of a sibling with fewer shares, as the audit's inverted-shares finds.`,
		Example: `  kubectl pool tree --secret vcenter
  kubectl pool tree --govc /DC0/host/DC0_C0 -o wide`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	secret := cli.AddSecret(cmd, env, "The Secret with vCenter's credentials (default: those that the Pools use)")
	scope := cli.AddScope(cmd)
	cli.AddGovc(cmd, env, "secret", "all-namespaces")
	output := cli.AddOutput(cmd, "text", "wide", "json", "yaml")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		ctx := cmd.Context()
		key, err := secret.Key(env)
		if err != nil {
			return err
		}
		var pools []api.Pool
		if key == nil && !env.Govc {
			if pools, err = (&cli.Selection{Scope: scope}).Pools(ctx, env, nil); err != nil {
				return err
			}
		}
		vcenters, offline, err := lookup.Connect(ctx, env, pools, key)
		if err != nil {
			return err
		}
		var grants []api.PoolGrant
		if len(offline) > 0 || len(vcenters) == 0 {
			if grants, err = grantsIn(ctx, env, scope, vcenters); err != nil {
				return err
			}
		}
		if len(vcenters)+len(offline)+len(grants) == 0 {
			return errors.New("no Pool here names a vCenter; give its credentials with --secret NAME or --govc, or try -n or -A")
		}
		trees, err := liveTrees(ctx, env, vcenters, paths)
		if err != nil {
			return err
		}
		if len(offline)+len(grants) > 0 {
			fromStatus := FromStatus(lookup.OfflinePools(offline), paths)
			fromStatus.addBudgets(grants, paths)
			trees = append(trees, fromStatus)
		}
		err = output.Print(env.Out, struct {
			Trees []Tree `json:"trees"`
		}{trees}, func() { Print(env.Out, trees, output.Value == "wide") })
		return cmp.Or(err, lookup.WarnOffline(env, offline, "present use, the room in each pool, and all other pools"))
	}
	return cmd
}

// liveTrees gives one tree for each vCenter that has the paths.
func liveTrees(ctx context.Context, env *cli.Env, vcenters []lookup.VCenter, paths []string) ([]Tree, error) {
	if len(vcenters) == 0 {
		return nil, nil
	}
	owners, err := lookup.ReadOwners(ctx, env)
	if err != nil {
		return nil, err
	}
	var trees []Tree
	var missing error
	for _, vcenter := range vcenters {
		roots, err := lookup.Roots(vcenter.Inventory(), paths...)
		if err != nil {
			missing = err
			continue
		}
		t, err := Live(ctx, env, vcenter, owners, roots)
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
