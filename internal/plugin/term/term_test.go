package term_test

import (
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/poolwright/poolwright/internal/plugin/term"
	"github.com/poolwright/poolwright/internal/proptest"
)

func TestMain(m *testing.M) { proptest.Main(m, 1000) }

func TestSafeSpellsOutWhatATerminalWouldObey(t *testing.T) {
	for text, want := range map[string]string{
		"\x1b]0;title\a":     `\x1b]0;title\a`,
		"a\r\nWarning: b":    `a\r\nWarning: b`,
		"\u009b2J\u202egpj.": `\u009b2J\u202egpj.`,
		"bad \x9b byte":      "bad \ufffd byte",
		`Zürich 生产 CORP\x '`: `Zürich 生产 CORP\x '`,
	} {
		NewWithT(t).Expect(term.Safe(text)).To(Equal(want))
	}
}

func TestTableAlignsWideAndEscapedCells(t *testing.T) {
	var out strings.Builder
	table := term.NewTable("NAME", "N")
	table.Row(term.Red, "生产", "1")
	table.Row(term.Plain, "e\u0301\t", "2")
	term.NewPrinter(&out).Table(table)
	NewWithT(t).Expect(out.String()).To(Equal("NAME  N\n生产  1\ne\u0301\\t   2\n"))
}

func TestTextKeepsACellFromBeingComputed(t *testing.T) {
	g := NewWithT(t)
	for _, cell := range []string{"=1+1", "+1", "-1", "@SUM(A1)", "  =cmd", "＝1", "007", "1e3", "1-2", "TRUE", "false", "mar-1", "sept2"} {
		g.Expect(term.Text(cell)).To(Equal("'" + cell))
	}
	for _, cell := range []string{"", "web", "t", "market-1", "/DC0/host/=x", "a;b"} {
		g.Expect(term.Text(cell)).To(Equal(cell))
	}
	g.Expect(term.Text(`/DC0/a;=1+1; "@b;`)).To(Equal(`/DC0/a;'=1+1;' "@b;`))
	g.Expect(term.Text("\t=1")).To(Equal(`\t=1`))
}

func TestAnyTextSurvivesJSONAndYAMLWithNoControlInThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tricky := rapid.StringMatching(`(\x1b|\x7f|\x{85}|\x{9b}|\x{2028}|\x{202e}|\x{feff}|\x{ffff}|` +
			`\n|\t| |y|no|1|e|_|:|#|-|~|<<|=|'|"|\\|é|🚀){0,5}`)
		text := rapid.OneOf(tricky, rapid.String()).Draw(t, "text")
		value := map[string]string{text: text}
		g := NewWithT(t)
		var asJSON, asYAML strings.Builder
		g.Expect(term.NewPrinter(&asJSON).JSON(value)).To(Succeed())
		g.Expect(term.NewPrinter(&asYAML).YAML(value)).To(Succeed())
		var fromJSON, fromYAML map[string]any
		g.Expect(json.Unmarshal([]byte(asJSON.String()), &fromJSON)).To(Succeed())
		g.Expect(yaml.Unmarshal([]byte(asYAML.String()), &fromYAML)).To(Succeed())
		g.Expect([]map[string]any{fromJSON, fromYAML}).To(HaveEach(Equal(map[string]any{text: text})), asYAML.String())
		g.Expect(strings.ContainsFunc(strings.ReplaceAll(asJSON.String()+asYAML.String(), "\n", ""), term.IsControl)).
			To(BeFalse(), "%q", asYAML.String())
	})
}
