package providers

import (
	"slices"
	"strings"
)

var (
	escaper   = strings.NewReplacer("%", "%25", "/", "%2f", `\`, "%5c")
	unescaper = strings.NewReplacer("%25", "%", "%2f", "/", "%2F", "/", "%5c", `\`, "%5C", `\`)
)

// EscapeName spells a name as vCenter does, and as it stands in a path.
func EscapeName(name string) string { return escaper.Replace(name) }

// UnescapeName undoes EscapeName. Any other percent sign stays as it is.
func UnescapeName(name string) string { return unescaper.Replace(name) }

// maxStoredName is the most characters that vCenter keeps of a name. It may count them after escaping.
const maxStoredName = 80

// CutNames gives what vCenter may store in place of a name that escaping makes too long. For other names it is empty.
func CutNames(name string) []string {
	escaped := []rune(EscapeName(name))
	var cut []string
	// The reference says "less than 80", and a cut may step back so as not to split an escape.
	for length := min(len(escaped)-1, maxStoredName); len(escaped) >= maxStoredName && length >= maxStoredName-3; length-- {
		cut = append(cut, UnescapeName(string(escaped[:length])))
	}
	return cut
}

// StoredAs says whether a pool that was given the name wanted may show the name stored.
func StoredAs(wanted, stored string) bool {
	return wanted == stored || slices.Contains(CutNames(wanted), stored)
}

// CleanPath gives the one spelling of an inventory path: a first slash, none
// doubled or final, and each name escaped. Nothing in a path is a pattern, not even "..".
func CleanPath(path string) string {
	// Selectors are matched against many VMs, and nearly every path is clean already.
	if strings.HasPrefix(path, "/") && !strings.HasSuffix(path, "/") && !strings.Contains(path, "//") && !strings.ContainsAny(path, `%\`) {
		return path
	}
	var clean strings.Builder
	for name := range strings.SplitSeq(path, "/") {
		if name != "" {
			clean.WriteString("/" + EscapeName(UnescapeName(name)))
		}
	}
	return clean.String()
}
