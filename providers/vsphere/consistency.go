package vsphere

import (
	"slices"
	"time"

	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers"
)

// The watch lags behind our own calls, and a late reply must not undo what they showed. So a pool
// is shown as the watch last reported it, with a patch on top for each call since. A round of the
// watch that began after a call ended has seen what the call did or saw, and retires its patch.

// tick orders events within one session.
type tick uint64

type node struct {
	watched state
	patches []patch
	// touched is when the watch or a patch last changed it.
	touched tick
	// born is when we created it, if we did.
	born time.Time
	// shown is nil while the pool does not exist.
	shown *providers.Pool
}

func (n *node) patched() state {
	s := n.watched
	for _, p := range n.patches {
		p.apply(&s)
	}
	return s
}

type patch struct {
	at    tick
	apply func(*state)
}

// ledger tracks the calls that the watch has yet to catch up with.
type ledger struct {
	now tick
	// settled is the start of the last whole round.
	settled  tick
	inFlight int
	patched  map[providers.ID]struct{}
}

func (l *ledger) next() tick {
	l.now++
	return l.now
}

// begin notes a call that may end in a patch, and gives the way to note its end.
func (inv *inventory) begin() (started tick, end func()) {
	inv.edit(func() {
		inv.ledger.inFlight++
		started = inv.ledger.next()
	})
	return started, func() { inv.edit(func() { inv.ledger.inFlight-- }) }
}

// wrote shows the effect of a write that succeeded.
func (inv *inventory) wrote(id providers.ID, apply func(*state)) {
	inv.edit(func() { inv.patch(id, apply) })
}

func (inv *inventory) created(id providers.ID, s state) {
	inv.edit(func() {
		inv.patch(id, func(current *state) {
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
		pool = s.pool(id, &inv.attributes)
		crossed := inv.ledger.settled > started
		if n := inv.nodes[id]; n != nil {
			crossed = n.touched > started
		}
		before := inv.shown(id)
		same := before != nil && sameExceptVersion(before, &pool)
		if shown = same || !crossed; !crossed && (!same || before.Version != pool.Version) {
			inv.patch(id, func(current *state) { *current = s })
		}
	})
	return pool, shown
}

func (inv *inventory) bornWithin(id providers.ID, age time.Duration) bool {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	n := inv.nodes[id]
	return n != nil && time.Since(n.born) < age
}

func (inv *inventory) patch(id providers.ID, apply func(*state)) {
	n := inv.touched(id)
	n.patches = append(n.patches, patch{n.touched, apply})
	inv.ledger.patched[id] = struct{}{}
	inv.refresh(id)
}

func (inv *inventory) touched(id providers.ID) *node {
	n := inv.nodes[id]
	if n == nil {
		n = &node{}
		inv.nodes[id] = n
	}
	n.touched = inv.ledger.next()
	return n
}

// refresh works out how a pool looks now.
func (inv *inventory) refresh(id providers.ID) {
	n := inv.nodes[id]
	if s := n.patched(); s.exists {
		inv.show(id, n, new(s.pool(id, &inv.attributes)))
		return
	}
	inv.show(id, n, nil)
	if len(n.patches) == 0 {
		delete(inv.nodes, id)
	}
}

// startRound says when a round begins, and how long it may wait for news. A patch can hide
// someone else's later edit, so the round that would retire it does not wait.
func (inv *inventory) startRound() (started tick, wait time.Duration) {
	inv.edit(func() {
		started, wait = inv.ledger.next(), longPoll
		if len(inv.ledger.patched) > 0 {
			wait = 0
		} else if inv.ledger.inFlight > 0 {
			wait = time.Second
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
				inv.touched(id).watched.update(update)
				pools = append(pools, id)
			case update.Obj.Type == fieldsType:
				inv.define(fieldsOf(update), started)
			default:
				inv.topology.containers.update(update)
				moved = true
			}
		}
		if moved && inv.topology.rebuild() {
			inv.news = append(inv.news, providers.Change{All: true})
		}
		if last {
			pools = append(pools, inv.settle(started)...)
		}
		inv.refreshEach(pools)
	})
}

func (inv *inventory) settle(started tick) (pools []providers.ID) {
	inv.ledger.settled = started
	for id := range inv.ledger.patched {
		n := inv.nodes[id]
		// Every later round begins after these calls ended, so once the watch agrees with them it cannot go back.
		echoed := inv.alike(n.watched, n.patched())
		if !echoed && n.patches[0].at > started {
			continue
		}
		if n.patches = slices.DeleteFunc(n.patches, func(p patch) bool { return echoed || p.at < started }); len(n.patches) == 0 {
			n.patches = nil
			delete(inv.ledger.patched, id)
		}
		pools = append(pools, id)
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

// snapshot gathers the first round of a watch, which reports everything.
type snapshot struct {
	pools      map[providers.ID]*state
	order      []providers.ID
	containers containers
	fields     []types.CustomFieldDef
}

func (s *snapshot) add(updates []types.ObjectUpdate) {
	for _, update := range updates {
		switch id := idOf(update.Obj); {
		case isPool(update.Obj):
			if s.pools[id] == nil {
				s.pools[id], s.order = &state{}, append(s.order, id)
			}
			s.pools[id].update(update)
		case update.Obj.Type == fieldsType:
			s.fields = fieldsOf(update)
		default:
			s.containers.update(update)
		}
	}
}

// replace swaps in a snapshot at one stroke. What it lacks went while nobody watched.
func (inv *inventory) replace(s *snapshot, l *login, started tick) {
	inv.edit(func() {
		first, other := inv.ledger.settled == 0, inv.server.UUID != l.server.UUID
		inv.server = l.server
		inv.define(s.fields, started)
		inv.topology.containers, inv.topology.top = s.containers, idOf(l.content.RootFolder)
		if inv.topology.rebuild() || other {
			inv.news = append(inv.news, providers.Change{All: true})
		}
		pools := s.order
		for id := range inv.nodes {
			if s.pools[id] == nil {
				inv.touched(id).watched = state{}
				pools = append(pools, id)
			}
		}
		for id, pool := range s.pools {
			inv.touched(id).watched = *pool
		}
		inv.settle(started)
		for _, id := range pools {
			inv.refresh(id)
			if first {
				inv.news = inv.news[:0]
			}
		}
		if first {
			inv.news = nil
		}
	})
}

// update takes one report of the watch. A pool that the account may not read is left out.
func (s *state) update(update types.ObjectUpdate) {
	if update.Kind == types.ObjectUpdateKindLeave || len(update.MissingSet) > 0 {
		*s = state{}
		return
	}
	if update.Kind == types.ObjectUpdateKindEnter {
		*s = state{}
	}
	s.vApp = update.Obj.Type == vAppType
	for _, change := range update.ChangeSet {
		s.assign(change.Name, change.Val)
	}
	s.exists = s.name != "" && s.cluster != ""
}
