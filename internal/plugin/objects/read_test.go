package objects_test

import (
	"fmt"
	"io"
	"runtime"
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
		"clean":              clean,
		"byte order mark":    "\ufeff" + clean,
		"PowerShell":         utf16(unicode.LittleEndian),
		"big-endian":         utf16(unicode.BigEndian),
		"empty documents":    "---\n---\n# none\n---\n" + a + "--- # next\n\n---\nnull\n---\n" + b + "...\n",
		"no final newline":   strings.TrimSpace(clean),
		"JSON objects":       aJSON + "\n" + bJSON,
		"JSON with dashes":   aJSON + "\n---\n" + bJSON,
		"List":               `{"apiVersion": "v1", "kind": "List", "items": [` + aJSON + "," + bJSON + "]}",
		"an empty List too":  clean + "---\n{apiVersion: v1, kind: List, items: null}\n",
		"marks after ---":    "\ufeff" + a + "---\n\ufeff" + b,
		"a file mode":        a + "mode: 0644\n---\n" + b,
		"JSON's own escapes": `{"apiVersion": "v1", "kind": "A", "metadata": {"name": "zürich"}, "x": "\ud83d\ude80"}` + bJSON,
		"merged keys":        a + "x: &x {k: 1}\ny: {<<: *x, k: 2}\n---\n" + b,
	} {
		NewWithT(t).Expect(read(strings.NewReader(text))).To(Equal([]string{"A/zürich", "B/b"}), name)
	}
}

func TestBadFilesAreRefusedWithTheirPlaceAndAFix(t *testing.T) {
	for text, want := range map[string]string{
		a + b: `line 5: mapping key "apiVersion" already defined at line 1; give each key once, and put --- between objects`,
		b + "---\nmetadata:\n\tname: x\n": "line 6: found character that cannot start any token; check the quotes, and use only " +
			"plain spaces",
		a + "---\nreplicas: 3\n":                             "document 2: not a Kubernetes object: it needs apiVersion and kind",
		a + "\ufeff---\n" + b:                                "line 5 begins with a byte order mark",
		strings.ReplaceAll(a+"---\n"+b, "\n", "\r"):          "bare carriage return",
		"---\n" + a + "---\n" + b + "kind: C\n":              `line 10: mapping key "kind" already defined at line 8`,
		a + "\ufeff" + b:                                     "line 5 begins with a byte order mark",
		a + "...\n" + b:                                      "did not find expected <document start>",
		a + "--- " + bJSON:                                   "put it on a line of its own",
		b + "---\n" + bJSON + "\n" + bJSON:                   "did not find expected <document start>",
		bJSON + bJSON + "{":                                  "document 3 is not valid JSON",
		bJSON + `{"kind": "A", "spec": {"x": 1, "x": 2}}`:    `document 2: duplicate field "spec.x"; give each key once`,
		"{kind: A, kind: B}":                                 `line 1: mapping key "kind" already defined`,
		"{\n\"kind\": \"z\xfcrich\"}":                        "line 2 is not UTF-8",
		a + "x: &x [*x]":                                     "line 5: the alias *x is inside its own anchor",
		"just text":                                          "not a Kubernetes object",
		"kind: A\nname: z\xfcrich\n":                         "line 2 is not UTF-8; save the file as UTF-8",
		`{"apiVersion": "v1", "kind": "List", "items": [7]}`: "item 1: not a Kubernetes object",
	} {
		_, err := read(strings.NewReader(text))
		NewWithT(t).Expect(err).To(MatchError(And(HavePrefix("standard input: "), ContainSubstring(want))))
	}
}

// allocated is how many bytes reading the text allocates, and how that ends.
func allocated(text string) (int, error) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := read(strings.NewReader(text))
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc), err
}

func TestTheCostOfAFileIsInStepWithItsSize(t *testing.T) {
	laughs := a + "l0: &l0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 40 {
		laughs += fmt.Sprintf("l%d: &l%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*l%d, ", i), 9))
	}
	for want, text := range map[string]string{
		`line 5: mapping key "apiVersion"`: strings.Repeat(a, 2000),
		"line 10: with its aliases":        laughs,
		"line 6: with its aliases":         a + "x: &x " + strings.Repeat("x", 100_000) + "\nlist: [" + strings.Repeat("*x, ", 500) + "]",
	} {
		cost, err := allocated(text)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
		NewWithT(t).Expect(cost).To(BeNumerically("<", 300*len(text)+1<<20), want)
	}
}

func pool(apiVersion, spec string) io.Reader {
	return strings.NewReader("apiVersion: " + apiVersion + "\nkind: Pool\nmetadata: {name: web}\nspec: {" + spec + "}\n")
}

const ours = "resource.vsphere.kubeform.com/v1alpha1"

func TestAPoolWithTheWrongAPIVersionIsNotPassedOver(t *testing.T) {
	g := NewWithT(t)
	for apiVersion, spec := range map[string]string{
		"vsphere.kubeform.com/v1alpha1": "", "resources.vsphere.kubeform.com/v1alpha1": "", "resource.vsphere.kubefrom.com/v1alpha1": "",
		"v1alpha1": "", "resource.vsphere.kubeform.com": "", "poolwright.io/v1": "", "example.com/v1": "parentPath: /DC0",
	} {
		_, err := read(pool(apiVersion, spec))
		g.Expect(err).To(MatchError(HaveSuffix(`Pool "web": apiVersion %s is not Poolwright's; write apiVersion: %s`, apiVersion, ours)))
	}
	for _, apiVersion := range []string{ours, "batch.azurerm.kubeform.com/v1alpha1", "example.com/v1"} {
		g.Expect(read(pool(apiVersion, "providerRef: {name: a}, resource: {name: b}"))).To(HaveLen(1))
	}
	for _, secret := range []string{"core/v1, kind: Secret", "v1, kind: secret", "v1, kind: Secrets", "v1, kind: Ｓｅｃｒｅｔ"} {
		_, err := read(strings.NewReader("{apiVersion: " + secret + "}"))
		g.Expect(err).To(MatchError(HaveSuffix("write apiVersion: v1 and kind: Secret")))
	}
	g.Expect(read(strings.NewReader("{apiVersion: v1, kind: Service}"))).To(HaveLen(1))
}

func TestAnAmountWithAUnitIsToldItsNumber(t *testing.T) {
	for written, want := range map[string]string{
		"memoryLimit: 16Gi":        `spec.resource.memoryLimit is a whole number of MB, with no unit and no quotes; for "16Gi" write 16384`,
		"cpuLimit: 4GHz":           `number of MHz, with no unit and no quotes; for "4GHz" write 4000`,
		"cpuReservation: 2.5 ghz":  "write 2500",
		"memoryReservation: 512Mi": "write 512",
		"memoryLimit: 1TB":         "write 1048576",
		`memoryLimit: "2048"`:      "write 2048",
		"cpuLimit: Unlimited":      "write -1",
		"cpuLimit: 500m":           "write the MHz, such as 2500 for 2.5 GHz",
		"memoryLimit: 1.5":         "write the MB, such as 1536 for 1.5 GB",
		"memoryLimit: 01024": "line 4: kubectl would read 01024 as an octal number; leave out the leading zero, or put text " +
			"in quotes",
	} {
		_, err := read(pool(ours, "resource: {"+written+"}"))
		NewWithT(t).Expect(err).To(MatchError(HaveSuffix(want)), written)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestEndlessInputIsRefused(t *testing.T) {
	_, err := read(endless{})
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("is over 64 MiB")))
}
