package vms_test

import (
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/proptest"
	"github.com/poolwright/poolwright/internal/vms"
	"github.com/poolwright/poolwright/providers"
)

func TestMain(m *testing.M) { proptest.Main(m, 3000) }

func TestVMs(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Decisions about VMs")
}

// The pools of every scene. A pool's id is its path.
const (
	root    = "/c0"
	shop    = "/c0/shop"
	web     = "/c0/shop/web"
	cache   = "/c0/shop/web/cache"
	db      = "/c0/shop/db"
	lab     = "/c0/lab"
	faraway = "/c1"
)

// scene is a vCenter and its Pools. The Pool under test is me, in the namespace "team", and owns web.
type scene struct {
	vms.World
	me    vms.Claimant
	pools map[providers.ID]*providers.Pool
	vms   map[providers.ID]*providers.VM
	tags  map[providers.ID][]string
}

func newScene() *scene {
	s := &scene{pools: map[providers.ID]*providers.Pool{}, vms: map[providers.ID]*providers.VM{}, tags: map[providers.ID][]string{}}
	for _, id := range []providers.ID{root, shop, web, cache, db, lab, faraway} {
		pool := &providers.Pool{ID: id, Kind: providers.KindRoot, Cluster: id[1:3]}
		if parent := path.Dir(string(id)); parent != "/" {
			pool.Kind, pool.Parent = providers.KindPool, providers.ID(parent)
		}
		pool.Settings.Memory.Limit = providers.Unlimited
		s.pools[id] = pool
	}
	s.me = claimant("team", web)
	s.World = vms.World{
		Tree: s, Instance: "here", Holders: map[providers.ID]vms.Holder{web: {Namespace: "team", Name: "web"}},
		Losers: map[providers.ID][]vms.Claimant{},
		HasTag: func(vm providers.ID, tag string) bool { return slices.Contains(s.tags[vm], tag) },
		VM: func(id providers.ID) (providers.VM, bool) {
			if vm := s.vms[id]; vm != nil {
				return *vm, true
			}
			return providers.VM{}, false
		},
	}
	return s
}

// claimant holds its Secret, and asks for every move of the VMs named web-*.
func claimant(namespace string, pool providers.ID) vms.Claimant {
	return vms.Claimant{
		Namespace: namespace, Name: path.Base(string(pool)), Pool: pool, Path: string(pool),
		Selectors: []api.VMSelector{{Name: "web-*"}}, Restores: true, Assigns: true, Unconfined: true,
	}
}

func (s *scene) Pool(id providers.ID) (providers.Pool, bool) {
	if s.pools[id] == nil {
		return providers.Pool{}, false
	}
	pool := *s.pools[id]
	for _, child := range slices.Sorted(maps.Keys(s.pools)) {
		if s.pools[child].Parent == id {
			pool.Children = append(pool.Children, child)
		}
	}
	for _, vm := range slices.Sorted(maps.Keys(s.vms)) {
		if s.vms[vm].Pool == id {
			pool.VMs = append(pool.VMs, vm)
		}
	}
	return pool, true
}

// Path leaves out the mark that tells a pool from the one that it replaced.
func (s *scene) Path(id providers.ID) string { return strings.TrimSuffix(string(id), "'") }

func (s *scene) add(id, pool providers.ID) *providers.VM {
	s.vms[id] = &providers.VM{
		ID: id, Name: "web-" + string(id), Folder: "/DC0/vm/shop/eu", Pool: pool, Running: true, MemoryMB: 1024,
		InstanceUUID: "uuid-" + string(id),
	}
	return s.vms[id]
}

func (s *scene) read(ids []providers.ID) map[providers.ID]providers.VM {
	found := map[providers.ID]providers.VM{}
	for _, id := range ids {
		if vm, ok := s.VM(id); ok {
			found[id] = vm
		}
	}
	return found
}

func (s *scene) strays() []vms.Verdict { return s.JudgeStrays(s.me, s.Candidates(s.me, nil)) }

func (s *scene) asTenant(granted providers.ID, folders ...string) {
	s.me.Unconfined, s.me.Grant = false, vms.Grant{Pools: []providers.ID{granted}, Folders: folders}
}
