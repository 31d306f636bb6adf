package bench

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

// The phases of an estate that time a command of the plugin.
const (
	Import      Phase = "import"
	Plan        Phase = "plan"
	Audit       Phase = "audit"
	WriteReport Phase = "report"
)

// commandPhases have the plugin's CPU and memory in their results, and not the operator's.
var commandPhases = []Phase{Import, Plan, Audit, Usage, WriteReport}

// auditor is the account, and the Secret, of the commands that run beside an operator which has Pools. Their requests can
// then be counted apart from its own.
const auditor = "auditor"

var auditorPhases = []Phase{Audit, Usage, WriteReport}

func (o *operator) addAuditor(ctx context.Context) error {
	o.vcenter.AddAccount(auditor, sim.DefaultPassword)
	secret := sandbox.Secret(namespace, auditor, o.vcenter)
	secret.Data["username"] = []byte(auditor)
	return o.sandbox.Client.Create(ctx, secret)
}

// command times the plugin, and keeps its output in the file of that phase.
func (o *operator) command(phase Phase, args ...string) step {
	return func(ctx context.Context, r *Result) error {
		output, err := os.Create(o.outputOf(phase))
		if err != nil {
			return err
		}
		cmd := o.sandbox.Command(ctx, o.plugin, append([]string{string(phase)}, args...)...)
		cmd.Dir, cmd.Stdout = o.sandbox.Dir, output
		err = runMetered(cmd, r)
		// Like diff, plan ends with 1 when it has found changes.
		if exit, failed := errors.AsType[*exec.ExitError](err); failed && phase == Plan && exit.ExitCode() == 1 {
			err = nil
		}
		return errors.Join(err, output.Close())
	}
}

func (o *operator) outputOf(phase Phase) string {
	return filepath.Join(o.sandbox.Dir, string(phase)+".yaml")
}

func (o *operator) usage(ctx context.Context, r *Result) error {
	o.addUse()
	return o.command(Usage, "--secret="+auditor, "--since=30d")(ctx, r)
}
