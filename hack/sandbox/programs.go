package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/poolwright/poolwright/hack/conda"
	"github.com/poolwright/poolwright/hack/filelock"
)

const (
	setupEnvtest      = "sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.25.3"
	envtestKubernetes = "1.34.x"
)

// Root finds the top of the repository, from the working directory up.
func Root() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, deploymentFile)); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("run this inside a clone of Poolwright: the sandbox builds the operator from source")
}

// controlPlanePrograms gives the folder that holds etcd, kube-apiserver and kubectl.
func controlPlanePrograms(ctx context.Context, progress io.Writer) (string, error) {
	if dir := os.Getenv("KUBEBUILDER_ASSETS"); dir != "" {
		for _, name := range []string{"etcd", "kube-apiserver", "kubectl"} {
			if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
				return "", fmt.Errorf("KUBEBUILDER_ASSETS has no %s; correct it, or unset it to have the programs installed: %w", name, err)
			}
		}
		return filepath.Abs(dir)
	}
	if conda.Available() {
		defer tick(progress)()
		return conda.ControlPlane.Install(ctx, progress)
	}
	_, _ = fmt.Fprintln(progress, "==> Fetching etcd and kube-apiserver with setup-envtest")
	defer tick(progress)()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "go", "run", setupEnvtest, "use", envtestKubernetes, "--print", "path")
	cmd.Stderr = &stderr
	dir, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("setup-envtest: %w\n%s\nPut micromamba on PATH, or set KUBEBUILDER_ASSETS to a folder with etcd, "+
			"kube-apiserver and kubectl", err, &stderr)
	}
	return strings.TrimSpace(string(dir)), nil
}

// tick shows that a slow step is alive, until stop is called.
func tick(progress io.Writer) (stop func()) {
	done, start := make(chan struct{}), time.Now()
	var ticker sync.WaitGroup
	ticker.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(20 * time.Second):
				_, _ = fmt.Fprintf(progress, "    still working (%.0fs)\n", time.Since(start).Seconds())
			}
		}
	})
	return func() { close(done); ticker.Wait() }
}

// OperatorBinary builds the operator, with the race detector if this program has it, and gives its path.
func (s *Sandbox) OperatorBinary(ctx context.Context) (string, error) {
	return s.build(ctx, ".", "poolwright")
}

// PluginBinary does the same for kubectl-pool.
func (s *Sandbox) PluginBinary(ctx context.Context) (string, error) {
	return s.build(ctx, "./cmd/kubectl-pool", "kubectl-pool")
}

var built = struct {
	sync.Mutex
	paths map[string]bool
}{paths: map[string]bool{}}

// build runs once a process. Between processes, go build leaves an up-to-date binary alone.
func (s *Sandbox) build(ctx context.Context, pkg, name string) (string, error) {
	args, dir := []string{"build", "-buildvcs=false", "-ldflags=-w"}, filepath.Join(s.Root, ".tools", "plain")
	if raceDetector {
		args, dir = append(args, "-race"), filepath.Join(s.Root, ".tools", "race")
	}
	binary := filepath.Join(dir, name)

	built.Lock()
	defer built.Unlock()
	if built.paths[binary] {
		return binary, nil
	}
	s.say("Building " + name)
	defer tick(s.progress)()
	unlock, err := filelock.Lock(binary + ".lock")
	if err != nil {
		return "", err
	}
	defer unlock()
	cmd := exec.CommandContext(ctx, "go", append(args, "-o", binary, pkg)...)
	cmd.Dir = s.Root
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", name, err, out)
	}
	built.paths[binary] = true
	return binary, listSources(s.Root)
}

// listSources tells go test, which notes each folder that a test reads, that a
// cached result depends on sources which the test does not import.
func listSources(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return err
	})
}
