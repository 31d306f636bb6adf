package bench

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
)

const (
	namespace  = "default"
	secretName = "vcenter"
	// crdHold is how long after a CRD is installed the API server delays each create by two seconds.
	crdHold = 5 * time.Second
)

// cluster is an API server and its user, who applies the Pools and watches them turn Ready.
// The operator and the floor both serve this user.
type cluster struct {
	*scene
	sandbox   *sandbox.Sandbox
	stopWatch context.CancelFunc

	mu sync.Mutex
	// present counts the Pools, and ready those that are Ready, by their CPU limit.
	present int
	ready   map[int64]int
	// recorded counts the VMs in the Pools' records, and updates the writes to each Pool.
	recorded int
	updates  map[string]int
}

func startCluster(ctx context.Context, s *scene) (*cluster, error) {
	box, err := sandbox.Start(ctx, sandbox.Options{
		NoOperator: true, NoControllerManager: true, NoVCenter: true, APIServerFlags: []string{"--profiling=true"},
	})
	if err != nil {
		return nil, err
	}
	life, cancel := context.WithCancel(ctx)
	c := &cluster{scene: s, sandbox: box, stopWatch: cancel, ready: map[int64]int{}, updates: map[string]int{}}
	if err := errors.Join(box.Client.Create(ctx, sandbox.Secret(namespace, secretName, s.vcenter)), c.watch(life),
		sleep(ctx, crdHold)); err != nil {
		return nil, errors.Join(err, c.stop())
	}
	return c, nil
}

func (c *cluster) stop() error {
	c.stopWatch()
	return c.sandbox.Stop()
}

func (c *cluster) watch(ctx context.Context) error {
	pools, err := cache.New(c.sandbox.Config,
		cache.Options{Scheme: c.sandbox.Client.Scheme(), DefaultTransform: cache.TransformStripManagedFields()})
	if err != nil {
		return err
	}
	informer, err := pools.GetInformer(ctx, &api.Pool{})
	if err != nil {
		return err
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(pool any) { c.count(pool, 1) },
		UpdateFunc: func(old, pool any) { c.count(old, -1); c.count(pool, 1) },
		DeleteFunc: func(pool any) { c.count(pool, -1) },
	})
	if err != nil {
		return err
	}
	go func() { _ = pools.Start(ctx) }()
	pools.WaitForCacheSync(ctx)
	return ctx.Err()
}

func (c *cluster) count(object any, n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.present += n
	pool, ok := object.(*api.Pool)
	if !ok {
		return
	}
	isReady := pool.Status.Phase == status.CurrentStatus && pool.Status.ObservedGeneration == pool.Generation
	if limit := pool.Spec.Resource.CpuLimit; limit != nil && isReady {
		c.ready[*limit] += n
	}
	if record := pool.Status.VMRecord; record != nil {
		c.recorded += n * len(record.Members)
	}
	if n > 0 {
		c.updates[pool.Name]++
	}
}

func (c *cluster) awaitReady(ctx context.Context, want int, limit int64) error {
	return c.await(ctx, want, func() int {
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.ready[limit]
	})
}

func (c *cluster) awaitPresent(ctx context.Context, want int) error {
	return c.await(ctx, want, func() int {
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.present
	})
}

// awaitRecorded returns once the Pools' records hold every VM.
func (c *cluster) awaitRecorded(ctx context.Context) error {
	return c.await(ctx, c.VMs, func() int {
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.recorded
	})
}

func newPool(name, parent string, limit int64) *api.Pool {
	return &api.Pool{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: api.PoolSpec{
			ProviderRef: core.LocalObjectReference{Name: secretName},
			ParentPath:  parent,
			Resource:    api.PoolSpecResource{Name: &name, CpuLimit: &limit},
		},
	}
}

// userStep makes the user's one write to each Pool, hands the Pool to written, and waits for the outcome.
func (c *cluster) userStep(phase Phase, written func(i int, pool *api.Pool)) step {
	return func(ctx context.Context, _ *Result) error {
		patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"resource":{"cpuLimit":%d}}}`, c.limit))
		err := each(ctx, c.Pools, c.config.Concurrency, func(ctx context.Context, i int) (err error) {
			pool := newPool(poolName(i), c.clusterPath(i), c.limit)
			switch phase {
			case Create:
				if c.VMs > 0 {
					pool.Spec.VMs = &api.VMPolicy{Restore: api.RestoreAutomatic}
				}
				err = c.sandbox.Client.Create(ctx, pool)
			case Update:
				err = c.sandbox.Client.Patch(ctx, pool, patch)
			default:
				err = c.sandbox.Client.Delete(ctx, pool)
			}
			if err == nil {
				written(i, pool)
			}
			return err
		})
		if err != nil {
			return err
		}
		if phase == Delete {
			return c.awaitPresent(ctx, 0)
		}
		return c.awaitReady(ctx, c.Pools, c.limit)
	}
}
