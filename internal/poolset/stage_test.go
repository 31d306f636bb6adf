package poolset

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/providers"
)

func TestPoolSet(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "PoolSet")
}

// stage is a set, its Pools, a clock, and a vCenter with the clusters a, b and c, of which a has the most room.
// The clusters' ids are their first names, and a and b carry the tag tier/gold.
type stage struct {
	providers.Session
	client.Reader
	stock
	set   *api.PoolSet
	pools map[string]*api.Pool
	now   time.Time
	// tags are those in vCenter, and polled those of the last poll, if that is behind.
	tags, polled map[providers.ID][]providers.Tag
	defined      []providers.Tag
	tagFailure   error
	readOnly     bool
}

type stock struct {
	providers.Inventory
	clusters map[providers.ID]providers.Cluster
	live     map[providers.ID]providers.Pool
}

var gold = providers.Tag{Category: "tier", Name: "gold"}

func newStage(spec string) *stage {
	s := &stage{
		stock: stock{clusters: map[providers.ID]providers.Cluster{}, live: map[providers.ID]providers.Pool{}},
		set:   &api.PoolSet{ObjectMeta: metav1.ObjectMeta{Name: "shop", UID: "set"}}, pools: map[string]*api.Pool{},
		now:  time.Unix(1000, 0),
		tags: map[providers.ID][]providers.Tag{"a": {gold}, "b": {gold}}, defined: []providers.Tag{gold},
	}
	for _, id := range []providers.ID{"a", "b", "c"} {
		s.clusters[id] = providers.Cluster{ID: id, Root: "root-" + id, DRS: true}
		s.live["root-"+id] = providers.Pool{ID: "root-" + id, Kind: providers.KindRoot, Cluster: id}
		rename(id, string(id))(s)
	}
	edit(spec)(s)
	return s
}

// change is something that happens between two choices.
type change func(*stage)

// edit replaces the spec with one in YAML's flow style. The template reserves 900 MHz.
func edit(spec string) change {
	return func(s *stage) {
		s.set.Spec = api.PoolSetSpec{}
		Expect(yaml.UnmarshalStrict([]byte("{"+spec+", selector: {matchLabels: {app: shop}}, template: {metadata: {labels: {app: shop}}, "+
			"spec: {providerRef: {name: vcenter}, resource: {name: shop, cpuReservation: 900}}}}"), &s.set.Spec)).To(Succeed())
	}
}

func (s *stage) changeCluster(id providers.ID, change func(*providers.Cluster)) {
	cluster := s.clusters[id]
	change(&cluster)
	s.clusters[id] = cluster
}

func rename(id providers.ID, name string) change {
	return func(s *stage) {
		s.changeCluster(id, func(c *providers.Cluster) { c.Name, c.Datacenter, c.Path = name, "dc", "/dc/host/"+name })
	}
}

func tag(id providers.ID, tags ...providers.Tag) change {
	return func(s *stage) { s.tags[id] = tags }
}

func wait(d time.Duration) change { return func(s *stage) { s.now = s.now.Add(d) } }

func addVM(cluster providers.ID) change {
	return func(s *stage) {
		pool := s.live["pool-"+cluster]
		pool.VMs = []providers.ID{"vm"}
		s.live[pool.ID] = pool
	}
}

// choose is a change too: it makes a choice and carries it out, as the controllers would.
func choose(s *stage) {
	GinkgoHelper()
	c, err := s.choice()
	Expect(err).NotTo(HaveOccurred())
	s.set.Status.Members, s.set.Status.Selection = c.Record, c.Selection
	for _, m := range c.Record {
		id := providers.ID("pool-" + m.ClusterID)
		switch pool := s.pools[m.Name]; {
		case c.Deletes(m, pool):
			delete(s.pools, m.Name)
			delete(s.live, id)
		case pool == nil:
			s.pools[m.Name] = New(s.set, m)
			s.pools[m.Name].Status.Record = api.Record{ID: string(id), VCenterUUID: "vc", Binding: &api.Binding{}}
			s.live[id] = providers.Pool{ID: id, Parent: providers.ID("root-" + m.ClusterID), Cluster: providers.ID(m.ClusterID)}
		default:
			Follow(s.set, m, pool)
		}
	}
}

