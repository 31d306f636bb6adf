package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/poolwright/poolwright/internal/capacity"
	"github.com/poolwright/poolwright/internal/usage"
)

func title(r capacity.Resource) string { return strings.ToUpper(r.String()[:1]) + r.String()[1:] }

func amount(r capacity.Resource, n int64) string {
	number, unit, _ := strings.Cut(r.Format(n), " ")
	return grouped(number) + "\u00a0" + unit
}

func periodOf(p usage.Period) string {
	layout := dateLayout
	if p.End.Sub(p.Start) < 3*24*time.Hour {
		layout = "2 Jan 15:04"
	}
	return p.Start.Format(layout) + " to " + p.End.Format(layout)
}

func lengthOf(step time.Duration) string {
	switch {
	case step%(24*time.Hour) == 0:
		return count(int(step.Hours()/24), "day")
	case step%time.Hour == 0:
		return count(int(step.Hours()), "hour")
	}
	return count(int(step.Minutes()), "minute")
}

// object identifies what a finding is about.
type object struct{ server, path string }

func objectOf(p *capacity.Pool) object { return object{p.Cluster.Server, p.Path} }

// place names a pool for people: its cluster, and its path below the root.
type place struct{ Cluster, Name string }

func placeOf(p *capacity.Pool, withServer bool) place {
	var names []string
	for above := p; !above.IsRoot(); above = above.Parent {
		names = append(names, above.Name)
	}
	slices.Reverse(names)
	at := place{Cluster: p.Cluster.Name, Name: strings.Join(names, " / ")}
	if withServer {
		at.Cluster += " on " + strings.TrimSuffix(p.Cluster.Server, ":443")
	}
	return at
}

func (p place) String() string {
	if p.Name == "" || p.Cluster == "" {
		return cmp.Or(p.Name, p.Cluster)
	}
	return p.Name + " in " + p.Cluster
}

// count gives "1 pool" or "2,000 pools".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return grouped(strconv.Itoa(n)) + " " + noun
}

// grouped puts commas between the thousands of a number that is not negative.
func grouped(number string) string {
	whole, _, _ := strings.Cut(number, ".")
	for i := len(whole) - 3; i > 0; i -= 3 {
		number = number[:i] + "," + number[i:]
	}
	return number
}

// percent never rounds to 0% or 100% what is not.
func percent(fraction float64) string {
	const tolerance = 1e-9
	switch {
	case fraction > tolerance && fraction < 0.01:
		return "<1%"
	case fraction > 0.99 && fraction < 1-tolerance:
		return "99%"
	}
	return fmt.Sprintf("%.0f%%", 100*fraction)
}

func fraction[N int64 | float64](part, whole N) float64 {
	if whole <= 0 {
		return 0
	}
	return float64(part) / float64(whole)
}
