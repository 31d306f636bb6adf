package converge

import (
	"cmp"
	"context"
	"errors"
	"log"
	"maps"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/plugin/cmd/plan/rehearsal"
	"github.com/poolwright/poolwright/internal/pool/observe"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
	"github.com/poolwright/poolwright/providers/vsphere"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

const (
	cluster = "/DC0/host/DC0_C0"
	root    = cluster + "/Resources"
)

// simulated is a session that no test writes to. Each rehearses on top of it, and so has a vCenter of its own at no cost.
var simulated providers.Session

func TestMain(m *testing.M) {
	vcenter, err := sim.Start(sim.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer vcenter.Close()
	env := vcenter.AddCategory("env", "MULTIPLE")
	vcenter.AddTag(env, "dev")
	vcenter.AddTag(env, "prod")
	vcenter.AddRole("PoolUser", "Resource.AssignVMToPool")
	vcenter.AddPrincipal(`CORP\ann`, false)
	vcenter.AddPrincipal(`CORP\bob`, false)
	if _, err := vcenter.DefineAttribute("team", ""); err != nil {
		log.Panic(err)
	}
	url := vcenter.URL()
	password, _ := url.User.Password()
	credentials := providers.Credentials{
		Server: url.Host, User: url.User.Username(), Password: password, CA: string(vcenter.CertificatePEM()),
	}
	simulated, err = vsphere.Open(context.Background(), credentials, providers.Options{Dial: (&net.Dialer{}).DialContext, ReadOnly: true})
	if err != nil {
		log.Panic(err)
	}
	m.Run()
}

// world is a namespace's Pools and their vCenter. It notes each call to either, and fails those that a test picks.
type world struct {
	providers.Session
	t     *testing.T
	pools map[string]*stored
	calls []string
	fails map[string]error
}

// stored is one Pool's Host, with what the controller would remember of it.
type stored struct {
	*world
	pool    *api.Pool
	attempt CreateAttempt
	room    RoomWait
}

func newWorld(t *testing.T) *world {
	return &world{Session: rehearsal.New(simulated, rehearsal.NewChanges()), t: t, pools: map[string]*stored{}, fails: map[string]error{}}
}

// apply creates or edits a Pool. A new one starts in the cluster, with a pool of the same name.
func (w *world) apply(name string, edits ...func(*api.Pool)) *stored {
	if w.pools[name] == nil {
		w.pools[name] = &stored{world: w, pool: &api.Pool{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID(name)},
			Spec: api.PoolSpec{
				ProviderRef: core.LocalObjectReference{Name: "vcenter"}, ParentPath: cluster, Resource: api.PoolSpecResource{Name: &name},
			},
		}}
	}
	s := w.pools[name]
	s.pool.Generation++
	for _, edit := range edits {
		edit(s.pool)
	}
	return s
}

func named(name string) func(*api.Pool) { return func(p *api.Pool) { p.Spec.Resource.Name = &name } }

func under(parent string) func(*api.Pool) {
	return func(p *api.Pool) {
		p.Spec.ParentPath, p.Spec.ParentRef = parent, nil
		if !strings.HasPrefix(parent, "/") {
			p.Spec.ParentPath, p.Spec.ParentRef = "", &api.Reference{Name: parent}
		}
	}
}

func reserving(mhz int64) func(*api.Pool) {
	return func(p *api.Pool) { p.Spec.Resource.CpuReservation = &mhz }
}

func fixed(p *api.Pool) {
	p.Spec.Resource.CpuExpandable, p.Spec.Resource.MemoryExpandable = new(false), new(false)
}

// pass runs the loop once, and reports as the controller would. Afterwards calls has just that pass's.
func (s *stored) pass() (*Loop, error) {
	s.calls = nil
	l := &Loop{
		Pool: s.pool, Host: s, Access: access.OwnSecret(types.NamespacedName{}), Session: s.world, Attempt: &s.attempt, Room: &s.room,
		Observer: observe.Observer{Reader: s.world, Instance: "here", Settle: time.Hour},
	}
	err := l.Run(s.t.Context())
	s.pool.SetReady(api.ReasonSynced, "")
	if notReady := l.Problem(); notReady != nil {
		s.pool.SetReady(notReady.Reason, notReady.Message)
	}
	return l, err
}

// settle expects a pass to reach the manifest.
func (s *stored) settle() *stored {
	s.t.Helper()
	if l, err := s.pass(); err != nil || l.Problem() != nil {
		s.t.Fatalf("%s is not Ready: %v, %v", s.pool.Name, err, l.Problem())
	}
	return s
}

func (s *stored) ready() (api.Reason, string) {
	ready := api.FindCondition(s.pool.Status.Conditions, api.ConditionReady)
	return api.Reason(ready.Reason), ready.Message
}

func (s *stored) path() string { return s.Inventory().Path(providers.ID(s.pool.Status.ID)) }

// call notes a call, and makes it unless it is to fail. A failure is for one call only.
func (w *world) call(name string, do func() error) error {
	w.calls = append(w.calls, name)
	if err := w.fails[name]; err != nil {
		delete(w.fails, name)
		return err
	}
	return do()
}

func succeed() error { return nil }

func (s *stored) BeforeRound(context.Context, *plan.Pass) error { return nil }
func (s *stored) MayAct(plan.Input, plan.Result) (bool, error)  { return true, nil }
func (s *stored) Save(context.Context) error                    { return s.call("Save", succeed) }
func (s *stored) Reread(context.Context) error                  { return s.call("Reread", succeed) }

func (s *stored) SetFinalizer(_ context.Context, on bool) error {
	return s.call("SetFinalizer", func() error {
		s.pool.Finalizers = Finalizers(s.pool, on)
		if !on {
			return ErrGone
		}
		return nil
	})
}

func (w *world) Get(_ context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	if w.pools[key.Name] == nil {
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	w.pools[key.Name].pool.DeepCopyInto(obj.(*api.Pool))
	return nil
}

func (w *world) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	pools := list.(*api.PoolList)
	for _, name := range slices.Sorted(maps.Keys(w.pools)) {
		pools.Items = append(pools.Items, *w.pools[name].pool)
	}
	return nil
}

func (w *world) Read(ctx context.Context, id providers.ID) (providers.Pool, error) {
	pool, err := w.Session.Read(ctx, id)
	return pool, cmp.Or(w.call("Read", succeed), err)
}

func (w *world) Create(ctx context.Context, parent providers.ID, name string, s providers.Settings) (id providers.ID, err error) {
	err = w.call("Create", func() (err error) {
		id, err = w.Session.Create(ctx, parent, name, s)
		return err
	})
	return id, err
}

func (w *world) Configure(ctx context.Context, id providers.ID, name string, s providers.Settings, version string) error {
	return w.call("Configure", func() error { return w.Session.Configure(ctx, id, name, s, version) })
}

func (w *world) Move(ctx context.Context, id, parent providers.ID) error {
	return w.call("Move", func() error { return w.Session.Move(ctx, id, parent) })
}

func (w *world) Destroy(ctx context.Context, id providers.ID) error {
	return w.call("Destroy", func() error { return w.Session.Destroy(ctx, id) })
}

func (w *world) Mark(ctx context.Context, id providers.ID, owner string) error {
	return w.call("Mark", func() error { return w.Session.Mark(ctx, id, owner) })
}

func (w *world) SetAttribute(ctx context.Context, id providers.ID, key providers.AttributeKey, value string) error {
	return w.call("SetAttribute", func() error { return w.Session.SetAttribute(ctx, id, key, value) })
}

func (w *world) AttachTag(ctx context.Context, id providers.ID, tag string) error {
	return w.call("AttachTag", func() error { return w.Session.AttachTag(ctx, id, tag) })
}

func (w *world) DetachTag(ctx context.Context, id providers.ID, tag string) error {
	return w.call("DetachTag", func() error { return w.Session.DetachTag(ctx, id, tag) })
}

func (w *world) SetPermission(ctx context.Context, id providers.ID, p providers.Permission) error {
	return w.call("SetPermission", func() error { return w.Session.SetPermission(ctx, id, p) })
}

func (w *world) RemovePermission(ctx context.Context, id providers.ID, principal string, group bool) error {
	return w.call("RemovePermission", func() error { return w.Session.RemovePermission(ctx, id, principal, group) })
}

func fault(f providers.Fault) error {
	return &providers.Error{Fault: f, Err: errors.New("vCenter's words")}
}
