package tree

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/poolwright/poolwright/internal/plugin/lookup"
	"github.com/poolwright/poolwright/internal/plugin/term"
	"github.com/poolwright/poolwright/providers"
)

// Print draws trees. Wide adds limits, present use and ids.
func Print(out *term.Printer, trees []Tree, wide bool) {
	for i, t := range trees {
		if i > 0 {
			out.Blank()
		}
		if len(trees) > 1 {
			out.Linef(term.Bold, "%s:", cmp.Or(t.Server, "From status"))
		}
		t.print(out, wide)
	}
}

func (t Tree) print(out *term.Printer, wide bool) {
	header := []string{"POOL", "MHZ", "CPU TAKEN", "MB", "MEMORY TAKEN", "VMS", "SHARES/VM", "OWNER"}
	if wide {
		header = append(header, "LIMIT MHZ", "IN USE", "LIMIT MB", "IN USE", "ID")
	}
	table := term.NewTable(header...)
	var add func(n *Node, label, indent string)
	add = func(n *Node, label, indent string) {
		color, owner := n.ownership()
		if outside := n.vmsOutside(); outside != "" {
			color, owner = cmp.Or(color, term.Yellow), owner+outside
		}
		cells := []string{
			label, number(n.CPU.Reservation), n.CPU.bar(), number(n.Memory.Reservation), n.Memory.bar(), n.vms(), n.sharesPerVM(), owner,
		}
		if wide {
			cells = append(cells, n.CPU.limit(), known(n.CPU.InUse), n.Memory.limit(), known(n.Memory.InUse), string(n.ID))
		}
		table.Row(color, cells...)
		for i, child := range n.Children {
			if i < len(n.Children)-1 {
				add(child, indent+"├─ "+child.Name, indent+"│  ")
			} else {
				add(child, indent+"└─ "+child.Name, indent+"   ")
			}
		}
	}
	for _, root := range t.Roots {
		add(root, root.Path, "")
	}
	out.Table(table)
	for _, warning := range t.Warnings {
		out.Linef(term.Yellow, "! %s", warning)
	}
}

func (n *Node) ownership() (term.Color, string) {
	if n.GrantedBy != "" {
		return term.Bold, "(budget from " + n.GrantedBy + ")"
	}
	if n.Kind == providers.KindRoot {
		return term.Bold, ""
	} else if n.Owner == nil {
		return term.Faint, "(" + string(n.Kind) + ")"
	}
	o := n.Owner
	pool := o.Namespace + "/" + o.Name
	switch {
	case o.Ownership == lookup.Unmanaged:
		return term.Yellow, "UNMANAGED"
	case o.Ownership == lookup.Abandoned:
		return term.Yellow, "UNMANAGED (was " + pool + ")"
	case o.Ownership == lookup.Elsewhere:
		return term.Faint, strings.TrimPrefix(pool+" of instance "+o.Instance, "/ ")
	case o.Reason != "":
		return term.Red, pool + " (" + o.Reason + ")"
	case o.Ownership == lookup.Watched:
		return term.Plain, pool + " (does not own it)"
	}
	return term.Plain, pool
}

// vmsOutside marks a pool that lacks VMs which belong in it.
func (n *Node) vmsOutside() (marks string) {
	if n.Owner != nil && n.Owner.DisplacedVMs > 0 {
		marks += fmt.Sprintf(" ! %d displaced", n.Owner.DisplacedVMs)
	}
	if n.Owner != nil && n.Owner.MisplacedVMs > 0 {
		marks += fmt.Sprintf(" ! %d misplaced", n.Owner.MisplacedVMs)
	}
	return marks
}

func (n *Node) vms() string {
	if n.GrantedBy != "" {
		return "?"
	}
	if n.TotalVMs == n.VMs {
		return strconv.Itoa(n.VMs)
	}
	return fmt.Sprintf("%d+%d", n.VMs, n.TotalVMs-n.VMs)
}

func (n *Node) sharesPerVM() string {
	switch {
	case n.Scaled:
		return "scaled"
	case n.CPU.SharesPerVM == nil:
		return "-"
	}
	text := fmt.Sprintf("%.0f/%.0f", *n.CPU.SharesPerVM, *n.Memory.SharesPerVM)
	if n.Inverted {
		text += " !"
	}
	return text
}

const barWidth = 8

func (r Resource) bar() string {
	if r.Taken == nil {
		return "?"
	}
	share := 0.0
	if *r.Capacity > 0 {
		share = float64(max(*r.Taken, 0)) / float64(*r.Capacity)
	}
	// Neither end of the bar is reached by rounding.
	full := min(int(share*barWidth), barWidth)
	if share > 0 {
		full = max(full, 1)
	}
	return fmt.Sprintf("%s%s %3.0f%%", strings.Repeat("█", full), strings.Repeat("░", barWidth-full), share*100)
}

func (r Resource) limit() string {
	if r.Limit == providers.Unlimited {
		return "none"
	}
	return number(r.Limit)
}

func number(n int64) string { return strconv.FormatInt(n, 10) }

func known(n *int64) string {
	if n == nil {
		return "?"
	}
	return number(*n)
}
