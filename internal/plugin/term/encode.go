package term

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// JSON writes a value as indented JSON.
func (p *Printer) JSON(value any) error {
	data, err := marshal(value)
	if err != nil {
		return err
	}
	p.write(string(data))
	return p.err
}

// YAML writes a value as one YAML document, under its JSON names.
func (p *Printer) YAML(value any) error {
	data, err := marshal(value)
	if err != nil {
		return err
	}
	// JSON is YAML, so this keeps the order of the fields.
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil {
		return err
	}
	restyle(&document)
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(&document); err != nil {
		return err
	}
	p.write(escape(out.String()))
	return p.err
}

// bare matches text that every YAML parser reads as that text without quotes, but for the words.
var (
	bare  = regexp.MustCompile(`^[\pL/][\pL\pN/\\_.%()+-]*( [\pL\pN/\\_.%()+-]+)*$`)
	words = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false|null)$`)
)

// restyle turns JSON's braces into blocks, and takes off the quotes that are not needed.
func restyle(node *yaml.Node) {
	if node.Kind != yaml.ScalarNode || bare.MatchString(node.Value) && !words.MatchString(node.Value) {
		node.Style = 0
	}
	for _, child := range node.Content {
		restyle(child)
	}
}

func marshal(value any) ([]byte, error) {
	var raw bytes.Buffer
	encoder := json.NewEncoder(&raw)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	return []byte(escape(raw.String())), nil
}

// escape spells out, in JSON or YAML, the controls that the encoders leave in quoted strings, and what YAML forbids.
func escape(encoded string) string {
	var safe strings.Builder
	for _, r := range encoded {
		if r != '\n' && IsControl(r) || r == 0xfffe || r == 0xffff {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// CSV writes rows. Pass each cell that is not a figure through Text.
func (p *Printer) CSV(rows [][]string) error {
	var out strings.Builder
	if err := csv.NewWriter(&out).WriteAll(rows); err != nil {
		return err
	}
	p.write(out.String())
	return p.err
}

// computed matches what a spreadsheet would take for a formula, a number, a truth value or a date.
var computed = regexp.MustCompile(`^\s*(?i:[=+\-@＝＋－＠'(.\pN]|(true|false)\s*$|(jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)[-/. ]?\d+$)`)

// Text gives a CSV cell that a spreadsheet keeps as text, with an apostrophe in front if it needs one.
func Text(cell string) string {
	if cell = Safe(cell); computed.MatchString(cell) {
		return "'" + cell
	}
	return cell
}
