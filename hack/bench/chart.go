package bench

import (
	"fmt"
	"strings"
)

// The chart's layout, in pixels.
const (
	chartWidth, chartTop   = 900, 84
	labelWidth, panelWidth = 80, 410
	barsWidth, barHeight   = 340, 16
	barPitch, groupGap     = 19, 16
	legendPitch            = 130
)

// toolColours can be told apart with the common kinds of colour blindness.
var toolColours = map[Tool]string{
	Poolwright: "#0072b2", Floor: "#999999", WatchedFloor: "#cccccc", Tofu: "#f2d08a", TofuDefault: "#e69f00",
}

// Chart draws the time and the requests of each tool in the headline setting, as SVG.
func (r *Report) Chart() string {
	setting := r.headline()
	var groups [][]Result
	for _, phase := range []Phase{Create, Update, Drift, Delete} {
		var group []Result
		for _, tool := range Tools {
			if result, found := r.find(setting.with(tool), phase); found {
				group = append(group, result)
			}
		}
		if len(group) > 0 {
			groups = append(groups, group)
		}
	}

	var body strings.Builder
	fmt.Fprintf(&body,
		`<text x="12" y="24" font-size="16" font-weight="bold">%s of simulated vCenter latency (shorter is better)</text>`+"\n",
		setting.describe())
	y := chartTop
	for i, group := range groups {
		fmt.Fprintf(&body, `<text x="12" y="%d">%s</text>`+"\n", y+len(group)*barPitch/2+3, group[0].Phase)
		y += len(group)*barPitch + groupGap
		if i == 0 {
			drawLegend(&body, group)
		}
	}
	drawPanel(&body, labelWidth, "Seconds", groups, func(r Result) float64 { return r.Seconds })
	drawPanel(&body, labelWidth+panelWidth, "vCenter requests a pool, watch replies included", groups, func(r Result) float64 {
		return float64(total(r.Requests)+r.WatchReplies) / float64(r.Pools)
	})
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" width="%[1]d" `+
		`font-family="sans-serif" font-size="13" fill="#222">
<rect width="100%%" height="100%%" fill="#fff"/>
%[3]s</svg>
`, chartWidth, y, body.String())
}

func drawLegend(svg *strings.Builder, results []Result) {
	for i, result := range results {
		fmt.Fprintf(svg, `<rect x="%d" y="38" width="12" height="12" fill="%s"/><text x="%d" y="49">%s</text>`+"\n",
			labelWidth+i*legendPitch, toolColours[result.Tool], labelWidth+i*legendPitch+18, toolNames[result.Tool])
	}
}

func drawPanel(svg *strings.Builder, x int, title string, groups [][]Result, value func(Result) float64) {
	fmt.Fprintf(svg, `<text x="%d" y="%d" font-weight="bold">%s</text>`+"\n", x, chartTop-10, title)
	var longest float64
	for _, group := range groups {
		for _, result := range group {
			longest = max(longest, value(result))
		}
	}
	y := chartTop
	for _, group := range groups {
		for _, result := range group {
			width := int(barsWidth * value(result) / longest)
			fmt.Fprintf(svg, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/><text x="%d" y="%d">%s</text>`+"\n",
				x, y, width, barHeight, toolColours[result.Tool], x+width+5, y+barHeight-3, number(value(result)))
			y += barPitch
		}
		y += groupGap
	}
}
