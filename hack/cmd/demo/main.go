// Command demo takes the sample Pools through their life, and checks each step in vCenter.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/poolwright/poolwright/hack/sandbox"
)

const (
	samples  = "config/samples/pools"
	webPath  = "/DC0/host/DC0_C0/Resources/web"
	patience = 2 * time.Minute
)

func main() {
	sandbox.Main("demo", run)
	fmt.Println("\nDone, and everything is stopped. To try it yourself: make sandbox")
}

type demo struct {
	*sandbox.Sandbox
	vcenter *vcenter
}

func run(ctx context.Context) (err error) {
	s, err := sandbox.Start(ctx, sandbox.Options{Progress: os.Stdout, NoControllerManager: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Stop()) }()

	d := demo{Sandbox: s}
	if d.vcenter, err = logIn(ctx, s.VCenter); err != nil {
		return err
	}
	if err := s.Client.Create(ctx, sandbox.Secret("default", "vcenter", s.VCenter)); err != nil {
		return err
	}
	for i, step := range []struct {
		title string
		run   func(context.Context) error
	}{
		{"Apply the sample Pools", d.apply},
		{"Change a limit", d.change},
		{"Edit the pool by hand in vCenter, and see it put back", d.drift},
		{"Switch DRS off and on, and see the VMs return", d.drsOffAndOn},
		{"Try to delete a protected Pool", d.refusedDelete},
		{"Lift the protection, and delete them all", d.deleteAll},
		{"Ask who is throttled, who uses what, and what a lost host would do", d.answers},
	} {
		fmt.Printf("\n==> %d. %s\n", i+1, step.title)
		if err := step.run(ctx); err != nil {
			return fmt.Errorf("%s: %w", step.title, err)
		}
	}
	return nil
}

func (d demo) apply(ctx context.Context) error {
	err := d.kubectl(ctx,
		"apply -f "+samples,
		"wait pools --all --for=condition=Ready --timeout="+patience.String(),
		"get pools",
	)
	if err != nil {
		return err
	}
	return d.vcenter.show(ctx, 5)
}

func (d demo) change(ctx context.Context) error {
	if err := d.kubectl(ctx, `patch pool web --type=merge -p {"spec":{"resource":{"cpuLimit":9000}}}`); err != nil {
		return err
	}
	if err := d.vcenter.awaitCPULimit(ctx, webPath, 9000); err != nil {
		return err
	}
	fmt.Println("vCenter now limits web to 9000 MHz.")
	return d.kubectl(ctx, "wait pool web --for=jsonpath={.status.observed.cpuLimit}=9000 --timeout="+patience.String())
}

func (d demo) drift(ctx context.Context) error {
	if err := d.vcenter.setCPULimit(ctx, webPath, 2000); err != nil {
		return err
	}
	edited := time.Now()
	fmt.Println("Someone in vCenter limits web to 2000 MHz.")
	if err := d.vcenter.awaitCPULimit(ctx, webPath, 9000); err != nil {
		return err
	}
	fmt.Printf("%d ms later it is 9000 MHz again.\n", time.Since(edited).Milliseconds())
	return d.showEvent(ctx, "DriftCorrected")
}

// showEvent waits for an event about the Pool web.
func (d demo) showEvent(ctx context.Context, reason string) error {
	events := "get events --field-selector=reason=" + reason + " -o custom-columns=POOL:.involvedObject.name,MESSAGE:.message"
	err := await(ctx, "the "+reason+" event", func(ctx context.Context) (bool, error) {
		out, err := d.Kubectl(ctx, "", strings.Fields(events)...)
		return strings.Contains(out.Stdout, "web"), err
	})
	if err != nil {
		return err
	}
	return d.kubectl(ctx, events)
}

func (d demo) refusedDelete(ctx context.Context) error {
	err := d.kubectl(ctx, "delete pool database --wait=false")
	if err == nil {
		return errors.New("the delete was not refused")
	}
	if strings.Contains(err.Error(), "DoNotTerminate") {
		return nil
	}
	return err
}

func (d demo) deleteAll(ctx context.Context) error {
	err := d.kubectl(ctx,
		`patch pool database --type=merge -p {"spec":{"terminationPolicy":"Delete"}}`,
		"delete -f "+samples+" --timeout="+patience.String(),
	)
	if err != nil {
		return err
	}
	return d.vcenter.show(ctx, 0)
}

// kubectl shows each command as a person would type it, then its output. No argument has a space.
func (d demo) kubectl(ctx context.Context, commands ...string) error {
	for _, command := range commands {
		args := strings.Fields(command)
		typed := "$ kubectl"
		for _, arg := range args {
			if strings.Contains(arg, "{") {
				arg = "'" + arg + "'"
			}
			typed += " " + arg
		}
		fmt.Println(typed)
		cmd := d.Command(ctx, filepath.Join(d.Programs, "kubectl"), args...)
		cmd.Dir = d.Root
		out, err := sandbox.Run(cmd, "")
		fmt.Print(out.Stdout, out.Stderr)
		if err != nil {
			return err
		}
	}
	return nil
}
