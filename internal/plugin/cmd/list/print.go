package list

import (
	"github.com/poolwright/poolwright/internal/plugin/term"
	"github.com/poolwright/poolwright/internal/plugin/views"
)

// printList writes a table for each kind on the page, the total, and what could not be read.
func printList(out *term.Printer, list *views.List, query views.Query, namespaces bool) {
	for _, kind := range views.Kinds {
		if table := views.Table(kind, list.Items, namespaces); table != nil {
			out.Table(table)
			out.Blank()
		}
	}
	total := list.ListMeta.TotalItems
	if query.Paged() && query.ItemsPerPage > 0 {
		out.Linef(term.Plain, "Total: %d; page %d of %d", total, query.Page, (total-1)/query.ItemsPerPage+1)
	} else {
		out.Linef(term.Plain, "Total: %d", total)
	}
	views.PrintErrors(out, list.Errors)
}
