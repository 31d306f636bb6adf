package sim_test

import (
	"context"
	"net/url"
	"reflect"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	gomegatypes "github.com/onsi/gomega/types"
	"github.com/vmware/govmomi"
	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

func TestSim(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "Simulator")
}

const cluster0, cluster1, standalone = "/DC0/host/DC0_C0", "/DC0/host/DC0_C1", "/DC0/host/DC0_H0"

var ctx = context.Background()

// lab is a simulator and a govmomi client that is logged in to it.
type lab struct {
	*sim.VCenter
	client *govmomi.Client
	root   *object.ResourcePool // of cluster0
}

func start(o sim.Options) *lab {
	GinkgoHelper()
	v, err := sim.Start(o)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(v.Close)
	l := &lab{VCenter: v}
	return l.as(sim.DefaultUser, sim.DefaultPassword)
}

func (l *lab) login(user, password string) (*govmomi.Client, error) {
	u := l.URL()
	u.User = url.UserPassword(user, password)
	return govmomi.NewClient(ctx, u, true)
}

// as is the same simulator through a new login.
func (l *lab) as(user, password string) *lab {
	GinkgoHelper()
	other := &lab{VCenter: l.VCenter, client: must(l.login(user, password))}
	if ref, ok := l.Find(cluster0 + "/Resources"); ok {
		other.root = other.pool(ref)
	}
	return other
}

func (l *lab) pool(ref sim.Ref) *object.ResourcePool {
	return object.NewResourcePool(l.client.Client, ref)
}

func (l *lab) rootOf(path string) *object.ResourcePool {
	return l.pool(l.MustFind(path + "/Resources"))
}

func (l *lab) read(of mo.Reference, properties ...string) (p mo.ResourcePool) {
	GinkgoHelper()
	Expect(l.client.RetrieveOne(ctx, of.Reference(), properties, &p)).To(Succeed())
	return p
}

func (l *lab) move(what, into mo.Reference) error {
	_, err := methods.MoveIntoResourcePool(ctx, l.client,
		&types.MoveIntoResourcePool{This: into.Reference(), List: []sim.Ref{what.Reference()}})
	return err
}

func create(parent *object.ResourcePool, name string, edits ...edit) *object.ResourcePool {
	GinkgoHelper()
	return must(parent.Create(ctx, name, *spec(edits...)))
}

func tryCreate(parent *object.ResourcePool, name string, edits ...edit) error {
	_, err := parent.Create(ctx, name, *spec(edits...))
	return err
}

func finish(task *object.Task, err error) error {
	if err != nil {
		return err
	}
	return task.Wait(ctx)
}

type edit func(*types.ResourceConfigSpec)

func spec(edits ...edit) *types.ResourceConfigSpec {
	s := types.DefaultResourceConfigSpec()
	for _, e := range edits {
		e(&s)
	}
	return &s
}

func cpu(mhz int64) edit {
	return func(s *types.ResourceConfigSpec) { s.CpuAllocation.Reservation = &mhz }
}
func limit(mhz int64) edit { return func(s *types.ResourceConfigSpec) { s.CpuAllocation.Limit = &mhz } }
func memory(mb int64) edit {
	return func(s *types.ResourceConfigSpec) { s.MemoryAllocation.Reservation = &mb }
}
func scale(to string) edit {
	return func(s *types.ResourceConfigSpec) { s.ScaleDescendantsShares = to }
}

func fixed(s *types.ResourceConfigSpec) { s.CpuAllocation.ExpandableReservation = new(false) }

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func faultOf(err error) (found types.BaseMethodFault) {
	if err != nil {
		fault.In(err, func(f types.BaseMethodFault, _ string, _ []types.LocalizableMessage) bool {
			found = f
			return true
		})
	}
	return found
}

// failWith matches an error that carries a fault of this type. If want has any field set, all must agree.
func failWith(want types.BaseMethodFault) gomegatypes.GomegaMatcher {
	if reflect.ValueOf(want).Elem().IsZero() {
		return WithTransform(faultOf, BeAssignableToTypeOf(want))
	}
	return WithTransform(faultOf, BeComparableTo(want))
}
