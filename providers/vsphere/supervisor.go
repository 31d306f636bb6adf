package vsphere

import "github.com/poolwright/poolwright/providers"

// supervisorPool is the pool, directly in a cluster's root, in which a Supervisor keeps the pools of its vSphere Namespaces.
const supervisorPool = "Namespaces"

// poolOf gives a state as callers see it, without its children.
func (inv *inventory) poolOf(id providers.ID, s state) providers.Pool {
	pool := s.pool(id, &inv.attributes)
	if pool.Kind == providers.KindPool && (inv.supervised[id] || inv.supervised[s.parent]) {
		pool.Kind = providers.KindNamespace
	}
	return pool
}

// findSupervised works out again which pools a Supervisor owns. Only those of the middle level say so themselves.
func (inv *inventory) findSupervised() {
	if len(inv.namespaces)+len(inv.supervised) == 0 {
		return
	}
	before := inv.supervised
	inv.supervised = map[providers.ID]bool{}
	for id := range inv.namespaces {
		inv.supervise(inv.supervisedTop(id))
	}
	for _, ids := range []map[providers.ID]bool{before, inv.supervised} {
		for id := range ids {
			if before[id] != inv.supervised[id] && inv.nodes[id] != nil {
				inv.refresh(id)
			}
		}
	}
}

// supervisedTop is the pool above a namespace's if that is the Supervisor's own, and otherwise the namespace's.
func (inv *inventory) supervisedTop(namespace providers.ID) providers.ID {
	parent := inv.shown(inv.shown(namespace).Parent)
	if parent == nil || parent.Name != supervisorPool {
		return namespace
	}
	if above := inv.shown(parent.Parent); above == nil || above.Kind != providers.KindRoot {
		return namespace
	}
	return parent.ID
}

func (inv *inventory) supervise(id providers.ID) {
	if inv.supervised[id] {
		return
	}
	inv.supervised[id] = true
	for _, child := range inv.children.get(id) {
		inv.supervise(child)
	}
}
