package vsphere_test

import (
	"context"
	"maps"
	"net"
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"
	"go.uber.org/goleak"

	"github.com/poolwright/poolwright/providers"
	"github.com/poolwright/poolwright/providers/providertest"
	"github.com/poolwright/poolwright/providers/vsphere"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

func TestVSphere(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(providertest.Patience)
	RunSpecs(t, "vSphere provider")
}

// Cleanups run in reverse, so this one comes after every session and simulator of the spec has closed.
var _ = BeforeEach(func() {
	before := goleak.IgnoreCurrent()
	DeferCleanup(func() {
		Eventually(func() error { return goleak.Find(before, goleak.IgnoreAnyFunction(ginkgoNode)) }).Should(Succeed())
	})
})

const ginkgoNode = "github.com/onsi/ginkgo/v2/internal.(*Suite).runNode.func3"

var _ = providertest.Describe(vsphere.Open, func() providertest.Fixture { return startVCenter(sim.Options{}) })

var (
	defaults = providertest.Defaults
	limited  = providertest.Limited
	failWith = providertest.FailWith
	direct   = new(net.Dialer).DialContext
)

func errorOf[T any](_ T, err error) error { return err }

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

const (
	account  = sim.DefaultUser
	cluster0 = "/DC0/host/DC0_C0"
)

// vCenter is a simulator, worked on in the contract's terms.
type vCenter struct {
	sim   *sim.VCenter
	refs  map[providers.ID]sim.Ref
	roles map[string]int32
}

func startVCenter(options sim.Options) *vCenter {
	v := &vCenter{sim: must(sim.Start(options)), refs: map[providers.ID]sim.Ref{}, roles: map[string]int32{}}
	DeferCleanup(v.sim.Close)
	return v
}

func (v *vCenter) open(ctx context.Context, options providers.Options) providers.Session {
	GinkgoHelper()
	return open(ctx, v.Credentials(), options)
}

func open(ctx context.Context, creds providers.Credentials, options providers.Options) providers.Session {
	GinkgoHelper()
	if options.Dial == nil {
		options.Dial = direct
	}
	session := must(vsphere.Open(ctx, creds, options))
	DeferCleanup(func(ctx context.Context) { _ = session.Close(ctx) })
	return session
}

func (v *vCenter) root() providers.ID { return v.id(v.sim.MustFind(cluster0 + "/Resources")) }

func (v *vCenter) id(ref sim.Ref) providers.ID {
	v.refs[providers.ID(ref.Value)] = ref
	return providers.ID(ref.Value)
}

func (v *vCenter) ref(id providers.ID) sim.Ref {
	if ref, ok := v.refs[id]; ok {
		return ref
	}
	return sim.PoolRef(string(id))
}

// requests counts by method since the last call, leaving out the watch's polls.
func (v *vCenter) requests() map[string]int {
	requests := maps.Clone(v.sim.Stats(account).Requests)
	delete(requests, "WaitForUpdatesEx")
	v.sim.ResetStats()
	return requests
}

func (v *vCenter) Credentials() providers.Credentials {
	return providers.Credentials{Server: v.sim.URL().Host, User: account, Password: sim.DefaultPassword, CA: string(v.sim.CertificatePEM())}
}

func (v *vCenter) Clusters() (string, string) { return cluster0, "/DC0/host/DC0_C1" }

func (v *vCenter) Pool(id providers.ID) (providers.Pool, bool) {
	pool, ok := v.sim.Pool(v.ref(id))
	if !ok {
		return providers.Pool{}, false
	}
	read := func(a types.ResourceAllocationInfo) providers.Allocation {
		return providers.Allocation{
			Reservation: *a.Reservation, Limit: *a.Limit, Expandable: *a.ExpandableReservation,
			Level: providers.ShareLevel(a.Shares.Level), Shares: a.Shares.Shares,
		}
	}
	return providers.Pool{Name: pool.Name, Parent: providers.ID(pool.Parent.Value), Settings: providers.Settings{
		CPU: read(pool.Config.CpuAllocation), Memory: read(pool.Config.MemoryAllocation),
		Scaling: providers.Scaling(pool.Config.ScaleDescendantsShares),
	}}, true
}

func (v *vCenter) Attribute(id providers.ID, name string) string {
	return v.sim.Attribute(v.ref(id), name)
}
func (v *vCenter) TagIDs(id providers.ID) []string { return v.sim.Tags(v.ref(id)) }
func (v *vCenter) Writes() int                     { return len(v.sim.Writes(account)) }
func (v *vCenter) ExpireLogins()                   { v.sim.ExpireSessions() }
func (v *vCenter) AddUser(name string)             { v.sim.AddPrincipal(name, false) }
func (v *vCenter) Destroy(id providers.ID)         { Expect(v.sim.Destroy(v.ref(id))).To(Succeed()) }

func (v *vCenter) Logins() int {
	stats := v.sim.Stats(account)
	return stats.Sessions + stats.RESTSessions
}

func (v *vCenter) Principals(id providers.ID) (principals []string) {
	for _, permission := range v.sim.Permissions(v.ref(id)) {
		principals = append(principals, permission.Principal)
	}
	return slices.Clip(principals)
}

func (v *vCenter) CreatePool(parent providers.ID, name string) providers.ID {
	return v.id(must(v.sim.CreatePool(v.ref(parent), providers.EscapeName(name), types.DefaultResourceConfigSpec())))
}

// Configure sets the name and the CPU limit, which is all that the specs edit by hand.
func (v *vCenter) Configure(id providers.ID, name string, s providers.Settings) {
	spec := types.DefaultResourceConfigSpec()
	spec.CpuAllocation.Limit = &s.CPU.Limit
	Expect(v.sim.UpdatePool(v.ref(id), name, &spec)).To(Succeed())
}

func (v *vCenter) Move(id, parent providers.ID) {
	Expect(v.sim.Move(v.ref(id), v.ref(parent))).To(Succeed())
}

func (v *vCenter) AddVM(pool providers.ID, name string) providers.ID {
	return v.id(must(v.sim.AddVM(v.ref(pool), name)))
}

func (v *vCenter) AddVApp(pool providers.ID, name string) providers.ID {
	return v.id(must(v.sim.AddVApp(v.ref(pool), name)))
}

func (v *vCenter) SetAttribute(id providers.ID, name, value string) {
	Expect(v.sim.SetAttribute(v.ref(id), name, value)).To(Succeed())
}

func (v *vCenter) AddTag(category, name string, single bool) string {
	cardinality := map[bool]string{true: "SINGLE", false: "MULTIPLE"}[single]
	return v.sim.AddTag(v.sim.AddCategory(category, cardinality), name)
}

func (v *vCenter) AttachTag(id providers.ID, tagID string) {
	Expect(v.sim.AttachTag(v.ref(id), tagID)).To(Succeed())
}

func (v *vCenter) AddRole(name string, privileges ...string) {
	v.roles[name] = v.sim.AddRole(name, privileges...)
}

func (v *vCenter) Grant(id providers.ID, user, role string) {
	client := v.admin()
	Expect(object.NewAuthorizationManager(client.Client).SetEntityPermissions(context.Background(), v.ref(id),
		[]types.Permission{{Principal: user, RoleId: v.roles[role]}})).To(Succeed())
}

// admin logs in under an account of its own, which the counts leave out.
func (v *vCenter) admin() *govmomi.Client {
	v.sim.AddAccount("admin", "secret")
	address := must(v.sim.URL().Parse("https://admin:secret@" + v.sim.URL().Host + "/sdk"))
	client := must(govmomi.NewClient(context.Background(), address, true))
	DeferCleanup(client.CloseIdleConnections)
	return client
}

// shown is for Eventually, and gives the zero Pool for one that the inventory lacks.
func shown(s providers.Session, id providers.ID) func() providers.Pool {
	return func() providers.Pool {
		pool, _ := s.Inventory().Pool(id)
		return pool
	}
}

// catchUp returns once the watch has reported all that happened before the call.
func (v *vCenter) catchUp(s providers.Session) {
	GinkgoHelper()
	marker := v.CreatePool(v.id(v.sim.MustFind("/DC0/host/DC0_C2/Resources")), "marker")
	Eventually(shown(s, marker)).ShouldNot(BeZero())
	v.Destroy(marker)
	Eventually(shown(s, marker)).Should(BeZero())
}