func (s *stage) choice() (Choice, error) {
	ctx := context.Background()
	scope, err := access.OwnSecret(types.NamespacedName{}).Scope(ctx, s, s)
	Expect(err).NotTo(HaveOccurred())
	claim, err := Find(ctx, s, s.set)
	Expect(err).NotTo(HaveOccurred())
	return Choose(ctx, Request{Set: s.set, Claim: claim, Reader: s, Session: s, Scope: scope, Now: s.now, ReadOnly: s.readOnly})
}

// describe gives each entry of a choice as the id of its cluster, its share in MHz, and what becomes of it.
func (s *stage) describe(c Choice) string {
	var entries []string
	for _, m := range c.Record {
		entry := fmt.Sprintf("%s:%d", m.ClusterID, m.Share.CpuReservation)
		switch {
		case c.Deletes(m, s.pools[m.Name]):
			entry += " deleted"
		case m.Leaving:
			entry += " " + string(c.Stays[m.Name].Reason)
		case c.Adoptable[m.Name]:
			entry += " adopted"
		case s.pools[m.Name] == nil:
			entry += " new"
		}
		entries = append(entries, entry)
	}
	slices.Sort(entries)
	return strings.Join(entries, ", ")
}

func (s *stage) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	pools := list.(*api.PoolList)
	for _, pool := range s.pools {
		pools.Items = append(pools.Items, *pool)
	}
	return nil
}

func (s *stage) Server() providers.Server       { return providers.Server{UUID: "vc"} }
func (s *stage) Health() error                  { return nil }
func (s *stage) Inventory() providers.Inventory { return &s.stock }

func (s *stage) AttachedTags(_ context.Context, id providers.ID) ([]providers.Tag, error) {
	if s.polled != nil {
		return s.polled[id], s.tagFailure
	}
	return s.tags[id], s.tagFailure
}

func (s *stage) RefreshTags(context.Context, []providers.ID) error {
	s.polled = nil
	return s.tagFailure
}

func (s *stage) Tag(_ context.Context, ref string) (providers.Tag, error) {
	for _, tag := range s.defined {
		if tag.String() == ref {
			return tag, nil
		}
	}
	return providers.Tag{}, &providers.Error{Fault: providers.NotFound}
}

func (s *stage) Read(_ context.Context, id providers.ID) (providers.Pool, error) {
	if pool, ok := s.live[id]; ok {
		return pool, nil
	}
	return providers.Pool{}, &providers.Error{Fault: providers.NotFound}
}

func (s *stage) Usage(context.Context, []providers.ID) (map[providers.ID]providers.Usage, error) {
	usage := map[providers.ID]providers.Usage{}
	for id, reserved := range map[providers.ID]int64{"root-a": 0, "root-b": 3000, "root-c": 6000} {
		room := providers.Room{Reserved: reserved, Unreserved: 10000 - reserved}
		usage[id] = providers.Usage{CPU: room, Memory: room}
	}
	return usage, nil
}

func (s *stock) Marked(string) []providers.Pool                    { return nil }
func (s *stock) Child(providers.ID, string) (providers.Pool, bool) { return providers.Pool{}, false }

func (s *stock) Clusters() []providers.Cluster {
	return slices.SortedFunc(maps.Values(s.clusters), func(a, b providers.Cluster) int { return cmp.Compare(a.Path, b.Path) })
}

func (s *stock) Cluster(id providers.ID) (providers.Cluster, bool) {
	cluster, ok := s.clusters[id]
	return cluster, ok
}

func (s *stock) Pool(id providers.ID) (providers.Pool, bool) {
	pool, ok := s.live[id]
	return pool, ok
}

func (s *stock) Resolve(path string) (providers.Pool, bool) {
	for _, cluster := range s.clusters {
		if cluster.Path == path {
			return s.Pool(cluster.Root)
		}
	}
	return providers.Pool{}, false
}
