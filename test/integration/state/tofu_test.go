package state_test

import (
	"encoding/json"
	"fmt"
	"io"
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
	at  place
	dir string
	env []string
}

// newTofu gives it no way to a registry or a cloud: no installation method but an
// empty folder, no metadata service, and a proxy whose refusals fail the spec.
func newTofu(at place) *tofu {
	GinkgoHelper()
	t := emptyTofu()
	t.at = at
	t.configure("main", settings{
		"terraform": settings{"backend": settings{at.kind: at.config}},
		"resource":  settings{"terraform_data": settings{"theirs": settings{"input": "kept"}}},
	})
	t.must("init")
	return t
}

func emptyTofu() *tofu {
	earlier := len(proxy.Requests())
	DeferCleanup(func() { Expect(proxy.Requests()[earlier:]).NotTo(ContainElement(HaveField("Refused", true))) })
	dir := GinkgoT().TempDir()
	rc := write(filepath.Join(dir, "tofurc"),
		fmt.Appendf(nil, "provider_installation {\n filesystem_mirror {\n path = %q\n }\n}\n", GinkgoT().TempDir()))
	t := &tofu{dir: dir, env: []string{
		"HOME=" + dir, "TF_CLI_CONFIG_FILE=" + rc, "TF_CLI_ARGS=-no-color", "AWS_EC2_METADATA_DISABLED=true", "HTTP_PROXY=" + proxy.URL,
		"HTTPS_PROXY=" + proxy.URL, "GCE_METADATA_HOST=" + proxy.Listener.Addr().String(),
		"SSL_CERT_FILE=" + write(filepath.Join(dir, "ca.crt"), azureCA),
	}}
	return t
}

func (t *tofu) configure(name string, config settings) {
	write(filepath.Join(t.dir, name+".tf.json"), harness.Must(json.Marshal(config)))
}

// remotePools reads the output as another configuration would.
func (t *tofu) remotePools() (pools map[string]settings) {
	GinkgoHelper()
	reader := emptyTofu()
	reader.configure("main", settings{
		"data":   settings{"terraform_remote_state": settings{"mirror": settings{"backend": t.at.kind, "config": t.at.config}}},
		"output": settings{"pools": settings{"value": "${data.terraform_remote_state.mirror.outputs.pools}"}},
	})
	reader.must("apply", "-auto-approve")
	Expect(json.Unmarshal([]byte(reader.must("output", "-json", "pools")), &pools)).To(Succeed())
	return pools
}

// encrypt has OpenTofu encrypt what it writes. It still reads the plain state that some back ends get from init.
func (t *tofu) encrypt() {
	t.env = append(t.env, `TF_ENCRYPTION=
key_provider "pbkdf2" "key" {
  passphrase = "a passphrase for the test"
  iterations = 200000
}
method "aes_gcm" "sealed" { keys = key_provider.pbkdf2.key }
method "unencrypted" "plain" {}
state {
  method = method.aes_gcm.sealed
  fallback { method = method.unencrypted.plain }
}`)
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

// holdLock leaves an apply waiting for its answer. release says no, and crash kills it, which leaves its lock behind.
func (t *tofu) holdLock() (release, crash func()) {
	GinkgoHelper()
	cmd := t.command("apply", "-replace=terraform_data.theirs")
	answer := harness.Must(cmd.StdinPipe())
	session := harness.Must(gexec.Start(cmd, GinkgoWriter, GinkgoWriter))
	DeferCleanup(func() { session.Kill() })
	Eventually(session).Should(gbytes.Say("Enter a value"))
	release = func() {
		harness.Must(io.WriteString(answer, "no\n"))
		Eventually(session).Should(gexec.Exit())
	}
	return release, func() { Eventually(session.Kill()).Should(gexec.Exit()) }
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
