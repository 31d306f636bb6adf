package pool

import (
	"context"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/pool/vmsync"
	"github.com/poolwright/poolwright/internal/vms"
	"github.com/poolwright/poolwright/providers"
)

// vmMemory is the part of a Pool's memory that is about its VMs.
type vmMemory struct {
	vmsync.Memory
	// membersWrittenAt is when a change of the members was last written.
	membersWrittenAt time.Time
	// needsOthers says that the last outcome depended on what other Pools select or have lost.
	needsOthers bool
}

// prepareVMs comes before the loop, which asks about displaced VMs before it creates a pool.
func (p *pass) prepareVMs() {
	p.vms = vmsync.Sync{
		Pool: p.pool, Host: p, Memory: &p.memory.vms.Memory, Access: p.loop.Access, Session: p.loop.Session, Reader: p.client,
		Instance: p.Instance, OperatorNamespace: p.Namespace, ForgetAfter: p.ForgetVMsAfter,
	}
	p.loop.VMsOutside = p.vms.VMsOutside
	if p.conn == nil || len(p.pool.Spec.VMSelectors()) == 0 || p.pool.DeletionTimestamp != nil {
		p.vmWatches.release(p.name)
	}
}

// syncVMs comes after the loop, and before the report.
func (p *pass) syncVMs(ctx context.Context) error {
	target, reached := vmsync.TargetOf(&p.loop)
	if !reached {
		return nil
	}
	p.vms.Removed = p.index.lastRemoved(p.name, p.conn)
	err := p.vms.Run(ctx, target)
	p.vmWatches.noteTags(p.name, p.vms.HasTag)
	countMoves(p.name.Namespace, &p.vms.Result)
	for _, event := range p.vms.Events {
		p.tell(ctx, event)
	}
	if err != nil {
		return err
	}
	if p.reworded, err = p.vms.Reword(ctx, &p.loop); err != nil {
		return err
	}
	if live := p.loop.Plan.Live; live != nil && p.vms.Moves() > 0 {
		now, _ := p.conn.Inventory().Pool(live.ID)
		live.VMs = now.VMs
		// The moves may have made the room that the pool was refused, so its next attempt is not to wait.
		p.memory.backoff.succeeded()
	}
	p.memory.vms.needsOthers = p.vms.NeedsOthers
	// What the outcome rests on may have changed between our look at it and this subscription to it.
	if p.vms.NeedsOthers || vms.Tracked(&p.pool.Status.Record) {
		if p.index.extend(p.name, p.dependencies()) {
			p.index.wake(p.name)
		}
	}
	return nil
}

// vmDependencies adds the pools that displaced VMs are in, and the other Pools' claims.
func (p *pass) vmDependencies(list []dependency) []dependency {
	if record := p.pool.Status.VMRecord; record != nil {
		seen := map[string]bool{"": true}
		for _, vm := range record.Displaced {
			if !seen[vm.FellTo] {
				seen[vm.FellTo], list = true, append(list, dependency{topic: topicFellTo, conn: p.conn, subject: vm.FellTo})
			}
		}
	}
	if p.memory.vms.needsOthers {
		list = append(list, dependency{topic: topicClaims}, dependency{topic: topicTree, conn: p.conn})
	}
	return list
}

// writeReport writes status, unless only the members have changed and they were written a moment ago.
func (p *pass) writeReport(ctx context.Context) error {
	changed, onlyChange := membersChanged(&p.stored, &p.pool.Status)
	wait := vmsync.RecordInterval(p.ForgetVMsAfter) - time.Since(p.memory.vms.membersWrittenAt)
	if onlyChange && wait > 0 {
		p.vms.RecheckIn(wait)
	} else if err := p.writeStatus(ctx); err != nil {
		return err
	} else if changed {
		p.memory.vms.membersWrittenAt = time.Now()
	}
	p.vms.Saved()
	if p.vms.Lost {
		p.index.forgetRemoved(p.name)
	}
	p.prover.expect(p.name, p.conn, p.memory.vms.Roster)
	return nil
}

// membersChanged never calls it the only change that a pool has become empty, or is so no longer: others act on that.
func membersChanged(was, is *api.PoolStatus) (changed, onlyChange bool) {
	if was.VMRecord == nil || is.VMRecord == nil || was.VMs == nil || is.VMs == nil || (*was.VMs == 0) != (*is.VMs == 0) {
		return !equality.Semantic.DeepEqual(was.VMRecord, is.VMRecord), false
	}
	rest, record := *is, *is.VMRecord
	record.Members, rest.VMs, rest.VMRecord = was.VMRecord.Members, was.VMs, &record
	changed = *was.VMs != *is.VMs || !equality.Semantic.DeepEqual(was.VMRecord.Members, is.VMRecord.Members)
	return changed, changed && equality.Semantic.DeepEqual(was, &rest)
}

// withVMs brings the next pass forward if the VMs need one sooner.
func (p *pass) withVMs(next reconcile.Result) reconcile.Result {
	if after := p.vms.Recheck; after > 0 && after < next.RequeueAfter {
		return reconcile.Result{RequeueAfter: after, Priority: new(0)}
	}
	return next
}

// Pools implements vmsync.Host.
func (p *pass) Pools(context.Context) ([]*api.Pool, error) { return p.CachedPools.All(), nil }

// Watch implements vmsync.Host.
func (p *pass) Watch() providers.VMWatch {
	return p.vmWatches.use(p.name, p.conn, p.pool.Spec.VMSelectors())
}

// Prove implements vmsync.Host.
func (p *pass) Prove(ctx context.Context, pool providers.ID, due time.Time) vms.Proof {
	// A read that proved nothing must not serve for ever.
	if recent := time.Now().Add(-vmsync.RecordInterval(p.ForgetVMsAfter)); recent.After(due) {
		due = recent
	}
	return p.prover.prove(ctx, p.conn, pool, due)
}

// LockLimit implements vmsync.Host. The name is one that no pool can have.
func (p *pass) LockLimit(pool providers.ID) bool {
	_, err := p.lock([]plan.Lock{{Place: plan.Place{ID: pool, Name: "\x00memory limit"}}})
	return err == nil
}

// changesClaims passes the updates of a Pool that bear on which VMs another may take.
func changesClaims(e event.UpdateEvent) bool {
	was, is := asPool(e.ObjectOld), asPool(e.ObjectNew)
	return was.Generation != is.Generation || was.Status.ID != is.Status.ID || !maps.Equal(was.Annotations, is.Annotations) ||
		!equality.Semantic.DeepEqual(was.Status.VMRecord, is.Status.VMRecord)
}

// onClaims wakes the Pools that have a VM which they may not take.
func (x *dependencyIndex) onClaims() handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request {
		x.mu.Lock()
		defer x.mu.Unlock()
		x.notify(dependency{topic: topicClaims}, debounceChildren)
		return nil
	})
}

// lastRemoved is the last pool of a Pool's that had VMs when this connection's watch saw it go.
func (x *dependencyIndex) lastRemoved(name client.ObjectKey, conn *connect.Conn) providers.Pool {
	x.mu.Lock()
	defer x.mu.Unlock()
	if last, seen := x.removed[name]; seen && last.conn == conn {
		return *last.pool
	}
	return providers.Pool{}
}

func (x *dependencyIndex) forgetRemoved(name client.ObjectKey) {
	x.mu.Lock()
	defer x.mu.Unlock()
	delete(x.removed, name)
}
