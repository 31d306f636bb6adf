// Package cluster installs Poolwright in a cluster that has real nodes, uses it and removes it. Run it with make test-cluster.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	kuberuntime "k8s.io/apimachinery/pkg/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	. "github.com/poolwright/poolwright/test/harness"
)

// patience allows for a node that is emulated on a loaded machine.
const patience = 10 * time.Minute

var (
	ctx     = context.Background()
	cluster client.Client
	// workDir is where commands run. It is outside the clone, as a user's would be.
	workDir string
	// What is tested: that of the clone, or that of the release in $RELEASE.
	chart, manifest, plugin string
	repository, tag         string
)

func TestCluster(t *testing.T) {
	// A plain go test ./... must not reach whatever cluster its user works with.
	if os.Getenv("POOLWRIGHT_TEST_CLUSTER") == "" {
		t.Skip("run this with make test-cluster")
	}
	Run(t, "Cluster")
}

var _ = BeforeSuite(func() {
	SetDefaultEventuallyTimeout(patience)
	SetDefaultEventuallyPollingInterval(time.Second)
	for variable, meaning := range map[string]string{
		"KUBECONFIG":   "the file of a cluster that is only for tests",
		"IMAGE":        "the name:tag under which the nodes find the operator's image",
		"HOST_ADDRESS": "an IP address of this machine that pods can reach",
	} {
		if os.Getenv(variable) == "" {
			Fail(fmt.Sprintf("set %s to %s", variable, meaning))
		}
	}
	image := os.Getenv("IMAGE")
	colon := strings.LastIndex(image, ":")
	if colon <= strings.LastIndex(image, "/") || strings.Contains(image, "@") {
		Fail(fmt.Sprintf("IMAGE is %q: write name:tag", image))
	}
	repository, tag = image[:colon], image[colon+1:]

	scheme := kuberuntime.NewScheme()
	Expect(errors.Join(clientscheme.AddToScheme(scheme), apiextensions.AddToScheme(scheme), api.AddToScheme(scheme))).To(Succeed())
	config := Must(clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(),
		nil).ClientConfig())
	cluster = Must(client.New(config, client.Options{Scheme: scheme}))
	refuseClusterInUse()

	workDir = GinkgoT().TempDir()
	if release := os.Getenv("RELEASE"); release != "" {
		takeRelease(release)
	} else {
		takeClone(Must(sandbox.Root()))
	}
})

// refuseClusterInUse runs before anything is written, and before any clean-up is registered.
func refuseClusterInUse() {
	if found := crds(); len(found) > 0 {
		Fail(fmt.Sprintf("this cluster has %s, and the test's uninstall would destroy real pools; use an empty cluster",
			strings.Join(found, ", ")))
	}
	if found := kubectl("get", "namespace", sandbox.Namespace, "--ignore-not-found", "-o=name"); found != "" {
		Fail(fmt.Sprintf("this cluster has the namespace %s, which the test would delete; use an empty cluster", sandbox.Namespace))
	}
}

// crds names those of our group, which Kubeform's are in too.
func crds() (names []string) {
	GinkgoHelper()
	var list apiextensions.CustomResourceDefinitionList
	Expect(cluster.List(ctx, &list)).To(Succeed())
	for _, crd := range list.Items {
		if crd.Spec.Group == api.SchemeGroupVersion.Group {
			names = append(names, crd.Name)
		}
	}
	return names
}

func takeClone(root string) {
	chart, plugin = filepath.Join(root, "config/chart"), filepath.Join(workDir, "kubectl-pool")
	manifest = withImage(kubectl("kustomize", filepath.Join(root, "config/default")))
	Must(run("", "go", "build", "-C", root, "-o", plugin, "./cmd/kubectl-pool"))
}

func takeRelease(dir string) {
	only := func(pattern string) string {
		files := Must(filepath.Glob(filepath.Join(dir, pattern)))
		Expect(files).To(HaveLen(1), "RELEASE must hold one %s", pattern)
		return files[0]
	}
	chart, plugin = only("poolwright-*.tgz"), filepath.Join(workDir, "kubectl-pool")
	manifest = withImage(string(Must(os.ReadFile(only("install.yaml")))))
	Must(run("", "tar", "-xzf", only("kubectl-pool_*_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz")))
}

func withImage(manifest string) string {
	lines := strings.Split(manifest, "\n")
	for i, line := range lines {
		if indent, _, found := strings.Cut(line, "image: "); found && strings.TrimSpace(indent) == "" {
			lines[i] = indent + "image: " + os.Getenv("IMAGE")
		}
	}
	return strings.Join(lines, "\n")
}

func command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = workDir
	return cmd
}

func run(stdin, program string, args ...string) (string, error) {
	out, err := sandbox.Run(command(program, args...), stdin)
	return out.Stdout, err
}

func kubectl(args ...string) string {
	GinkgoHelper()
	return Must(run("", "kubectl", args...))
}

// system is kubectl in the operator's namespace.
func system(args ...string) string {
	GinkgoHelper()
	return kubectl(append([]string{"--namespace", sandbox.Namespace}, args...)...)
}

func helm(args ...string) {
	GinkgoHelper()
	Must(run("", "helm", append(args, "--namespace", sandbox.Namespace)...))
}
