package vms

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/lookup"
	"github.com/poolwright/poolwright/internal/plugin/vmhost"
	"github.com/poolwright/poolwright/internal/pool/vmsync"
	"github.com/poolwright/poolwright/providers"
)

// Report is one Pool's VMs.
type Report struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// ID is the pool's, if there is one.
	ID providers.ID `json:"id,omitempty"`
	// FromStatus says that vCenter was not asked, so that there are no names and no strays.
	FromStatus bool `json:"fromStatus,omitempty"`
	Items      []VM `json:"items"`
}

// State is how a VM stands to the Pool.
type State string

// The states.
const (
	Displaced State = "displaced"
	Member    State = "member"
	Stray     State = "stray"
)

// VM is one line.
type VM struct {
	ID    providers.ID `json:"id"`
	Name  string       `json:"name,omitempty"`
	State State        `json:"state"`
	// In is the path of the pool that it is in.
	In string `json:"in,omitempty"`
	// Obstacle is why it may not be moved in, whatever the manifest asks for.
	Obstacle string `json:"obstacle,omitempty"`
}

var idPattern = regexp.MustCompile(`^[\w.-]+$`)

func plainID(id providers.ID) bool { return idPattern.MatchString(string(id)) }

func read(ctx context.Context, env *cli.Env, pool *api.Pool) (*Report, error) {
	r := &Report{Namespace: pool.Namespace, Name: pool.Name, Items: []VM{}}
	granted, err := access.ForPool(ctx, env.Objects, env.OperatorNamespace, pool)
	var conn *connect.Conn
	if err == nil {
		conn, err = env.Session(ctx, granted.Secret)
	}
	switch {
	case apierrors.IsForbidden(err):
		env.Warnf("vCenter was not asked, as %s. These are the ids in status; the Pool's conditions name strays", lookup.WhyForbidden(pool))
		r.fromStatus(pool)
	case err != nil:
		return nil, err
	default:
		if err := r.fromVCenter(ctx, env, pool, granted, conn); err != nil {
			return nil, err
		}
	}
	if record := pool.Status.VMRecord; pool.Status.DisplacedVMs > 0 && (record == nil || len(record.Displaced) == 0) {
		env.Warnf("status counts %d displaced, from before their ids were recorded, so they cannot be listed", pool.Status.DisplacedVMs)
	}
	slices.SortFunc(r.Items,
		func(a, b VM) int {
			return cmp.Or(cmp.Compare(a.State, b.State), cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID))
		})
	return r, ctx.Err()
}

func (r *Report) fromStatus(pool *api.Pool) {
	r.FromStatus, r.ID = true, providers.ID(pool.Status.ID)
	record := cmp.Or(pool.Status.VMRecord, &api.VMRecord{})
	for _, id := range record.Members {
		r.Items = append(r.Items, VM{ID: providers.ID(id), State: Member, In: pool.Status.Path})
	}
	for _, vm := range record.Displaced {
		r.Items = append(r.Items, VM{ID: providers.ID(vm.ID), State: Displaced})
	}
}

// fromVCenter has the operator's own code judge each VM, with the pool closed to every move.
func (r *Report) fromVCenter(ctx context.Context, env *cli.Env, pool *api.Pool, granted access.Access, conn *connect.Conn) error {
	if uuid := pool.Status.VCenterUUID; uuid != "" && uuid != conn.Server().UUID {
		return fmt.Errorf("the Pool's pool is on vCenter %s, and its credentials reach %s", uuid, conn.Server().UUID)
	}
	instance, err := env.Instance(ctx)
	if err != nil {
		return err
	}
	inventory := conn.Inventory()
	live, _ := inventory.Pool(providers.ID(pool.Status.ID))
	sync := vmhost.New(env).Sync(ctx, pool, granted, conn.Session, instance)
	if err := sync.Run(ctx, vmsync.Target{Pool: live.ID, Cluster: live.Cluster, Closed: "this only lists"}); err != nil {
		return err
	}
	for _, fault := range sync.Unresolved {
		env.Warnf("%s", fault)
	}
	r.ID = live.ID
	listed := map[providers.ID]bool{}
	for _, outcome := range slices.Concat(sync.Displaced, sync.Strays) {
		vm := VM{ID: outcome.VM.ID, Name: outcome.VM.Name, State: Stray, In: inventory.Path(outcome.VM.Pool), Obstacle: outcome.Obstacle}
		if outcome.Displaced {
			vm.State = Displaced
		}
		if !listed[vm.ID] {
			listed[vm.ID], r.Items = true, append(r.Items, vm)
		}
	}
	names, err := conn.Names(ctx, live.VMs)
	for _, id := range live.VMs {
		r.Items = append(r.Items, VM{ID: id, Name: names[id], State: Member, In: inventory.Path(live.ID)})
	}
	return err
}
