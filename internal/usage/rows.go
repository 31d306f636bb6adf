package usage

import (
	"cmp"
	"slices"

	"github.com/poolwright/poolwright/internal/capacity"
	"github.com/poolwright/poolwright/providers"
)

// Rest names the row for what belongs to no other: VMs outside any group, and use that a gap keeps from being told apart.
const Rest = "(rest)"

// Row is one group's own part.
type Row struct {
	// Name is a path, a namespace, a label's value, or Rest.
	Name   string
	IsRest bool
	// Server is set where Name is a path, or the rest is that of one cluster.
	Server string
	// Pool is the pool of a row by pool, or the top of the tree whose rest this is.
	Pool *capacity.Pool

	Use [len(capacity.Resources)]Statistics
	// Reserved and the sizes are today's. The sizes include stopped VMs.
	Reserved                           [len(capacity.Resources)]int64
	VMs, VCPUs, MemoryMB, StorageBytes int64

	// parts has a series for each branch of the group.
	parts [len(capacity.Resources)][]Series
}

// Coverage is that of the resource that has less.
func (r Row) Coverage() float64 {
	return min(r.Use[capacity.CPU].Coverage, r.Use[capacity.Memory].Coverage)
}

// Prices are for one GHz-hour and one GB-hour.
type Prices [len(capacity.Resources)]float64

// Cost prices the use that was measured.
func (p Prices) Cost(r Row) float64 {
	return p[capacity.CPU]*r.Use[capacity.CPU].UnitHours + p[capacity.Memory]*r.Use[capacity.Memory].UnitHours
}

// Table is the rows of some trees of pools.
type Table struct {
	Rows []Row
	// Total is the trees as vCenter measured them, and not the sum of the rows, so that the two can be compared.
	Total Row
}

// HasHistory says whether Group needs a pool's history. A vApp counts with the VMs of its parent.
func HasHistory(p *capacity.Pool) bool {
	return p.Kind != providers.KindVApp && (p.IsRoot() || HasHistory(p.Parent))
}

// Group divides the use of the trees, none of which lies in another, among groups. A pool without a group of its own is in its parent's.
func Group(trees []*capacity.Pool, history *History, by Grouping) Table {
	g := grouper{history: history, by: by, rows: map[group]*Row{}}
	table := Table{Total: Row{Name: "total"}}
	var rests []*Row
	for _, top := range trees {
		if len(rests) == 0 || by.restPerTree {
			rests = append(rests, &Row{Name: Rest, IsRest: true})
		}
		g.rest = rests[len(rests)-1]
		if by.restPerTree {
			g.rest.Pool, g.rest.Server = top, top.Cluster.Server
		}
		g.tree(top)
		for _, r := range capacity.Resources {
			table.Total.parts[r] = append(table.Total.parts[r], history.Of(top, r))
		}
		for pool := range top.All() {
			table.Total.addSizes(pool)
		}
	}
	for _, row := range g.rows {
		table.Rows = append(table.Rows, row.summarized(history.Period))
	}
	slices.SortFunc(table.Rows, func(a, b Row) int { return cmp.Or(cmp.Compare(a.Server, b.Server), cmp.Compare(a.Name, b.Name)) })
	for _, rest := range rests {
		if len(rest.parts[capacity.CPU]) > 0 {
			table.Rows = append(table.Rows, rest.summarized(history.Period))
		}
	}
	table.Total = table.Total.summarized(history.Period)
	return table
}

// Excess is by how much the rows' use exceeds the total's, as a part of it. That takes a pool which was moved during
// the period, and so is in the history of two parents, or a gap in the history of a whole cluster.
func (t Table) Excess() (excess float64) {
	for _, r := range capacity.Resources {
		var sum float64
		for _, row := range t.Rows {
			sum += row.Use[r].UnitHours
		}
		if total := t.Total.Use[r].UnitHours; total > 0 {
			excess = max(excess, sum/total-1)
		}
	}
	return excess
}

type grouper struct {
	history *History
	by      Grouping
	rows    map[group]*Row
	rest    *Row
	// unclaimed is the use of the tree at hand that no group has taken.
	unclaimed [len(capacity.Resources)]Series
}

func (g *grouper) tree(top *capacity.Pool) {
	for _, r := range capacity.Resources {
		g.unclaimed[r] = slices.Clone(g.history.Of(top, r))
	}
	owner := g.by.inherited(top)
	g.branch(top, owner)
	const rounding = 1
	isLeft := func(value float64) bool { return value >= rounding }
	if owner != (group{}) && !slices.ContainsFunc(slices.Concat(g.unclaimed[:]...), isLeft) {
		return
	}
	for _, r := range capacity.Resources {
		g.rest.parts[r] = append(g.rest.parts[r], notNegative(g.unclaimed[r]))
	}
}

// branch gives a group the use of a pool, less that of the branches below it that are other groups'.
func (g *grouper) branch(top *capacity.Pool, owner group) {
	row := g.rest
	if owner != (group{}) {
		if g.rows[owner] == nil {
			g.rows[owner] = &Row{Name: owner.name, Server: owner.server}
		}
		row = g.rows[owner]
	}
	others := g.collect(top, owner, row)
	for _, other := range others {
		g.branch(other, g.by.group(other))
	}
	if row.IsRest {
		return
	}
	if g.by.restPerTree {
		row.Pool = top
	}
	for _, r := range capacity.Resources {
		own := slices.Clone(g.history.Of(top, r))
		for _, other := range others {
			for step, value := range g.history.Of(other, r) {
				own[step] -= value
			}
		}
		row.parts[r] = append(row.parts[r], notNegative(own))
		for step, value := range own {
			if !IsGap(value) {
				g.unclaimed[r][step] -= value
			}
		}
	}
}

// collect adds the sizes of a branch to its row, and gives the pools at which other groups' branches begin.
func (g *grouper) collect(p *capacity.Pool, owner group, row *Row) (others []*capacity.Pool) {
	row.addSizes(p)
	for _, child := range p.Children {
		if own := g.by.group(child); HasHistory(child) && own != (group{}) && own != owner {
			others = append(others, child)
		} else {
			others = append(others, g.collect(child, owner, row)...)
		}
	}
	return others
}

// notNegative mends, in place, differences between pools that were sampled a moment apart. It keeps gaps.
func notNegative(s Series) Series {
	for step, value := range s {
		s[step] = max(value, 0)
	}
	return s
}

// addSizes adds a pool's own VMs, and the part of its reservation that it has not handed to its children.
func (r *Row) addSizes(p *capacity.Pool) {
	for _, vm := range p.VMs {
		r.VMs, r.VCPUs, r.MemoryMB, r.StorageBytes = r.VMs+1, r.VCPUs+vm.VCPUs, r.MemoryMB+vm.MemoryMB, r.StorageBytes+vm.StorageBytes
	}
	for _, resource := range capacity.Resources {
		r.Reserved[resource] += p.Reserved(resource)
		for _, child := range p.Children {
			r.Reserved[resource] -= child.Reserved(resource)
		}
	}
}

func (r *Row) summarized(period Period) Row {
	done := *r
	for _, resource := range capacity.Resources {
		done.Use[resource], done.parts[resource] = period.Summarize(resource, r.parts[resource]...), nil
	}
	return done
}
