package crash

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/test/harness"
)

var citation = regexp.MustCompile(`\["([^"]+)"\]\(([^)]+_test\.go)\)`)

var _ = It("has every test that docs/guarantees.md cites", func() {
	docs := filepath.Join(suite.Root, "docs")
	citations := citation.FindAllStringSubmatch(string(harness.Must(os.ReadFile(filepath.Join(docs, "guarantees.md")))), -1)
	Expect(citations).NotTo(BeEmpty())
	var missing []string
	for _, c := range citations {
		if !bytes.Contains(harness.Must(os.ReadFile(filepath.Join(docs, c[2]))), []byte(c[1])) {
			missing = append(missing, c[0])
		}
	}
	Expect(missing).To(BeEmpty())
})
