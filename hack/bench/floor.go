package bench

import (
	"context"
	"errors"
	"fmt"

	"github.com/vmware/govmomi"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
	"golang.org/x/sync/errgroup"
	admission "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubetypes "k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/internal/pool/owner"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

// floor makes only the calls that no operator with these guarantees can avoid. The user hands it
// each Pool directly, so it needs no watch, cache or queue. It has no webhook and writes no event.
type floor struct {
	*cluster
	client *govmomi.Client
	// inFlight caps the requests to vCenter.
	inFlight chan struct{}
	owner    int32
	parents  []sim.Ref
	pools    []sim.Ref
	// created are the Pools as the floor last wrote them when it created their pools.
	created []*api.Pool
}

func startFloor(ctx context.Context, s *scene) (*floor, error) {
	c, err := startCluster(ctx, s)
	if err != nil {
		return nil, err
	}
	f := &floor{cluster: c, inFlight: make(chan struct{}, s.config.Concurrency), pools: make([]sim.Ref, s.Pools)}
	f.created = make([]*api.Pool, s.Pools)
	for i := range s.Pools {
		f.parents = append(f.parents, s.vcenter.MustFind(s.parent(i)))
	}
	var loginErr, defineErr error
	f.client, loginErr = govmomi.NewClient(ctx, s.vcenter.URL(), true)
	f.owner, defineErr = s.vcenter.DefineAttribute(providers.OwnerAttribute, "ResourcePool")
	if err := errors.Join(loginErr, defineErr, f.setUpWebhook(ctx)); err != nil {
		return nil, errors.Join(err, c.stop())
	}
	f.client.DefaultTransport().MaxIdleConnsPerHost = s.config.Concurrency
	return f, nil
}

// setUpWebhook leaves the floor without one. The watched floor gets an operator whose shard has no Pool, and which therefore
// only watches them all and serves the webhook.
func (f *floor) setUpWebhook(ctx context.Context) error {
	if f.Tool == Floor {
		return f.sandbox.Client.DeleteAllOf(ctx, &admission.ValidatingWebhookConfiguration{})
	}
	if _, err := f.sandbox.StartOperator(ctx, sandbox.OperatorOptions{Flags: []string{"--shard-selector=shard=none"}}); err != nil {
		return err
	}
	return f.sandbox.WaitForWebhook(ctx)
}

// reread is the operator's uncached read of a Pool before a destroy or a move. Only the watched floor makes it.
func (f *floor) reread(ctx context.Context, pool *api.Pool) error {
	if f.Tool == Floor {
		return nil
	}
	current := &metav1.PartialObjectMetadata{}
	current.SetGroupVersionKind(api.SchemeGroupVersion.WithKind("Pool"))
	return f.sandbox.Client.Get(ctx, client.ObjectKeyFromObject(pool), current)
}

func (f *floor) begin(ctx context.Context, phase Phase) (func(*Result) error, error) {
	return f.meterAPIServer(ctx, phase)
}

func (f *floor) steps() map[Phase]step {
	return map[Phase]step{
		Create: f.serve(Create, f.create), Update: f.serve(Update, f.update), Drift: f.drift, Delete: f.serve(Delete, f.destroy),
		Restore: f.restore,
	}
}

// serve works on each Pool that the user has written, with as many workers as the operator has.
func (f *floor) serve(phase Phase, work func(context.Context, int, *api.Pool) error) step {
	return func(ctx context.Context, r *Result) error {
		group, ctx := errgroup.WithContext(ctx)
		jobs := make(chan func() error, f.Pools)
		group.Go(func() error {
			defer close(jobs)
			return f.userStep(phase, func(i int, pool *api.Pool) { jobs <- func() error { return work(ctx, i, pool) } })(ctx, r)
		})
		for range 2 * f.config.Concurrency {
			group.Go(func() error {
				for job := range jobs {
					if err := job(); err != nil {
						return err
					}
				}
				return nil
			})
		}
		return group.Wait()
	}
}

// request sends calls to vCenter one after another, each under the cap.
func (f *floor) request(calls ...func() error) error {
	for _, call := range calls {
		f.inFlight <- struct{}{}
		err := call()
		<-f.inFlight
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *floor) create(ctx context.Context, i int, pool *api.Pool) error {
	if err := f.setFinalizers(ctx, pool, fmt.Sprintf("[%q]", api.Finalizer)); err != nil {
		return err
	}
	f.created[i] = pool
	return f.createPool(ctx, i, pool)
}

func (f *floor) createPool(ctx context.Context, i int, pool *api.Pool) error {
	pool.Status.VCenterUUID = f.vcenter.InstanceUUID()
	pool.Status.Intent = &api.Intent{UID: pool.UID, Time: metav1.NowMicro(), Resource: *f.describe(i)}
	if err := f.sandbox.Client.Status().Update(ctx, pool); err != nil {
		return err
	}
	mark := owner.Of("floor", pool)
	err := f.request(func() error {
		created, err := object.NewResourcePool(f.client.Client, f.parents[i]).Create(ctx, pool.Name, specWith(f.limit))
		if err == nil {
			f.pools[i] = created.Reference()
		}
		return err
	}, func() error {
		return object.NewCustomFieldsManager(f.client.Client).Set(ctx, f.pools[i], f.owner, mark)
	})
	if err != nil {
		return err
	}
	pool.Status.Intent, pool.Status.Binding = nil, &api.Binding{Owner: mark, Marked: true}
	pool.Status.ID, pool.Status.Path = f.pools[i].Value, f.path(i)
	return f.report(ctx, i, pool)
}

func (f *floor) update(ctx context.Context, i int, pool *api.Pool) error {
	if err := f.configure(ctx, i); err != nil {
		return err
	}
	return f.report(ctx, i, pool)
}

func (f *floor) drift(ctx context.Context, r *Result) error {
	took, err := f.timeRepairs(ctx, f.pools, func() error { return each(ctx, f.Pools, f.config.Concurrency, f.configure) })
	r.Seconds = seconds(took)
	return err
}

// destroy reads the pool first, as only an empty one may go. It does not wait for the task.
func (f *floor) destroy(ctx context.Context, i int, pool *api.Pool) error {
	if err := f.reread(ctx, pool); err != nil {
		return err
	}
	err := f.request(func() error {
		return f.client.RetrieveOne(ctx, f.pools[i], []string{"vm", "resourcePool", "customValue"}, &mo.ResourcePool{})
	}, func() error {
		_, err := methods.Destroy_Task(ctx, f.client, &types.Destroy_Task{This: f.pools[i]})
		return err
	})
	if err != nil {
		return err
	}
	return f.setFinalizers(ctx, pool, "null")
}

func (f *floor) configure(ctx context.Context, i int) error {
	return f.request(func() error {
		return object.NewResourcePool(f.client.Client, f.pools[i]).UpdateConfig(ctx, "", new(specWith(f.limit)))
	})
}

func (f *floor) setFinalizers(ctx context.Context, pool *api.Pool, list string) error {
	return f.sandbox.Client.Patch(ctx, pool,
		client.RawPatch(kubetypes.MergePatchType, fmt.Appendf(nil, `{"metadata":{"finalizers":%s}}`, list)))
}

// report writes the status that the API promises: what vCenter holds, and the conditions.
func (f *floor) report(ctx context.Context, i int, pool *api.Pool) error {
	pool.Status.Observed = f.describe(i)
	pool.SetReady(api.ReasonSynced, "vCenter holds the pool as written.")
	return f.sandbox.Client.Status().Update(ctx, pool)
}

func (f *floor) describe(i int) *api.PoolSpecResource {
	unlimited := providers.Allocation{Limit: providers.Unlimited, Expandable: true, Level: providers.SharesNormal}
	settings := providers.Settings{CPU: unlimited, Memory: unlimited}
	settings.CPU.Limit = f.limit
	return plan.Describe(poolName(i), providers.ID(f.parents[i].Value), settings)
}
