package poolset

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/poolset"
)

// finalize hands the members to the garbage collector, once they have the terminationPolicy
// that the set had last: people set Orphan and delete in one breath.
func (p *pass) finalize(ctx context.Context) error {
	p.env.Connections.Release(userOf(p.key()))
	done := p.updateAll(ctx, poolset.InheritPolicy)
	if len(p.failures) > 0 {
		return fmt.Errorf("hand over the members: %w", p.failures[0])
	}
	if !done {
		return errStale
	}
	// The webhook keeps the garbage collector from a DoNotTerminate member only for as long as it is up. Without an
	// owner such a member is safe, and the next set of this name adopts it.
	for _, pool := range p.Sorted() {
		if pool.Spec.TerminationPolicy != api.TerminationPolicyDoNotTerminate {
			continue
		}
		if err := p.disown(ctx, pool); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("release the Pool %s: %w", pool.Name, err)
		}
		delete(p.Members, pool.Name)
	}
	if uid, _ := p.orphaning.Load(p.key()); uid == p.set.UID {
		if err := p.orphanMembers(ctx); err != nil {
			return err
		}
	}
	err := p.editFinalizer(ctx, controllerutil.RemoveFinalizer)
	if err != nil || len(p.set.Finalizers) == 0 {
		return err
	}
	for i := range p.set.Status.Members {
		p.set.Status.Members[i].Leaving = true
	}
	return p.report(ctx, nil)
}

// noteOrphaning remembers that a set is being deleted with --cascade=orphan. It is a predicate that passes everything,
// because it must see each version of the set: the garbage collector takes its finalizer off before a pass would run.
func (r *reconciler) noteOrphaning(set client.Object) bool {
	if set.GetDeletionTimestamp() != nil && controllerutil.ContainsFinalizer(set, metav1.FinalizerOrphanDependents) {
		r.orphaning.Store(client.ObjectKeyFromObject(set), set.GetUID())
	}
	return true
}

// orphanMembers takes our owner reference off every member. The garbage collector should do that, but just after an
// install it does not know the kind Pool yet. It then skips them, and later deletes members that were meant to stay.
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
