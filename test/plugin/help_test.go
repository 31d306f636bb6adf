package plugin_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("help", func() {
	It("shows a command's own flags, and leaves kubectl's to options", func() {
		for _, args := range [][]string{{"--help"}, {"list", "--help"}, {"help", "plan"}} {
			Expect(runAs(suite.User, 0, "", args...).Stdout).
				To(And(ContainSubstring("--namespace"), ContainSubstring("kubectl pool options"), Not(ContainSubstring("--as-group"))))
		}
		Expect(runAs(suite.User, 0, "", "options").Stdout).To(ContainSubstring("--as-group"))
		Expect(runAs(suite.User, 0, "", "__complete", "list", "--as-").Stdout).To(ContainSubstring("--as-group"))
	})

	It("has whole lines in kubectl explain", func() {
		var out string
		Eventually(func() error {
			explained, err := suite.Kubectl(ctx, "", "explain", "pool.spec.terminationPolicy")
			out = explained.Stdout
			return err
		}).Should(Succeed())
		_, description, _ := strings.Cut(out, "DESCRIPTION:")
		lines := strings.Split(strings.TrimSpace(description), "\n")
		Expect(len(lines)).To(BeNumerically(">", 2))
		Expect(lines[:len(lines)-1]).To(HaveEach(MatchRegexp(".{60}")))
	})

	It("says what to write for a wrong apiVersion and for a unit, through plan", func() {
		e := env{suite.NewEnv()}
		good := manifests(e.Pool("web").MemoryLimit(1024))
		wrong := strings.Replace(manifests(harness.APool(e.Namespace, "db")), "resource.vsphere", "vsphere", 1)
		Expect(e.run(2, manifests(good, wrong), "plan", "-f", "-").Stderr).
			To(haveLine(`Pool "db"`, "write apiVersion: resource.vsphere.kubeform.com/v1alpha1"))
		Expect(e.run(2, strings.Replace(good, "1024", "16Gi", 1), "plan", "-f", "-").Stderr).
			To(haveLine("memoryLimit", "MB", "write 16384"))
	})
})
