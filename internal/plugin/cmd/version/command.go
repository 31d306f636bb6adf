// Package version shows which releases the plugin and the operator are.
package version

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/term"
)

// versions is what the command prints. Operator is empty when it is not known.
type versions struct {
	Plugin   string `json:"plugin"`
	Operator string `json:"operator,omitempty"`
}

// Command is kubectl pool version.
func Command(env *cli.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Show the version of this plugin and of the operator",
		Long: `Show the version of this plugin, and that of the operator which last led in the cluster.
If the operator's cannot be read, a warning says why.`,
		Args: cobra.NoArgs,
	}
	pluginOnly := cmd.Flags().Bool("client", false, "Show only the plugin's version, and do not ask the cluster")
	output := cli.AddOutput(cmd, "text", "json", "yaml")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		found := versions{Plugin: cmd.Root().Version}
		if !*pluginOnly {
			var err error
			if found.Operator, err = operatorVersion(cmd.Context(), env); err != nil {
				env.Warnf("the operator's version is not known: %v", cli.Reword(err))
			}
		}
		return output.Print(env.Out, found, func() {
			env.Out.Linef(term.Plain, "Plugin:   %s", found.Plugin)
			if found.Operator != "" {
				env.Out.Linef(term.Plain, "Operator: %s", found.Operator)
			}
		})
	}
	return cmd
}

func operatorVersion(ctx context.Context, env *cli.Env) (string, error) {
	cluster, err := env.Client()
	if err != nil {
		return "", err
	}
	var published core.ConfigMap
	err = cluster.Get(ctx, client.ObjectKey{Namespace: env.OperatorNamespace, Name: api.InstanceConfigMap}, &published)
	switch {
	case apierrors.IsNotFound(err):
		return "", fmt.Errorf("none has run in namespace %s; see --operator-namespace", env.OperatorNamespace)
	case err != nil:
		return "", err
	case published.Data[api.VersionKey] == "":
		return "", fmt.Errorf("the one in namespace %s is too old to publish it; see its image's tag", env.OperatorNamespace)
	}
	return published.Data[api.VersionKey], nil
}
