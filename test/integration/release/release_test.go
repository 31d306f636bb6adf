// Package release runs make release, and then uses what it wrote as someone without the source would.
package release

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apps "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/poolwright/poolwright/hack/sandbox"
	. "github.com/poolwright/poolwright/test/harness"
)

const (
	version = "v1.2.3-rc.1"
	image   = "registry.example.com/poolwright:" + version
	suffix  = "_" + version + "_linux_" + runtime.GOARCH + ".tar.gz"
)

func TestRelease(t *testing.T) {
	if _, err := exec.LookPath("helm"); err != nil {
		t.Fatalf("%v: run this with make test-integrations", err)
	}
	Run(t, "Release")
}

var (
	suite = NewSuite(sandbox.Options{NoInstall: true, NoVCenter: true, NoControllerManager: true})
	ctx   = context.Background()
)

// build gives a folder with the release. It works in a copy of the source, which it then removes.
func build() string {
	source, files := GinkgoT().TempDir(), filepath.Join(GinkgoT().TempDir(), "release")
	copying := exec.Command("bash", "-c", `git ls-files -z --cached --others --exclude-standard |
		tar -c --null --ignore-failed-read -T - | tar -x -C "$0"`, source)
	copying.Dir = suite.Root
	Must(sandbox.Run(copying, ""))
	// Without -trimpath, the dependencies need not be compiled once more.
	Must(sandbox.Run(exec.Command("make", "-C", source, "release", "VERSION="+version, "PLATFORMS=linux/"+runtime.GOARCH,
		"REPOSITORY=registry.example.com/poolwright", "DOWNLOAD_URL=https://files.example.com/v1/", "RELEASE_GOFLAGS="), ""))
	Expect(os.Rename(filepath.Join(source, "dist/release"), files)).To(Succeed())
	Expect(os.RemoveAll(source)).To(Succeed())
	return files
}

var _ = Describe("A release", Ordered, func() {
	var dir string
	run := func(program string, args ...string) string {
		GinkgoHelper()
		cmd := suite.Command(ctx, program, args...)
		cmd.Dir = dir
		return Must(sandbox.Run(cmd, "")).Stdout
	}
	read := func(name string) string { return string(Must(os.ReadFile(filepath.Join(dir, name)))) }
	BeforeAll(func() { dir = build() })

	It("has a checksum for each of its files", func() {
		files := Must(os.ReadDir(dir))
		Expect(files).To(HaveLen(8))
		checked := run("sha256sum", "--check", "checksums.txt")
		for _, file := range files {
			if file.Name() != "checksums.txt" {
				Expect(checked).To(ContainSubstring(file.Name() + ": OK"))
			}
		}
	})

	It("names its image, its archives and its modules", func() {
		Expect(read("install.yaml")).To(ContainSubstring("image: " + image))
		Expect(run("tar", "-xOf", "poolwright_"+version+"_image.tar", "index.json")).To(ContainSubstring(image))
		Expect(read("pool.yaml")).To(ContainSubstring("uri: https://files.example.com/v1/kubectl-pool" + suffix))
		Expect(read("poolwright_" + version + ".spdx.json")).To(ContainSubstring("github.com/vmware/govmomi"))
	})

	It("keeps a pool with its chart and its operator, and shows it with its plugin", func() {
		run("tar", "-xzf", "kubectl-pool"+suffix)
		run("tar", "-xzf", "poolwright"+suffix)
		plugin := filepath.Join(dir, "kubectl-pool")
		Expect(run(plugin, "--version")).To(ContainSubstring(version))

		run("helm", "install", "poolwright", "poolwright-1.2.3-rc.1.tgz", "--namespace", sandbox.Namespace, "--create-namespace")
		deployment := Must(Latest(suite.Client,
			&apps.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: sandbox.Namespace, Name: "poolwright"}})())
		Expect(deployment.Spec.Template.Spec.Containers[0].Image).To(Equal(image))
		Expect(suite.WaitForCRDs(ctx)).To(Succeed())
		Expect(suite.RouteWebhook(ctx)).To(Succeed())
		suite.NewOperator(sandbox.OperatorOptions{Deployment: deployment, Binary: filepath.Join(dir, "poolwright")})

		e := suite.NewEnv()
		pool := e.Ready(e.Pool("web").CPULimit(3000))
		Expect(e.VC.Pool(pool.Status.ID).CPU.Limit).To(BeEquivalentTo(3000))
		Expect(run(plugin, "tree", "--namespace", e.Namespace)).To(ContainSubstring(e.Namespace + "/web"))
		Eventually(run).WithArguments(plugin, "version").Should(Equal("Plugin:   " + version + "\nOperator: " + version + "\n"))
	})
})
