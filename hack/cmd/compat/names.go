package main

import (
	"context"
	"fmt"
	"go/constant"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/poolwright/poolwright/hack/released"
)

const apiPackage = "github.com/poolwright/poolwright/apis/resource/v1alpha1"

// namesOf lists, one a line, what the source tree at dir offers to users and to their scripts.
func namesOf(ctx context.Context, dir string, api goAPI) ([]string, error) {
	programs, err := released.Build(ctx, dir)
	if err != nil {
		return nil, err
	}
	names := reasons(api[apiPackage])
	for _, find := range []func() ([]string, error){
		func() ([]string, error) { return crdNames(dir) },
		func() ([]string, error) { return metrics(dir) },
		func() ([]string, error) { return makeTargets(dir) },
		func() ([]string, error) { return operatorFlags(ctx, programs.Operator) },
		func() ([]string, error) { return pluginCommands(ctx, programs.Plugin) },
	} {
		found, err := find()
		if err != nil {
			return nil, err
		}
		names = append(names, found...)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// brokenNames lists what was promised and is no longer offered, and each new demand on a released field.
// A demand may go, as every manifest that met it stays valid.
func brokenNames(promised, offered []string) []string {
	var breaks []string
	for _, name := range promised {
		if !strings.Contains(name, demands) && !slices.Contains(offered, name) {
			breaks = append(breaks, "gone or changed: "+name)
		}
	}
	for _, name := range offered {
		field, _, isDemand := strings.Cut(name, demands)
		if !isDemand || slices.Contains(promised, name) {
			continue
		}
		if slices.ContainsFunc(promised, func(old string) bool { return strings.HasPrefix(old, field+" is ") }) {
			breaks = append(breaks, "new demand: "+name)
		}
	}
	return breaks
}

// reasons gives the values of the API's constants for reasons and condition types.
func reasons(p *types.Package) []string {
	var names []string
	for _, name := range p.Scope().Names() {
		c, isConstant := p.Scope().Lookup(name).(*types.Const)
		if !isConstant || c.Val().Kind() != constant.String {
			continue
		}
		switch value := constant.StringVal(c.Val()); {
		case strings.HasPrefix(name, "Reason"):
			names = append(names, "reason "+value)
		case strings.HasPrefix(name, "Condition"):
			names = append(names, "condition "+value)
		case strings.Contains(value, "kubeform.com/"):
			names = append(names, "key "+value) // of an annotation, a label or a finalizer
		}
	}
	return names
}

var (
	metricName = regexp.MustCompile(`"(poolwright_[a-z0-9_]+)"`)
	makeTarget = regexp.MustCompile(`(?m)^([a-z0-9-]+):.*## `)
)

// metrics reads the names out of the operator's source, as a running operator shows only those that have a series.
// The upgrade test compares the labels.
func metrics(dir string) ([]string, error) {
	var files []string
	for _, folder := range []string{"controllers", "internal"} {
		err := filepath.WalkDir(filepath.Join(dir, folder), func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
				files = append(files, path)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return search(files, metricName, "metric")
}

func makeTargets(dir string) ([]string, error) {
	included, err := filepath.Glob(filepath.Join(dir, "hack/make/*.mk"))
	if err != nil {
		return nil, err
	}
	return search(append(included, filepath.Join(dir, "Makefile")), makeTarget, "make")
}

// search gives a line of that kind for the pattern's first group, wherever it matches.
func search(files []string, pattern *regexp.Regexp, kind string) ([]string, error) {
	var names []string
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		for _, match := range pattern.FindAllSubmatch(text, -1) {
			names = append(names, fmt.Sprintf("%s %s", kind, match[1]))
		}
	}
	return names, nil
}
