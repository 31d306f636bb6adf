package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/poolwright/poolwright/internal/audit"
	"github.com/poolwright/poolwright/internal/capacity"
	"github.com/poolwright/poolwright/internal/usage"
)

// trend is the use over time of a cluster, or of one pool.
type trend struct {
	Name   string
	Charts []chart
	Legend []layer
}

// chart is one resource. Its paths are in a box of Steps by chartUnits, and all else is in fractions of the plot.
type chart struct {
	Title, Summary string
	Steps, Units   int
	// Layers are the tallest first. Each is drawn down to the axis, and the next covers its lower part.
	Layers []layer
	Gaps   []span
	// Ceiling is the capacity, or a pool's peak. Outage is nil where no host is taken to fail.
	Ceiling rule
	Outage  *rule
	Dates   []tick
}

type layer struct{ Name, Class, Path string }

type span struct{ X, Width float64 }

// rule is a horizontal line. Y is from the top.
type rule struct {
	Y     float64
	Label string
	// Crossed says that use has been above it.
	Crossed bool
}

type tick struct {
	X             float64
	Label, Anchor string
}

const chartUnits = 300

func newTrend(tree *capacity.Pool, card clusterCard, history *usage.History, hostsDown int) trend {
	t := trend{Name: place{card.Name, placeOf(tree, false).Name}.String()}
	stacked := slices.DeleteFunc(largestFirst(tree.Children), func(child *capacity.Pool) bool {
		return card.colors[child] == "" || history.Summarize(capacity.Memory, history.Of(child, capacity.Memory)).Peak == 0
	})
	for _, pool := range stacked {
		t.Legend = append(t.Legend, layer{Name: pool.Name, Class: card.colors[pool]})
	}
	restShows := false
	for _, r := range capacity.Resources {
		total := history.Of(tree, r)
		stats := history.Summarize(r, total)
		c := chart{
			Title: title(r), Steps: len(total), Units: chartUnits, Summary: "not measured",
			Gaps: gapsOf(total), Dates: datesOf(history.Period),
		}
		if stats.Coverage > 0 {
			c.Summary = fmt.Sprintf("mean %s · peak %s", amount(r, int64(stats.Mean)), amount(r, int64(stats.Peak)))
		}
		top := c.addRules(tree, r, total, stats.Peak, hostsDown)
		sum := make(usage.Series, len(total))
		for _, pool := range stacked {
			for step, value := range history.Of(pool, r) {
				if usage.IsGap(value) {
					value = 0 // Its use then shows as part of the rest, which is drawn from the total.
				}
				sum[step] = min(sum[step]+value, total[step])
			}
			c.Layers = append(c.Layers, layer{Class: card.colors[pool], Path: area(sum, top)})
		}
		c.Layers = append(c.Layers, layer{Class: cmp.Or(card.colors[tree], plain), Path: area(total, top)})
		slices.Reverse(c.Layers)
		restShows = restShows || stats.Mean > 1.01*history.Summarize(r, sum).Mean
		t.Charts = append(t.Charts, c)
	}
	if len(stacked) > 0 && restShows {
		t.Legend = append(t.Legend, layer{Name: "Everything else", Class: plain})
	}
	return t
}

// addRules draws today's capacity for a cluster, and the peak for a pool. It gives the amount at the top of the chart.
func (c *chart) addRules(tree *capacity.Pool, r capacity.Resource, total usage.Series, peak float64, hostsDown int) float64 {
	if !tree.IsRoot() {
		c.Ceiling = rule{Label: amount(r, int64(peak))}
		return max(peak, 1)
	}
	effective := tree.Cluster.Effective(r)
	top := max(float64(effective), peak, 1)
	c.Ceiling = rule{Y: 1 - float64(effective)/top, Label: amount(r, effective)}
	if hostsDown > 0 && audit.JudgesFailover(tree.Cluster, hostsDown) {
		left := tree.Cluster.Left(r, hostsDown)
		c.Outage = &rule{Y: 1 - float64(left)/top, Label: count(hostsDown, "host") + " down", Crossed: peak > float64(left)}
		if c.Outage.Crossed {
			measured := slices.DeleteFunc(slices.Clone(total), usage.IsGap)
			steps := len(measured)
			above := slices.DeleteFunc(measured, func(value float64) bool { return value <= float64(left) })
			c.Outage.Label += ", exceeded " + percent(float64(len(above))/float64(steps)) + " of the time"
		}
	}
	return top
}

// area gives a path under the series, with a break at each gap. Relative moves in whole units keep it short.
func area(series usage.Series, top float64) string {
	var path strings.Builder
	open, y := false, 0
	for step, value := range append(slices.Clone(series), math.NaN()) {
		if usage.IsGap(value) {
			if open {
				fmt.Fprintf(&path, "H%dV%dz", step, chartUnits)
			}
			open = false
			continue
		}
		next := chartUnits - int(math.Round(value/top*chartUnits))
		if open {
			fmt.Fprintf(&path, " 1 %d", next-y)
		} else {
			fmt.Fprintf(&path, "M%d %dV%dl.5 0", step, chartUnits, next)
		}
		open, y = true, next
	}
	return path.String()
}

func gapsOf(series usage.Series) (gaps []span) {
	width := 1 / float64(len(series))
	for step, value := range series {
		switch {
		case !usage.IsGap(value):
		case step > 0 && usage.IsGap(series[step-1]):
			gaps[len(gaps)-1].Width += width
		case step == len(series)-1: // The newest sample is nearly always still to come.
		default:
			gaps = append(gaps, span{float64(step) * width, width})
		}
	}
	return gaps
}

func datesOf(p usage.Period) (ticks []tick) {
	length, layout := p.End.Sub(p.Start), "2 Jan"
	if length < 3*24*time.Hour {
		layout = "15:04"
	} else if length > 300*24*time.Hour {
		layout = "Jan 2006"
	}
	anchors := []string{"start", "middle", "middle", "end"}
	for i, anchor := range anchors {
		x := float64(i) / float64(len(anchors)-1)
		at := p.Start.Add(time.Duration(x * float64(length))).Round(time.Minute)
		ticks = append(ticks, tick{X: x, Label: at.Format(layout), Anchor: anchor})
	}
	return ticks
}
