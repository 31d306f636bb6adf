// Package history picks out of vCenter's events those that concern one pool. It does no I/O.
package history

import (
	"slices"

	"github.com/poolwright/poolwright/providers"
)

// Drift is a change made in vCenter that has just been undone.
type Drift struct {
	Pool, Cluster providers.ID
	// Removed says that the pool was gone. Otherwise it was edited, renamed or moved.
	Removed bool
	// After is the key of the last event that an earlier drift of this pool was put down to.
	After int32
}

// Authors gives the users who made a drift, if the events show any, and the key of their last event.
func Authors(events []providers.Event, drift Drift) (users []string, last int32) {
	found := false
	for _, e := range slices.Backward(events) {
		aboutPool := e.Subject.ID == drift.Pool
		removes := aboutPool && e.Kind == providers.PoolDestroyed || e.Kind == providers.DRSDisabled && e.Subject.ID == drift.Cluster
		switch {
		case e.Key <= drift.After, aboutPool && e.Kind == providers.PoolCreated:
			return users, last
		case drift.Removed && removes:
			if e.Own || e.User == "" {
				return nil, e.Key
			}
			return []string{e.User}, e.Key
		case drift.Removed || !aboutPool:
		case e.Own && found:
			// What came before our previous write was undone by that one.
			return users, last
		case !e.Own:
			found, last = true, max(last, e.Key)
			if e.User != "" && !slices.Contains(users, e.User) {
				users = slices.Insert(users, 0, e.User)
			}
		}
	}
	return users, last
}

// Subject is a Pool's pool, which may have had other ids before.
type Subject struct {
	// IDs are those that it is known to have had.
	IDs []providers.ID
	// Name and ParentName tell its earlier lives from other pools of the cluster.
	Name, ParentName string
	// Alive says that a pool exists. One that does is no earlier life of this one.
	Alive func(providers.ID) bool
}

// Of picks from the events of a pool's cluster those about the pool, its earlier lives, its VMs and DRS.
// A pool that is gone counts as an earlier life if it last had this name, unless it was last seen under another parent.
func Of(events []providers.Event, subject Subject) []providers.Event {
	names, parents := map[providers.ID]string{}, map[providers.ID]string{}
	for _, e := range events {
		switch {
		case e.Kind == providers.VMMoved:
			names[e.From.ID], names[e.To.ID] = e.From.Name, e.To.Name
		case e.Kind == providers.PoolCreated, e.Kind == providers.PoolMoved:
			names[e.Subject.ID], parents[e.Subject.ID] = e.Subject.Name, e.To.Name
		// A rename may be of a pool in any cluster.
		case e.Kind != providers.DRSDisabled && (e.Cluster != "" || names[e.Subject.ID] != ""):
			names[e.Subject.ID] = e.Subject.Name
		}
	}
	isOurs := func(id providers.ID) bool {
		parent, placed := parents[id]
		earlierLife := names[id] == subject.Name && (!placed || parent == subject.ParentName) && !subject.Alive(id)
		return id != "" && (slices.Contains(subject.IDs, id) || earlierLife)
	}
	return slices.DeleteFunc(slices.Clone(events), func(e providers.Event) bool {
		if e.Kind == providers.VMMoved {
			return !isOurs(e.From.ID) && !isOurs(e.To.ID)
		}
		return e.Kind != providers.DRSDisabled && !isOurs(e.Subject.ID)
	})
}
