package export

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/lookup"
	"github.com/poolwright/poolwright/internal/plugin/term"
)

// Command is kubectl pool export.
func Command(env *cli.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export [NAME...]",
		Short: "Write Terraform configuration, with import blocks, for Pools",
		Long: `Write Terraform configuration, with import blocks, for the given Pools or for all in the namespace.

The values are vCenter's, so that Terraform's first plan changes nothing. Custom attributes
and permissions are not part of it, and stay as they are in vCenter.`,
		Example: `  kubectl pool export web batch > pools.tf
  kubectl pool export -A -l team=shop > pools.tf`,
	}
	selection := cli.AddSelection(cmd, env)
	secret := cli.AddSecret(cmd, env, "Read vCenter with this Secret, in place of each Pool's own")
	cli.AddOutput(cmd, "hcl")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		vcenters, offline, err := lookup.Select(cmd.Context(), env, selection, names, secret)
		if err != nil {
			return err
		}
		resources, err := Collect(cmd.Context(), vcenters, offline, env.Warnf)
		if err != nil {
			return err
		}
		env.Out.Block(term.Plain, "", string(HCL(resources)))
		return cmp.Or(env.Out.Err(), lookup.WarnOffline(env, offline, "the tags that others attached, which Terraform would take off"))
	}
	return cmd
}
