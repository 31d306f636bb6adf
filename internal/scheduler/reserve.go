package scheduler

import (
	"context"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/scheduler/framework"
	"github.com/poolwright/poolwright/providers"
)

// A parent that refuses a Pool is passed over for firstWait, and twice as long each further time.
const (
	firstWait   = 15 * time.Second
	longestWait = 10 * time.Minute
)

// Reserve promises the Pool room on the best target that still has it, and gives the Pool as it is to be stored.
// With no such target it gives nil. The caller must then tell the AssumeCache that it was Stored, or to Forget it.
func (c *Cycle) Reserve(ctx context.Context, o *Outcome) (*api.Pool, *framework.Target, error) {
	c.cache.mu.Lock()
	defer c.cache.mu.Unlock()
	r, ranked := o.request, o.Decision.Ranked()
	if err := c.updateSnapshot(ctx, r.Pool.UID); err != nil {
		return nil, nil, err
	}
	if c.snapshot != o.snapshot {
		// Another cycle has placed a Pool since this one was judged. The scores are kept, but the filters run again.
		stillFit := framework.Targets(o.profile.Filter(o.Decision.Pool(), c.targets(r, o.outlines)).Feasible())
		ranked = slices.DeleteFunc(ranked, func(v *framework.Verdict) bool {
			return !slices.ContainsFunc(stillFit, func(t *framework.Target) bool { return t.ID == v.Target.ID })
		})
	}
	if len(ranked) == 0 {
		return nil, nil, nil
	}
	target := ranked[0].Target
	placed := c.withPlacement(r.Pool, api.PlacementStatus{ParentID: string(target.ID), Held: asReservation(o.Decision.Pool().Request)})
	c.cache.assume(placed)
	// Adding the Pool to our own snapshot keeps that current, so the next Pool of this cycle needs no new one.
	c.snapshot.count(placed, c.uuid)
	c.snapshot.version, c.snapshot.leftOut = c.cache.versions[c.uuid], ""
	return placed, target, nil
}

// Approve asks the policy's binding extender, if it has one, to approve a reserved target. It gives the words of a refusal.
func (o *Outcome) Approve(ctx context.Context, target *framework.Target) (refusal string, err error) {
	return o.extenders.Bind(ctx, o.Decision.Pool(), target)
}

// Placed copies the Pool with the parent of a pool that exists, and so needs no more room than it has.
func (c *Cycle) Placed(pool *api.Pool, parent providers.ID) *api.Pool {
	live, _ := c.inventory.Child(parent, pool.Spec.Resource.PoolName())
	return c.withPlacement(pool, api.PlacementStatus{ParentID: string(parent), Held: asReservation(compute.Reservation(live.Settings))})
}

// Waiting copies the Pool with no parent, and why.
func (c *Cycle) Waiting(pool *api.Pool, why *problem.Problem) *api.Pool {
	return c.withPlacement(pool, api.PlacementStatus{Reason: why.Reason, Message: why.Message})
}

// withPlacement copies the Pool with another status.placement, which keeps the refusals of this vCenter.
func (c *Cycle) withPlacement(pool *api.Pool, status api.PlacementStatus) *api.Pool {
	pool = pool.DeepCopy()
	if old := placementOf(pool); old.VCenterUUID == c.uuid {
		status.RefusedBy = old.RefusedBy
	}
	status.VCenterUUID = c.uuid
	pool.Status.Placement = &status
	return pool
}

// WithRefusal copies the Pool with one more refusal on its list. Refusals of an earlier spec are dropped.
func WithRefusal(pool *api.Pool, parent providers.ID, message string) *api.Pool {
	pool = pool.DeepCopy()
	placed := placementOf(pool)
	refusal := api.ParentRefusal{ParentID: string(parent), Message: strings.TrimSuffix(message, "."), Generation: pool.Generation, Count: 1}
	var kept []api.ParentRefusal
	for _, old := range placed.RefusedBy {
		switch {
		case old.Generation != pool.Generation:
		case old.ParentID == refusal.ParentID:
			refusal.Count = old.Count + 1
		default:
			kept = append(kept, old)
		}
	}
	wait := min(firstWait<<min(refusal.Count-1, 10), longestWait)
	refusal.RetryAt = metav1.NewTime(time.Now().Add(wait)).Rfc3339Copy()
	placed.RefusedBy = append(kept, refusal)
	pool.Status.Placement = placed
	return pool
}
