// Command compat fails if this clone breaks what the last release offered: its exported Go API, or a name in
// hack/released/names.txt. Additions pass. With -write it makes that list anew, from the release.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/poolwright/poolwright/hack/released"
)

const namesFile = "hack/released/names.txt"

func main() {
	write := flag.Bool("write", false, "write "+namesFile+" from the released commit")
	flag.Parse()
	if err := run(context.Background(), *write); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, write bool) error {
	root, err := filepath.Abs(".")
	if err != nil {
		return err
	}
	release, err := released.Source(ctx, root)
	if err != nil {
		return err
	}
	oldAPI, err := loadAPI(ctx, release)
	if err != nil {
		return fmt.Errorf("load the release: %w", err)
	}
	header := "# What " + released.Commit + " offers, as `make released-names` found it."
	if write {
		names, err := namesOf(ctx, release, oldAPI)
		if err != nil {
			return err
		}
		return os.WriteFile(namesFile, []byte(header+"\n"+strings.Join(names, "\n")+"\n"), 0o644)
	}

	list, err := os.ReadFile(namesFile)
	if err != nil {
		return err
	}
	promised := strings.FieldsFunc(string(list), func(r rune) bool { return r == '\n' || r == '\r' })
	if len(promised) == 0 || promised[0] != header {
		return fmt.Errorf("%s is not that of the release; run `make released-names`", namesFile)
	}
	newAPI, err := loadAPI(ctx, root)
	if err != nil {
		return err
	}
	offered, err := namesOf(ctx, root, newAPI)
	if err != nil {
		return err
	}
	if breaks := slices.Concat(brokenAPI(oldAPI, newAPI), brokenNames(promised[1:], offered)); len(breaks) > 0 {
		return fmt.Errorf("These changes break what %.7s released:\n  %s", released.Commit, strings.Join(breaks, "\n  "))
	}
	fmt.Printf("The %d packages and %d names of %.7s are kept.\n", len(oldAPI), len(promised)-1, released.Commit)
	return nil
}
