package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/poolwright/poolwright/internal/audit"
	"github.com/poolwright/poolwright/internal/capacity"
	"github.com/poolwright/poolwright/internal/plugin/estate"
)

// clusterCard is one cluster's pictures.
type clusterCard struct {
	Name, Path, Hosts string
	// Verdict is empty where no-failover-room did not judge the cluster.
	Verdict, Tone string
	Pictures      []picture
	Legend        []layer

	cluster *capacity.Cluster
	// trees are the cluster's root, or else the pools of it that the report is about.
	trees  []*capacity.Pool
	colors map[*capacity.Pool]string
}

// clusterCards puts first the clusters that cannot withstand the outage, and then the fullest.
func clusterCards(e *estate.Estate, findings []audit.Finding, rules *estate.AuditFlags) (cards []clusterCard) {
	trees, shortOfRoom := map[*capacity.Cluster][]*capacity.Pool{}, map[object]audit.Severity{}
	for _, tree := range e.Trees {
		trees[tree.Cluster] = append(trees[tree.Cluster], tree)
	}
	for _, f := range findings {
		if f.Rule == audit.NoFailoverRoom {
			shortOfRoom[object{f.Server, f.Path}] = f.Severity
		}
	}
	colors := palette{}
	for _, cluster := range e.Clusters() {
		card := clusterCard{
			Name: placeOf(cluster.RootPool, len(e.Servers) > 1).Cluster, Path: cluster.Path, Hosts: hostsOf(cluster),
			cluster: cluster, trees: trees[cluster],
		}
		card.colors = colors.assign(card.topPools())
		for _, pool := range largestFirst(card.topPools()) {
			if class := card.colors[pool]; class != "" {
				card.Legend = append(card.Legend, layer{Name: pool.Name, Class: class})
			}
		}
		if card.isWhole() && audit.JudgesFailover(cluster, rules.HostsDown()) && !slices.Contains(rules.Skipped(), audit.NoFailoverRoom) {
			card.judge(shortOfRoom[objectOf(cluster.RootPool)], rules)
		}
		for _, r := range capacity.Resources {
			card.Pictures = append(card.Pictures, card.picture(r, rules.HostsDown()))
		}
		cards = append(cards, card)
	}
	slices.SortStableFunc(cards, func(a, b clusterCard) int {
		return cmp.Or(shortOfRoom[objectOf(b.cluster.RootPool)].Compare(shortOfRoom[objectOf(a.cluster.RootPool)]),
			cmp.Compare(weightOf(b.cluster.RootPool), weightOf(a.cluster.RootPool)))
	})
	return cards
}

func (c *clusterCard) isWhole() bool { return c.trees[0].IsRoot() }

func hasOutageLine(c clusterCard) bool { return c.Pictures[0].Line != nil }

// topPools are those in the first row of the pictures.
func (c *clusterCard) topPools() []*capacity.Pool {
	if c.isWhole() {
		return c.cluster.RootPool.Children
	}
	return c.trees
}

func (c *clusterCard) judge(severity audit.Severity, rules *estate.AuditFlags) {
	feat := "lose " + count(rules.HostsDown(), "host")
	switch growth := rules.GrowthPercent(); {
	case growth > 0 && rules.HostsDown() > 0:
		feat += fmt.Sprintf(" and grow %g%%", growth)
	case growth > 0:
		feat = fmt.Sprintf("grow %g%%", growth)
	case rules.HostsDown() == 0:
		feat = "carry its load"
	}
	c.Verdict, c.Tone = "Has room to "+feat, good
	if severity != "" {
		c.Verdict, c.Tone = "No room to "+feat, string(severity)
	}
}

func hostsOf(c *capacity.Cluster) string {
	hosts := c.Capacity
	switch {
	case c.Standalone:
		return "standalone host"
	case !c.HostsKnown():
		return "no host that the account can see"
	}
	text := count(hosts.HostCount, "host")
	if out := hosts.HostCount - hosts.UsableHostCount; out > 0 {
		text += fmt.Sprintf(", %d out of use", out)
	}
	switch {
	case !hosts.HA:
		return text + " · HA is off, so a lost host's VMs stay down"
	case !hosts.AdmissionControl:
		return text + " · HA without admission control"
	}
	return text
}

// weightOf is the largest part of its cluster that a pool reserves or uses.
func weightOf(p *capacity.Pool) (weight float64) {
	for _, r := range capacity.Resources {
		weight = max(weight, fraction(max(p.Used(r), reservedIn(p, r)), p.Cluster.Effective(r)))
	}
	return weight
}

func largestFirst(pools []*capacity.Pool) []*capacity.Pool {
	return slices.SortedStableFunc(slices.Values(pools), func(a, b *capacity.Pool) int { return cmp.Compare(weightOf(b), weightOf(a)) })
}

// palette remembers the color of each name, so that a team looks the same in every cluster where that can be had.
type palette map[string]int

const (
	// hues is the number of color classes in the style sheet, c0 and up.
	hues = 8
	// plain is the class of the pools that are left when the hues run out, and loose that of what is in no pool.
	plain, loose = "plain", "loose"
)

// assign gives the largest pools a color class each, if they are large enough to be seen.
func (p palette) assign(pools []*capacity.Pool) map[*capacity.Pool]string {
	pools = slices.DeleteFunc(largestFirst(pools), func(pool *capacity.Pool) bool { return weightOf(pool) < narrowest })
	classes, taken := map[*capacity.Pool]string{}, [hues]bool{}
	for _, pool := range pools[:min(len(pools), hues)] {
		hue, known := p[pool.Name]
		if !known {
			hue, p[pool.Name] = len(p)%hues, len(p)%hues
		}
		for taken[hue] {
			hue = (hue + 1) % hues
		}
		classes[pool], taken[hue] = fmt.Sprint("c", hue), true
	}
	return classes
}
