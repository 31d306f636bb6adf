package report

import (
	"fmt"
	"strings"

	"github.com/poolwright/poolwright/internal/audit"
	"github.com/poolwright/poolwright/internal/plugin/estate"
)

// group is like findings, under one heading.
type group struct {
	audit.Group
	// Label is the severity in a manager's words.
	Label string
	// Where names the first few objects.
	Where string
	Open  bool
	Items folded[item]
}

type item struct {
	audit.Finding
	Place place
}

var severityLabels = map[audit.Severity]string{audit.Critical: "Now", audit.Warning: "Soon", audit.Info: "Tidy up"}

func groupsOf(findings []audit.Finding, e *estate.Estate) (groups []group) {
	const named, listed, opened = 2, 4, 2
	places := map[object]place{}
	for _, pool := range e.Pools() {
		places[objectOf(pool)] = placeOf(pool, len(e.Servers) > 1)
	}
	for i, like := range audit.Grouped(findings) {
		var items []item
		var names []string
		for _, f := range like.Findings {
			at, ok := places[object{f.Server, f.Path}]
			if !ok {
				at = place{Name: "Pool " + f.Pool} // Its pool is lost.
			}
			items = append(items, item{f, at})
			if len(names) < named {
				names = append(names, at.String())
			}
		}
		where := strings.Join(names, ", ")
		if more := len(items) - len(names); more > 0 {
			where += " and " + grouped(fmt.Sprint(more)) + " more"
		}
		groups = append(groups, group{
			Group: like, Label: severityLabels[like.Severity], Where: where, Items: fold(items, listed),
			Open: i == 0 && like.Severity != audit.Info || i < opened && like.Severity == audit.Critical,
		})
	}
	return groups
}
