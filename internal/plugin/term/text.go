// Package term writes for people and for their programs. Whatever came from vCenter, a cluster or a
// file stays text: it cannot move the cursor, pose as another line or run in a spreadsheet.
package term

import (
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/poolwright/poolwright/internal/text"
)

// Safe spells out, as Go does, each character that a terminal would obey rather than show.
func Safe(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if IsControl(r) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// IsControl says that a terminal would act on r: it is a control, a line break or a change of writing direction.
func IsControl(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}

// Indent is Safe for a message of several lines. Each begins with the prefix.
func Indent(prefix, message string) string {
	lines := strings.Split(strings.TrimRight(message, "\n"), "\n")
	for i, line := range lines {
		lines[i] = prefix + Safe(strings.ReplaceAll(line, "\t", "    "))
	}
	return strings.Join(lines, "\n")
}

// Count gives "1 pool" or "2 pools".
func Count(n int, noun string) string { return text.Count(n, noun) }

// columns is how wide a Safe text is on a terminal.
func columns(text string) int {
	n := 0
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}
