// Package install applies the kustomize install and the Helm chart to a real
// API server, and runs the operator as their Deployments say.
package install

import (
	"context"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apps "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/test/harness"
)

func TestInstall(t *testing.T) {
	if _, err := exec.LookPath("helm"); err != nil {
		t.Fatalf("%v: run this with make test-integrations", err)
	}
	harness.Run(t, "Install")
}

var (
	suite = harness.NewSuite(sandbox.Options{NoInstall: true, NoVCenter: true})
	ctx   = context.Background()
)

// run works in the repository's root, as the manual's commands do.
func run(stdin, program string, args ...string) (sandbox.Output, error) {
	cmd := suite.Command(ctx, program, args...)
	cmd.Dir = suite.Root
	for _, home := range []string{"HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME"} {
		cmd.Env = append(cmd.Env, home+"="+filepath.Join(suite.Dir, "helm"))
	}
	return sandbox.Run(cmd, stdin)
}

func kubectl(args ...string) sandbox.Output {
	GinkgoHelper()
	return harness.Must(run("", filepath.Join(suite.Programs, "kubectl"), args...))
}

// helm runs a subcommand on the chart, with values as a file would hold them.
func helm(subcommand, values string, args ...string) (sandbox.Output, error) {
	return run(values, "helm",
		append([]string{subcommand, "poolwright", "config/chart", "--namespace", sandbox.Namespace, "--values", "-"}, args...)...)
}

// startDeployment plays the kubelet: one pod of a Deployment that the API server holds.
func startDeployment(name string) *sandbox.Operator {
	GinkgoHelper()
	var deployment apps.Deployment
	Expect(suite.Client.Get(ctx, client.ObjectKey{Namespace: sandbox.Namespace, Name: name}, &deployment)).To(Succeed())
	Expect(suite.WaitForCRDs(ctx)).To(Succeed())
	Expect(suite.RouteWebhook(ctx)).To(Succeed())
	operator := suite.NewOperator(sandbox.OperatorOptions{Deployment: &deployment})
	Expect(suite.WaitForWebhook(ctx)).To(Succeed())
	return operator
}
