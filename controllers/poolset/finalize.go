package poolset

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/poolwright/poolwright/internal/poolset"
)

// finalize hands the members to the garbage collector, once they have the terminationPolicy
// that the set had last: people set Orphan and delete in one breath.
func (p *pass) finalize(ctx context.Context) error {
	p.env.Connections.Release(userOf(p.key()))
	if p.steerAll(ctx, poolset.InheritPolicy); len(p.failures) > 0 {
		return fmt.Errorf("hand over the members: %w", p.failures[0])
	}
	if uid, _ := p.orphaning.Load(p.key()); uid == p.set.UID {
		if err := p.orphanMembers(ctx); err != nil {
			return err
		}
	}
	if err := p.editFinalizer(ctx, controllerutil.RemoveFinalizer); err != nil || len(p.set.Finalizers) == 0 {
		return err
	}
	for i := range p.set.Status.Members {
		p.set.Status.Members[i].Leaving = true
	}
	return p.report(ctx, nil)
}

// noteOrphaning sees each version of each set, and filters none. A pass would be too
// late: the garbage collector takes its finalizer off within moments.
func (r *reconciler) noteOrphaning(set client.Object) bool {
	if set.GetDeletionTimestamp() != nil && controllerutil.ContainsFinalizer(set, metav1.FinalizerOrphanDependents) {
		r.orphaning.Store(client.ObjectKeyFromObject(set), set.GetUID())
	}
	return true
}

// orphanMembers does the garbage collector's work. One that has yet to learn of Pools, as
// just after an install, skips it, and later deletes the members that were meant to stay.
func (p *pass) orphanMembers(ctx context.Context) error {
	claim, err := poolset.Find(ctx, p.fresh, p.set)
	if err != nil {
		return err
	}
	for _, pool := range claim.Sorted() {
		if err := p.disown(ctx, pool); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("orphan the Pool %s: %w", pool.Name, err)
		}
	}
	return nil
}
