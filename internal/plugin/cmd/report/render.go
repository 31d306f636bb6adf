package report

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"strconv"
	"strings"

	"github.com/poolwright/poolwright/internal/plugin/term"
)

var (
	//go:embed page.html
	layout string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

func (p *page) render() ([]byte, error) {
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	t, err := template.New("page").Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(style) },
		"script": func() template.JS { return template.JS(script) },
		// With this the browser itself refuses any request, and any script or style but ours.
		"policy": func() string {
			return "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; " +
				"style-src " + hash(style) + "; script-src " + hash(script)
		},
		"count": count,
		"at":    func(fraction float64) string { return strconv.FormatFloat(100*fraction, 'f', 2, 64) + "%" },
	}).Parse(layout)
	if err != nil {
		return nil, fmt.Errorf("read the report's template: %w", err)
	}
	var html strings.Builder
	if err := t.Execute(&html, p); err != nil {
		return nil, fmt.Errorf("write the report: %w", err)
	}
	// A name could otherwise turn the direction of the text around it.
	var out bytes.Buffer
	for line := range strings.Lines(html.String()) {
		out.WriteString(term.Safe(strings.TrimSuffix(line, "\n")) + "\n")
	}
	return out.Bytes(), nil
}
