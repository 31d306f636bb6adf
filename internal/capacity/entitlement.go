package capacity

import (
	"math"

	"github.com/poolwright/poolwright/providers"
)

// sums are a pool's figures for one resource. They include all that is below it.
type sums struct {
	// size is what its running VMs are configured with, and vmShares the sum of their shares.
	size, vmShares float64
	// wanted is their size, less what their own limits forbid.
	wanted float64
	// floor and ceiling bound what the pool can get, whatever its shares.
	floor, ceiling float64
	entitled       float64
	// contents is what its running VMs and its children reserve, and stopped what its stopped VMs would add.
	contents, stopped int64
}

// Size is what the running VMs in and below the pool are configured with.
func (p *Pool) Size(r Resource) int64 { return int64(p.sums[r].size) }

// Entitlement is what the pool gets in the worst case: when every running VM of the cluster asks for its whole size.
func (p *Pool) Entitlement(r Resource) int64 { return int64(math.Round(p.sums[r].entitled)) }

// Satisfaction is the part of what its VMs ask for that they then get, from 0 to 1. It compares VMs of any size fairly.
func (p *Pool) Satisfaction(r Resource) float64 {
	if p.sums[r].wanted == 0 {
		return 1
	}
	return p.sums[r].entitled / p.sums[r].wanted
}

// Reserved is what the pool takes from its parent: its reservation, or more if it has expanded for its contents.
// For a root pool it is what its contents reserve. VMs' memory overhead is not counted.
func (p *Pool) Reserved(r Resource) int64 {
	if p.IsRoot() {
		return p.sums[r].contents
	}
	return max(p.Allocation(r).Reservation, p.sums[r].contents)
}

// ReservedWith is what Reserved would be if some pools, in or below this one, had other reservations.
func (p *Pool) ReservedWith(r Resource, reservations map[*Pool]int64) int64 {
	contents := p.sums[r].contents
	for _, child := range p.Children {
		contents += child.ReservedWith(r, reservations) - child.Reserved(r)
	}
	if p.IsRoot() {
		return contents
	}
	if changed, ok := reservations[p]; ok {
		return max(changed, contents)
	}
	return max(p.Allocation(r).Reservation, contents)
}

// LeastReservation is what the pool's contents reserve, with its stopped VMs, which must be able to start again.
func (p *Pool) LeastReservation(r Resource) int64 {
	return max(p.Room(r).Reserved, p.sums[r].contents) + p.sums[r].stopped
}

// Weight is the number of shares with which the pool competes. Scaling multiplies its own by those of its VMs,
// and at the level normal it then weighs just what those VMs would.
func (p *Pool) Weight(r Resource) float64 {
	shares := float64(r.Shares(p.Settings))
	if p.Scaled {
		return shares * p.sums[r].vmShares / float64(r.normalPoolShares())
	}
	return shares
}

// VMAllocation gives the resource's part of a VM's settings.
func (r Resource) VMAllocation(vm providers.VMSize) providers.Allocation {
	return pick(r, vm.CPU, vm.Memory)
}

func (c *Cluster) sizeOf(vm providers.VMSize, r Resource) float64 {
	coreMHz, known := c.coreMHz[vm.Host]
	if !known {
		coreMHz = c.Capacity.CoreMHz
	}
	return float64(pick(r, vm.VCPUs*coreMHz, vm.MemoryMB))
}

func (c *Cluster) claimOf(vm providers.VMSize, r Resource) Claim {
	a := r.VMAllocation(vm)
	ceiling := capped(c.sizeOf(vm, r), a.Limit)
	return Claim{Weight: float64(a.Shares), Floor: min(float64(a.Reservation), ceiling), Ceiling: ceiling}
}

func capped(amount float64, limit int64) float64 {
	if limit == providers.Unlimited {
		return amount
	}
	return min(amount, float64(limit))
}

// sum works from the leaves up.
func (p *Pool) sum(r Resource) {
	var s sums
	for _, vm := range p.Competitors() {
		claim := p.Cluster.claimOf(vm, r)
		s.size, s.vmShares, s.wanted = s.size+p.Cluster.sizeOf(vm, r), s.vmShares+claim.Weight, s.wanted+claim.Ceiling
		s.floor, s.ceiling = s.floor+claim.Floor, s.ceiling+claim.Ceiling
	}
	for _, vm := range p.VMs {
		if vm.Running {
			s.contents += r.VMAllocation(vm).Reservation
		} else {
			s.stopped += r.VMAllocation(vm).Reservation
		}
	}
	for _, child := range p.Children {
		child.sum(r)
		below := child.sums[r]
		s.size, s.vmShares, s.wanted = s.size+below.size, s.vmShares+below.vmShares, s.wanted+below.wanted
		s.floor, s.ceiling = s.floor+below.floor, s.ceiling+below.ceiling
		s.contents += child.Reserved(r)
		// A child's stopped VMs need room here only for what the child's own reservation would not cover.
		s.stopped += max(0, below.contents+below.stopped-child.Reserved(r))
	}
	if !p.IsRoot() {
		s.ceiling = capped(s.ceiling, p.Allocation(r).Limit)
		// A reservation that the VMs could not use is lent to others, so the ceiling wins.
		s.floor = min(max(s.floor, float64(p.Allocation(r).Reservation)), s.ceiling)
	}
	p.sums[r] = s
}

// entitle works from the root down.
func (p *Pool) entitle(r Resource, amount float64) {
	p.sums[r].entitled = amount
	if len(p.Children) == 0 {
		return
	}
	var claims []Claim
	for _, child := range p.Children {
		claims = append(claims, Claim{Weight: child.Weight(r), Floor: child.sums[r].floor, Ceiling: child.sums[r].ceiling})
	}
	for _, vm := range p.Competitors() {
		claims = append(claims, p.Cluster.claimOf(vm, r))
	}
	parts := Divide(amount, claims)
	for i, child := range p.Children {
		child.entitle(r, parts[i])
	}
}
