package capacity

import (
	"cmp"
	"slices"
)

// Effective is what the cluster's usable hosts can give to VMs.
func (c *Cluster) Effective(r Resource) int64 {
	return cmp.Or(pick(r, c.Capacity.EffectiveCPUMHz, c.Capacity.EffectiveMemoryMB), c.RootPool.Allocation(r).Reservation)
}

// Largest is the most that the cluster could give with every host back in use. With a host out it errs high.
func (c *Cluster) Largest(r Resource) int64 {
	if c.Capacity.UsableHostCount < c.Capacity.HostCount {
		return pick(r, c.Capacity.TotalCPUMHz, c.Capacity.TotalMemoryMB)
	}
	return c.Effective(r)
}

// Reserved is what all pools and running VMs reserve. HA's reserve is the room for a lost host itself, so it is not counted.
func (c *Cluster) Reserved(r Resource) int64 {
	if reserved := c.Capacity.Reserved; reserved != nil {
		return pick(r, reserved.CPUMHz, reserved.MemoryMB)
	}
	return max(c.RootPool.Room(r).Reserved, c.RootPool.Reserved(r))
}

// HostsKnown says that the cluster's own figures were read, without which Left means nothing.
func (c *Cluster) HostsKnown() bool { return c.Capacity.HostCount > 0 }

// HostsHidden says that the account cannot read every host, so that Left takes them to be of one size.
func (c *Cluster) HostsHidden() bool { return len(c.Capacity.Hosts) < c.Capacity.HostCount }

// Left is what the cluster could still give after losing that many of its largest usable hosts.
// It ignores affinity rules, and that a VM must fit on one host.
func (c *Cluster) Left(r Resource, hostsDown int) int64 {
	sizes := c.usableHostSizes(r)
	slices.Sort(sizes)
	var all, remaining int64
	for i, size := range sizes {
		all += size
		if i < len(sizes)-hostsDown {
			remaining += size
		}
	}
	if all == 0 {
		return 0
	}
	return c.Effective(r) * remaining / all
}

func (c *Cluster) usableHostSizes(r Resource) (sizes []int64) {
	if c.HostsHidden() {
		return slices.Repeat([]int64{1}, c.Capacity.UsableHostCount)
	}
	for _, host := range c.Capacity.Hosts {
		if host.Usable {
			sizes = append(sizes, pick(r, host.CPUMHz, host.MemoryMB))
		}
	}
	return sizes
}
