package pool

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/converge"
	"github.com/poolwright/poolwright/internal/pool/plan"
)

// BeforeRound implements converge.Host.
func (p *pass) BeforeRound(_ context.Context, known *plan.Pass) error {
	p.index.beginRound(p.name)
	p.countRepeats()
	known.InFlightUntil, known.BackoffUntil = p.started, p.memory.backoff.repairAt
	// An empty pool has no record in status, but it has a roster. The VMs that entered it just before it went are then
	// taken up by id after the loop, and a count beside them would never clear.
	if !p.rosterLostItsPool() {
		known.LastVMs = p.index.lastVMs(p.name, p.pool.Status.ID)
	}
	p.memory.vms.NoteBinding(p.pool)
	return nil
}

func (p *pass) rosterLostItsPool() bool {
	id := p.memory.vms.Roster.Pool
	if id == "" || p.conn == nil {
		return false
	}
	_, exists := p.conn.Inventory().Pool(id)
	return !exists || string(id) == p.pool.Status.ID
}

// MayAct implements converge.Host. What was read before a subscription or a lock began may have changed unseen, so a plan
// is acted on only if it needs no new one of either.
func (p *pass) MayAct(_ plan.Input, result plan.Result) (bool, error) {
	if p.index.subscribe(p.name, p.dependencies()) {
		return false, nil
	}
	gained, err := p.lock(result.Locks)
	return !gained, err
}

// Save implements converge.Host.
func (p *pass) Save(ctx context.Context) error {
	p.withdrawReady()
	return p.writeStatus(ctx)
}

// writeStatus writes status if it has changed, under optimistic lock.
func (p *pass) writeStatus(ctx context.Context) error {
	if equality.Semantic.DeepEqual(&p.stored, &p.pool.Status) {
		return nil
	}
	if err := p.client.Status().Update(ctx, p.pool); err != nil {
		return err
	}
	p.stored = *p.pool.Status.DeepCopy()
	p.memory.cacheBarrier.awaitVersion(p.pool.ResourceVersion)
	return nil
}

// SetFinalizer implements converge.Host, under optimistic lock. Kubeform's finalizer comes off either way.
func (p *pass) SetFinalizer(ctx context.Context, on bool) error {
	meta := poolMetadata()
	meta.ObjectMeta = metav1.ObjectMeta{
		Namespace: p.pool.Namespace, Name: p.pool.Name, ResourceVersion: p.pool.ResourceVersion, Finalizers: p.pool.Finalizers,
	}
	patch := client.MergeFromWithOptions(meta.DeepCopy(), client.MergeFromWithOptimisticLock{})
	finalizers := converge.Finalizers(p.pool, on)
	meta.Finalizers = slices.Clone(finalizers)
	if err := p.client.Patch(ctx, meta, patch); err != nil {
		return err
	}
	if len(finalizers) == 0 {
		return converge.ErrGone
	}
	p.pool.Finalizers, p.pool.ResourceVersion = finalizers, meta.ResourceVersion
	p.memory.cacheBarrier.awaitVersion(meta.ResourceVersion)
	return nil
}

// poolMetadata asks the API server for a Pool's metadata alone, which both sides encode at a fraction of the cost.
func poolMetadata() *metav1.PartialObjectMetadata {
	meta := &metav1.PartialObjectMetadata{}
	meta.SetGroupVersionKind(api.SchemeGroupVersion.WithKind("Pool"))
	return meta
}

// Reread implements converge.Host. If the Pool has changed, the next pass starts once the cache has that version.
func (p *pass) Reread(ctx context.Context) error {
	current := poolMetadata()
	if err := p.api.Get(ctx, p.name, current); err != nil {
		return err
	}
	if current.ResourceVersion != p.pool.ResourceVersion {
		p.memory.cacheBarrier.awaitVersion(current.ResourceVersion)
		return requeueAfter(soon)
	}
	return nil
}
