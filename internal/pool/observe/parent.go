package observe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/owner"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// parent resolves whichever parent the manifest gives, and says if the grant forbids it.
func (ob *observation) parent(ctx context.Context, seen plan.Seen) (parent plan.Parent, forbidden *problem.Problem, err error) {
	spec, field := &ob.pool.Spec, "spec.placement"
	// mayKnow says that the namespace may learn that the parent is missing.
	mayKnow := true
	switch {
	case spec.ParentRef != nil:
		field = "spec.parentRef"
		if parent, err = ob.parentByRef(ctx); err != nil {
			return parent, nil, err
		}
	case spec.ParentPath != "":
		// A tenant has seen the path that its pool was bound under, so it may learn that this one is gone.
		field, mayKnow = "spec.parentPath", ob.scope.AllowsPath(spec.ParentPath) || plan.BoundUnderPath(ob.pool)
		pool, ok := ob.inventory.Resolve(spec.ParentPath)
		parent.ID = pool.ID
		if !ok {
			parent.Problem = problem.New(api.ReasonParentNotFound,
				"vCenter has no cluster or pool at %q that the account can see. "+
					"Correct spec.parentPath, or wait for it; a pool's path has /Resources after the cluster.",
				providers.CleanPath(spec.ParentPath))
			parent.Problem = withHint(parent.Problem, ob.parentHint())
		}
	case spec.Resource.ParentResourcePoolID != nil:
		field, mayKnow = "spec.resource.parentResourcePoolID", !ob.scope.Confined()
		parent.ID = providers.ID(*spec.Resource.ParentResourcePoolID)
	case spec.OmitsParent() && spec.AccountRef != nil:
		field, parent = "spec.accountRef", ob.parentByGrant(seen)
	default:
		parent = ob.parentByPlacement(seen)
	}

	pool, exists := ob.inventory.Pool(parent.ID)
	outsideGrant := exists && parent.Problem == nil && !ob.scope.AllowsParent(pool.ID)
	switch {
	case outsideGrant, !exists && !mayKnow:
		forbidden = withHint(ob.scope.Outside(field), ob.parentHint())
		return plan.Parent{Problem: forbidden}, forbidden, nil
	case parent.Problem != nil:
		return parent, nil, nil
	case !exists:
		return plan.Parent{
			Awaited: parent.ID,
			Problem: withHint(problem.New(api.ReasonParentNotFound,
				"vCenter has no resource pool with the id %s that the account can see. "+
					"Correct %s; the id must be a pool's, not a cluster's.",
				parent.ID, field), ob.parentHint()),
		}, nil, nil
	case pool.Unreadable != "" && (seen.Recorded == nil || seen.Recorded.Parent != pool.ID):
		// A pool that is already in this parent needs no write to it.
		return plan.Parent{Awaited: pool.ID, Problem: unreadable(pool)}, nil, nil
	case pool.Kind != providers.KindPool && pool.Kind != providers.KindRoot:
		return plan.Parent{
			Problem: problem.New(api.ReasonNotManageable, "The parent %s is a %s. Name a cluster or an ordinary pool in %s.",
				ob.inventory.Path(pool.ID), pool.Kind, field),
		}, nil, nil
	}
	parent.Path = ob.inventory.Path(pool.ID)
	parent.Cluster, _ = ob.inventory.Cluster(pool.Cluster)
	parent.Lineage, parent.PausedAt = lineage(ob.inventory, pool.ID)
	return parent, nil, nil
}

// parentByRef finds the pool of the Pool that spec.parentRef names. It follows the whole chain of parents, to find a cycle.
func (ob *observation) parentByRef(ctx context.Context) (plan.Parent, error) {
	var parent *api.Pool
	chain := []string{ob.pool.Name}
	for ref := ob.pool.Spec.ParentRef; ref != nil; {
		if i := slices.Index(chain, ref.Name); i == 0 {
			return waitFor(api.ReasonParentCycle, "These Pools are each other's parents: %s. Give one of them a parentPath.",
				strings.Join(append(chain, ref.Name), " -> ")), nil
		} else if i > 0 {
			break
		}
		above := &api.Pool{}
		if err := ob.Reader.Get(ctx, client.ObjectKey{Namespace: ob.pool.Namespace, Name: ref.Name}, above); apierrors.IsNotFound(err) {
			break
		} else if err != nil {
			return plan.Parent{}, fmt.Errorf("read the Pool %s: %w", ref.Name, err)
		}
		parent, chain, ref = cmp.Or(parent, above), append(chain, ref.Name), above.Spec.ParentRef
	}

	name := ob.pool.Spec.ParentRef.Name
	if parent == nil {
		return waitFor(api.ReasonParentNotFound, "There is no Pool %q in this namespace. Apply it, or correct spec.parentRef.", name), nil
	}
	status := &parent.Status
	pool, exists := ob.inventory.Pool(providers.ID(status.ID))
	mark := owner.Of(ob.Instance, parent)
	// A status that was restored from another Kubernetes cluster names a pool that is not the parent's here.
	restored := status.Binding != nil && status.Binding.Owner != mark && pool.Owner != mark
	switch {
	case status.ID != "" && status.VCenterUUID != ob.session.Server().UUID:
		return waitFor(api.ReasonParentNotReady, "The parent Pool %q is on another vCenter. Give both the same credentials.", name), nil
	case !exists, restored:
		waiting := waitFor(api.ReasonParentNotReady,
			"The parent Pool %q has no pool yet. This goes on once it has; if that lasts, see its status.", name)
		waiting.Awaited = providers.ID(status.ID)
		return waiting, nil
	}
	return plan.Parent{ID: pool.ID, Deleting: parent.DeletionTimestamp != nil && !plan.OrphansOnDelete(parent)}, nil
}

// parentByPlacement takes the scheduler's choice. Until there is one, a pool that exists stays where it is.
func (ob *observation) parentByPlacement(seen plan.Seen) plan.Parent {
	placed := cmp.Or(ob.pool.Status.Placement, &api.PlacementStatus{})
	existing := cmp.Or(append([]*plan.Found{seen.Recorded, seen.Named}, seen.Marked...)...)
	chosen := placed.ParentID != "" && placed.VCenterUUID == ob.session.Server().UUID
	if chosen && existing != nil {
		parent, ok := ob.inventory.Pool(providers.ID(placed.ParentID))
		chosen = ok && existing == seen.Recorded && parent.Cluster == existing.Cluster
	}
	switch {
	case chosen:
		return plan.Parent{ID: providers.ID(placed.ParentID)}
	case existing != nil && existing.Parent != "":
		return plan.Parent{ID: existing.Parent}
	}
	return waitFor(cmp.Or(placed.Reason, api.ReasonUnschedulable), "%s", cmp.Or(placed.Message, "A parent is being chosen."))
}

func waitFor(reason api.Reason, format string, args ...any) plan.Parent {
	return plan.Parent{Problem: problem.New(reason, format, args...)}
}
