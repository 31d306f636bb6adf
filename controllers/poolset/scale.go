package poolset

import (
	"context"
	"fmt"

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
		if err := p.cache.Get(ctx, client.ObjectKeyFromObject(pool), &other); err == nil {
			p.noteNamesake(m, &other)
			continue
		} else if !apierrors.IsNotFound(err) {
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
	switch owner := metav1.GetControllerOf(other); {
	case other.DeletionTimestamp != nil, owner != nil && owner.Kind == kind && owner.Name == p.set.Name:
		// It is on its way: out, in through the cache, or to the garbage collector after an earlier set of this name.
	case owner != nil:
		p.fail(api.ReasonFailedCreatePool,
			"The member for %s would be the Pool %s, which belongs to the %s %s. Exclude that cluster, or rename the set.",
			m.Cluster, m.Name, owner.Kind, owner.Name)
	default:
		p.fail(api.ReasonFailedCreatePool,
			"The member for %s would be the Pool %s, which exists and is no member. "+
				"Give it the template's labels and that parentPath, delete it, or exclude that cluster.",
			m.Cluster, m.Name)
	}
}

// deleteLeaving deletes Pool objects. Each then obeys its terminationPolicy, and waits until it is empty.
func (p *pass) deleteLeaving(ctx context.Context) error {
	for _, m := range p.set.Status.Members {
		pool := p.Members[m.Name]
		if !m.Leaving || pool == nil || pool.DeletionTimestamp != nil {
			continue
		}
		switch pool.Spec.TerminationPolicy {
		case api.TerminationPolicyDoNotTerminate:
			p.fail(api.ReasonFailedDeletePool,
				"%s is no longer chosen, but its Pool %s is DoNotTerminate. "+
					"Change the template's terminationPolicy, or take the selector's label off that Pool.", m.Cluster, m.Name)
			continue
		case p.set.Spec.Template.Spec.TerminationPolicy:
		default:
			continue // it has yet to get the template's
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
