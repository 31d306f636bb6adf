package scheduler

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers"
)

// stage is a vCenter whose figures a test sets by hand, with a cache that it updates by hand. The simulator's
// figures never lag, and with it no test could choose what happens during a request.
type stage struct {
	providers.Session
	client.Reader
	stock
	reserved map[providers.ID]int64
	// duringUsage runs after the figures are taken, and before they arrive.
	duringUsage func()
	failure     error
	requests    int
	// refreshes has the objects of each call of RefreshTags.
	refreshes [][]providers.ID
	cache     []api.Pool
}

type stock struct {
	providers.Inventory
	clusters []providers.Cluster
	pools    map[providers.ID]providers.Pool
}

const capacity = 1_000_000

func newStage(clusters int) *stage {
	s := &stage{stock: stock{pools: map[providers.ID]providers.Pool{}}, reserved: map[providers.ID]int64{}, duringUsage: func() {}}
	for i := range clusters {
		id, root := providers.ID(fmt.Sprint("c", i)), providers.ID(fmt.Sprint("root", i))
		s.clusters = append(s.clusters,
			providers.Cluster{ID: id, Name: string(id), Datacenter: "dc", Path: "/dc/host/" + string(id), Root: root, DRS: true})
		s.pools[root] = providers.Pool{ID: root, Kind: providers.KindRoot, Cluster: id}
	}
	return s
}

// add puts a pool in the inventory, with its name for an id, and leaves the figures as they are.
func (s *stage) add(parent providers.ID, name string, cpu int64) {
	above, id := s.pools[parent], providers.ID(name)
	above.Children = append(slices.Clip(above.Children), id)
	s.pools[parent], s.pools[id] = above, providers.Pool{
		ID: id, Kind: providers.KindPool, Name: name, Parent: parent, Cluster: above.Cluster,
		Settings: providers.Settings{CPU: providers.Allocation{Reservation: cpu}},
	}
}

func (s *stage) pool(name string, cpu int64) *api.Pool {
	pool := api.Pool{Spec: api.PoolSpec{
		Placement: &api.Placement{}, Resource: api.PoolSpecResource{Name: &name, CpuReservation: &cpu},
	}}
	pool.Spec.ProviderRef.Name = "vcenter"
	pool.Name, pool.UID, pool.ResourceVersion = name, types.UID(name), "1"
	s.cache = append(s.cache, pool)
	return &pool
}

func (s *stage) Server() providers.Server       { return providers.Server{UUID: "vc"} }
func (s *stage) Health() error                  { return nil }
func (s *stage) Inventory() providers.Inventory { return &s.stock }

func (s *stage) AttachedTags(context.Context, providers.ID) ([]providers.Tag, error) {
	return []providers.Tag{{Category: "env", Name: "prod"}}, s.failure
}

func (s *stage) RefreshTags(_ context.Context, ids []providers.ID) error {
	s.refreshes = append(s.refreshes, ids)
	return s.failure
}

func (s *stage) Usage(_ context.Context, ids []providers.ID) (map[providers.ID]providers.Usage, error) {
	usage := map[providers.ID]providers.Usage{}
	for _, id := range ids {
		usage[id] = providers.Usage{
			CPU:    providers.Room{Reserved: s.reserved[id], Unreserved: capacity - s.reserved[id]},
			Memory: providers.Room{Unreserved: capacity},
		}
	}
	s.requests++
	s.duringUsage()
	return usage, s.failure
}

func (s *stage) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	list.(*api.PoolList).Items = slices.Clone(s.cache)
	return nil
}

func (s *stock) Clusters() []providers.Cluster  { return s.clusters }
func (s *stock) Marked(string) []providers.Pool { return nil }

func (s *stock) Cluster(id providers.ID) (providers.Cluster, bool) {
	for _, cluster := range s.clusters {
		if cluster.ID == id {
			return cluster, true
		}
	}
	return providers.Cluster{}, false
}

func (s *stock) Pool(id providers.ID) (providers.Pool, bool) {
	pool, ok := s.pools[id]
	return pool, ok
}

func (s *stock) Child(parent providers.ID, name string) (providers.Pool, bool) {
	pool := s.pools[providers.ID(name)]
	return pool, pool.Parent == parent
}
