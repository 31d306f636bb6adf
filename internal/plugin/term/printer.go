package term

import (
	"fmt"
	"io"
	"os"

	xterm "golang.org/x/term"
)

// Color is the parameter of an ANSI escape.
type Color string

// The colors. None of them is the only sign of what it marks.
const (
	Plain  Color = ""
	Bold   Color = "1"
	Faint  Color = "2"
	Red    Color = "31"
	Green  Color = "32"
	Yellow Color = "33"
)

// Printer writes Safe lines, in color on a terminal unless NO_COLOR is set.
// It keeps the first error of its writer, and writes nothing after it.
type Printer struct {
	w        io.Writer
	terminal bool
	color    bool
	err      error
}

// NewPrinter gives a Printer on w.
func NewPrinter(w io.Writer) *Printer {
	file, ok := w.(*os.File)
	terminal := ok && xterm.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
	return &Printer{w: w, terminal: terminal, color: terminal && os.Getenv("NO_COLOR") == ""}
}

// Linef writes exactly one line, whatever the arguments hold.
func (p *Printer) Linef(color Color, format string, args ...any) {
	p.write(p.paint(color, Safe(fmt.Sprintf(format, args...))) + "\n")
}

// Block writes a message that may have several lines, each after the prefix.
func (p *Printer) Block(color Color, prefix, message string) {
	p.write(p.paint(color, Indent(prefix, message)) + "\n")
}

// Blank writes an empty line.
func (p *Printer) Blank() { p.write("\n") }

// Err is the first failure to write.
func (p *Printer) Err() error { return p.err }

// Progress shows a line on a terminal, and nothing elsewhere, until the next call or Done.
func (p *Printer) Progress(format string, args ...any) {
	if p.terminal {
		p.write(eraseLine + Safe(fmt.Sprintf(format, args...)))
	}
}

// Done takes the progress line away.
func (p *Printer) Done() { p.Progress("") }

const eraseLine = "\r\x1b[K"

func (p *Printer) paint(color Color, safe string) string {
	if !p.color || color == Plain {
		return safe
	}
	return "\x1b[" + string(color) + "m" + safe + "\x1b[0m"
}

func (p *Printer) write(text string) {
	if p.err == nil {
		_, p.err = io.WriteString(p.w, text)
	}
}
