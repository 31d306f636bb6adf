package poolset

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/poolset"
)

// release lets go of the members whose labels no longer match. They and their pools stay.
func (p *pass) release(ctx context.Context) error {
	for _, pool := range p.Sorted() {
		if poolset.Selects(p.set, pool) {
			continue
		}
		if err := p.verify(ctx); err != nil {
			return err
		}
		delete(p.Members, pool.Name)
		if p.wrote(p.disown(ctx, pool), api.ReasonFailedUpdatePool, "release", pool) {
			p.env.Events.Normal(p.set, api.ReasonReleasedPool,
				fmt.Sprintf("Released the Pool %s, whose labels no longer match the selector.", pool.Name))
		}
	}
	return nil
}

func (p *pass) disown(ctx context.Context, pool *api.Pool) error {
	before := pool.DeepCopy()
	pool.OwnerReferences = p.otherOwners(pool)
	return p.client.Patch(ctx, pool, lockedFrom(before))
}

// adopt takes only orphans that stand in for a chosen cluster's member. A ReplicaSet would take
// the others too and then delete them, but here that destroys pools that merely share a label.
func (p *pass) adopt(ctx context.Context) error {
	for _, pool := range p.Orphans {
		if !slices.ContainsFunc(p.set.Status.Members, func(m api.Member) bool { return m.Name == pool.Name && !m.Leaving }) ||
			!p.Adoptable[pool.Name] {
			continue
		}
		if err := p.verify(ctx); err != nil {
			return err
		}
		before := pool.DeepCopy()
		pool.OwnerReferences = append(p.otherOwners(pool), poolset.ControllerRef(p.set))
		poolset.Inherit(p.set, pool)
		if p.wrote(p.client.Patch(ctx, pool, lockedFrom(before)), api.ReasonFailedUpdatePool, "adopt", pool) {
			p.Members[pool.Name] = pool
			p.env.Events.Normal(p.set, api.ReasonAdoptedPool, fmt.Sprintf("Adopted the Pool %s.", pool.Name))
		}
	}
	return nil
}

func (p *pass) otherOwners(obj client.Object) []metav1.OwnerReference {
	return slices.DeleteFunc(slices.Clone(obj.GetOwnerReferences()), func(ref metav1.OwnerReference) bool { return ref.UID == p.set.UID })
}

// steerAll patches every member, those on their way out too. It takes no lock, as a
// member whose status is busy must not miss a pause or an Orphan.
func (p *pass) steerAll(ctx context.Context, change func(*api.PoolSet, *api.Pool)) {
	for _, pool := range p.Sorted() {
		steered := pool.DeepCopy()
		if change(p.set, steered); equality.Semantic.DeepEqual(pool, steered) {
			continue
		}
		before := pool.DeepCopy()
		before.UID = "" // puts the UID into the patch, which a namesake then refuses
		if p.wrote(p.client.Patch(ctx, steered, client.MergeFrom(before)), api.ReasonFailedUpdatePool, "update", pool) {
			p.Members[pool.Name] = steered
		}
	}
}

// wrote notes a refusal. Losing to someone else's write is none: that write brings another pass.
func (p *pass) wrote(err error, reason api.Reason, verb string, pool *api.Pool) bool {
	if err != nil && !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) && (verb == "create" || !apierrors.IsNotFound(err)) {
		p.fail(reason, "Cannot %s the Pool %s, which is retried: %v", verb, pool.Name, err)
	}
	return err == nil
}
