// Package verify is `poolwright verify`. It tries on a live server, in a scratch pool, all that Poolwright relies on.
// It speaks only the provider's contract, so what passes here is what the operator runs.
package verify

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/poolwright/poolwright/providers"
)

// The exit codes.
const (
	exitPassed = 0
	// exitFailed is also for a run that was interrupted.
	exitFailed = 1
	// exitNotRun says that nothing was written to the server.
	exitNotRun = 2
)

const usage = `Try all that Poolwright relies on against a live vCenter or ESXi host. It needs no Kubernetes.

It works in and below one new scratch pool, touches no VM, and removes its pools at the end, also after
a failure or Ctrl-C. It exits with 0 if nothing failed, 1 if something did, and 2 if it did not start.

Usage:
  poolwright verify --secret-file FILE --parent PATH

Flags:
%s`

// Command is the program's surroundings.
type Command struct {
	Version  string
	Open     providers.Opener
	In       io.Reader
	Out, Err io.Writer
}

type options struct {
	secretFile, parent   string
	tag, principal, role string
	output               string
	wait                 time.Duration
	yes                  bool
}

// Run gives the exit code. When the context ends it finishes the call under way, cleans up and reports.
func (c Command) Run(ctx context.Context, args []string) int {
	o, err := c.parse(args)
	if errors.Is(err, pflag.ErrHelp) {
		return exitPassed
	}
	if err != nil {
		printf(c.Err, "%v\nRun `poolwright verify --help` for the flags.\n", err)
		return exitNotRun
	}
	report, err := c.verify(ctx, o)
	if err != nil {
		printf(c.Err, "%s\nNothing was changed.\n", printable(err.Error()))
		return exitNotRun
	}
	if o.output == "json" {
		if err := report.writeJSON(c.Out); err != nil {
			printf(c.Err, "Cannot write the report: %v\n", err)
			return exitFailed
		}
	}
	if !report.Passed {
		return exitFailed
	}
	return exitPassed
}

func (c Command) parse(args []string) (options, error) {
	var o options
	flags := pflag.NewFlagSet("poolwright verify", pflag.ContinueOnError)
	flags.Usage = func() { printf(c.Out, usage, flags.FlagUsagesWrapped(110)) }
	flags.StringVar(&o.secretFile, "secret-file", "", "the manifest of a Secret with the server and credentials, or - for standard input")
	flags.StringVar(&o.parent, "parent", "", "the inventory path of the cluster, host or pool that gets the scratch pool")
	flags.StringVar(&o.tag, "tag", "", "an existing tag, as category/name, to attach and detach")
	flags.StringVar(&o.principal, "principal", "", `an existing user or group, as DOMAIN\name, that gets --role on a scratch pool`)
	flags.StringVar(&o.role, "role", "", "an existing role to give to --principal")
	flags.StringVarP(&o.output, "output", "o", "text", "text, or json for a report with no address, name or credential")
	flags.DurationVar(&o.wait, "wait", 30*time.Second, "how long the server may take to announce a change")
	flags.BoolVarP(&o.yes, "yes", "y", false, "do not ask before starting")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	for _, value := range []*string{&o.parent, &o.tag, &o.principal, &o.role} {
		*value = strings.TrimSpace(*value)
	}
	var errs []error
	refuse := func(wrong bool, format string, args ...any) {
		if wrong {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	refuse(flags.NArg() > 0, "unexpected argument %q", flags.Arg(0))
	refuse(o.secretFile == "", "--secret-file is required")
	refuse(o.secretFile == "-" && !o.yes, "--secret-file=- needs --yes, since the answer would come from standard input too")
	refuse(o.parent == "", "--parent is required")
	refuse(o.output != "text" && o.output != "json", "--output: %q must be text or json", o.output)
	refuse(o.wait <= 0, "--wait must be above 0")
	return o, errors.Join(errs...)
}

// verify fails only before its first write.
func (c Command) verify(ctx context.Context, o options) (*report, error) {
	credentials, err := readSecret(o.secretFile, c.In)
	if err != nil {
		return nil, err
	}
	// With a report on standard output, what is for the person goes beside it.
	console := c.Out
	if o.output == "json" {
		console = c.Err
	}
	r, err := newRun(ctx, c.Open, credentials, o, console)
	if err != nil {
		return nil, err
	}
	defer r.close()

	r.describe()
	if !o.yes {
		if err := c.confirm(ctx); err != nil {
			return nil, err
		}
	}
	return r.perform(c.Version), nil
}

func (c Command) confirm(ctx context.Context) error {
	printf(c.Err, "\nGo ahead? [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(c.In).ReadString('\n') // The end of the input is an answer too.
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return errors.New("Interrupted.")
	case word := <-answer:
		if word != "y" && word != "yes" {
			return errors.New("Not confirmed: answer y, or give --yes.")
		}
		return nil
	}
}

// printf ignores a closed terminal, which must not keep the run from cleaning up.
func printf(w io.Writer, format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }
