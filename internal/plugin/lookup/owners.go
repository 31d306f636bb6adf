package lookup

import (
	"cmp"
	"context"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/pool/owner"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

// Ownership says whether a pool in vCenter belongs to a Pool of this Kubernetes cluster.
type Ownership string

// The kinds of ownership.
const (
	// Unmanaged is a pool with no mark that no Pool names.
	Unmanaged Ownership = "Unmanaged"
	// Managed is a pool that a Pool of this cluster owns.
	Managed Ownership = "Managed"
	// Watched is a pool that a Pool observes, or names and has not taken over.
	Watched Ownership = "Watched"
	// Abandoned is a pool with this cluster's mark, whose Pool is gone.
	Abandoned Ownership = "Abandoned"
	// Elsewhere is a pool with the mark of another instance.
	Elsewhere Ownership = "Elsewhere"
)

// Owner says who owns a pool.
type Owner struct {
	Ownership Ownership `json:"hold"`
	Instance  string    `json:"instance,omitempty"`
	Namespace string    `json:"namespace,omitempty"`
	Name      string    `json:"name,omitempty"`
	// Reason is that of the Pool's Ready condition, while that is not True.
	Reason string `json:"reason,omitempty"`
	// DisplacedVMs and MisplacedVMs are the counts in the Pool's status.
	DisplacedVMs int32 `json:"displacedVMs,omitempty"`
	MisplacedVMs int32 `json:"misplacedVMs,omitempty"`
}

// report adds what the Pool's status says.
func (o *Owner) report(pool *api.Pool) {
	o.Reason, o.DisplacedVMs, o.MisplacedVMs = notReady(pool), pool.Status.DisplacedVMs, pool.Status.MisplacedVMs
}

// Owners finds the Pool of a pool.
type Owners struct {
	instance string
	byKey    map[client.ObjectKey]*api.Pool
	byID     map[providers.ID][]*api.Pool
	// only is the one namespace that could be listed, and empty if all could.
	only string
}

// ReadOwners reads the Pools of every namespace or, if the user may not, of the current one.
// Before Poolwright is installed, and under --govc, every mark is that of another instance.
func ReadOwners(ctx context.Context, env *cli.Env) (*Owners, error) {
	if env.Govc {
		return &Owners{}, nil
	}
	instance, err := env.Instance(ctx)
	if client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	o := &Owners{instance: instance, byKey: map[client.ObjectKey]*api.Pool{}, byID: map[providers.ID][]*api.Pool{}}
	var pools api.PoolList
	if err = env.Objects.List(ctx, &pools); apierrors.IsForbidden(err) {
		if o.only, _, err = env.Namespace(); err == nil {
			err = env.Objects.List(ctx, &pools, client.InNamespace(o.only))
		}
	}
	if err != nil && !meta.IsNoMatchError(err) {
		return nil, err
	}
	for i := range pools.Items {
		pool := &pools.Items[i]
		o.byKey[client.ObjectKeyFromObject(pool)] = pool
		if id := idOf(pool); id != "" {
			o.byID[id] = append(o.byID[id], pool)
		}
	}
	return o, nil
}

// CannotList says that a list failed because the user may not read its kind, or the cluster lacks it.
func CannotList(err error) bool { return apierrors.IsForbidden(err) || meta.IsNoMatchError(err) }

// Names gives the names of the Pools in a namespace.
func (o *Owners) Names(namespace string) map[string]bool {
	names := map[string]bool{}
	for key := range o.byKey {
		if key.Namespace == namespace {
			names[key.Name] = true
		}
	}
	return names
}

// ListedAll says that the Pools of every namespace were read.
func (o *Owners) ListedAll() bool { return o.byKey != nil && o.only == "" }

// All gives the Pools that were read, by namespace and name.
func (o *Owners) All() []*api.Pool {
	return slices.SortedFunc(maps.Values(o.byKey), func(a, b *api.Pool) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
}

// Pool gives the Pool that an Owner names. It is nil if that is gone, another instance's, or in a namespace that was not read.
func (o *Owners) Pool(owner Owner) *api.Pool {
	if owner.Ownership == Elsewhere {
		return nil
	}
	return o.byKey[client.ObjectKey{Namespace: owner.Namespace, Name: owner.Name}]
}

// Of says who owns a pool on that server.
func (o *Owners) Of(server providers.Server, pool providers.Pool) Owner {
	if pool.Owner != "" {
		return o.marked(pool.Owner)
	}
	owner := Owner{Ownership: Unmanaged}
	for _, p := range o.byID[pool.ID] {
		// Ids repeat between vCenters, and Kubeform recorded no vCenter: there the name must agree too.
		sameForKubeform := p.Status.VCenterUUID == "" && p.Spec.Resource.PoolName() == pool.Name
		same := p.Status.VCenterUUID == server.UUID || sameForKubeform
		if same && owner.Ownership != Managed {
			owner = OwnerOf(p)
		}
	}
	return owner
}

// Confirmed is Of, for Owners that were read before the pool was. A Pool that was applied in between is not in the list
// though its mark is in vCenter, so Kubernetes is asked once more before a pool is called Abandoned.
func (o *Owners) Confirmed(ctx context.Context, env *cli.Env, server providers.Server, pool providers.Pool) (Owner, error) {
	found := o.Of(server, pool)
	// People can type anything into the attribute. No operator wrote a mark without an instance, or with a name that no Pool can have.
	writtenByOperator := o.KnowsInstance() && len(validation.IsDNS1123Label(found.Namespace)) == 0 &&
		len(validation.IsDNS1123Subdomain(found.Name)) == 0
	if found.Ownership != Abandoned || !writtenByOperator {
		return found, nil
	}
	cluster, err := env.Client()
	if err != nil {
		return found, err
	}
	key, applied := client.ObjectKey{Namespace: found.Namespace, Name: found.Name}, &api.Pool{}
	switch err := cluster.Get(ctx, key, applied); {
	case apierrors.IsNotFound(err), CannotList(err):
		return found, nil
	case err != nil:
		return found, err
	}
	o.byKey[key] = applied
	return o.Of(server, pool), nil
}

func (o *Owners) marked(text string) Owner {
	mark, ok := owner.Parse(text)
	if !ok {
		return Owner{Ownership: Elsewhere, Instance: text}
	}
	found := Owner{Ownership: Managed, Namespace: mark.Namespace, Name: mark.Name}
	pool := o.byKey[client.ObjectKey{Namespace: mark.Namespace, Name: mark.Name}]
	switch {
	case o.instance == "" && pool != nil && pool.Status.Binding != nil && pool.Status.Binding.Owner == text:
		found.report(pool) // the operator runs in another namespace than we were told
	case mark.Instance != o.instance:
		found.Ownership, found.Instance = Elsewhere, mark.Instance
	case pool != nil:
		found.report(pool)
	case o.only == "" || o.only == mark.Namespace:
		found.Ownership = Abandoned
	}
	return found
}

// OwnerOf is a Pool as the owner of the pool that its status shows.
func OwnerOf(pool *api.Pool) Owner {
	owner := Owner{Ownership: Watched, Namespace: pool.Namespace, Name: pool.Name}
	owner.report(pool)
	if pool.Status.Binding != nil {
		owner.Ownership = Managed
	}
	return owner
}

// idOf is the id of the pool that a Pool has or names, if any.
func idOf(pool *api.Pool) providers.ID {
	return cmp.Or(providers.ID(pool.Status.ID), plan.NamedID(&pool.Spec))
}

func notReady(pool *api.Pool) string {
	ready := api.FindCondition(pool.Status.Conditions, api.ConditionReady)
	if ready != nil && ready.Reason != string(api.ReasonSynced) {
		return ready.Reason
	}
	return ""
}
