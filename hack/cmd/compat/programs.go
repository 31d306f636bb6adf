package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

var (
	flagStart   = regexp.MustCompile(`(?m)^ {6}--`)
	flagDefault = regexp.MustCompile(`\(default (\S+)\)$`)
)

// operatorFlags reads the flags and their defaults from --help.
func operatorFlags(ctx context.Context, operator string) ([]string, error) {
	help, err := ask(ctx, operator, "--help")
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range flagStart.Split(help, -1)[1:] {
		words := strings.Fields(entry)
		value := "zero"
		if match := flagDefault.FindStringSubmatch(strings.Join(words, " ")); match != nil {
			value = match[1]
		}
		names = append(names, fmt.Sprintf("operator --%s defaults to %s", words[0], value))
	}
	return names, nil
}

// pluginCommands asks the plugin's shell completion for its commands, their flags and their output formats.
func pluginCommands(ctx context.Context, plugin string) ([]string, error) {
	commands, err := complete(ctx, plugin, "")
	if err != nil {
		return nil, err
	}
	global, err := complete(ctx, plugin, "-")
	if err != nil {
		return nil, err
	}
	var names []string
	for _, flag := range global {
		names = append(names, "plugin "+flag)
	}
	for _, command := range commands {
		names = append(names, "plugin "+command)
		flags, err := complete(ctx, plugin, command, "-")
		if err != nil {
			return nil, err
		}
		for _, flag := range flags {
			if !slices.Contains(global, flag) {
				names = append(names, "plugin "+command+" "+flag)
			}
		}
		if !slices.Contains(flags, "--output") {
			continue
		}
		formats, err := complete(ctx, plugin, command, "--output", "")
		if err != nil {
			return nil, err
		}
		for _, format := range formats {
			names = append(names, "plugin "+command+" --output "+format)
		}
	}
	return names, nil
}

// complete gives the words that a shell would offer for the last argument.
func complete(ctx context.Context, plugin string, args ...string) ([]string, error) {
	answer, err := ask(ctx, plugin, append([]string{"__completeNoDesc"}, args...)...)
	// The answer ends with a directive for the shell, such as ":4".
	return slices.DeleteFunc(strings.Fields(answer), func(word string) bool { return strings.HasPrefix(word, ":") }), err
}

// ask runs a program with no cluster to reach, and with no variable that could change a default.
func ask(ctx context.Context, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = []string{"KUBECONFIG=" + os.DevNull}
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", cmd, err)
	}
	return string(out), nil
}
