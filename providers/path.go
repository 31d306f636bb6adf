package providers

import "strings"

var (
	escaper   = strings.NewReplacer("%", "%25", "/", "%2f", `\`, "%5c")
	unescaper = strings.NewReplacer("%25", "%", "%2f", "/", "%2F", "/", "%5c", `\`, "%5C", `\`)
)

// EscapeName spells a name as vCenter does, and as it stands in a path.
func EscapeName(name string) string { return escaper.Replace(name) }

// UnescapeName undoes EscapeName. Any other percent sign stays as it is.
func UnescapeName(name string) string { return unescaper.Replace(name) }

// CleanPath gives the one spelling of an inventory path: a first slash, none
// doubled or final, and each name escaped. Nothing in a path is a pattern, not even "..".
func CleanPath(path string) string {
	var clean strings.Builder
	for name := range strings.SplitSeq(path, "/") {
		if name != "" {
			clean.WriteString("/" + EscapeName(UnescapeName(name)))
		}
	}
	return clean.String()
}
