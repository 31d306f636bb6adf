package term

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"sigs.k8s.io/yaml"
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
	if data, err = yaml.JSONToYAML(data); err != nil {
		return err
	}
	p.write(string(data))
	return p.err
}

// marshal also escapes the controls that JSON allows in a string, and YAML's parser does not.
func marshal(value any) ([]byte, error) {
	var raw, safe bytes.Buffer
	encoder := json.NewEncoder(&raw)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	for _, r := range raw.String() {
		if r != '\n' && Obeyed(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.Bytes(), nil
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

// Text gives a CSV cell that a spreadsheet keeps as text. What it would take for a formula,
// a number, a date or a truth value gets an apostrophe in front.
func Text(cell string) string {
	cell = Safe(cell)
	trimmed := strings.TrimSpace(cell)
	if trimmed == "" {
		return cell
	}
	first := []rune(trimmed)[0]
	_, notBool := strconv.ParseBool(strings.ToLower(trimmed))
	if strings.ContainsRune("=+-@＝＋－＠'(.", first) || unicode.IsDigit(first) || notBool == nil && len(trimmed) > 1 {
		return "'" + cell
	}
	return cell
}
