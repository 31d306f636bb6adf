// Package operator is the operator's process: flags, caches, servers and the wiring of controllers.
package operator

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/controllerenv"
	"github.com/poolwright/poolwright/internal/netguard"
	"github.com/poolwright/poolwright/providers"
)

const logoutGrace = 10 * time.Second

// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create

// Run is the operator. When ctx ends it lets reconciles finish, gives up its lease, logs out and returns.
func Run(ctx context.Context, config *rest.Config, o Options) error {
	if o.Log.GetSink() == nil {
		o.Log = ctrl.Log
	}
	if err := o.validate(); err != nil {
		return err
	}
	shard, shardErr := labels.Parse(o.ShardSelector)
	guard, guardErr := netguard.New(o.AllowedEndpoints)
	if err := errors.Join(shardErr, guardErr); err != nil {
		return err
	}
	dialState, err := stateDialer(guard, &o)
	if err != nil {
		return err
	}
	pools := &controllerenv.CachedPools{}
	mgr, err := newManager(config, &o, shard, pools)
	if err != nil {
		return fmt.Errorf("set up: %w", err)
	}
	// PoolGrant is the newest kind, which an upgrade of the image alone leaves out.
	for _, kind := range []string{"Pool", "PoolGrant"} {
		if _, err := mgr.GetRESTMapper().RESTMapping(api.Kind(kind)); meta.IsNoMatchError(err) {
			return fmt.Errorf("the CRDs are not installed; apply config/crd: %w", err)
		}
	}
	instance, err := setupInstance(ctx, mgr, &o)
	if err != nil {
		return err
	}

	host, _ := os.Hostname() // It only labels events.
	// The end of ctx lets a write to vCenter finish. halt cuts it off, once the grace is over or the lease is lost.
	halted, halt := context.WithCancel(context.Background())
	env := controllerenv.Env{
		Instance: instance, Namespace: o.Namespace, Namespaces: o.Namespaces, ReadOnly: o.ReadOnly,
		Settle: o.Settle, UsagePoll: o.UsagePoll, Resync: o.Resync, Concurrency: o.Concurrency, ForgetVMsAfter: o.ForgetVMsAfter,
		Dial:             connect.Dialer(guard),
		DialState:        dialState,
		Events:           controllerenv.NewEvents(mgr.GetClient(), "poolwright-"+host, o.Log.WithName("events")),
		Mine:             func(obj client.Object) bool { return shard.Matches(labels.Set(obj.GetLabels())) },
		AllowedExtenders: o.AllowedExtenders,
		CachedPools:      pools,
		Halt:             halted,
	}
	env.Connections = connect.NewManager(connect.Config{
		Open: o.Open, Dial: env.Dial, Cache: mgr.GetCache(), API: mgr.GetAPIReader(),
		Concurrency: o.Concurrency, Poll: o.TagPoll, ReadOnly: o.ReadOnly, Log: o.Log.WithName("connect"),
		LastWorked: func(ctx context.Context) (map[types.NamespacedName]bool, error) {
			return secretsOfReadyPools(ctx, mgr.GetCache(), env)
		},
	})
	defer func() {
		halt()
		logout, cancel := context.WithTimeout(context.WithoutCancel(ctx), logoutGrace)
		defer cancel()
		var closing sync.WaitGroup
		closing.Go(func() { env.Connections.Close(logout) })
		closing.Go(func() { env.Events.Close(logout) })
		closing.Wait()
	}()

	if err := watchSecrets(ctx, mgr, env.Connections); err != nil {
		return fmt.Errorf("watch Secrets: %w", err)
	}
	if err := setupControllers(mgr, env); err != nil {
		return fmt.Errorf("set up a controller: %w", err)
	}
	o.Log.Info("Configured", "instance", instance, "readOnly", o.ReadOnly, "namespaces", o.Namespaces, "shard", shard.String())
	return mgr.Start(ctx)
}

func stateDialer(guard *netguard.Guard, o *Options) (providers.DialFunc, error) {
	if o.StateProxy == "" {
		return connect.Dialer(guard), nil
	}
	proxy, err := guard.Through(o.StateProxy, o.StateNoProxy)
	return connect.Dialer(proxy), err
}
