package poolset

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

func selects(set *api.PoolSet, pool client.Object) bool {
	selector, err := metav1.LabelSelectorAsSelector(&set.Spec.Selector)
	return err == nil && selector.Matches(labels.Set(pool.GetLabels()))
}

func controllerRef(set *api.PoolSet) metav1.OwnerReference {
	return *metav1.NewControllerRef(set, api.SchemeGroupVersion.WithKind(kind))
}

func (p *pass) findMembers(ctx context.Context) error {
	var pools api.PoolList
	if err := p.cache.List(ctx, &pools, client.InNamespace(p.set.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("list Pools: %w", err)
	}
	p.members = map[string]*api.Pool{}
	for i := range pools.Items {
		switch pool := &pools.Items[i]; {
		case metav1.IsControlledBy(pool, p.set):
			p.members[pool.Name] = pool.DeepCopy()
		case metav1.GetControllerOf(pool) == nil && pool.DeletionTimestamp == nil && selects(p.set, pool):
			p.orphans = append(p.orphans, pool.DeepCopy())
		}
	}
	return nil
}

func (p *pass) sortedMembers() []*api.Pool {
	return slices.SortedFunc(maps.Values(p.members), func(a, b *api.Pool) int { return cmp.Compare(a.Name, b.Name) })
}

// release lets go of the members whose labels no longer match. They and their pools stay.
func (p *pass) release(ctx context.Context) error {
	for _, pool := range p.sortedMembers() {
		if selects(p.set, pool) {
			continue
		}
		if err := p.verify(ctx); err != nil {
			return err
		}
		delete(p.members, pool.Name)
		before := pool.DeepCopy()
		pool.OwnerReferences = p.otherOwners(pool)
		if p.wrote(p.client.Patch(ctx, pool, lockedFrom(before)), api.ReasonFailedUpdatePool, "release", pool) {
			p.env.Events.Normal(p.set, api.ReasonReleasedPool, fmt.Sprintf("Released the Pool %s, whose labels no longer match the selector.", pool.Name))
		}
	}
	return nil
}

// adopt takes only orphans that stand in for a chosen cluster's member. A ReplicaSet would take
// the others too and then delete them, but here that destroys pools that merely share a label.
func (p *pass) adopt(ctx context.Context) error {
	for _, pool := range p.orphans {
		if !slices.ContainsFunc(p.set.Status.Members, func(m api.Member) bool { return m.Name == pool.Name && !m.Leaving }) || !p.adoptable[pool.Name] {
			continue
		}
		if err := p.verify(ctx); err != nil {
			return err
		}
		before := pool.DeepCopy()
		pool.OwnerReferences = append(p.otherOwners(pool), controllerRef(p.set))
		p.inherit(pool)
		if p.wrote(p.client.Patch(ctx, pool, lockedFrom(before)), api.ReasonFailedUpdatePool, "adopt", pool) {
			p.members[pool.Name] = pool
			p.env.Events.Normal(p.set, api.ReasonAdoptedPool, fmt.Sprintf("Adopted the Pool %s.", pool.Name))
		}
	}
	return nil
}

func (p *pass) otherOwners(obj client.Object) []metav1.OwnerReference {
	return slices.DeleteFunc(slices.Clone(obj.GetOwnerReferences()), func(ref metav1.OwnerReference) bool { return ref.UID == p.set.UID })
}

// wrote notes a refusal. Losing to someone else's write is none: that write brings another pass.
func (p *pass) wrote(err error, reason api.Reason, verb string, pool *api.Pool) bool {
	if err != nil && !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) && (verb == "create" || !apierrors.IsNotFound(err)) {
		p.fail(reason, "Cannot %s the Pool %s, which is retried: %v", verb, pool.Name, err)
	}
	return err == nil
}
