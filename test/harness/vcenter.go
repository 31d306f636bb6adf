package harness

import (
	"context"
	"crypto/x509"
	"net/url"
	"path"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/session"
	"github.com/vmware/govmomi/vapi/rest"
	"github.com/vmware/govmomi/vapi/tags"
	"github.com/vmware/govmomi/view"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

// AdminAccount is the one that VCenter logs in with, so that its requests can be told from the operator's.
const AdminAccount = "admin"

// The custom attributes that the operator defines.
const (
	OwnerAttribute  = "poolwright.owner"
	PausedAttribute = "poolwright.paused"
)

// VCenter is a person at vCenter: a govmomi client that shares no code with the operator's.
type VCenter struct {
	Sim *sim.VCenter

	mu   sync.Mutex
	soap *vim25.Client
}

// NewVCenter starts a simulator, shaped by at most one Options, which stops with the spec.
func NewVCenter(options ...sim.Options) *VCenter {
	GinkgoHelper()
	simulator := Must(sim.Start(append(options, sim.Options{})[0]))
	DeferCleanup(simulator.Close)
	return Connect(simulator)
}

// Connect gives a simulator the account AdminAccount, which logs in when first used.
func Connect(simulator *sim.VCenter) *VCenter {
	simulator.AddAccount(AdminAccount, AdminAccount)
	return &VCenter{Sim: simulator}
}

// Client is logged in, afresh if the simulator has ended the session.
func (v *VCenter) Client() *vim25.Client {
	GinkgoHelper()
	v.mu.Lock()
	defer v.mu.Unlock()
	ctx := context.Background()
	if v.soap != nil && v.Sim.Stats(AdminAccount).Sessions > 0 {
		return v.soap
	}
	transport, roots := soap.NewClient(v.Sim.URL(), false), x509.NewCertPool()
	roots.AppendCertsFromPEM(v.Sim.CertificatePEM())
	transport.DefaultTransport().TLSClientConfig.RootCAs = roots
	v.soap = Must(vim25.NewClient(ctx, transport))
	Expect(session.NewManager(v.soap).Login(ctx, url.UserPassword(AdminAccount, AdminAccount))).To(Succeed())
	return v.soap
}

// Allocation is a pool's CPU in MHz, or its memory in MB.
type Allocation struct {
	Reservation, Limit int64
	Expandable         bool
	Level              string
	Shares             int32
}

// LivePool is a resource pool as vCenter holds it.
type LivePool struct {
	ID, Parent string
	// Name has vCenter's escapes.
	Name        string
	CPU, Memory Allocation
	Scaling     string
	// Attributes are those with a value, by name.
	Attributes map[string]string
	VMs        []string
}

// Owner is the operator's mark, or "".
func (p *LivePool) Owner() string { return p.Attributes[OwnerAttribute] }

// Pool reads a pool by id. It gives nil if there is none.
func (v *VCenter) Pool(id string) *LivePool {
	GinkgoHelper()
	ctx, c := context.Background(), v.Client()
	var held mo.ResourcePool
	err := property.DefaultCollector(c).RetrieveOne(ctx, poolRef(id), []string{"name", "parent", "config", "customValue", "vm"}, &held)
	if fault.Is(err, &types.ManagedObjectNotFound{}) {
		return nil
	}
	Expect(err).NotTo(HaveOccurred())
	pool := &LivePool{
		ID: id, Parent: held.Parent.Value, Name: held.Name,
		CPU: allocation(held.Config.CpuAllocation), Memory: allocation(held.Config.MemoryAllocation),
		Scaling: held.Config.ScaleDescendantsShares, Attributes: map[string]string{},
	}
	for _, vm := range held.Vm {
		pool.VMs = append(pool.VMs, vm.Value)
	}
	if len(held.CustomValue) == 0 {
		return pool
	}
	fields := Must(object.NewCustomFieldsManager(c).Field(ctx))
	for _, custom := range held.CustomValue {
		if value := custom.(*types.CustomFieldStringValue); value.Value != "" {
			pool.Attributes[fields.ByKey(value.Key).Name] = value.Value
		}
	}
	return pool
}

func allocation(a types.ResourceAllocationInfo) Allocation {
	return Allocation{
		Reservation: *a.Reservation, Limit: *a.Limit, Expandable: *a.ExpandableReservation,
		Level: string(a.Shares.Level), Shares: a.Shares.Shares,
	}
}

// Get is Pool, for Eventually and Consistently.
func (v *VCenter) Get(id string) func() *LivePool { return func() *LivePool { return v.Pool(id) } }

// Pools gives the id of every pool and vApp but the root pools, by its path
// from its cluster or host, such as DC0_C0/shop/web.
func (v *VCenter) Pools() map[string]string {
	GinkgoHelper()
	ctx, c := context.Background(), v.Client()
	kinds := []string{"ResourcePool", "ComputeResource"}
	all := Must(view.NewManager(c).CreateContainerView(ctx, c.ServiceContent.RootFolder, kinds, true))
	var contents []types.ObjectContent
	Expect(all.Retrieve(ctx, kinds, []string{"name", "parent"}, &contents)).To(Succeed())
	Expect(all.Destroy(ctx)).To(Succeed())

	names, parents := map[sim.Ref]string{}, map[sim.Ref]sim.Ref{}
	for _, content := range contents {
		for _, p := range content.PropSet {
			switch value := p.Val.(type) {
			case string:
				names[content.Obj] = value
			case sim.Ref:
				parents[content.Obj] = value
			}
		}
	}
	isPool := func(ref sim.Ref) bool { return ref.Type == "ResourcePool" || ref.Type == "VirtualApp" }
	pools := map[string]string{}
	for ref := range names {
		below, at := "", ref
		for ; isPool(parents[at]); at = parents[at] {
			below = path.Join(names[at], below)
		}
		if below != "" {
			pools[path.Join(names[parents[at]], below)] = ref.Value
		}
	}
	return pools
}

// ID gives the id of what is at a full inventory path, such as Cluster0 + "/Resources".
func (v *VCenter) ID(inventoryPath string) string {
	GinkgoHelper()
	found := Must(object.NewSearchIndex(v.Client()).FindByInventoryPath(context.Background(), inventoryPath))
	Expect(found).NotTo(BeNil(), "vCenter has nothing at %s", inventoryPath)
	return found.Reference().Value
}

// Root gives the id of a cluster's root pool.
func (v *VCenter) Root(cluster string) string {
	GinkgoHelper()
	return v.ID(cluster + "/Resources")
}

// Tags gives the ids of the tags on a pool.
func (v *VCenter) Tags(id string) []string {
	GinkgoHelper()
	return Must(v.tagging().ListAttachedTags(context.Background(), poolRef(id)))
}

func (v *VCenter) tagging() *tags.Manager {
	GinkgoHelper()
	c := rest.NewClient(v.Client())
	Expect(c.Login(context.Background(), url.UserPassword(AdminAccount, AdminAccount))).To(Succeed())
	return tags.NewManager(c)
}

// Writes lists what the first account, the one in an Env's Secret, has sent that changes something.
func (v *VCenter) Writes() []sim.Call { return v.Sim.Writes(v.Sim.URL().User.Username()) }

// Stats counts the first account's requests and sessions.
func (v *VCenter) Stats() sim.Stats { return v.Sim.Stats(v.Sim.URL().User.Username()) }

func poolRef(id string) sim.Ref { return sim.Ref{Type: "ResourcePool", Value: id} }
