package observe

import (
	"context"
	"maps"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

// maxUnapplied bounds the search for a RoomCycle, which compares each Pool that has an unapplied edit with each other.
const maxUnapplied = 200

// RoomCycle is Pools that vCenter has each refused room which only another of them could free.
type RoomCycle struct {
	// Pools are their names, in order of name.
	Pools []string
	// Mover is one of them whose pool is to move, and Target is the path that it is to move to. Every such cycle has one, as
	// reservations alone can always shrink from the leaves up and then grow from the root down.
	Mover, Target string
}

// RoomCycle looks for the cycle that a Pool is in, given that vCenter has just refused it room. It gives nil if there is none.
func (o Observer) RoomCycle(ctx context.Context, pool *api.Pool, granted access.Access, session providers.Session) (*RoomCycle, error) {
	ob, err := o.begin(ctx, pool, granted, session)
	if err != nil {
		return nil, err
	}
	self, err := ob.asPeer(ctx, pool)
	if err != nil || !hasPlaces(self) {
		return nil, err
	}
	others, err := ob.unapplied(ctx)
	if err != nil {
		return nil, err
	}
	members := ob.pathBack(self, self, append(others, self), map[*peer]bool{})
	if !slices.ContainsFunc(members, (*peer).moves) {
		return nil, nil
	}

	cycle, allRefused := &RoomCycle{}, true
	for _, p := range members {
		cycle.Pools = append(cycle.Pools, p.Name)
		if p.moves() && (cycle.Mover == "" || p.Name < cycle.Mover) {
			cycle.Mover, cycle.Target = p.Name, p.parent.Path
		}
		if p == self {
			continue
		}
		// Reading each by name also makes this Pool depend on it, so that its refusal brings another pass.
		current, err := ob.readPeer(ctx, p.Name)
		if err != nil {
			return nil, err
		}
		allRefused = allRefused && current != nil && refusedRoom(current.Pool)
	}
	if !allRefused {
		return nil, nil
	}
	slices.Sort(cycle.Pools)
	return cycle, nil
}

func hasPlaces(p *peer) bool { return p != nil && p.own != nil && p.parent.Problem == nil }

func refusedRoom(pool *api.Pool) bool {
	ready := api.FindCondition(pool.Status.Conditions, api.ConditionReady)
	return ready != nil && ready.Reason == string(api.ReasonInsufficientResources) && ready.ObservedGeneration == pool.Generation
}

// unapplied gives the other Pools of the namespace whose pools have yet to take an edit, in order of name.
func (ob *observation) unapplied(ctx context.Context) ([]*peer, error) {
	all, err := ob.namespacePools(ctx)
	if err != nil {
		return nil, err
	}
	pools := maps.Clone(all)
	maps.DeleteFunc(pools, func(name string, pool *api.Pool) bool {
		return name == ob.pool.Name || pool.Status.Binding == nil || pool.Status.Binding.AppliedGeneration == pool.Generation
	})
	if len(pools) > maxUnapplied {
		return nil, nil
	}
	var peers []*peer
	for _, name := range slices.Sorted(maps.Keys(pools)) {
		p, err := ob.asPeer(ctx, pools[name])
		if err != nil {
			return nil, err
		}
		if hasPlaces(p) {
			peers = append(peers, p)
		}
	}
	return peers, nil
}

// pathBack gives a chain of waits that leads from one Pool to start, or nil.
func (ob *observation) pathBack(from, start *peer, peers []*peer, visited map[*peer]bool) []*peer {
	visited[from] = true
	for _, next := range peers {
		if next == from || !ob.waitsForRoom(from, next) {
			continue
		}
		if next == start {
			return []*peer{from}
		}
		if visited[next] {
			continue
		}
		if rest := ob.pathBack(next, start, peers, visited); rest != nil {
			return append(rest, from)
		}
	}
	return nil
}

// waitsForRoom says that the other Pool's edit would make room for this one's.
func (ob *observation) waitsForRoom(p, other *peer) bool {
	if p.shrinks() && other.frees(p.own.ID) {
		return true
	}
	if !p.moves() && !p.grows() {
		return false
	}
	// The room comes from the parent, and from its ancestors for as long as those may borrow.
	for _, lender := range access.Lineage(ob.inventory, p.parent.ID) {
		lenderGrows := lender.ID == other.own.ID && other.grows()
		if lenderGrows || other.frees(lender.ID) {
			return true
		}
		if !lender.Settings.CPU.Expandable && !lender.Settings.Memory.Expandable {
			break
		}
	}
	return false
}

func (p *peer) reserves() (has, wants compute.Amount) {
	return compute.Reservation(p.own.Settings), compute.Reservation(plan.SettingsOf(&p.Spec.Resource))
}

func (p *peer) grows() bool {
	has, wants := p.reserves()
	return !wants.FitsIn(has)
}

func (p *peer) shrinks() bool {
	has, wants := p.reserves()
	return !has.FitsIn(wants)
}

// frees says that the Pool's pool lies below a pool, and is to reserve less there or to leave it.
func (p *peer) frees(above providers.ID) bool {
	inside := slices.Contains(p.own.Lineage[1:], above)
	leaves := !slices.Contains(p.parent.Lineage, above)
	return inside && (leaves || p.shrinks())
}
