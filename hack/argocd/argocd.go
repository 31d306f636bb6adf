// Package argocd runs the real Argo CD as plain processes beside a sandbox,
// with the health checks of config/argocd.
package argocd

import (
	"context"
	_ "embed"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/poolwright/poolwright/hack/sandbox"
)

// Namespace holds Argo CD's settings and Applications.
const Namespace = "argocd"

var (
	//go:embed crds.yaml
	crds string
	//go:embed settings.yaml
	settings string
)

// Start needs argocd, redis-server and git on PATH. All ends when the sandbox does.
func Start(ctx context.Context, s *sandbox.Sandbox) error {
	if err := install(ctx, s); err != nil {
		return fmt.Errorf("install Argo CD: %w", err)
	}
	env, err := environment(s)
	if err != nil {
		return err
	}
	serve := func(name, address, program string, args ...string) error {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Env = s.Dir, append(env, "ARGOCD_BINARY_NAME="+name)
		process, err := s.Spawn(name, cmd)
		if err != nil {
			return err
		}
		return process.WaitFor(ctx, listens(address))
	}

	redis, repoServer, controller := sandbox.FreeAddress(), sandbox.FreeAddress(), sandbox.FreeAddress()
	if err := serve("redis", redis, "redis-server", "--bind", "127.0.0.1", "--port", port(redis), "--save", ""); err != nil {
		return err
	}
	if err := serve("argocd-repo-server", repoServer, "argocd", "--redis", redis, "--disable-tls",
		"--address", "127.0.0.1", "--port", port(repoServer),
		"--metrics-address", "127.0.0.1", "--metrics-port", port(sandbox.FreeAddress())); err != nil {
		return err
	}
	return serve("argocd-application-controller", controller, "argocd", "--redis", redis,
		"--repo-server", repoServer, "--repo-server-plaintext", "--persist-resource-health", "--metrics-port", port(controller))
}

func install(ctx context.Context, s *sandbox.Sandbox) error {
	if _, err := s.Kubectl(ctx, crds, "create", "-f", "-"); err != nil {
		return err
	}
	if err := s.WaitForCRDs(ctx); err != nil {
		return err
	}
	if _, err := s.Kubectl(ctx, settings, "create", "-f", "-"); err != nil {
		return err
	}
	_, err := s.Kubectl(ctx, "", "-n", Namespace, "patch", "configmap", "argocd-cm", "--type=merge",
		"--patch-file", filepath.Join(s.Root, "config/argocd/argocd-cm.yaml"))
	return err
}

// environment inherits only PATH, so Argo CD finds none of the user's logins.
func environment(s *sandbox.Sandbox) ([]string, error) {
	home := filepath.Join(s.Dir, "argocd")
	config, err := clientcmd.LoadFromFile(s.Kubeconfig)
	if err != nil {
		return nil, err
	}
	config.Contexts[config.CurrentContext].Namespace = Namespace
	kubeconfig := filepath.Join(home, "kubeconfig")
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home, "KUBECONFIG=" + kubeconfig,
		"ARGOCD_PLUGINSOCKFILEPATH=" + home, "ARGOCD_GPG_ENABLED=false",
		"ARGOCD_FAKE_IN_CLUSTER=true", // "in-cluster" is the kubeconfig's cluster
		"ARGOCD_SYNC_WAVE_DELAY=0",    // only our health check holds a wave back
		"AWS_EC2_METADATA_DISABLED=true",
	}, clientcmd.WriteToFile(*config, kubeconfig)
}

func listens(address string) func(context.Context) error {
	return func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
}

func port(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}
