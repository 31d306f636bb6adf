package state_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/poolwright/poolwright/test/harness"
)

// tofu is a working folder with one resource of OpenTofu's built-in provider.
type tofu struct {
	dir string
	env []string
}

// newTofu gives it no way to a registry or a cloud: no installation method but an
// empty folder, no metadata service, and a proxy that fails the spec.
func newTofu(at place) *tofu {
	GinkgoHelper()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer GinkgoRecover()
		w.WriteHeader(http.StatusForbidden)
		Fail("tofu tried to reach " + r.Host)
	}))
	DeferCleanup(proxy.Close)
	dir := GinkgoT().TempDir()
	rc := write(filepath.Join(dir, "tofurc"),
		fmt.Appendf(nil, "provider_installation {\n filesystem_mirror {\n path = %q\n }\n}\n", GinkgoT().TempDir()))
	t := &tofu{dir: dir, env: []string{
		"HOME=" + dir, "TF_CLI_CONFIG_FILE=" + rc, "TF_CLI_ARGS=-no-color", "AWS_EC2_METADATA_DISABLED=true", "HTTP_PROXY=" + proxy.URL,
		"HTTPS_PROXY=" + proxy.URL,
	}}
	write(filepath.Join(dir, "main.tf.json"), harness.Must(json.Marshal(settings{
		"terraform": settings{"backend": settings{at.kind: at.config}},
		"resource":  settings{"terraform_data": settings{"theirs": settings{"input": "kept"}}},
	})))
	t.must("init")
	return t
}

func (t *tofu) command(args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(programs, "tofu"), args...)
	cmd.Dir, cmd.Env = t.dir, t.env
	return cmd
}

func (t *tofu) run(args ...string) (string, error) {
	out, err := t.command(args...).CombinedOutput()
	return string(out), err
}

func (t *tofu) must(args ...string) string {
	GinkgoHelper()
	cmd := t.command(args...)
	cmd.Stderr = GinkgoWriter
	return string(harness.Must(cmd.Output()))
}

// holdLock leaves an apply waiting for its answer, and gives the function that says no.
func (t *tofu) holdLock() (release func()) {
	GinkgoHelper()
	cmd := t.command("apply", "-replace=terraform_data.theirs")
	answer := harness.Must(cmd.StdinPipe())
	session := harness.Must(gexec.Start(cmd, GinkgoWriter, GinkgoWriter))
	DeferCleanup(func() { session.Kill() })
	Eventually(session).Should(gbytes.Say("Enter a value"))
	return func() {
		harness.Must(io.WriteString(answer, "no\n"))
		Eventually(session).Should(gexec.Exit())
	}
}

// pulled is the part of a state that the specs look at.
type pulled struct {
	Serial    int
	Lineage   string
	Resources []struct {
		Name      string
		Instances []struct{ Attributes settings }
	}
}

func (t *tofu) pull() (state pulled) {
	GinkgoHelper()
	Expect(json.Unmarshal([]byte(t.must("state", "pull")), &state)).To(Succeed())
	return state
}

func (p pulled) attributes(name string) settings {
	for _, r := range p.Resources {
		if r.Name == name {
			return r.Instances[0].Attributes
		}
	}
	return nil
}
