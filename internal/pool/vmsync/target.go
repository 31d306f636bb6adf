package vmsync

import (
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/pool/converge"
	"github.com/poolwright/poolwright/internal/pool/owner"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

// Target is the Pool's pool, as the loop left it.
type Target struct {
	// Pool is empty while none is owned or observed. Cluster is then the parent's, if that is known.
	Pool, Cluster providers.ID
	// Closed is why no VM may be moved in. It completes "it stays, as ...".
	Closed string
	// Mark and Parent are the pool's, when it was found open. If either changes, it is open no longer.
	Mark   string
	Parent providers.ID
	// Destroyed says that the loop has destroyed a pool, which displaced nothing.
	Destroyed bool
}

const paused = "writes to vCenter are paused"

// TargetOf reads the outcome of a loop. It says false if that never got as far as vCenter's pools.
func TargetOf(loop *converge.Loop) (Target, bool) {
	if !loop.Planned || loop.Session == nil {
		return Target{}, false
	}
	t := Target{Destroyed: slices.ContainsFunc(loop.Writes, func(w converge.Write) bool { return w.Action == plan.Destroy })}
	pool, live, parent := loop.Pool, loop.Plan.Live, loop.Input.Parent
	if live == nil && keepsPoolThoughRefused(loop) {
		own := loop.Input.Seen.Recorded
		t.Pool, t.Cluster, t.Closed = own.ID, own.Cluster, "this Pool's manifest is refused"
		return t, true
	}
	if live == nil {
		t.Closed = "the pool does not exist yet"
		if loop.Plan.Gone {
			t.Cluster = parent.Cluster.ID
		}
		return t, pool.DeletionTimestamp == nil
	}
	t.Pool, t.Cluster, t.Mark, t.Parent = live.ID, live.Cluster, live.Owner, live.Parent
	owned := pool.Status.Binding != nil && (live.Owner == owner.Of(loop.Input.Instance, pool) || loop.Plan.Unmarked != "")
	switch {
	case pool.Spec.ManagementPolicy == api.ManagementPolicyObserve:
		t.Closed = "spec.managementPolicy is Observe"
	case pool.DeletionTimestamp != nil:
		t.Closed = "this Pool is being deleted"
	case pool.LeavingSet():
		t.Closed = "this Pool is leaving its set"
	case loop.Plan.Paused != "":
		t.Closed = paused
	case !owned, loop.Input.Forbidden != nil:
		t.Closed = "the pool is not yet this Pool's"
	case parent.Problem == nil && parent.Cluster.ID != live.Cluster:
		t.Closed = "the pool is to be replaced"
	case parent.Problem == nil && parent.ID != live.Parent:
		// What lies above the pool decides what it may take.
		t.Closed = "the pool is not yet under its parent"
	}
	return t, true
}

// keepsPoolThoughRefused says that the planner stopped at the manifest, while the pool is still marked as the Pool's and within
// its grant. That can last for weeks, and a record that stood still meanwhile would miss new VMs and fetch back those that left.
func keepsPoolThoughRefused(loop *converge.Loop) bool {
	in, status := &loop.Input, &loop.Pool.Status
	own := in.Seen.Recorded
	if own == nil || own.Hidden || in.Unavailable != nil || loop.Pool.DeletionTimestamp != nil {
		return false
	}
	recorded := status.Binding != nil && status.ID == string(own.ID) && status.VCenterUUID == in.Server.UUID
	return recorded && own.Kind == providers.KindPool && own.Owner == owner.Of(in.Instance, loop.Pool)
}

// closed is Target.Closed as of now. A batch takes time, in which anyone may pause, take or move the pool.
func (s *Sync) closed() string {
	if s.target.Closed != "" {
		return s.target.Closed
	}
	line := access.Lineage(s.tree, s.target.Pool)
	cluster, _ := s.tree.Cluster(s.target.Cluster)
	switch {
	case len(line) == 0 || !cluster.DRS:
		return "the pool is being removed"
	case slices.ContainsFunc(line, func(pool providers.Pool) bool { return pool.Paused }):
		return paused
	case cluster.Unreadable != "", slices.ContainsFunc(line, func(pool providers.Pool) bool { return pool.Unreadable != "" }):
		return "the pool, or what is above it, cannot be read at the moment"
	case line[0].Owner != s.target.Mark || line[0].Parent != s.target.Parent:
		return "the pool has just been changed in vCenter"
	}
	return ""
}
