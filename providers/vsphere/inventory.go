package vsphere

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/poolwright/poolwright/providers"
)

// inventory is the indexed view that callers read. Its writers are in consistency.go.
type inventory struct {
	onChange func(providers.Change)

	mu         sync.RWMutex
	server     providers.Server
	nodes      map[providers.ID]*node
	children   index[providers.ID]
	named      index[childName]
	marked     index[string]
	topology   topology
	folders    folderIndex
	attributes definitions
	calls      calls
	// fieldsManager holds the attributes' definitions, and fieldGaps says that they cannot be read now.
	fieldsManager providers.ID
	fieldGaps     gaps
	// withGaps are the pools that the watch could not report in full.
	withGaps map[providers.ID]bool
	// namespaces are the pools that name a vSphere Namespace, and supervised are all that a Supervisor owns.
	namespaces, supervised map[providers.ID]bool
	// departures has a channel for each pool whose end someone awaits.
	departures map[providers.ID]chan struct{}
	// news gathers the changes made under the lock, to be told after it.
	news []providers.Change
}

type childName struct {
	parent providers.ID
	name   string
}

// index maps a key to ids in their order of arrival. A list that was handed out never
// changes: add writes only past its end, and remove copies.
type index[K comparable] map[K][]providers.ID

func (x index[K]) get(key K) []providers.ID { return slices.Clip(x[key]) }

func (x index[K]) add(key K, id providers.ID) { x[key] = append(x[key], id) }

func (x index[K]) remove(key K, id providers.ID) {
	ids := x[key]
	switch at := slices.Index(ids, id); {
	case at < 0:
	case len(ids) == 1:
		delete(x, key)
	default:
		x[key] = slices.Concat(ids[:at], ids[at+1:])
	}
}

// move files the id under another key. The zero key stands for none.
func (x index[K]) move(id providers.ID, from, to K) {
	var none K
	if from == to {
		return
	}
	x.remove(from, id)
	if to != none {
		x.add(to, id)
	}
}

func newInventory(onChange func(providers.Change)) *inventory {
	return &inventory{
		onChange:   onChange,
		nodes:      map[providers.ID]*node{},
		children:   index[providers.ID]{},
		named:      index[childName]{},
		marked:     index[string]{},
		departures: map[providers.ID]chan struct{}{},
		calls:      calls{patched: map[providers.ID]struct{}{}, patience: echoPatience},
		withGaps:   map[providers.ID]bool{},
		namespaces: map[providers.ID]bool{},
	}
}

func (inv *inventory) Pool(id providers.ID) (providers.Pool, bool) {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	return inv.pool(id)
}

func (inv *inventory) pool(id providers.ID) (providers.Pool, bool) {
	shown := inv.shown(id)
	if shown == nil {
		return providers.Pool{}, false
	}
	pool := *shown
	pool.Children = inv.children.get(id)
	return pool, true
}

func (inv *inventory) shown(id providers.ID) *providers.Pool {
	if n := inv.nodes[id]; n != nil {
		return n.shown
	}
	return nil
}

func (inv *inventory) Child(parent providers.ID, name string) (providers.Pool, bool) {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	return inv.pool(inv.child(parent, name))
}

// child prefers the latest of two namesakes: the other's rename or removal is still on its way to us.
func (inv *inventory) child(parent providers.ID, name string) providers.ID {
	if ids := inv.named[childName{parent, name}]; len(ids) > 0 {
		return ids[len(ids)-1]
	}
	for _, cut := range providers.CutNames(name) {
		if ids := inv.named[childName{parent, cut}]; len(ids) > 0 {
			return ids[len(ids)-1]
		}
	}
	return ""
}

func (inv *inventory) Marked(owner string) []providers.Pool {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	var pools []providers.Pool
	for _, id := range inv.marked[owner] {
		pool, _ := inv.pool(id)
		pools = append(pools, pool)
	}
	slices.SortFunc(pools, func(a, b providers.Pool) int { return strings.Compare(string(a.ID), string(b.ID)) })
	return pools
}

func (inv *inventory) Resolve(path string) (providers.Pool, bool) {
	path = providers.CleanPath(path)
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	cluster, below, ok := inv.topology.split(path)
	if !ok {
		return providers.Pool{}, false
	}
	root := inv.shown(cluster.Root)
	if root == nil {
		return providers.Pool{}, false
	}
	if len(below) > 0 && below[0] != root.Name {
		return providers.Pool{}, false
	}
	id := cluster.Root
	for i := 1; i < len(below) && id != ""; i++ {
		id = inv.child(id, below[i])
	}
	return inv.pool(id)
}

