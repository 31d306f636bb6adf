package manual_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("The troubleshooting page", func() {
	row := regexp.MustCompile("(?m)^\\| `(\\w+)` \\|")
	constant := regexp.MustCompile(`\bReason\s*= "(\w+)"`)
	matches := func(pattern *regexp.Regexp, text string) (names []string) {
		for _, match := range pattern.FindAllStringSubmatch(text, -1) {
			names = append(names, match[1])
		}
		return names
	}

	It("has a row for every reason, and for nothing else", func() {
		var reasons []string
		for _, file := range harness.Must(filepath.Glob(filepath.Join(suite.Root, "apis/resource/v1alpha1/*.go"))) {
			reasons = append(reasons, matches(constant, string(harness.Must(os.ReadFile(file))))...)
		}
		Expect(reasons).To(ContainElement(string(api.ReasonSynced)))
		Expect(matches(row, read("docs/troubleshooting.md"))).To(ConsistOf(reasons))
	})

	It("files each reason of Ready under its phase", func() {
		sections := strings.Split(read("docs/troubleshooting.md"), "\n## Ready: ")[1:]
		Expect(sections).To(HaveLen(3))
		for _, section := range sections {
			section, _, _ = strings.Cut(section, "\n## ")
			phase, _, _ := strings.Cut(section, "\n")
			for _, reason := range matches(row, section) {
				Expect(api.Reason(reason).Phase()).To(BeEquivalentTo(phase), reason)
			}
		}
	})
})
