// Command kubectl-pool is the kubectl plugin of Poolwright.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/poolwright/poolwright/internal/buildinfo"
	"github.com/poolwright/poolwright/internal/plugin"
	"github.com/poolwright/poolwright/providers/vsphere"
)

// version is set at link time.
var version string

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal lets the plugin log out. A second ends it, also while it waits for input.
	context.AfterFunc(ctx, stop)
	// With `| head`, a write fails and the logout still happens.
	signal.Ignore(syscall.SIGPIPE)
	os.Exit(plugin.Run(ctx, os.Args[1:], buildinfo.Version(version), os.Stdin, os.Stdout, os.Stderr, vsphere.Open))
}
