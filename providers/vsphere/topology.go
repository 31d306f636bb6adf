package vsphere

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers"
)

// drsProperty says whether a cluster has DRS on. Its successor configurationEx can only be watched
// whole, with an entry for each VM that has an override, and is sent again whole at each change.
const drsProperty = "configuration.drsConfig.enabled"

// container is a folder, a datacenter, a cluster or a standalone host.
type container struct {
	kind, name   string
	parent, root providers.ID
	drsOff       bool
	gaps         gaps
}

type containers map[providers.ID]container

func (cs containers) update(update types.ObjectUpdate) {
	id := idOf(update.Obj)
	if leaves(update) {
		delete(cs, id)
		return
	}
	c := cs[id]
	c.kind, c.gaps = shared(update.Obj.Type), c.gaps.after(update)
	for _, change := range update.ChangeSet {
		ref, _ := change.Val.(reference)
		switch change.Name {
		case "name":
			name, _ := change.Val.(string)
			c.name = providers.UnescapeName(name)
		case "parent":
			c.parent = idOf(ref)
		case "resourcePool":
			c.root = idOf(ref)
		case drsProperty:
			enabled, _ := change.Val.(bool)
			c.drsOff = !enabled
		}
	}
	cs[id] = c
}

// topology is where the clusters stand.
type topology struct {
	containers containers
	// top is the root folder, which has no name in a path.
	top providers.ID

	clusters []providers.Cluster
	byID     map[providers.ID]providers.Cluster
	byPath   map[string]providers.ID
}

// rebuild derives the clusters from the containers, and says whether any differs.
func (t *topology) rebuild() bool {
	var clusters []providers.Cluster
	for id, c := range t.containers {
		if c.root != "" {
			clusters = append(clusters, t.cluster(id, c))
		}
	}
	slices.SortFunc(clusters, func(a, b providers.Cluster) int {
		return strings.Compare(a.Path+"\x00"+string(a.ID), b.Path+"\x00"+string(b.ID))
	})
	if slices.Equal(clusters, t.clusters) {
		return false
	}
	t.clusters, t.byID, t.byPath = clusters, map[providers.ID]providers.Cluster{}, map[string]providers.ID{}
	for _, cluster := range clusters {
		t.byID[cluster.ID], t.byPath[cluster.Path] = cluster, cluster.ID
	}
	return true
}

func (t *topology) cluster(id providers.ID, c container) providers.Cluster {
	cluster := providers.Cluster{
		ID: id, Name: cmp.Or(c.name, string(id)), Root: c.root, Standalone: c.kind != clusterType, DRS: !c.drsOff,
	}
	for depth := 0; depth < maxDepth && id != t.top && c.kind != ""; depth++ {
		cluster.Unreadable = cmp.Or(cluster.Unreadable, c.gaps.describe(id))
		c.name = cmp.Or(c.name, string(id))
		cluster.Path = "/" + providers.EscapeName(c.name) + cluster.Path
		if c.kind == "Datacenter" {
			cluster.Datacenter = c.name
		}
		id = c.parent
		c = t.containers[id]
	}
	return cluster
}

// split finds the cluster that a clean path runs through, and the names below it.
func (t *topology) split(path string) (providers.Cluster, []string, bool) {
	var below []string
	for path != "" {
		if id, ok := t.byPath[path]; ok {
			slices.Reverse(below)
			return t.byID[id], below, true
		}
		slash := strings.LastIndexByte(path, '/')
		path, below = path[:slash], append(below, providers.UnescapeName(path[slash+1:]))
	}
	return providers.Cluster{}, nil, false
}
