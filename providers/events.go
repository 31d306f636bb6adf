package providers

import (
	"context"
	"time"
)

// EventKind is what an Event tells of.
type EventKind string

// The kinds of event.
const (
	PoolCreated   EventKind = "created"
	PoolChanged   EventKind = "changed"
	PoolRenamed   EventKind = "renamed"
	PoolMoved     EventKind = "moved"
	PoolDestroyed EventKind = "destroyed"
	VMMoved       EventKind = "vm-moved"
	DRSDisabled   EventKind = "drs-disabled"
)

// Named is an object and the name that it had at the time, with no escapes.
type Named struct {
	ID   ID
	Name string
}

// Event is a line of vCenter's own log.
type Event struct {
	// Key grows with each event of one vCenter.
	Key  int32
	Time time.Time
	Kind EventKind
	// User is as vCenter spells it, such as CORP\ann. It is empty for what vCenter did by itself.
	User string
	// Own says that User is the account of this Session.
	Own bool
	// Subject is the pool or the VM, and for DRSDisabled the cluster.
	Subject Named
	// Cluster is empty for a rename.
	Cluster ID
	// From and To are the pools that Subject left and entered; a create has only To. For a rename they hold the two names.
	From, To Named
	// Detail is vCenter's free text on what was changed, if it gave any.
	Detail string
}

// Events reads vCenter's log, which may lag behind. A Session may offer it. Results are ordered by Key, and
// lack the events of what the account cannot see. An ESXi host fails with NotSupported.
type Events interface {
	// RecentEvents gives the events of every pool and cluster, but not of VMs. It makes one request, so it may miss some of a flood.
	RecentEvents(ctx context.Context, since time.Time) ([]Event, error)
	// ClusterEvents gives the events of one cluster, and every rename. Complete is false if there were too many to fetch.
	ClusterEvents(ctx context.Context, cluster ID, since time.Time) (events []Event, complete bool, err error)
}
