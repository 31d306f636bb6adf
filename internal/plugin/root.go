// Package plugin is kubectl pool. Each command has a package under cmd, with its flags, help, work and printing.
package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/cmd/audit"
	"github.com/poolwright/poolwright/internal/plugin/cmd/check"
	"github.com/poolwright/poolwright/internal/plugin/cmd/convert"
	"github.com/poolwright/poolwright/internal/plugin/cmd/describe"
	"github.com/poolwright/poolwright/internal/plugin/cmd/explain"
	"github.com/poolwright/poolwright/internal/plugin/cmd/export"
	"github.com/poolwright/poolwright/internal/plugin/cmd/history"
	"github.com/poolwright/poolwright/internal/plugin/cmd/importer"
	"github.com/poolwright/poolwright/internal/plugin/cmd/list"
	"github.com/poolwright/poolwright/internal/plugin/cmd/plan"
	"github.com/poolwright/poolwright/internal/plugin/cmd/report"
	"github.com/poolwright/poolwright/internal/plugin/cmd/top"
	"github.com/poolwright/poolwright/internal/plugin/cmd/tree"
	"github.com/poolwright/poolwright/internal/plugin/cmd/usage"
	versioncmd "github.com/poolwright/poolwright/internal/plugin/cmd/version"
	"github.com/poolwright/poolwright/internal/plugin/cmd/vms"
	"github.com/poolwright/poolwright/internal/plugin/term"
	"github.com/poolwright/poolwright/providers"
)

// commands lists every command of the plugin.
var commands = []func(*cli.Env) *cobra.Command{
	audit.Command,
	check.Command,
	convert.Command,
	describe.Command,
	explain.Command,
	export.Command,
	history.Command,
	importer.Command,
	list.Command,
	plan.Command,
	report.Command,
	top.Command,
	tree.Command,
	usage.Command,
	versioncmd.Command,
	vms.Command,
}

// Run runs the plugin and gives its exit code.
func Run(ctx context.Context, args []string, version string, in io.Reader, out, errOut io.Writer, open providers.Opener) int {
	// The libraries log the errors that they also return.
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())

	root := &cobra.Command{
		Use:           "kubectl-pool",
		Short:         "See, import, preview and export vSphere resource pools. It never writes to vCenter or the cluster.",
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl pool"},
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	// Declared here, or cobra would also take -v, which to kubectl is the log level.
	root.Flags().Bool("version", false, "Print the plugin's version")
	env := cli.NewEnv(in, out, errOut, open, root.PersistentFlags())
	defer env.Close(ctx)
	for _, command := range commands {
		root.AddCommand(command(env))
	}
	shortenHelp(root)
	root.SetArgs(args)
	root.SetIn(in)
	root.SetOut(out)
	root.SetErr(errOut)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})

	ran, err := root.ExecuteContextC(ctx)
	env.Err.Done()
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[cli.ExitCode](err); ok {
		return int(code)
	}
	if errors.Is(err, syscall.EPIPE) {
		return 128 + int(syscall.SIGPIPE) // as after `| head`: nobody is reading
	}
	if meta.IsNoMatchError(err) {
		err = fmt.Errorf("%w; install Poolwright in this cluster, or check --context", err)
	}
	env.Err.Block(term.Red, "", "error: "+cli.Reword(err).Error())
	if _, ok := ran.Annotations[cli.LikeDiff]; ok {
		return 2
	}
	return 1
}
