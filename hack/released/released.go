// Package released gives the last release, out of Git's history, to the checks that nothing of it has broken.
package released

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/poolwright/poolwright/hack/filelock"
)

// Commit is the last release. After moving it, run `make released-names`.
const Commit = "83167cd801cab213bbad7d06075b1c4ecc0b28a8"

// Source unpacks the release under .tools in the clone at root, once, and gives its folder.
func Source(ctx context.Context, root string) (string, error) {
	dir := filepath.Join(root, ".tools", "released", Commit)
	unlock, err := filelock.Lock(dir + ".lock")
	if err != nil {
		return "", err
	}
	defer unlock()
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	// The folder gets its name only once it is whole, so an interrupted run leaves nothing that looks done.
	partial, err := os.MkdirTemp(filepath.Dir(dir), "partial-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(partial) }()
	archive, tree := filepath.Join(partial, "source.tar"), filepath.Join(partial, "source")
	if err := run(ctx, root, "git", "archive", "--prefix=source/", "--output="+archive, Commit); err != nil {
		return "", fmt.Errorf("%w\nThis clone lacks the released commit. If it is shallow, run `git fetch --unshallow`", err)
	}
	if err := run(ctx, partial, "tar", "-xf", archive); err != nil {
		return "", err
	}
	return dir, os.Rename(tree, dir)
}

// Programs are the paths of the two binaries.
type Programs struct{ Operator, Plugin string }

// Build builds both programs of the source tree at dir, be it the release's or today's.
func Build(ctx context.Context, dir string) (Programs, error) {
	bin := filepath.Join(dir, ".tools", "compat") + string(filepath.Separator)
	programs := Programs{Operator: bin + "poolwright", Plugin: bin + "kubectl-pool"}
	return programs, run(ctx, dir, "go", "build", "-buildvcs=false", "-ldflags=-w", "-o", bin, ".", "./cmd/kubectl-pool")
}

func run(ctx context.Context, dir string, command ...string) error {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, out)
	}
	return nil
}
