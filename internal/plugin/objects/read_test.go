package objects_test

import (
	"io"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"github.com/poolwright/poolwright/internal/plugin/objects"
)

const (
	a     = "apiVersion: v1\nkind: A\nmetadata:\n  name: zürich\n"
	b     = "apiVersion: v1\nkind: B\nmetadata: {name: b}\n"
	aJSON = "{\n\t\"apiVersion\": \"v1\", \"kind\": \"A\", \"metadata\": {\"name\": \"z\\u00fcrich\"}}"
	bJSON = `{"apiVersion": "v1", "kind": "B", "metadata": {"name": "b"}}`
)

func read(stdin io.Reader) (names []string, err error) {
	documents, err := objects.Read([]string{"-"}, false, stdin)
	for _, d := range documents {
		names = append(names, d.GetKind()+"/"+d.GetName())
	}
	return names, err
}

func TestFilesAreReadAsPeopleSaveThem(t *testing.T) {
	clean := a + "---\n" + b
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		return text
	}
	for name, text := range map[string]string{
		"clean":             clean,
		"byte order mark":   "\ufeff" + clean,
		"PowerShell":        utf16(unicode.LittleEndian),
		"big-endian":        utf16(unicode.BigEndian),
		"empty documents":   "---\n---\n# none\n---\n" + a + "--- # next\n\n---\nnull\n---\n" + b + "...\n",
		"no final newline":  strings.TrimSpace(clean),
		"JSON objects":      aJSON + "\n" + bJSON,
		"JSON with dashes":  aJSON + "\n---\n" + bJSON,
		"List":              `{"apiVersion": "v1", "kind": "List", "items": [` + aJSON + "," + bJSON + "]}",
		"an empty List too": clean + "---\n{apiVersion: v1, kind: List, items: null}\n",
		"merged keys":       a + "x: &x {k: 1}\ny: {<<: *x, k: 2}\n---\n" + b,
	} {
		NewWithT(t).Expect(read(strings.NewReader(text))).To(Equal([]string{"A/zürich", "B/b"}), name)
	}
}

func TestBadFilesAreRefusedWithTheirPlaceAndAFix(t *testing.T) {
	for text, want := range map[string]string{
		a + b: `line 5: mapping key "apiVersion" already defined at line 1; give each key once, and put --- between objects`,
		b + "---\nmetadata:\n\tname: x\n": "line 6: found character that cannot start any token; check the quotes, and use only " +
			"plain spaces",
		a + "---\nreplicas: 3\n":                    "document 2: not a Kubernetes object: it needs apiVersion and kind",
		a + "\ufeff---\n" + b:                       "line 5 begins with a byte order mark",
		strings.ReplaceAll(a+"---\n"+b, "\n", "\r"): "bare carriage return",
		"just text":                  "not a Kubernetes object",
		"kind: A\nname: z\xfcrich\n": "line 2 is not UTF-8; save the file as UTF-8",
		`{"apiVersion": "v1", "kind": "List", "items": [7]}`: "item 1: not a Kubernetes object",
	} {
		_, err := read(strings.NewReader(text))
		NewWithT(t).Expect(err).To(MatchError(And(HavePrefix("standard input: "), ContainSubstring(want))))
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestEndlessInputIsRefused(t *testing.T) {
	_, err := read(endless{})
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("is over 64 MiB")))
}
