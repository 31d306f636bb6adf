// Package vms lists a Pool's members, displaced VMs and strays.
package vms

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/term"
)

// Command is kubectl pool vms.
func Command(env *cli.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "vms NAME",
		Short: "List a Pool's VMs: its members, the displaced and the strays",
		Long: `List the VMs that are in a Pool's pool (member), that were in it when it was removed in vCenter
(displaced), and that match a selector and are elsewhere (stray), with what keeps each of those out.
-o govc prints a command for each VM that Poolwright's rules would let in, to run yourself.`,
		Example: `  kubectl pool vms web
  kubectl pool vms web -o govc | sh`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cli.CompletePools(env),
	}
	output := cli.AddOutput(cmd, "table", "json", "yaml", "govc")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		pools, err := (&cli.Selection{Scope: &cli.Scope{}}).Pools(cmd.Context(), env, names)
		if err != nil {
			return err
		}
		report, err := read(cmd.Context(), env, &pools[0])
		if err != nil {
			return err
		}
		if output.Value == "govc" {
			return printGovc(env.Out, report)
		}
		return output.Print(env.Out, report, func() { printTable(env.Out, report) })
	}
	return cmd
}

func printTable(out *term.Printer, r *Report) {
	if len(r.Items) == 0 {
		out.Linef(term.Plain, "The Pool %s has no VMs.", r.Name)
		return
	}
	table := term.NewTable("NAME", "ID", "STATE", "IN", "OBSTACLE")
	for _, vm := range r.Items {
		color := term.Yellow
		if vm.State == Member {
			color = term.Plain
		}
		table.Row(color, vm.Name, string(vm.ID), string(vm.State), vm.In, vm.Obstacle)
	}
	out.Table(table)
}

// printGovc gives commands that hold only ids: a name can change or repeat, and stays out of the shell's reach in a comment.
func printGovc(out *term.Printer, r *Report) error {
	if r.FromStatus {
		return fmt.Errorf("the moves cannot be checked without vCenter's credentials; set spec.vms on the Pool %s instead", r.Name)
	}
	for _, vm := range r.Items {
		switch {
		case vm.State == Member:
		case vm.Obstacle != "":
			out.Linef(term.Plain, "# %q (%s) stays, as %s", vm.Name, vm.ID, vm.Obstacle)
		case !plainID(r.ID) || !plainID(vm.ID):
			return fmt.Errorf("%q or %q is not an id as vCenter makes them", r.ID, vm.ID)
		default:
			out.Linef(term.Plain, "govc vm.migrate -pool ResourcePool:%s VirtualMachine:%s  # %q", r.ID, vm.ID, vm.Name)
		}
	}
	return out.Err()
}
