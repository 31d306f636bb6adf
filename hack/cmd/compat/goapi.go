package main

import (
	"context"
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
)

// goAPI is the packages that another module can import, by their paths.
type goAPI map[string]*types.Package

func loadAPI(ctx context.Context, dir string) (goAPI, error) {
	config := &packages.Config{Context: ctx, Dir: dir, Mode: packages.NeedName | packages.NeedFiles}
	all, err := packages.Load(config, "./...")
	if err != nil {
		return nil, err
	}
	var public []string
	for _, p := range all {
		if p.Name != "main" && len(p.GoFiles) > 0 && !strings.Contains(p.PkgPath+"/", "/internal/") {
			public = append(public, p.PkgPath)
		}
	}
	config.Mode = packages.NeedName | packages.NeedTypes
	loaded, err := packages.Load(config, public...)
	if err != nil {
		return nil, err
	}
	api := goAPI{}
	for _, p := range loaded {
		if len(p.Errors) > 0 {
			return nil, fmt.Errorf("%s: %w", p.PkgPath, p.Errors[0])
		}
		api[p.PkgPath] = p.Types
	}
	return api, nil
}

// brokenAPI lists the changes that apidiff calls incompatible, less those that no other module can notice.
func brokenAPI(released, today goAPI) []string {
	var breaks []string
	for _, path := range slices.Sorted(maps.Keys(released)) {
		if today[path] == nil {
			breaks = append(breaks, path+": the package is gone")
			continue
		}
		exempt := namingInternalTypes(released[path])
		for _, change := range apidiff.Changes(released[path], today[path]).Changes {
			subject := subjectOf(change.Message)
			if !change.Compatible && !exempt[subject] && !strings.Contains(subject, "/internal/") {
				breaks = append(breaks, path+": "+change.Message)
			}
		}
	}
	return breaks
}

// subjectOf gives "T.M" for apidiff's "(*T).M: removed" and "T.M, method set of *U: removed".
func subjectOf(message string) string {
	subject := message[:strings.IndexAny(message+":", ":,")]
	return strings.NewReplacer("(*", "", ")", "").Replace(subject)
}

// namingInternalTypes gives the declarations, methods and fields whose type names an internal one.
// Another module cannot write such a type, so they are no part of the promise.
func namingInternalTypes(p *types.Package) map[string]bool {
	exempt := map[string]bool{}
	note := func(subject string, object types.Object) {
		exempt[subject] = strings.Contains(object.Type().String(), "/internal/")
	}
	for _, name := range p.Scope().Names() {
		object := p.Scope().Lookup(name)
		note(name, object)
		if _, isType := object.(*types.TypeName); !isType {
			continue
		}
		if named, ok := object.Type().(*types.Named); ok {
			for method := range named.Methods() {
				note(name+"."+method.Name(), method)
			}
		}
		if fields, ok := object.Type().Underlying().(*types.Struct); ok {
			for field := range fields.Fields() {
				note(name+"."+field.Name(), field)
			}
		}
	}
	return exempt
}
