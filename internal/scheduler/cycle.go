// Package scheduler chooses a parent for a Pool that names none. It turns vCenter's readings and the Pools in
// Kubernetes into targets for the package framework to judge, and keeps the same room from being promised twice.
//
// The words are kube-scheduler's. A Cycle is one round of decisions. It works on a snapshot of the parents and of the
// Pools in them. A choice is assumed, in the AssumeCache, from when it is made until the API server's cache shows it.
//
// Cycle.Decide is the one order of a decision. The controller, kubectl pool plan and kubectl pool explain all call it.
package scheduler

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers"
)

// maxSnapshotAge is how long a cycle may go on without looking at the inventory and the Pools again.
const maxSnapshotAge = time.Second

// Cycle is a round of decisions on one vCenter. It reads only what they need, and each figure once: a later reading
// could give a less important Pool what was denied to one before it.
// It is not safe for concurrent use, but several cycles can share an AssumeCache.
type Cycle struct {
	session   providers.Session
	inventory providers.Inventory
	uuid      string
	cache     *AssumeCache

	// asked has the pools whose room was requested, and readings those of them for which vCenter gave an answer.
	asked    map[providers.ID]bool
	readings map[providers.ID]reading
	loads    map[providers.ID]sample
	// tagsRead is when the tags on each cluster and datastore were last read afresh.
	tagsRead map[providers.ID]time.Time
	policies map[types.NamespacedName]policyRead
	snapshot *snapshot
	// A request that failed is remembered, so that it is not sent again for each waiting Pool.
	roomFailure, loadFailure, tagFailure error
}

// NewCycle asks vCenter nothing yet.
func NewCycle(session providers.Session, cache *AssumeCache) *Cycle {
	return &Cycle{
		session: session, inventory: session.Inventory(), uuid: session.Server().UUID, cache: cache,
		asked: map[providers.ID]bool{}, readings: map[providers.ID]reading{}, loads: map[providers.ID]sample{},
		tagsRead: map[providers.ID]time.Time{}, policies: map[types.NamespacedName]policyRead{},
	}
}

// prepare reads the room of those parents, and brings the snapshot up to date. The snapshot leaves out the Pool that
// is being placed, or it would compete with its own earlier promise.
func (c *Cycle) prepare(ctx context.Context, parents []providers.ID, placing types.UID) error {
	if err := c.session.Health(); err != nil {
		return err
	}
	if c.roomFailure != nil {
		return c.roomFailure
	}
	if c.snapshot == nil || time.Since(c.snapshot.taken) > maxSnapshotAge {
		c.snapshot = nil
		pools, err := c.pools(ctx)
		if err != nil {
			return err
		}
		// A promise under an expandable parent can draw on one of our candidates, so its parent is read too.
		parents = slices.Clone(parents)
		for _, pool := range pools {
			parents = append(parents, promisedParent(pool, c.uuid))
		}
	}
	if c.roomFailure = c.readRoom(ctx, parents); c.roomFailure != nil {
		return c.roomFailure
	}
	c.cache.mu.Lock()
	defer c.cache.mu.Unlock()
	return c.updateSnapshot(ctx, placing)
}

// pools lists all Pools, with the choices that are assumed. They are shared with the cache: never change them.
func (c *Cycle) pools(ctx context.Context) ([]*api.Pool, error) {
	c.cache.mu.Lock()
	defer c.cache.mu.Unlock()
	if c.snapshot != nil {
		return c.snapshot.pools, nil
	}
	return c.cache.list(ctx)
}

// updateSnapshot takes a new snapshot if another cycle has promised room since the last, or if that one leaves out
// the wrong Pool. The caller holds the cache's lock.
func (c *Cycle) updateSnapshot(ctx context.Context, placing types.UID) error {
	version := c.cache.versions[c.uuid]
	if c.snapshot != nil && c.snapshot.version == version && c.snapshot.leavesOutOnly(placing) {
		return nil
	}
	pools, err := c.cache.list(ctx)
	if err != nil {
		return err
	}
	// A Pool that has neither a pool nor a promise is not counted anyway. If the snapshot does not name it as left out,
	// it can serve the next Pool too, which saves counting every Pool again.
	wouldCount := slices.ContainsFunc(pools, func(p *api.Pool) bool {
		return p.UID == placing && (p.Status.Binding != nil || promisedParent(p, c.uuid) != "")
	})
	if !wouldCount {
		placing = ""
	}
	c.snapshot = newSnapshot(c.inventory, c.uuid, c.readings, pools, placing)
	c.snapshot.version = version
	return nil
}
