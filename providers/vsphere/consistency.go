package vsphere

import (
	"time"

	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers"
)

// The inventory must show our own writes at once, but the watch reports them later. So a pool is shown as the watch last
// reported it, with a patch on top for each call since. A patch is retired when the watch reports the same (its echo),
// when it reports someone else's later edit, or after echoPatience. A round is one long poll with all of its pages.

// tick orders events within one session. It counts up, and is no time.
type tick uint64

// node is all that is known of one pool.
type node struct {
	watched state
	patches []patch
	// latest is what patched gave after the last patch, unless something else has changed since. It spares each of
	// thousands of moves out of one pool from applying all those before it again.
	latest   *state
	reported reportTimes
	// touched is when the watch or a patch last changed it.
	touched tick
	// born is when we created it, if we did.
	born time.Time
	// shown is nil while the pool does not exist.
	shown *providers.Pool
}

func (n *node) patched() state {
	if n.latest != nil {
		return *n.latest
	}
	s := n.watched
	for _, p := range n.patches {
		p.apply(&s)
	}
	return s
}

// calls keeps track of our own calls, until the watch has caught up with them.
type calls struct {
	now tick
	// settled is the start of the last whole round.
	settled  tick
	inFlight int
	patched  map[providers.ID]struct{}
	// lastPatch is when the newest patch was made.
	lastPatch tick
	patience  time.Duration
}

func (c *calls) next() tick {
	c.now++
	return c.now
}

// begin notes a call that may end in a patch, and gives the way to note its end.
func (inv *inventory) begin() (started tick, end func()) {
	inv.edit(func() {
		inv.calls.inFlight++
		started = inv.calls.next()
	})
	return started, func() { inv.edit(func() { inv.calls.inFlight-- }) }
}

// wrote shows the effect of a write that succeeded.
func (inv *inventory) wrote(id providers.ID, apply func(*state)) {
	inv.edit(func() { inv.patch(inv.calls.now, id, apply) })
}

// wroteSince is wrote for a call whose beginning is known. An edit that the watch reported during the call is then shown sooner.
func (inv *inventory) wroteSince(began tick, id providers.ID, apply func(*state)) {
	inv.edit(func() { inv.patch(began, id, apply) })
}

func (inv *inventory) created(began tick, id providers.ID, s state) {
	inv.edit(func() {
		inv.patch(began, id, func(current *state) {
			if !current.exists {
				*current = s
			}
		})
		inv.nodes[id].born = time.Now()
	})
}

// read shows the answer to a read. It says false, and shows nothing, if other news of the pool came
// while the read was under way and differs: there is no telling which is newer.
func (inv *inventory) read(id providers.ID, started tick, s state) (pool providers.Pool, shown bool) {
	inv.edit(func() {
		pool = inv.poolOf(id, s)
		shown = inv.showRead(&pool, started, func(current *state) { *current = s })
	})
	return pool, shown
}

// readBesideVMs is read for an answer that lacks the pool's VMs, which stay as they are known.
func (inv *inventory) readBesideVMs(id providers.ID, started tick, s state) (shown bool) {
	inv.edit(func() {
		pool := inv.poolOf(id, s)
		if known := inv.shown(id); known != nil {
			pool.VMs = known.VMs
		}
		shown = inv.showRead(&pool, started, func(current *state) {
			vms := current.vms
			*current = s
			current.vms = vms
		})
	})
	return shown
}

func (inv *inventory) showRead(pool *providers.Pool, started tick, apply func(*state)) (shown bool) {
	// The read was crossed if the pool changed here while it was under way. Of a pool that is gone, only the last round is known.
	crossed := inv.calls.settled > started
	if n := inv.nodes[pool.ID]; n != nil {
		crossed = n.touched > started
	}
	before := inv.shown(pool.ID)
	same := before != nil && sameExceptVersion(before, pool)
	isNews := !same || before.Version != pool.Version
	if isNews && !crossed {
		inv.patch(started, pool.ID, apply)
		inv.findSupervised()
	}
	return same || !crossed
}

func (inv *inventory) bornWithin(id providers.ID, age time.Duration) bool {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	n := inv.nodes[id]
	return n != nil && time.Since(n.born) < age
}

func (inv *inventory) patch(began tick, id providers.ID, apply func(*state)) {
	var before state
	if n := inv.nodes[id]; n != nil {
		before = n.patched()
	}
	n, after := inv.touched(id), before
	apply(&after)
	p := patch{apply: apply, began: began, ended: n.touched, madeAt: time.Now()}
	p.changes = p.difference(before, after)
	n.patches, n.latest = append(n.patches, p), &after
	inv.calls.patched[id], inv.calls.lastPatch = struct{}{}, p.ended
	inv.refresh(id)
}

