package vms

import (
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/owner"
	"github.com/poolwright/poolwright/providers"
)

// Claimant is a Pool, as far as its claim on VMs goes.
type Claimant struct {
	Namespace, Name string
	// Pool is empty while it has none. Path is then where that was, or is to be.
	Pool      providers.ID
	Path      string
	Selectors []api.VMSelector
	// Restores and Assigns say that its manifest asks for those moves.
	Restores, Assigns bool
	// Observes says that it only looks at its pool, which another Pool may own.
	Observes bool
	// Unconfined says that its namespace holds the Secret. Otherwise it is a tenant, with no more than the Grant.
	Unconfined bool
	Grant      Grant
}

// Grant is what an account opens to a tenant's Pool.
type Grant struct {
	Pools   []providers.ID
	Folders []string
}

// Holder is the Pool that is bound to a pool.
type Holder struct {
	Namespace, Name string
	// Observes says that it has been switched to Observe, and so no longer speaks for the pool.
	Observes bool
	Paused   bool
}

// World is everything, beside the Pool itself, that a move may depend on.
type World struct {
	Tree     Tree
	Instance string
	Holders  map[providers.ID]Holder
	// Rivals are the other Pools that have selectors.
	Rivals []Claimant
	// Losers has, for each VM, the other Pools that have lost it.
	Losers map[providers.ID][]Claimant
	// VM is the watch's view, and HasTag the poll's. Only selectors need them.
	VM     func(providers.ID) (providers.VM, bool)
	HasTag HasTag
}

// owns says that a Pool of the claimant's namespace manages a pool. For a tenant that counts only within its grant:
// a Pool's status can name any unmarked pool, if its Secret leads to a server that reports this vCenter's UUID.
func (w World) owns(c Claimant, pool providers.ID) bool {
	holder, held := w.Holders[pool]
	if !held || holder.Namespace != c.Namespace || holder.Observes {
		return false
	}
	return c.Unconfined || slices.ContainsFunc(c.Grant.Pools, func(granted providers.ID) bool { return above(w.Tree, granted, pool) })
}

// foreign says that a pool belongs to another namespace, here or in another Kubernetes cluster.
func (w World) foreign(c Claimant, pool providers.Pool) bool {
	if holder, held := w.Holders[pool.ID]; held {
		return holder.Namespace != c.Namespace
	}
	mark, _ := owner.Parse(pool.Owner)
	return pool.Owner != "" && (mark.Instance != w.Instance || mark.Namespace != c.Namespace)
}

// Sees says that a claimant's selectors may look at a VM. A move hands the VM to whoever has a role on the pool,
// so a tenant sees only what is already its own. A grant of a whole cluster does not open the VMs in its root.
func (w World) Sees(c Claimant, vm providers.VM) bool {
	pool, known := w.Tree.Pool(vm.Pool)
	switch {
	case !known || c.Unconfined:
		return known
	case pool.Kind == providers.KindRoot:
		return slices.ContainsFunc(c.Grant.Folders, func(folder string) bool { return inFolder(vm, folder) })
	}
	return w.owns(c, pool.ID) || slices.Contains(c.Grant.Pools, pool.ID)
}

// MayRecord says that a claimant may know which VMs are in a pool: for a tenant, its own, or one within
// its grant that no other namespace's pool lies above.
func (w World) MayRecord(c Claimant, id providers.ID) bool {
	if c.Unconfined || w.owns(c, id) {
		return true
	}
	for _, pool := range lineage(w.Tree, id) {
		if slices.Contains(c.Grant.Pools, pool.ID) {
			return pool.ID != id || pool.Kind != providers.KindRoot
		}
		if w.foreign(c, pool) {
			break
		}
	}
	return false
}

// mayTakeFrom says that a selector may take VMs out of a pool that is above the claimant's.
func (w World) mayTakeFrom(c Claimant, source providers.Pool) bool {
	return source.Kind == providers.KindRoot || w.owns(c, source.ID) || slices.Contains(c.Grant.Pools, source.ID)
}

// mention names another Pool, unless the claimant is a tenant of another namespace.
func mention(c Claimant, namespace, name string) string {
	if !c.Unconfined && namespace != c.Namespace {
		return "another Pool"
	}
	return "the Pool " + namespace + "/" + name
}
