package operator

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/poolwright/poolwright/internal/verify"
	"github.com/poolwright/poolwright/providers"
)

// command is a parsed command line.
type command struct {
	Options
	kubeconfig, logLevel string
	printVersion         bool
}

const helpText = `Poolwright keeps vSphere resource pools as their Pools say.

Usage:
  poolwright [FLAGS]          run the operator
  poolwright verify --help    try all that it relies on against a live vCenter

Flags:
%s`

// Main runs the operator until a signal ends it, and gives the exit code: 2 for a wrong command line.
func Main(args []string, version string, open providers.Opener) int {
	if len(args) > 0 && args[0] == "verify" {
		// Neither a closed terminal or pipe, nor a second Ctrl-C, may end it before it has removed its pools.
		signal.Ignore(syscall.SIGPIPE)
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		return verify.Command{Version: version, Open: open, In: os.Stdin, Out: os.Stdout, Err: os.Stderr}.Run(ctx, args[1:])
	}

	c, err := parse(args, os.Stdout)
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return 0
	case err != nil:
		fmt.Fprintf(os.Stderr, "%v\nRun with --help for the flags.\n", err)
		return 2
	case c.printVersion:
		fmt.Printf("poolwright %s %s %s/%s\n", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
		return 0
	}

	c.Open, c.Log = open, logToJSON(os.Stderr, logLevels[c.logLevel])
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = c.kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig()
	if err != nil {
		c.Log.Error(err, "No cluster to work on: run in a pod, or give --kubeconfig")
		return 1
	}
	config.UserAgent = "poolwright/" + version
	c.Version = version
	metrics.Registry = withPoolNamespace{metrics.Registry}
	c.Log.Info("Starting Poolwright", "version", version)
	if err := Run(ctrl.SetupSignalHandler(), config, c.Options); err != nil {
		c.Log.Error(err, "Stopped")
		return 1
	}
	return 0
}

func parse(args []string, help io.Writer) (*command, error) {
	c := &command{Options: Defaults()}
	flags := pflag.NewFlagSet("poolwright", pflag.ContinueOnError)
	flags.Usage = func() {
		_, _ = fmt.Fprintf(help, helpText, flags.FlagUsagesWrapped(110))
	}
	c.AddFlags(flags)
	flags.StringVar(&c.kubeconfig, "kubeconfig", "",
		"the kubeconfig file (default: $KUBECONFIG, ~/.kube/config, or the pod's service account)")
	flags.StringVar(&c.logLevel, "log-level", "info", "info or debug")
	flags.BoolVar(&c.printVersion, "version", false, "print the version and exit")
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	if flags.NArg() > 0 {
		return nil, fmt.Errorf("unexpected argument %q: write each flag as --name=value", flags.Arg(0))
	}
	c.trim()
	err := c.validate()
	if _, ok := logLevels[c.logLevel]; !ok {
		err = errors.Join(err, fmt.Errorf("--log-level: %q must be info or debug", c.logLevel))
	}
	return c, err
}
