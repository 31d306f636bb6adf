// Package argocd has the real Argo CD sync Pools from Git, with the health
// checks and the example Application of config/argocd.
package argocd

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/poolwright/poolwright/hack/argocd"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/test/harness"
)

func TestArgoCD(t *testing.T) {
	for _, program := range []string{"argocd", "redis-server", "git"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Fatalf("%v: run this with make test-integrations", err)
		}
	}
	harness.Run(t, "Argo CD")
}

var (
	ctx   = context.Background()
	suite = harness.NewSuite(sandbox.Options{NoVCenter: true}, func(s *harness.Suite) {
		Expect(argocd.Start(ctx, s.Sandbox)).To(Succeed())
	})
)

// project is a namespace, a vCenter, and the example Application between them.
type project struct {
	*harness.Env
	app *argocd.App
}

func newProject(syncOptions ...string) *project {
	GinkgoHelper()
	e := suite.NewEnv()
	p := &project{e, harness.Must(argocd.NewApp(ctx, suite.Sandbox, e.Namespace, syncOptions...))}
	DeferCleanup(func() {
		Expect(client.IgnoreNotFound(p.app.Patch(ctx, `{"metadata": {"finalizers": null}}`))).To(Succeed())
		Expect(client.IgnoreNotFound(p.app.Delete(ctx))).To(Succeed())
	})
	return p
}

// write saves an object in Git's work tree.
func (p *project) write(file string, object any) {
	GinkgoHelper()
	var fields map[string]any
	Expect(yaml.Unmarshal(harness.Must(yaml.Marshal(object)), &fields)).To(Succeed())
	delete(fields, "status")
	p.writeText(file, string(harness.Must(yaml.Marshal(fields))))
}

func (p *project) writeText(file, text string) {
	GinkgoHelper()
	Expect(os.WriteFile(filepath.Join(p.app.Dir, file), []byte(text), 0o600)).To(Succeed())
}

// add writes a Pool to <name>.yaml.
func (p *project) add(b *harness.PoolBuilder) {
	GinkgoHelper()
	p.write(b.Build().Name+".yaml", b.Build())
}

func (p *project) remove(file string) {
	GinkgoHelper()
	Expect(os.Remove(filepath.Join(p.app.Dir, file))).To(Succeed())
}

// replace edits the example's manifests.
func (p *project) replace(old, with string) {
	GinkgoHelper()
	text := string(harness.Must(os.ReadFile(filepath.Join(p.app.Dir, "pools.yaml"))))
	Expect(text).To(ContainSubstring(old))
	p.writeText("pools.yaml", strings.Replace(text, old, with, 1))
}

func (p *project) create() {
	GinkgoHelper()
	Expect(p.app.Create(ctx)).To(Succeed())
}

func (p *project) push() {
	GinkgoHelper()
	Expect(p.app.Push(ctx, "Change the pools")).To(Succeed())
}

func (p *project) status() (argocd.Status, error) { return p.app.Status(ctx) }

// awaitSettled waits until the last commit is Synced and Healthy.
func (p *project) awaitSettled() {
	GinkgoHelper()
	head := harness.Must(p.app.Head(ctx))
	Eventually(p.status).WithPolling(200 * time.Millisecond).Should(Satisfy(func(s argocd.Status) bool { return s.Settled(head) }))
}

// health is that of one Pool. It refreshes, as by itself Argo CD takes in a
// new message only with a new status, or after minutes.
func (p *project) health(pool string) AsyncAssertion {
	return Eventually(func() (argocd.Health, error) {
		status, err := p.status()
		if err == nil {
			err = p.app.Refresh(ctx)
		}
		return status.Resource("Pool", pool).Health, err
	}).WithPolling(time.Second).WithOffset(1)
}

func (p *project) awaitDeleted() {
	GinkgoHelper()
	Eventually(func() error {
		_, err := p.status()
		return err
	}).WithPolling(200 * time.Millisecond).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
}
