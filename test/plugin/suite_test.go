// Package plugin_test runs the kubectl-pool binary against a real API server, the operator and the simulator.
package plugin_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/yaml"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/test/harness"
)

func TestPlugin(t *testing.T) { harness.Run(t, "Plugin") }

var (
	suite = harness.NewSuite(sandbox.Options{NoControllerManager: true, NoVCenter: true})
	ctx   = context.Background()
)

const (
	cluster0 = harness.Cluster0
	root0    = cluster0 + "/Resources"
	secret   = harness.SecretName
)

// env is a harness.Env that runs the plugin.
type env struct{ *harness.Env }

// run expects an exit code.
func (e env) run(code int, stdin string, args ...string) sandbox.Output {
	GinkgoHelper()
	return runAs(suite.User, code, stdin, append([]string{"-n", e.Namespace}, args...)...)
}

func runAs(user *sandbox.User, code int, stdin string, args ...string) sandbox.Output {
	GinkgoHelper()
	out, _ := user.Plugin(ctx, stdin, args...)
	GinkgoWriter.Printf("$ kubectl pool %s\n%.6000s%.3000s", strings.Join(args, " "), out.Stdout, out.Stderr)
	Expect(out.ExitCode).To(Equal(code))
	return out
}

func restartOperatorWith(flags ...string) {
	GinkgoHelper()
	suite.Operator.Options.Flags = flags
	Expect(suite.Operator.Restart(ctx)).To(Succeed())
}

// plan previews the objects and gives the output.
func (e env) plan(code int, objects ...any) string {
	GinkgoHelper()
	return e.run(code, manifests(objects...), "plan", "-f", "-").Stdout
}

// apply applies the Pools with kubectl, and waits until all in the namespace are Ready.
func (e env) apply(objects ...any) {
	GinkgoHelper()
	harness.Must(e.Kubectl(manifests(objects...), "apply", "-f", "-"))
	e.allReady()
}

func (e env) allReady() []api.Pool {
	GinkgoHelper()
	var pools api.PoolList
	Eventually(func(g Gomega) {
		g.Expect(e.Client.List(ctx, &pools, client.InNamespace(e.Namespace))).To(Succeed())
		for i := range pools.Items {
			g.Expect(&pools.Items[i]).To(harness.BeReady())
		}
	}).WithPolling(300 * time.Millisecond).Should(Succeed())
	return pools.Items
}

// manifests writes objects, builders of Pools and text as one YAML stream.
func manifests(objects ...any) string {
	GinkgoHelper()
	var documents []string
	for _, object := range objects {
		if builder, ok := object.(*harness.PoolBuilder); ok {
			object = builder.Build()
		}
		if typed, ok := object.(client.Object); ok {
			typed.GetObjectKind().SetGroupVersionKind(harness.Must(apiutil.GVKForObject(typed, suite.Client.Scheme())))
			var fields map[string]any
			Expect(json.Unmarshal(harness.Must(json.Marshal(typed)), &fields)).To(Succeed())
			delete(fields, "status")
			object = string(harness.Must(yaml.Marshal(fields)))
		}
		documents = append(documents, object.(string))
	}
	return strings.Join(documents, "---\n")
}

func decode[T any](text string) (value T) {
	GinkgoHelper()
	Expect(yaml.Unmarshal([]byte(text), &value)).To(Succeed())
	return value
}

func writeFile(dir, name, content string) string {
	GinkgoHelper()
	path := filepath.Join(dir, name)
	Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
	Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return path
}

// haveLine matches text that has all the words on one line, in this order.
func haveLine(words ...string) types.GomegaMatcher {
	for i := range words {
		words[i] = regexp.QuoteMeta(words[i])
	}
	return MatchRegexp("%s", strings.Join(words, ".*"))
}

// account lets the namespace work below a path, with a Secret that only the operator can read.
func (e env) account(under api.GrantRoot) *api.VSphereAccount {
	GinkgoHelper()
	e.CreateObject(sandbox.Secret("poolwright-system", e.Namespace, e.Sim))
	return &api.VSphereAccount{
		ObjectMeta: metav1.ObjectMeta{Name: e.Namespace},
		Spec: api.VSphereAccountSpec{SecretRef: api.Reference{Name: e.Namespace}, Grants: []api.Grant{{
			NamespaceSelector: metav1.LabelSelector{MatchLabels: map[string]string{core.LabelMetadataName: e.Namespace}},
			Under:             []api.GrantRoot{under},
		}}},
	}
}
