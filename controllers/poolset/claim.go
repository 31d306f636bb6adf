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
	delete(pool.Annotations, api.LeavingAnnotation)
	return p.client.Patch(ctx, pool, lockedFrom(before))
}

// adopt takes only orphans that stand in for a chosen cluster's member. A ReplicaSet would take
// the others too and then delete them, but here that destroys pools that merely share a label.
func (p *pass) adopt(ctx context.Context) error {
	for _, pool := range p.Orphans {
		chosen := slices.ContainsFunc(p.Chosen, func(m api.Member) bool { return m.Name == pool.Name })
		if !chosen || !p.Adoptable[pool.Name] {
			continue
		}
		if err := p.verify(ctx); err != nil {
			return err
		}
		before := pool.DeepCopy()
		poolset.Adopt(p.set, pool)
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

// updateAll applies a change that waits for no rollout to every member, those on their way out too.
// It says whether all have it now.
func (p *pass) updateAll(ctx context.Context, change func(*api.PoolSet, *api.Pool)) (done bool) {
	done = true
	for _, pool := range p.Sorted() {
		updated := pool.DeepCopy()
		change(p.set, updated)
		if equality.Semantic.DeepEqual(pool, updated) {
			continue
		}
		// A lock would make a member whose status is busy miss a pause or an Orphan. With the UID in the patch, at
		// least a new Pool of the same name refuses it.
		withoutUID := pool.DeepCopy()
		withoutUID.UID = ""
		patch := client.MergeFrom(withoutUID)
		if poolset.SparesPool(pool) && !poolset.SparesPool(updated) {
			patch = lockedFrom(pool) // This takes protection away, so it must not overwrite a policy that we have not seen.
		}
		err := p.client.Patch(ctx, updated, patch)
		if p.wrote(err, api.ReasonFailedUpdatePool, "update", pool) {
			p.Members[pool.Name] = updated
		}
		done = done && client.IgnoreNotFound(err) == nil
	}
	return done
}

// followRecord marks and unmarks the members that are leaving, and keeps each member's parentPath in step with its cluster.
func (p *pass) followRecord(ctx context.Context) error {
	for _, m := range p.Record {
		pool := p.Members[m.Name]
		if pool == nil || p.isHidden(m) {
			continue
		}
		updated := pool.DeepCopy()
		poolset.Follow(p.set, m, updated)
		if equality.Semantic.DeepEqual(pool, updated) {
			continue
		}
		if err := p.verify(ctx); err != nil {
			return err
		}
		if p.wrote(p.client.Patch(ctx, updated, lockedFrom(pool)), api.ReasonFailedUpdatePool, "update", pool) {
			p.Members[m.Name] = updated
		}
	}
	return nil
}

func (p *pass) isHidden(m api.Member) bool {
	return slices.ContainsFunc(p.Hidden, func(hidden api.Member) bool { return hidden.Name == m.Name })
}

// wrote says that a write went through, and notes a refusal. Losing to someone else's write is no refusal, as that write
// brings another pass.
func (p *pass) wrote(err error, reason api.Reason, verb string, pool *api.Pool) bool {
	deletedMeanwhile := apierrors.IsNotFound(err) && verb != "create"
	lostRace := apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || deletedMeanwhile
	if err != nil && !lostRace {
		p.fail(reason, "Cannot %s the Pool %s, which is retried: %v", verb, pool.Name, err)
	}
	return err == nil
}
