package framework

import (
	"strconv"
	"time"

	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/providers"
)

// Target is a candidate parent, or a place that only holds Pools which the candidates care about.
type Target struct {
	// Name is unique and DNS-style. It breaks ties, and is the Node's name to an extender.
	Name string
	// ID is the pool that would be the parent, and Path is its path, or its cluster's for a root pool.
	ID      providers.ID
	Path    string
	Cluster providers.ID
	Labels  TargetLabels

	// Hidden targets are no candidates, and appear in no result.
	Hidden bool
	// Excluded says why this is no candidate. Unfit says why a candidate cannot take this Pool
	// for now; unlike an excluded one, it still counts as a domain to spread over.
	Excluded, Unfit Rejection

	Room Budgets
	// Assumed is the part of the promises in Room that is for pools not yet made here.
	Assumed compute.Amount
	// Releasing is what pools directly here have agreed to lend, and still reserve.
	Releasing compute.Amount
	// Load is nil if it was not read.
	Load *Load
	// Pools are those at or below the target, assumed ones included.
	Pools []*Pool
}

// Load is a sample of a cluster's use and storage.
type Load struct {
	Capacity, Used compute.Amount
	Age            time.Duration
	Datastores     []Datastore
}

// Datastore is storage that a target reaches.
type Datastore struct {
	// Classes are the names by which a Pool can ask for it, in any letter case.
	Classes                  []string
	CapacityBytes, FreeBytes int64
}

// Rejection is a filter's name, and a reason that reads after a count of targets.
type Rejection struct {
	Filter string `json:"filter,omitempty"`
	Reason string `json:"reason,omitempty"`
}

func (r Rejection) isSet() bool { return r != Rejection{} }

// uncounted is how much a target has of an extended resource whose label is not a number.
const uncounted = 1_000_000_000

// ExtendedCapacity is how much of an extended resource the target's label of that name offers.
func (t *Target) ExtendedCapacity(name string) int64 {
	value, ok := t.Labels.Value(name)
	if !ok {
		return 0
	}
	count, err := strconv.ParseInt(value, 10, 64)
	if err != nil {
		return uncounted
	}
	return min(count, uncounted)
}

// ExtendedUsed is how much of an extended resource the Pools in t's cluster have asked for.
// Hardware belongs to a cluster, so all the targets in one share it.
func ExtendedUsed(targets []*Target, t *Target, name string) int64 {
	var used int64
	for _, other := range targets {
		if other.Cluster == t.Cluster {
			for _, p := range other.Pools {
				used += p.Extended[name]
			}
		}
	}
	return used
}

// Assume counts a Pool as placed here, though vCenter does not show it yet.
func (t *Target) Assume(p *Pool) {
	placed := *p
	placed.Parent = t.ID
	t.Pools = append(t.Pools, &placed)
	t.Room.Promise(p.Request)
	t.Assumed = t.Assumed.Plus(p.Request)
}
