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
func (p *Printer) YAML(value any) error { return p.CommentedYAML(value, nil) }

// CommentedYAML is YAML with comments at the ends of lines. It asks comment about each value, by the keys that lead to it.
func (p *Printer) CommentedYAML(value any, comment func(keys []string) string) error {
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
	if comment != nil {
		annotate(document.Content[0], nil, comment)
	}
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(&document); err != nil {
		return err
	}
	p.write(escape(out.String()))
	return p.err
}

// restyle turns JSON's braces into blocks, and leaves it to the encoder which text needs quotes.
func restyle(node *yaml.Node) {
	switch {
	case node.Kind != yaml.ScalarNode:
		node.Style = 0
	case node.Tag != "!!str":
	case strings.ContainsFunc(node.Value, IsControl): // Only in double quotes can escape spell a control out.
	default:
		// The tag differs for "<<", which the encoder would leave bare although it then means a merge.
		var encoded yaml.Node
		if encoded.Encode(node.Value) == nil && encoded.Tag == node.Tag {
			node.Style = encoded.Style
		}
	}
	for _, child := range node.Content {
		restyle(child)
	}
}

func annotate(node *yaml.Node, keys []string, comment func(keys []string) string) {
	if node.Kind == yaml.ScalarNode {
		node.LineComment = Safe(comment(keys))
	}
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		annotate(node.Content[i+1], append(keys, node.Content[i].Value), comment)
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
		isNoCharacter := r == 0xfffe || r == 0xffff
		if isNoCharacter || (IsControl(r) && r != '\n') {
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
var computed = regexp.MustCompile(`^\s*(?i:[=+\-@＝＋－＠'(.\pN]|(true|false)\s*$|` +
	`(jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)[-/. ]?\d+$)`)

// formulaAfterSemicolon matches inside a cell. Where the decimal mark is a comma, a spreadsheet begins a new cell at each semicolon.
var formulaAfterSemicolon = regexp.MustCompile(`;([\s"]*[=+\-@＝＋－＠])`)

// Text gives a CSV cell that a spreadsheet keeps as text, with an apostrophe in front if it needs one.
func Text(cell string) string {
	cell = formulaAfterSemicolon.ReplaceAllString(Safe(cell), ";'$1")
	if computed.MatchString(cell) {
		return "'" + cell
	}
	return cell
}
