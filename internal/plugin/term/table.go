package term

import "strings"

// Table is rows of cells in aligned columns.
type Table struct {
	// Indent goes before each row.
	Indent string
	rows   []row
}

type row struct {
	color Color
	cells []string
}

// NewTable starts a table, with a header row if any names are given.
func NewTable(header ...string) *Table {
	t := &Table{}
	if len(header) > 0 {
		t.Row(Bold, header...)
	}
	return t
}

// Row adds a row.
func (t *Table) Row(color Color, cells ...string) {
	safe := make([]string, len(cells))
	for i, cell := range cells {
		safe[i] = Safe(cell)
	}
	t.rows = append(t.rows, row{color, safe})
}

// Table writes a table.
func (p *Printer) Table(t *Table) {
	widths := map[int]int{}
	for _, r := range t.rows {
		for i, cell := range r.cells {
			widths[i] = max(widths[i], columns(cell))
		}
	}
	for _, r := range t.rows {
		var line strings.Builder
		for i, cell := range r.cells {
			line.WriteString(cell + strings.Repeat(" ", widths[i]-columns(cell)+2))
		}
		p.write(t.Indent + p.paint(r.color, strings.TrimRight(line.String(), " ")) + "\n")
	}
}
