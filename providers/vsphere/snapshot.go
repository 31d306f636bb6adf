package vsphere

import (
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers"
)

// snapshot gathers the first round of a watch, which reports everything.
type snapshot struct {
	pools      map[providers.ID]*state
	order      []providers.ID
	containers containers
	fields     types.ObjectUpdate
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
			s.fields = update
		default:
			s.containers.update(update)
		}
	}
}

// inherit fills the snapshot's gaps with what the inventory last knew.
func (s *snapshot) inherit(inv *inventory) {
	for id, pool := range s.pools {
		if n := inv.nodes[id]; n != nil {
			pool.inherit(n.watched)
		}
	}
	for id, c := range s.containers {
		c.inherit(inv.topology.containers[id])
		s.containers[id] = c
	}
}

// replace swaps in a snapshot at one stroke. What it lacks went while nobody watched.
func (inv *inventory) replace(s *snapshot, l *login, started tick) (err error) {
	inv.edit(func() {
		first := inv.calls.settled == 0
		otherServer := first || inv.server.UUID != l.server.UUID
		if otherServer && len(s.fields.MissingSet) > 0 {
			// No pool's owner can be told without the definitions, and there are no earlier ones to go by.
			err = failure(providers.Unreachable, "%s", gaps{}.after(s.fields).describe(idOf(s.fields.Obj)))
			return
		}
		if !otherServer {
			s.inherit(inv)
		}
		inv.server = l.server
		inv.takeFields(s.fields, started)
		inv.topology.containers, inv.topology.top = s.containers, idOf(l.content.RootFolder)
		if inv.topology.rebuild() || otherServer {
			inv.news = append(inv.news, providers.Change{All: true})
		}
		inv.reindexFolders()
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
		// A snapshot is a read, not an announcement, so no patch from before it needs to wait.
		inv.settle(started, 0)
		for _, id := range pools {
			inv.refresh(id)
			if first {
				inv.news = inv.news[:0]
			}
		}
		inv.findSupervised()
		if first {
			inv.news = nil
		}
	})
	return err
}
