package convert

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/poolwright/poolwright/internal/plugin/cli"
)

// Command is kubectl pool convert.
func Command(env *cli.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert [-f] FILE",
		Short: "Turn a legacy kube-scheduler Policy into a PlacementPolicy",
		Long: `Turn a legacy kube-scheduler Policy, in JSON or YAML, bare or in a ConfigMap, into a
PlacementPolicy. Whatever has no meaning for pools is named on standard error.
It needs neither a cluster nor a vCenter.`,
		Example: `  kubectl pool convert -f policy.json --name spread | kubectl apply -f -`,
		Args:    cobra.MaximumNArgs(1),
	}
	files := cli.AddFiles(cmd)
	output := cli.AddOutput(cmd, "yaml", "json")
	name := cmd.Flags().String("name", "converted", "The name of the PlacementPolicy")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if files.Paths = append(files.Paths, args...); len(files.Paths) == 0 {
			return errors.New("give the Policy's file, or - for standard input")
		}
		if len(validation.IsDNS1123Subdomain(*name)) > 0 {
			return fmt.Errorf("--name %q: use lower-case letters, digits, - and dots", *name)
		}
		documents, err := files.ReadWith(Parse, env)
		if err != nil {
			return err
		}
		legacy, err := Read(documents)
		if err != nil {
			return err
		}
		policy, notes, err := Convert(legacy, *name)
		if err != nil {
			return err
		}
		if policy.Namespace, err = cmd.Flags().GetString("namespace"); err != nil {
			return err
		}
		for _, note := range notes {
			env.Warnf("%s", note)
		}
		return output.Print(env.Out, policy, nil)
	}
	return cmd
}
