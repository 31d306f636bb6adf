package audit

import (
	"fmt"
	"math"
	"strings"

	"github.com/poolwright/poolwright/internal/capacity"
	"github.com/poolwright/poolwright/internal/text"
)

// NoFailoverRoom is the name of the one rule that judges a cluster's hosts.
const NoFailoverRoom = "no-failover-room"

var noFailoverRoom = Rule{Name: NoFailoverRoom, Title: "No room to lose a host or to grow", check: checkFailoverRoom}

// JudgesFailover says whether no-failover-room applies. Nobody expects a standalone host to survive its own loss.
func JudgesFailover(c *capacity.Cluster, hostsDown int) bool {
	return c.HostsKnown() && (!c.Standalone || hostsDown == 0)
}

func checkFailoverRoom(in Input) (findings []Finding) {
	for _, pool := range in.Pools {
		cluster := pool.Cluster
		if !pool.IsRoot() || !JudgesFailover(cluster, in.HostsDown) {
			continue
		}
		reservations := shortfalls(in, cluster, cluster.Reserved)
		demand := shortfalls(in, cluster, pool.Demand)
		if reservations == "" && demand == "" {
			continue
		}
		f := Finding{
			Severity: Warning, Message: scenario(in, cluster),
			Fix: "Add a host, or move VMs to another cluster. Every guarantee would hold, but VMs would slow down or swap.",
		}
		if reservations != "" {
			f.Severity = Critical
			f.Fix = "Add a host, or lower reservations. Not every guarantee would hold, and some VMs might not restart."
			f.Message += " Reservations come to " + reservations + "."
		}
		if demand != "" {
			f.Message += " Demand comes to " + demand + "."
		}
		findings = append(findings, about(pool, f))
	}
	return findings
}

// shortfalls describes each resource of which too little is left, and is empty if there is none.
func shortfalls(in Input, c *capacity.Cluster, present func(capacity.Resource) int64) string {
	var short []string
	for _, r := range capacity.Resources {
		needed, left := int64(math.Round(float64(present(r))*(1+in.GrowthPercent/100))), c.Left(r, in.HostsDown)
		if needed > 0 && left == 0 {
			short = append(short, r.Format(needed)) // The scenario has said that nothing is left.
		} else if needed > left {
			short = append(short, fmt.Sprintf("%s against %s left", r.Format(needed), r.Format(left)))
		}
	}
	return strings.Join(short, ", and ")
}

func scenario(in Input, c *capacity.Cluster) string {
	usable := c.Capacity.UsableHostCount
	sentence := fmt.Sprintf("It cannot lose %d of its %s", in.HostsDown, text.Count(usable, "usable host"))
	switch {
	case in.HostsDown == 0 && in.GrowthPercent == 0:
		return "It is too small as it is."
	case in.HostsDown == 0:
		return fmt.Sprintf("It cannot grow by %g%%.", in.GrowthPercent)
	case usable == 0:
		sentence = "It has no usable host"
	case in.HostsDown >= usable:
		sentence = "It has only " + text.Count(usable, "usable host") + ", so nothing would be left"
	case in.GrowthPercent > 0:
		sentence += fmt.Sprintf(" after growing by %g%%", in.GrowthPercent)
	}
	return sentence + "."
}
