// Package division shares a PoolSet's reservations and limits among clusters. It is pure: the
// same request gives the same parts, in whatever order its clusters come.
package division

import (
	"cmp"
	"fmt"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/compute"
)

// Request asks for one division.
type Request struct {
	Division api.Division
	By       api.DivideBy
	// Whole has no amount over api.MaxDivided, unless it is Duplicated.
	Whole    api.Share
	Clusters []Cluster
	// AtLeast is the fewest clusters that an Aggregated division uses, if there are that many.
	AtLeast int
}

// Cluster is one that may get a part.
type Cluster struct {
	// Name is unique, and breaks ties.
	Name string
	// Weight counts under DivideByWeights.
	Weight int64
	// Room is what the set could reserve here, what it holds already included.
	Room compute.Amount
	// Current is the part so far, or nil if the cluster is new to the set.
	Current *api.Share
}

// ShortError says that the clusters together have too little room.
type ShortError struct {
	Unit            string
	Asked, Possible int64
}

func (e *ShortError) Error() string {
	return fmt.Sprintf("the set reserves %d %s, and its clusters together have room for %d %[2]s", e.Asked, e.Unit, e.Possible)
}

// Divide gives the parts by cluster name. Under Divided they add up to the whole, amount by
// amount, and no limit is below its reservation. Only Aggregated leaves clusters out.
// It may fail with a *ShortError.
func Divide(r Request) (map[string]api.Share, error) {
	clusters := slices.SortedFunc(slices.Values(r.Clusters), func(a, b Cluster) int { return cmp.Compare(a.Name, b.Name) })
	divide := resource.byRoom
	switch {
	case r.Division != api.DivisionDivided:
		divide = resource.inFull
	case !r.byRoom():
		divide = resource.byWeight
	case r.By == api.DivideByAggregated:
		clusters = fewest(clusters, r.Whole, max(r.AtLeast, 1))
	case slices.ContainsFunc(clusters, isNew):
		// A newcomer would get nothing if only the difference moved.
		for i := range clusters {
			clusters[i].Current = nil
		}
	}
	parts := make([]api.Share, len(clusters))
	for _, res := range resources {
		amounts, err := divide(res, res.of(r.Whole), clusters)
		if err != nil {
			return nil, err
		}
		for i, a := range amounts {
			res.set(&parts[i], a)
		}
	}
	named := make(map[string]api.Share, len(clusters))
	for i, c := range clusters {
		named[c.Name] = parts[i]
	}
	return named, nil
}

// NeedsRoom says whether the clusters' Room can make a difference. Reading it costs a request.
func (r Request) NeedsRoom() bool {
	if !r.byRoom() {
		return false
	}
	used := slices.DeleteFunc(slices.Clone(r.Clusters), isNew)
	wanted := len(r.Clusters)
	if r.By == api.DivideByAggregated {
		wanted = min(wanted, max(r.AtLeast, 1))
	}
	return len(used) < wanted || slices.ContainsFunc(resources, func(res resource) bool {
		reservations, headrooms := res.current(used)
		whole := res.of(r.Whole)
		return sum(reservations) < whole.reservation || sum(headrooms) < whole.headroom()
	})
}

func (r Request) byRoom() bool {
	return r.Division == api.DivisionDivided && (r.By == api.DivideByFreeCapacity || r.By == api.DivideByAggregated)
}

func isNew(c Cluster) bool { return c.Current == nil }

// Without gives what is left of whole once a part is taken out, and false if it has less than that.
func Without(whole, part api.Share) (api.Share, bool) {
	for _, res := range resources {
		left, taken := res.of(whole), res.of(part)
		reservation, headroom := left.reservation-taken.reservation, left.headroom()-taken.headroom()
		if reservation < 0 || left.limited() && headroom < 0 {
			return whole, false
		}
		res.set(&whole, left.part(reservation, headroom))
	}
	return whole, true
}

// fewest keeps the clusters in use, and adds those that cover most of what is still missing.
func fewest(clusters []Cluster, whole api.Share, atLeast int) []Cluster {
	chosen := slices.DeleteFunc(slices.Clone(clusters), isNew)
	rest := slices.DeleteFunc(clusters, func(c Cluster) bool { return !isNew(c) })
	for len(rest) > 0 {
		cpu, memory := resources[0].missing(whole, chosen), resources[1].missing(whole, chosen)
		if cpu+memory == 0 && len(chosen) >= atLeast {
			break
		}
		covers := func(c Cluster) float64 { return fraction(c.Room.CPU, cpu) + fraction(c.Room.Memory, memory) }
		best := slices.MaxFunc(rest, func(a, b Cluster) int { // of equals, the first
			return cmp.Or(cmp.Compare(covers(a), covers(b)), cmp.Compare(a.Room.Memory, b.Room.Memory),
				cmp.Compare(a.Room.CPU, b.Room.CPU))
		})
		chosen, rest = append(chosen, best), slices.DeleteFunc(rest, func(c Cluster) bool { return c.Name == best.Name })
	}
	slices.SortFunc(chosen, func(a, b Cluster) int { return cmp.Compare(a.Name, b.Name) })
	return chosen
}

func fraction(room, missing int64) float64 {
	if room >= missing {
		return 1
	}
	return float64(room) / float64(missing)
}
