package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/poolwright/poolwright/internal/audit"
	"github.com/poolwright/poolwright/internal/capacity"
	"github.com/poolwright/poolwright/internal/plugin/estate"
	"github.com/poolwright/poolwright/internal/usage"
)

// page is all that the template shows, with every figure worked out and worded.
type page struct {
	Headline string
	// Tone is the worst severity, or "good".
	Tone    string
	Made    string
	Servers []estate.Server
	// Period is empty without history.
	Period, Samples string
	Tiles           []tile

	Groups   []group
	Advice   []usage.Advice
	Freed    string
	Caveat   string
	Clusters folded[clusterCard]
	Trends   folded[trend]
	Teams    teamTable
	Pools    poolTable

	LeftOut []string
	// Outage words what the clusters must withstand, as in "1 host down".
	Outage string
	// HasOutageLine says that some cluster's picture shows that.
	HasOutageLine bool
}

// folded is a list of which only the start is shown at first.
type folded[T any] struct{ First, More []T }

func fold[T any](all []T, shown int) folded[T] {
	if len(all) <= shown+1 { // Folding away a single item saves nothing.
		return folded[T]{First: all}
	}
	return folded[T]{all[:shown], all[shown:]}
}

// tile is one figure at the top of the page.
type tile struct {
	Label, Figure, Detail string
	Tone                  string
}

const (
	good = "good"
	// clustersShown is how many get their pictures before the rest are folded away.
	clustersShown = 4
	dateLayout    = "2 Jan 2006"
)

func newPage(e *estate.Estate, rules *estate.AuditFlags, use *estate.UsageFlags, now time.Time) *page {
	findings, table := e.Audit(rules), e.Usage(use.By())
	p := &page{
		Made: now.UTC().Format(dateLayout + ", 15:04 UTC"), Servers: e.Servers, Outage: count(rules.HostsDown(), "host") + " down",
		Groups: groupsOf(findings, e), Teams: newTeamTable(table, use),
	}
	p.Headline, p.Tone = headline(findings)
	history := &e.History
	if table.Total.Coverage() > 0 {
		p.Period, p.Samples = periodOf(history.Period), lengthOf(history.Step)
	}
	p.Pools = newPoolTable(e, findings, p.Period != "")
	if p.Period != "" && use.Since() >= usage.LeastHistory {
		p.addAdvice(e.Trees, e.Advise())
	}

	cards := clusterCards(e, findings, rules)
	p.Clusters, p.HasOutageLine = fold(cards, clustersShown), slices.ContainsFunc(cards, hasOutageLine)
	p.addTiles(e, cards, table, rules)

	p.LeftOut = slices.Clone(e.LeftOut)
	if skipped := rules.Skipped(); len(skipped) > 0 {
		p.LeftOut = append(p.LeftOut, "Skipped "+strings.Join(skipped, ", ")+", as the report's author asked.")
	}
	if p.Period != "" {
		p.addTrends(cards, history, rules.HostsDown())
	}
	return p
}

// addTrends charts each tree that has any history, and says what is missing.
func (p *page) addTrends(cards []clusterCard, history *usage.History, hostsDown int) {
	var trends []trend
	var unmeasured []string
	least := 1.0
	for _, card := range cards {
		for _, tree := range card.trees {
			t := newTrend(tree, card, history, hostsDown)
			if coverage := history.Summarize(capacity.CPU, history.Of(tree, capacity.CPU)).Coverage; coverage > 0 {
				trends, least = append(trends, t), min(least, coverage)
			} else {
				unmeasured = append(unmeasured, t.Name)
			}
		}
	}
	p.Trends = fold(trends, clustersShown)
	if len(unmeasured) > 0 {
		p.LeftOut = append(p.LeftOut, "The past use of "+strings.Join(unmeasured, ", ")+", of which vCenter has no history.")
	}
	// The newest sample is nearly always missing, which is not worth a mention.
	if (1-least)*float64(history.Steps()) > 1.5 {
		p.LeftOut = append(p.LeftOut, "Up to "+percent(1-least)+" of the period, for which vCenter has no samples. "+
			"That time is neither counted as zero nor priced.")
	}
}

func headline(findings []audit.Finding) (text, tone string) {
	n := map[audit.Severity]int{}
	for _, f := range findings {
		n[f.Severity]++
	}
	needs := func(n int) string {
		if n == 1 {
			return " needs"
		}
		return " need"
	}
	switch critical, warnings := n[audit.Critical], n[audit.Warning]; {
	case critical > 0 && warnings > 0:
		return count(critical, "problem") + needs(critical) + " attention now, and " + grouped(fmt.Sprint(warnings)) + " more soon",
			string(audit.Critical)
	case critical > 0:
		return count(critical, "problem") + needs(critical) + " attention now", string(audit.Critical)
	case warnings > 0:
		return count(warnings, "problem") + needs(warnings) + " attention soon", string(audit.Warning)
	case len(findings) > 0:
		return "Nothing is urgent, and " + count(len(findings), "thing") + " could be tidied", good
	}
	return "No problems were found", good
}

func (p *page) addAdvice(trees []*capacity.Pool, advice []usage.Advice) {
	var freed []string
	for _, r := range capacity.Resources {
		if sum := usage.Freed(trees, advice, r); sum > 0 {
			freed = append(freed, amount(r, sum))
		}
	}
	p.Advice, p.Freed, p.Caveat = advice, strings.Join(freed, " and "), usage.Caveat
}

func (p *page) addTiles(e *estate.Estate, cards []clusterCard, table usage.Table, rules *estate.AuditFlags) {
	var judged, safe int
	for _, card := range cards {
		if card.Verdict != "" {
			judged++
		}
		if card.Tone == good {
			safe++
		}
	}
	if judged > 0 {
		t := tile{Label: "Clusters with room", Figure: fmt.Sprintf("%d of %d", safe, judged), Detail: "with " + p.Outage, Tone: good}
		if growth := rules.GrowthPercent(); growth > 0 {
			t.Detail += fmt.Sprintf(" and %g%% growth", growth)
		}
		if safe < judged {
			t.Tone = cards[0].Tone
		}
		p.Tiles = append(p.Tiles, t)
	}
	for _, r := range capacity.Resources {
		var all, used, reserved int64
		for _, cluster := range e.Clusters() {
			all += cluster.Effective(r)
		}
		for _, tree := range e.Trees {
			used, reserved = used+tree.Used(r), reserved+reservedIn(tree, r)
		}
		p.Tiles = append(p.Tiles, tile{
			Label: title(r) + " in use now", Figure: percent(fraction(used, all)),
			Detail: fmt.Sprintf("of %s; %s is reserved", amount(r, all), percent(fraction(reserved, all))),
		})
	}
	var running int
	for _, tree := range e.Trees {
		running += tree.RunningVMs
	}
	p.Tiles = append(p.Tiles, tile{
		Label: "Running VMs", Figure: grouped(fmt.Sprint(running)),
		Detail: fmt.Sprintf("of %s, in %s", grouped(fmt.Sprint(table.Total.VMs)), count(len(p.Pools.Rows), "pool")),
	})
}

// reservedIn takes vCenter's own sum for a whole cluster, which is the one that the audit judges.
func reservedIn(p *capacity.Pool, r capacity.Resource) int64 {
	if p.IsRoot() {
		return p.Cluster.Reserved(r)
	}
	return max(p.Reserved(r), p.Room(r).Reserved)
}
