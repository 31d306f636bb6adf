// Package manual_test holds the README and the pages under docs/ to the product.
package manual_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/test/harness"
)

func TestManual(t *testing.T) { harness.Run(t, "Manual") }

var suite = harness.NewSuite(sandbox.Options{NoControllerManager: true})

func read(page string) string {
	return string(harness.Must(os.ReadFile(filepath.Join(suite.Root, page))))
}

func pages() []string {
	list := []string{"README.md", "CONTRIBUTING.md"}
	for _, entry := range harness.Must(os.ReadDir(filepath.Join(suite.Root, "docs"))) {
		if filepath.Ext(entry.Name()) == ".md" {
			list = append(list, "docs/"+entry.Name())
		}
	}
	return list
}

var (
	yamlBlock = regexp.MustCompile("(?s)```yaml\n(.*?)```")
	link      = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.+)$`)
	unlinked  = regexp.MustCompile(`[^a-z0-9 _-]`)
)

var _ = Describe("The manual", func() {
	// A dry run meets the schema and the webhook, and sends the operator to no address that an example names.
	It("has only manifests that the cluster admits", func(ctx SpecContext) {
		applied := 0
		for _, page := range pages() {
			for _, block := range yamlBlock.FindAllStringSubmatch(read(page), -1) {
				if strings.HasPrefix(block[1], "# fragment") {
					continue
				}
				objects, err := sandbox.Decode([]byte(block[1]))
				Expect(err).NotTo(HaveOccurred(), "%s:\n%s", page, block[1])
				for _, object := range objects {
					namespaced, err := suite.Client.IsObjectNamespaced(object)
					if meta.IsNoMatchError(err) && !strings.Contains(object.GetAPIVersion(), "kubeform") {
						continue // Another program's kind, such as Argo CD's.
					}
					if namespaced && object.GetNamespace() == "" {
						object.SetNamespace("default")
					} else if namespaced {
						namespace := &core.Namespace{ObjectMeta: metav1.ObjectMeta{Name: object.GetNamespace()}}
						Expect(client.IgnoreAlreadyExists(suite.Client.Create(ctx, namespace))).To(Succeed())
					}
					err = suite.Client.Create(ctx, object, client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict))
					Expect(client.IgnoreAlreadyExists(err)).To(Succeed(), page)
					applied++
				}
			}
		}
		Expect(applied).To(BeNumerically(">", 10))
	})

	It("links only to files and headings that exist", func() {
		var broken []string
		for _, page := range pages() {
			for _, match := range link.FindAllStringSubmatch(read(page), -1) {
				target := page
				if match[1] != "" {
					target = filepath.Join(filepath.Dir(page), match[1])
				}
				if _, err := os.Stat(filepath.Join(suite.Root, target)); err != nil ||
					match[2] != "" && !hasHeading(read(target), match[2]) {
					broken = append(broken, page+": "+match[0])
				}
			}
		}
		Expect(broken).To(BeEmpty())
	})

	It("sends a reader to its words before it speaks of marks or takeovers", func() {
		term := regexp.MustCompile(`(?i)\bowner marks?\b|\b(its|the|a|no) mark\b|\btakeovers?\b`)
		defining := []string{"docs/words.md", "docs/tutorial.md", "docs/api.md", "docs/performance.md"}
		var early []string
		for _, page := range pages() {
			text := read(page)
			first := term.FindStringIndex(text)
			if first == nil || slices.Contains(defining, page) {
				continue
			}
			restOfLine, _, _ := strings.Cut(text[first[0]:], "\n")
			if !strings.Contains(text[:first[0]]+restOfLine, "words.md)") {
				early = append(early, page+": "+restOfLine)
			}
		}
		Expect(early).To(BeEmpty())
	})

	It("lists every page in the README", func() {
		for _, page := range pages()[1:] {
			Expect(read("README.md")).To(ContainSubstring("(" + page + ")"))
		}
	})
})

func hasHeading(text, anchor string) bool {
	for _, match := range heading.FindAllStringSubmatch(text, -1) {
		if strings.ReplaceAll(unlinked.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}
