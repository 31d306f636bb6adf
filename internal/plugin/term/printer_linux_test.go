package term

import (
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestColorAndProgressNeedATerminal(t *testing.T) {
	g := NewWithT(t)
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(terminal.Close()).To(Succeed()) }()
	file, err := os.Create(t.TempDir() + "/out")
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(file.Close()).To(Succeed()) }()

	written := func(to *os.File, noColor string) string {
		t.Setenv("TERM", "xterm")
		t.Setenv("NO_COLOR", noColor)
		var out strings.Builder
		p := NewPrinter(to)
		p.w = &out
		p.Progress("1 of %d", 2)
		p.Done()
		p.Linef(Red, "%s", "\x1b[2J")
		return out.String()
	}
	const progress = "\r\x1b[K1 of 2\r\x1b[K"
	g.Expect(written(terminal, "")).To(Equal(progress + "\x1b[31m" + `\x1b[2J` + "\x1b[0m\n"))
	g.Expect(written(terminal, "1")).To(Equal(progress + `\x1b[2J` + "\n"))
	g.Expect(written(file, "")).To(Equal(`\x1b[2J` + "\n"))
}
