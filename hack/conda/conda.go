// Package conda installs programs from conda-forge into a per-user cache that
// all clones share.
package conda

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/poolwright/poolwright/hack/filelock"
)

// Set is a group of packages that are installed into one folder.
type Set struct {
	Name     string
	Packages []string
}

// The sets that the project uses, at their pinned versions.
var (
	ControlPlane = Set{"control-plane", []string{"kubernetes-server=1.34.3", "kubernetes-client=1.34.3", "etcd=3.4.16"}}
	Lint         = Set{"lint", []string{"golangci-lint=2.12.2"}}
	// OldControlPlane is the oldest Kubernetes that the operator supports.
	OldControlPlane = Set{"old-control-plane", []string{"kubernetes-server=1.30.3", "kubernetes-client=1.30.3", "etcd=3.4.16"}}
	Release         = Set{"release", []string{"goreleaser=2.11.2", "syft=1.44.0", "kubernetes-helm=4.2.0", "kubernetes-client=1.34.3"}}
	Integrations    = Set{"integrations", []string{
		"argocd-cli=3.4.3", "redis-server=8.8.0", "kubernetes-helm=4.2.0", "prometheus=2.34.0",
		"opentofu=1.11.5", "postgresql=18.6", "seaweedfs=4.18",
	}}
)

// Available reports whether micromamba is on PATH.
func Available() bool {
	_, err := exec.LookPath("micromamba")
	return err == nil
}

// Install returns the folder that holds the set's programs, installing them
// first if need be. Several processes may call it at once.
func (s Set) Install(ctx context.Context, progress io.Writer) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	packages := strings.Join(s.Packages, " ")
	sum := sha256.Sum256([]byte(packages))
	prefix := filepath.Join(cache, "poolwright", fmt.Sprintf("%s-%x", s.Name, sum[:4]))
	bin, complete := filepath.Join(prefix, "bin"), filepath.Join(prefix, ".complete")

	unlock, err := filelock.Lock(prefix + ".lock")
	if err != nil {
		return "", err
	}
	defer unlock()
	if _, err := os.Stat(complete); err == nil {
		return bin, nil
	}
	if !Available() {
		return "", fmt.Errorf("put micromamba on PATH: it is needed to install %s", packages)
	}

	// Packages embed their prefix, so they cannot be installed aside and renamed into place.
	if err := os.RemoveAll(prefix); err != nil {
		return "", err
	}
	_, _ = fmt.Fprintf(progress, "==> Installing %s from conda-forge (once)\n", packages)
	args := append([]string{"create", "--yes", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}, s.Packages...)
	if out, err := exec.CommandContext(ctx, "micromamba", args...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("install %s: %w\n%s", packages, err, out)
	}
	return bin, os.WriteFile(complete, nil, 0o644)
}
