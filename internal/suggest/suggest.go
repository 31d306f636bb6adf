// Package suggest finds the pool that someone most likely meant by a path or an id that names none.
// A suggestion is only ever shown. Nothing acts on it.
package suggest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/poolwright/poolwright/internal/text"
	"github.com/poolwright/poolwright/providers"
)

const (
	// maxDepth is far above vCenter's 8 levels. It ends a walk while a half-seen move makes a loop.
	maxDepth = 16
	// maxCompared is the most names that are searched for a typing error. Among more, only letter case is forgiven.
	maxCompared = 200
)

// Pools suggests pools of one inventory.
type Pools struct {
	providers.Inventory
	// Visible says that the writer may learn of a pool. No other is ever suggested.
	Visible func(providers.ID) bool
}

// Among suggests any pool of the inventory.
func Among(inventory providers.Inventory) Pools {
	return Pools{inventory, func(providers.ID) bool { return true }}
}

// ByPath forgives letter case, a small typing error, a raw slash in a name, and leaving out
// Resources or what lies above the cluster. A path with no cluster in it may begin at any pool.
func (p Pools) ByPath(path string) (string, bool) {
	names := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	names = names[:min(len(names), 2*maxDepth)]
	for i := range names {
		names[i] = providers.UnescapeName(names[i])
	}
	namesCluster := false
	for i, name := range names {
		for _, cluster := range p.clustersLike(name, names[:i]) {
			namesCluster = true
			below := names[i+1:]
			if len(below) > 0 && strings.EqualFold(below[0], "Resources") {
				below = below[1:]
			}
			if pool, ok := p.descend(cluster.Root, below); ok {
				return p.PathOf(pool), true
			}
		}
	}
	if namesCluster || len(names) == 0 {
		return "", false
	}
	for _, start := range p.all() {
		if pool, ok := p.descend(start.ID, names); ok {
			return p.PathOf(pool), true
		}
	}
	return "", false
}

var poolID = regexp.MustCompile(`^resgroup-v?\d+$`)

// ByName gives the pools that have the name which was written for an id. A cluster's name or id gives its root pool.
func (p Pools) ByName(written string) []providers.Pool {
	if poolID.MatchString(written) {
		return nil // It is an id, so its pool is gone or is still to come.
	}
	return slices.DeleteFunc(p.all(), func(pool providers.Pool) bool {
		name := pool.Name
		if cluster, ok := p.Cluster(pool.Cluster); ok && pool.Kind == providers.KindRoot {
			name = cluster.Name
			if string(cluster.ID) == written {
				name = written
			}
		}
		return !strings.EqualFold(name, written) || !p.Visible(pool.ID)
	})
}

// PathOf is a pool's path as people write it, which for a root pool is its cluster's.
func (p Pools) PathOf(pool providers.Pool) string {
	if cluster, ok := p.Cluster(pool.Cluster); ok && pool.Kind == providers.KindRoot {
		return cluster.Path
	}
	return p.Path(pool.ID)
}

// clustersLike gives the clusters with such a name. Those whose path has more of the names above come first.
func (p Pools) clustersLike(name string, above []string) []providers.Cluster {
	clusters := like(name, p.Clusters(), func(c providers.Cluster) string { return c.Name })
	agreement := func(c providers.Cluster) (n int) {
		for _, folder := range above {
			if strings.Contains(strings.ToLower(c.Path), "/"+strings.ToLower(providers.EscapeName(folder))+"/") {
				n++
			}
		}
		return n
	}
	slices.SortStableFunc(clusters, func(a, b providers.Cluster) int { return agreement(b) - agreement(a) })
	return clusters
}

// descend follows names down from a pool. Several in a row may be one name with slashes in it.
func (p Pools) descend(from providers.ID, names []string) (providers.Pool, bool) {
	pool, exists := p.Pool(from)
	if !exists || len(names) == 0 {
		return pool, exists && p.Visible(from)
	}
	children := p.children(pool)
	for n := 1; n <= len(names); n++ {
		for _, child := range like(strings.Join(names[:n], "/"), children, func(c providers.Pool) string { return c.Name }) {
			if found, ok := p.descend(child.ID, names[n:]); ok {
				return found, true
			}
		}
	}
	return providers.Pool{}, false
}

func (p Pools) children(pool providers.Pool) (children []providers.Pool) {
	for _, id := range pool.Children {
		if child, ok := p.Pool(id); ok && child.Kind == providers.KindPool {
			children = append(children, child)
		}
	}
	return children
}

// all gives the root pools, and then each level below them.
func (p Pools) all() (pools []providers.Pool) {
	for _, cluster := range p.Clusters() {
		if root, ok := p.Pool(cluster.Root); ok {
			pools = append(pools, root)
		}
	}
	for depth, start := 0, 0; depth < maxDepth; depth++ {
		level := pools[start:]
		start = len(pools)
		for _, pool := range level {
			pools = append(pools, p.children(pool)...)
		}
	}
	return pools
}

// like gives the things with that name, letter case aside, and after them those whose name is near it. Each is judged alone,
// so a pool that the writer may not see never changes the answer. Names with other digits are not near: web-2 is
// no misspelling of web-3, and a Pool that waits for one must not be told of each sibling that appears.
func like[T any](written string, things []T, nameOf func(T) string) []T {
	var same, near []T
	for _, thing := range things {
		name := nameOf(thing)
		if strings.EqualFold(name, written) {
			same = append(same, thing)
		} else if len(things) <= maxCompared && digits(name) == digits(written) {
			if _, isNear := text.Nearest(written, []string{name}); isNear {
				near = append(near, thing)
			}
		}
	}
	return append(same, near...)
}

func digits(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r < '0' || r > '9' }), "")
}
