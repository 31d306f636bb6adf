package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// answers fills the simulator with an estate, and asks the plugin about it.
func (d demo) answers(ctx context.Context) error {
	if err := d.VCenter.AddEstate(); err != nil {
		return err
	}
	fmt.Println("vCenter now holds a company's pools and VMs, with a month of history and a few mistakes.")
	plugin, err := d.PluginBinary(ctx)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(d.Root, "bin"), 0o755); err != nil {
		return err
	}
	for _, step := range []struct{ command, expected string }{
		{"audit", "memory-limit-swaps"},
		{"usage --by team --cpu-price 0.02 --memory-price 0.005", "Payments"},
		{"report -o bin/report.html", "attention"},
	} {
		command := step.command + " --secret vcenter"
		fmt.Println("\n$ kubectl pool", command)
		cmd := d.Command(ctx, plugin, strings.Fields(command)...)
		cmd.Dir = d.Root
		out, err := cmd.CombinedOutput()
		fmt.Print(string(out))
		if err != nil {
			return err
		}
		if !strings.Contains(string(out), step.expected) {
			return fmt.Errorf("the output should mention %s", step.expected)
		}
	}
	return nil
}