// maxDepth bounds a walk up the tree. Moves are reported one pool at a time, so for a moment two pools can each show the other as parent.
const maxDepth = 64

func (inv *inventory) Path(id providers.ID) string {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	var path string
	for range maxDepth {
		pool := inv.shown(id)
		if pool == nil {
			break
		}
		path = "/" + providers.EscapeName(pool.Name) + path
		if pool.Parent == "" {
			if cluster, ok := inv.topology.byID[pool.Cluster]; ok {
				return cluster.Path + path
			}
			break
		}
		id = pool.Parent
	}
	return ""
}

func (inv *inventory) Cluster(id providers.ID) (providers.Cluster, bool) {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	cluster, ok := inv.topology.byID[id]
	return cluster, ok
}

func (inv *inventory) Clusters() []providers.Cluster {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	return slices.Clone(inv.topology.clusters)
}

func (inv *inventory) Attribute(nameOrKey string) (providers.Attribute, bool) {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	return inv.attributes.find(nameOrKey)
}

// typeOf gives vCenter's type for an id, or "" if the inventory does not hold it.
func (inv *inventory) typeOf(id providers.ID) string {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	switch pool := inv.shown(id); {
	case pool == nil:
		return inv.topology.containers[id].kind
	case pool.Kind == providers.KindVApp:
		return vAppType
	}
	return poolType
}

// ids lists the pools and the clusters.
func (inv *inventory) ids() []providers.ID {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	ids := slices.Collect(maps.Keys(inv.topology.byID))
	for id, n := range inv.nodes {
		if n.shown != nil {
			ids = append(ids, id)
		}
	}
	return ids
}

// departure gives a channel that is closed once the pool is gone, and the way to stop waiting.
func (inv *inventory) departure(id providers.ID) (gone <-chan struct{}, stop func()) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	signal := inv.departures[id]
	if signal == nil {
		signal = make(chan struct{})
	}
	if inv.shown(id) == nil {
		close(signal)
	} else {
		inv.departures[id] = signal
	}
	return signal, func() { inv.edit(func() { delete(inv.departures, id) }) }
}

// edit runs a change under the lock, and calls the listeners once the lock is free.
func (inv *inventory) edit(change func()) {
	inv.mu.Lock()
	change()
	news := inv.news
	inv.news = nil
	inv.mu.Unlock()
	for _, each := range news {
		inv.onChange(each)
	}
}

// show makes a pool look like this to callers, with nil for none, and notes what is news.
func (inv *inventory) show(id providers.ID, n *node, after *providers.Pool) {
	before := n.shown
	stillAbsent := before == nil && after == nil
	unchanged := before != nil && after != nil && sameExceptVersion(before, after)
	if stillAbsent || unchanged {
		n.shown = after
		return
	}
	was, is := orElse(before, providers.Pool{}), orElse(after, providers.Pool{})
	inv.announce(id, func() { n.shown = after })
	inv.named.move(id, childName{was.Parent, was.Name}, childName{is.Parent, is.Name})
	inv.marked.move(id, was.Owner, is.Owner)
	if was.Parent != is.Parent {
		inv.announce(was.Parent, func() { inv.children.move(id, was.Parent, "") })
		inv.announce(is.Parent, func() { inv.children.move(id, "", is.Parent) })
	}
	if signal := inv.departures[id]; signal != nil && after == nil {
		close(signal)
		delete(inv.departures, id)
	}
}

// announce notes how a change makes one pool differ.
func (inv *inventory) announce(id providers.ID, change func()) {
	snapshot := func() *providers.Pool {
		if pool, ok := inv.pool(id); ok {
			return &pool
		}
		return nil
	}
	before := snapshot()
	change()
	after := snapshot()
	if before != nil || after != nil {
		inv.news = append(inv.news, providers.Change{Before: before, After: after})
	}
}

// touch tells of a change that a Pool value does not show: to the tags or permissions of a pool or cluster.
func (inv *inventory) touch(id providers.ID) {
	if pool, ok := inv.Pool(id); ok {
		inv.onChange(providers.Change{Before: &pool, After: &pool})
	} else if inv.typeOf(id) == folderType {
		inv.onChange(providers.Change{Folder: id})
	} else {
		inv.onChange(providers.Change{All: true})
	}
}
