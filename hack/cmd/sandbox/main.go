// Command sandbox runs a cluster, a simulated vCenter and the operator until it is interrupted.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/poolwright/poolwright/hack/filelock"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

const ready = `
The sandbox is ready. In another terminal:

  . .sandbox/env
%s
The operator logs to .sandbox/operator.log. Ctrl-C stops everything.
`

const trySamples = `  kubectl apply -f .sandbox/secret.yaml -f config/samples/pools
  kubectl get pools
`

const tryDump = `  kubectl apply -f .sandbox/secret.yaml
  kubectl pool tree --secret vcenter
`

const tryEstate = `  kubectl pool audit --govc
  kubectl pool usage --govc --by team
  kubectl pool report --govc -o bin/report.html
`

// maxGapsShown keeps a dump without its VMs from printing a line for each.
const maxGapsShown = 20

func main() {
	sandbox.Main("sandbox", run)
}

func run(ctx context.Context) (err error) {
	root, err := sandbox.Root()
	if err != nil {
		return err
	}
	unlock, err := filelock.TryLock(filepath.Join(root, ".tools", "sandbox.lock"))
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return errors.New("one is already running in this clone; use it with `. .sandbox/env`, or stop it first")
	}
	if err != nil {
		return err
	}
	defer unlock()
	dir := filepath.Join(root, ".sandbox")
	if err := withdraw(dir); err != nil {
		return err
	}

	// The simulator comes first, so that a broken dump is refused before the slow part.
	dump, estate := os.Getenv("SANDBOX_FROM"), !slices.Contains([]string{"", "0"}, os.Getenv("SANDBOX_ESTATE"))
	if dump != "" && estate {
		return errors.New("give FROM or ESTATE, not both: each decides what the simulator holds")
	}
	vcenter, err := startVCenter(dump)
	if err != nil {
		return err
	}
	defer vcenter.Close()
	if estate {
		if err := vcenter.AddEstate(); err != nil {
			return err
		}
	}

	// With one replica there is nobody to elect, and a restart need not wait for the lease.
	flags := append([]string{sandbox.NoLeaderElection}, os.Args[1:]...)
	s, err := sandbox.Start(ctx, sandbox.Options{NoVCenter: true, Progress: os.Stdout, Operator: sandbox.OperatorOptions{Flags: flags}})
	if err != nil {
		return err
	}
	defer func() {
		fmt.Println("==> Stopping")
		err = errors.Join(err, withdraw(dir), s.Stop())
	}()
	s.VCenter = vcenter
	if err := publish(ctx, s, dir); err != nil {
		return err
	}
	switch {
	case dump != "":
		fmt.Printf(ready, tryDump)
	case estate:
		fmt.Printf(ready, tryEstate)
	default:
		fmt.Printf(ready, trySamples)
	}
	return supervise(ctx, s.Operator, dir)
}

// startVCenter starts the simulator from a dump's folder, or with its own inventory if none is named.
func startVCenter(dump string) (*sim.VCenter, error) {
	if dump == "" {
		fmt.Println("==> Starting the simulated vCenter")
	} else {
		fmt.Printf("==> Starting the simulated vCenter from %s\n", dump)
	}
	vcenter, err := sim.Start(sim.Options{From: dump})
	if err != nil {
		return nil, err
	}
	gaps := vcenter.Gaps()
	for _, gap := range gaps[:min(len(gaps), maxGapsShown)] {
		fmt.Println("   ", gap)
	}
	if len(gaps) > maxGapsShown {
		fmt.Printf("    The dump has %d more such gaps.\n", len(gaps)-maxGapsShown)
	}
	// No vCenter call adds to the directory, so permissions could not be tried without these.
	vcenter.AddPrincipal(`CORP\shop-devs`, true)
	vcenter.AddPrincipal(`CORP\ann`, false)
	return vcenter, nil
}

// withdraw removes what publish wrote, and nothing that a person keeps beside it.
func withdraw(dir string) error {
	var errs []error
	for _, name := range []string{"env", "operator.pid", "operator.log", "kubeconfig", "secret.yaml", "bin"} {
		errs = append(errs, os.RemoveAll(filepath.Join(dir, name)))
	}
	return errors.Join(errs...)
}

// publish writes env last, as scripts wait for it.
func publish(ctx context.Context, s *sandbox.Sandbox, dir string) error {
	plugin, err := s.PluginBinary(ctx)
	if err != nil {
		return err
	}
	secret := sandbox.Secret("", "vcenter", s.VCenter)
	secret.APIVersion, secret.Kind, secret.StringData = "v1", "Secret", map[string]string{}
	for key, value := range secret.Data {
		secret.StringData[key] = string(value)
	}
	secret.Data = nil
	manifest, err := yaml.Marshal(secret)
	if err != nil {
		return err
	}
	kubeconfig, err := os.ReadFile(s.Kubeconfig)
	if err != nil {
		return err
	}
	bin := filepath.Join(dir, "bin")
	err = errors.Join(
		os.MkdirAll(bin, 0o755),
		os.Symlink(filepath.Join(s.Programs, "kubectl"), filepath.Join(bin, "kubectl")),
		os.Symlink(plugin, filepath.Join(bin, "kubectl-pool")),
		os.Symlink(s.Operator.LogPath(), filepath.Join(dir, "operator.log")),
		sandbox.WriteFile(filepath.Join(dir, "kubeconfig"), kubeconfig),
		sandbox.WriteFile(filepath.Join(dir, "secret.yaml"), manifest),
		writePID(s.Operator, dir),
	)
	if err != nil {
		return err
	}
	return sandbox.WriteFile(filepath.Join(dir, "env"), fmt.Appendf(nil,
		"export KUBECONFIG=%s\nexport GOVC_URL=%s\nexport GOVC_INSECURE=true\nexport PATH=%s:\"$PATH\"\n",
		quote(filepath.Join(dir, "kubeconfig")), quote(s.VCenter.URL().String()), quote(bin)))
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func writePID(operator *sandbox.Operator, dir string) error {
	return sandbox.WriteFile(filepath.Join(dir, "operator.pid"), []byte(strconv.Itoa(operator.PID())+"\n"))
}

// supervise restarts the operator whenever it exits, as a kubelet would.
func supervise(ctx context.Context, operator *sandbox.Operator, dir string) error {
	for {
		// The pause keeps an operator that cannot start from taking a whole core.
		pause := time.After(time.Second)
		select {
		case <-ctx.Done():
			return nil
		case <-operator.Exited():
		}
		fmt.Println("==> The operator exited")
		<-pause
		if err := operator.Launch(ctx); err != nil && ctx.Err() == nil {
			return err
		}
		if err := writePID(operator, dir); err != nil {
			return err
		}
	}
}
