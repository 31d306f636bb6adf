package poolset

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/poolset"
)

// createMissing cannot create twice, however stale the cache: the name is in the record.
func (p *pass) createMissing(ctx context.Context) error {
	for _, m := range p.Chosen {
		if p.Members[m.Name] != nil || p.Adoptable[m.Name] {
			continue
		}
		pool := poolset.New(p.set, m)
		var other api.Pool
		err := p.cache.Get(ctx, client.ObjectKeyFromObject(pool), &other)
		if err == nil {
			p.noteNamesake(m, &other)
			continue
		}
		if !apierrors.IsNotFound(err) {
			return err
		}
		if err := p.verify(ctx); err != nil {
			return err
		}
		if p.wrote(p.client.Create(ctx, pool), api.ReasonFailedCreatePool, "create", pool) {
			p.Members[m.Name] = pool
			p.env.Events.Normal(p.set, api.ReasonSuccessfulCreatePool, fmt.Sprintf("Created the Pool %s for %s.", m.Name, m.Cluster))
		}
	}
	return nil
}

func (p *pass) noteNamesake(m api.Member, other *api.Pool) {
	owner := metav1.GetControllerOf(other)
	ofThisName := owner != nil && owner.Kind == kind && owner.Name == p.set.Name
	isOrphan := slices.ContainsFunc(p.Orphans, func(orphan *api.Pool) bool { return orphan.Name == other.Name })
	switch {
	case other.DeletionTimestamp != nil:
	case ofThisName && !isOrphan:
		// It is ours and has just reached the cache, or the garbage collector is about to delete it after an earlier set.
	case owner != nil && !isOrphan:
		p.fail(api.ReasonFailedCreatePool,
			"The member for %s would be the Pool %s, which belongs to the %s %s. Exclude that cluster, or rename the set.",
			m.Cluster, m.Name, owner.Kind, owner.Name)
	default:
		p.fail(api.ReasonFailedCreatePool,
			"The member for %s would be the Pool %s, which exists and is no member. "+
				"Give it the template's labels, its pool name and that parentPath, delete it, or exclude that cluster.",
			m.Cluster, m.Name)
	}
}

// deleteLeaving deletes the Pools of leaving members that have nothing left to wait for. Each then obeys its terminationPolicy.
func (p *pass) deleteLeaving(ctx context.Context) error {
	for _, m := range p.Record {
		pool := p.Members[m.Name]
		why := p.Stays[m.Name]
		if why != nil && why.Reason == api.ReasonFailedDeletePool {
			p.failures = append(p.failures, why)
		}
		// If the write of the template's policy has failed, the Pool would be deleted under the old one.
		if !p.Deletes(m, pool) || pool.Spec.TerminationPolicy != poolset.PolicyFor(p.set, pool) {
			continue
		}
		if err := p.verify(ctx); err != nil {
			return err
		}
		err := p.client.Delete(ctx, pool, client.Preconditions{UID: &pool.UID, ResourceVersion: &pool.ResourceVersion})
		if p.wrote(err, api.ReasonFailedDeletePool, "delete", pool) {
			p.env.Events.Normal(p.set, api.ReasonSuccessfulDeletePool,
				fmt.Sprintf("Deleted the Pool %s, as %s is no longer chosen.", m.Name, m.Cluster))
		}
	}
	return nil
}
