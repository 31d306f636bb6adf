package capacity

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/poolwright/poolwright/providers"
)

// Inversion is a pool whose VMs get less in the worst case than those of a sibling with fewer shares.
type Inversion struct {
	Resource      Resource
	Higher, Lower *Pool
}

// Cause is what turns the shares around.
type Cause int

// The causes.
const (
	// Diluted shares are spread over more VMs than the sibling's.
	Diluted Cause = iota
	// Limited means that a limit in or below the higher pool holds its VMs back.
	Limited
	// OutReserved means that the lower pool is reserved more than its shares would give it.
	OutReserved
)

// noticeablyLess keeps a difference of a few percent from counting as an inversion.
const noticeablyLess = 0.95

// Inversions names, for each of the pool's children that has any, the sibling with fewer shares whose VMs get the most.
// Where VMs are hidden anywhere in the cluster, those that are seen face more competition than this counts.
func (p *Pool) Inversions() []Inversion {
	var found []Inversion
	for _, r := range Resources {
		siblings := slices.DeleteFunc(slices.Clone(p.Children), func(child *Pool) bool {
			return child.sums[r].wanted == 0 || child.Partial
		})
		slices.SortStableFunc(siblings, func(a, b *Pool) int { return cmp.Compare(r.Shares(a.Settings), r.Shares(b.Settings)) })
		var best *Pool // among those with fewer shares than the pool at hand
		next := 0
		for _, higher := range siblings {
			for ; r.Shares(siblings[next].Settings) < r.Shares(higher.Settings); next++ {
				if best == nil || siblings[next].Satisfaction(r) > best.Satisfaction(r) {
					best = siblings[next]
				}
			}
			if best != nil && higher.Satisfaction(r) < noticeablyLess*best.Satisfaction(r) {
				found = append(found, Inversion{Resource: r, Higher: higher, Lower: best})
			}
		}
	}
	return found
}

// Cause says what to change.
func (i Inversion) Cause() Cause {
	r, higher, lower := i.Resource, i.Higher.sums[i.Resource], i.Lower.sums[i.Resource]
	const rounding = 0.5
	switch {
	case higher.entitled >= higher.ceiling-rounding:
		return Limited
	case i.Higher.Weight(r)/higher.wanted >= i.Lower.Weight(r)/lower.wanted:
		return OutReserved
	}
	return Diluted
}

// String gives the numbers, as the rest of a sentence about the higher pool.
func (i Inversion) String() string {
	r := i.Resource
	return fmt.Sprintf("has more %s shares (%s) than its sibling %s (%s), "+
		"yet under contention its VMs get %.0f%% of their %s, against %.0f%%",
		r, sharesOf(i.Higher, r), i.Lower.Name, sharesOf(i.Lower, r), 100*i.Higher.Satisfaction(r), r, 100*i.Lower.Satisfaction(r))
}

// Cure says what to do, in a sentence.
func (i Inversion) Cure() string {
	switch cause := i.Cause(); {
	case cause == Limited:
		return "Raise or remove the limit in or below the pool, which holds its VMs back whatever its shares."
	case cause == OutReserved:
		return "Reserve more for the pool, or less for its sibling, whose reservation outweighs the shares."
	case i.Higher.Scaled || i.Higher.Cluster.Standalone:
		return "Raise the pool's shares."
	case i.Higher.Parent.IsRoot():
		return "Switch on scalable shares in the cluster's DRS settings, or raise the pool's shares."
	}
	return "Set scaleDescendantsShares on the parent, or raise the pool's shares."
}

func sharesOf(p *Pool, r Resource) string {
	if a := p.Allocation(r); a.Level != providers.SharesCustom {
		return string(a.Level)
	}
	return fmt.Sprint(r.Shares(p.Settings))
}
