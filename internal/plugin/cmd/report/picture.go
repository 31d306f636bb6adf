package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/poolwright/poolwright/internal/audit"
	"github.com/poolwright/poolwright/internal/capacity"
)

// picture shows who reserves and who uses one resource of a cluster. Each pool is a box, with the pools in it underneath.
// Horizontal positions are fractions of the width, and vertical ones are pixels, so that text keeps its size at any width.
type picture struct {
	Title, Capacity string
	// Description says in words what the picture shows.
	Description string
	Height      int
	// Full is where the cluster's capacity ends. It is short of 1 if more than that is reserved.
	Full  float64
	Bands []band
	Line  *outageLine
}

// band is the reservations, or the use.
type band struct {
	Label, Figure string
	// LabelY and Y are where its label and its first row of boxes are.
	LabelY, Y, Height int
	Boxes             []box
	// Crosses says that it reaches past the outage line.
	Crosses bool
}

type box struct {
	X, Width    float64
	Y, Height   int
	Depth       int
	Class       string
	Name, Title string
}

// outageLine is where the capacity would end with hosts down.
type outageLine struct {
	X, Width float64
	Label    string
	// LabelY is under the picture. The label goes left of the line, unless the room is to its right.
	LabelY int
	Anchor string
	// Crossed says that a band reaches past it.
	Crossed bool
}

const (
	topRowHeight, rowHeight, labelHeight, bandGap = 28, 20, 22, 10
	deepest                                       = 3
	// narrowest is the least width of a box. Pools that would be narrower share one.
	narrowest, narrowestInside = 0.006, 0.015
)

// figure gives the amount of a resource that a band shows for a pool.
type figure func(*capacity.Pool, capacity.Resource) int64

func (c *clusterCard) picture(r capacity.Resource, hostsDown int) picture {
	root, effective := c.cluster.RootPool, c.cluster.Effective(r)
	axis := max(effective, reservedIn(root, r), root.Used(r))
	p := picture{Title: title(r), Capacity: amount(r, effective), Full: fraction(effective, axis)}
	left := c.cluster.Left(r, hostsDown)
	if hostsDown > 0 && audit.JudgesFailover(c.cluster, hostsDown) {
		p.Line = &outageLine{
			X: fraction(left, axis), Width: fraction(effective-left, axis), Anchor: "end",
			Label: fmt.Sprintf("%s left with %s down", amount(r, left), count(hostsDown, "host")),
		}
		if p.Line.X < 0.5 {
			p.Line.Anchor = "start"
		}
	}
	description := []string{fmt.Sprintf("%s of %s: %s", p.Title, c.Name, p.Capacity)}
	for _, kind := range []struct {
		label string
		of    figure
	}{{"Reserved", reservedIn}, {"In use now", (*capacity.Pool).Used}} {
		total := kind.of(root, r)
		b := band{
			Label: kind.label, Figure: fmt.Sprintf("%s · %s", amount(r, total), percent(fraction(total, effective))),
			LabelY: p.Height + labelHeight - 7, Y: p.Height + labelHeight, Height: topRowHeight, Crosses: p.Line != nil && total > left,
		}
		rest := "VMs outside pools"
		if !c.isWhole() {
			rest = "Everything else"
		}
		drawer := drawer{band: &b, resource: r, of: kind.of, axis: axis, colors: c.colors}
		if end := drawer.row(c.topPools(), 0, fraction(total, axis), 0, plain); fraction(total, axis)-end >= narrowest {
			drawer.add(box{X: end, Width: fraction(total, axis) - end, Class: loose, Name: rest}, rest)
		}
		p.Bands, p.Height = append(p.Bands, b), b.Y+b.Height+bandGap
		description = append(description, b.Label+" "+b.Figure)
	}
	if p.Line != nil {
		p.Line.LabelY, p.Height = p.Height+8, p.Height+12
		p.Line.Crossed = p.Bands[0].Crosses || p.Bands[1].Crosses
		description = append(description, p.Line.Label)
	}
	p.Description = strings.Join(description, ". ")
	return p
}

// drawer fills one band.
type drawer struct {
	band     *band
	resource capacity.Resource
	of       figure
	axis     int64
	colors   map[*capacity.Pool]string
}

// row draws siblings from x on, in the same order in every band, and gives where they end. Figures that were sampled
// a moment apart can add up to more than the parent's, so nothing is drawn past its end.
func (d drawer) row(pools []*capacity.Pool, x, end float64, depth int, class string) float64 {
	least := narrowest
	if depth > 0 {
		least = narrowestInside
	}
	var small int
	var smallWidth float64
	for _, pool := range largestFirst(pools) {
		width := min(fraction(d.of(pool, d.resource), d.axis), end-x)
		if width < least {
			if width > 0 {
				small, smallWidth = small+1, smallWidth+width
			}
			continue
		}
		own := cmp.Or(d.colors[pool], class)
		d.add(box{X: x, Width: width, Depth: depth, Class: own, Name: pool.Name}, placeOf(pool, false).Name)
		if depth+1 < deepest {
			d.row(pool.Children, x, x+width, depth+1, own)
		}
		x += width
	}
	if smallWidth = min(smallWidth, end-x); smallWidth > 0 && (depth == 0 || smallWidth >= least) {
		name := count(small, "small pool")
		d.add(box{X: x, Width: smallWidth, Depth: depth, Class: class, Name: name}, name)
		x += smallWidth
	}
	return x
}

func (d drawer) add(b box, fullName string) {
	b.Y, b.Height = d.band.Y, topRowHeight
	if b.Depth > 0 {
		b.Y, b.Height = d.band.Y+topRowHeight+(b.Depth-1)*rowHeight, rowHeight
	}
	b.Title = fullName + ": " + amount(d.resource, int64(b.Width*float64(d.axis)+0.5))
	d.band.Boxes, d.band.Height = append(d.band.Boxes, b), max(d.band.Height, b.Y+b.Height-d.band.Y)
}