func (inv *inventory) touched(id providers.ID) *node {
	n := inv.nodes[id]
	if n == nil {
		n = &node{}
		inv.nodes[id] = n
	}
	n.touched, n.latest = inv.calls.next(), nil
	return n
}

// refresh works out how a pool looks now.
func (inv *inventory) refresh(id providers.ID) {
	n := inv.nodes[id]
	s := n.patched()
	include(inv.withGaps, id, len(n.watched.gaps) > 0)
	include(inv.namespaces, id, s.exists && s.namespace)
	if s.exists {
		inv.show(id, n, new(inv.poolOf(id, s)))
		return
	}
	inv.show(id, n, nil)
	if len(n.patches) == 0 {
		delete(inv.nodes, id)
	}
}

func include(set map[providers.ID]bool, id providers.ID, member bool) {
	if member {
		set[id] = true
	} else {
		delete(set, id)
	}
}

// startRound says when a round begins, and how long it may wait for news. A patch can hide
// someone else's later edit, so the first round that could retire it does not wait, and later ones not long.
func (inv *inventory) startRound() (started tick, wait time.Duration) {
	inv.edit(func() {
		started, wait = inv.calls.next(), longPoll
		if len(inv.calls.patched) > 0 && inv.calls.lastPatch > inv.calls.settled {
			wait = 0
		} else if len(inv.calls.patched)+inv.calls.inFlight > 0 {
			wait = shortestPoll
		}
	})
	return started, wait
}

// apply takes one page of a round. The last page retires the patches that the round has seen.
func (inv *inventory) apply(updates []types.ObjectUpdate, started tick, last bool) {
	inv.edit(func() {
		var pools []providers.ID
		var moved bool
		for _, update := range updates {
			switch id := idOf(update.Obj); {
			case isPool(update.Obj):
				inv.touched(id).take(update)
				pools = append(pools, id)
			case update.Obj.Type == fieldsType:
				inv.takeFields(update, started)
			default:
				inv.topology.containers.update(update)
				moved = true
			}
		}
		if moved && inv.topology.rebuild() {
			inv.news = append(inv.news, providers.Change{All: true})
		}
		if moved {
			inv.reindexFolders()
		}
		if last {
			pools = append(pools, inv.settle(started, inv.calls.patience)...)
		}
		inv.refreshEach(pools)
		inv.findSupervised()
	})
}

// take applies a report of the watch, and notes which parts it was about.
func (n *node) take(update types.ObjectUpdate) {
	n.watched.update(update)
	if update.Kind != types.ObjectUpdateKindModify {
		n.reported.set(existencePart, n.touched)
		return
	}
	for _, change := range update.ChangeSet {
		n.reported.set(partByProperty[change.Name], n.touched)
	}
}

// takeFields keeps the last definitions while they cannot be read. Without them no pool would show its mark.
func (inv *inventory) takeFields(update types.ObjectUpdate, started tick) {
	inv.fieldsManager, inv.fieldGaps = idOf(update.Obj), inv.fieldGaps.after(update)
	if len(inv.fieldGaps) == 0 {
		inv.define(fieldsOf(update), started)
	}
}

// settle ends a round, and gives the pools that have lost a patch.
func (inv *inventory) settle(started tick, patience time.Duration) (pools []providers.ID) {
	inv.calls.settled = started
	for id := range inv.calls.patched {
		n := inv.nodes[id]
		before := len(n.patches)
		// Every later round begins after these calls ended, so once the watch agrees with them it cannot go back.
		if inv.alike(n.watched, n.patched()) {
			n.patches, n.reported = nil, reportTimes{}
		}
		n.retirePatches(started, patience)
		n.latest = nil
		if len(n.patches) == 0 {
			delete(inv.calls.patched, id)
		}
		if len(n.patches) < before {
			pools = append(pools, id)
		}
	}
	return pools
}

func (inv *inventory) alike(a, b state) bool {
	return a.exists == b.exists && sameExceptVersion(new(a.pool("", &inv.attributes)), new(b.pool("", &inv.attributes)))
}

func (inv *inventory) refreshEach(pools []providers.ID) {
	for _, id := range pools {
		if inv.nodes[id] != nil {
			inv.refresh(id)
		}
	}
}
