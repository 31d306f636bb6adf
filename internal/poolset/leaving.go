package poolset

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// A member whose cluster is no longer selected is in one of three states:
//
//   - kept, while the selection lists something that is missing. It is not leaving.
//   - waiting, for spec.leaveAfter, if only vCenter has changed. It is leaving, but keeps its place and its share, so that
//     a change which is soon undone leaves no trace.
//   - out, once that time is over, or at once if the set was edited. Its Pool is deleted when nothing is lost by that.

// reasonDeselected is why a waiting member stays. It appears within the set's message, and in no condition.
const reasonDeselected api.Reason = "Deselected"

// deselect notes a member whose cluster is not selected as kept or as waiting, unless it is out.
func (p *chooser) deselect(ctx context.Context, pool *api.Pool, cluster providers.Cluster) {
	m := p.lastKnown(pool)
	m.Cluster, m.ClusterID = cluster.Path, string(cluster.ID)
	switch {
	case pool.DeletionTimestamp != nil || !p.keepsPlace(m):
	case len(p.choice.Missing) > 0:
		m.Leaving, m.DeselectedAt = false, nil
		p.kept = append(p.kept, m)
	case m.Leaving:
		p.waiting = append(p.waiting, m)
	case !p.lastSelectionTakes(ctx, cluster.ID):
		// The API stores whole seconds. Rounding up keeps the wait from being shorter than leaveAfter.
		m.Leaving, m.DeselectedAt = true, new(metav1.NewTime(p.Now.Truncate(time.Second).Add(time.Second)))
		p.waiting = append(p.waiting, m)
	}
}

// lastSelectionTakes says that the set's previous selection would still take the cluster, so that it is an edit of the
// set which has deselected it. In any doubt it gives false, which only makes the member wait.
func (p *chooser) lastSelectionTakes(ctx context.Context, id providers.ID) bool {
	last := p.Set.Status.Selection
	if last == nil || equality.Semantic.DeepEqual(last, SelectionOf(p.Set)) {
		return false
	}
	clusters, err := p.view.clusters(ctx, last)
	return err == nil && weigh(clusters, last)[id] > 0
}

// keepsPlace says that a member is not leaving, or still waits for spec.leaveAfter.
func (p *chooser) keepsPlace(m api.Member) bool {
	return !m.Leaving || (m.DeselectedAt != nil && p.Now.Before(p.endOfWait(m)))
}

func (p *chooser) endOfWait(m api.Member) time.Time {
	return m.DeselectedAt.Add(p.Set.Spec.LeaveDelay())
}

// recordLeaving adds to the record each member that has no entry yet, and says what each leaving member waits for.
func (p *chooser) recordLeaving(ctx context.Context) {
	c := &p.choice
	c.Record = append(c.Record, p.waiting...)
	for _, pool := range p.Sorted() {
		if slices.ContainsFunc(c.Record, func(m api.Member) bool { return m.Name == pool.Name }) {
			continue
		}
		m := p.lastKnown(pool)
		if cluster, visible := p.view.clusterOf(pool, m); visible {
			m.Cluster, m.ClusterID = cluster.Path, string(cluster.ID)
		}
		m.Leaving, m.DeselectedAt = true, nil
		c.Record = append(c.Record, m)
	}
	for _, m := range c.Record {
		if !m.Leaving || p.Members[m.Name].DeletionTimestamp != nil {
			continue
		}
		if why := p.whyItStays(ctx, m, p.Members[m.Name]); why != nil {
			c.Stays[m.Name] = why
		}
	}
	for _, m := range p.waiting {
		if c.LookAgain.IsZero() || p.endOfWait(m).Before(c.LookAgain) {
			c.LookAgain = p.endOfWait(m)
		}
	}
}

// whyItStays gives nil if a leaving member's Pool may be deleted now. A deletion cannot be called off, so it is not
// begun while the Pool would have to wait: until then the member is kept as written, and can rejoin.
func (p *chooser) whyItStays(ctx context.Context, m api.Member, pool *api.Pool) *problem.Problem {
	switch {
	case len(p.choice.Missing) > 0:
		return p.choice.SelectionNotFound()
	case p.keepsPlace(m):
		return problem.New(reasonDeselected,
			"A change in vCenter has deselected its cluster. It stays until %s, by spec.leaveAfter, and rejoins if that is undone.",
			p.endOfWait(m).UTC().Format(time.RFC3339))
	case pool.Spec.TerminationPolicy == api.TerminationPolicyDoNotTerminate:
		return problem.New(api.ReasonFailedDeletePool,
			"%s is no longer chosen, but its Pool %s is DoNotTerminate. "+
				"Change terminationPolicy in the template and on that Pool, or take the selector's label off it.", m.Cluster, m.Name)
	case api.Paused(pool):
		return problem.New(api.ReasonPaused, "It has the annotation %s. Remove that to let it go.", api.PausedAnnotation)
	case p.ReadOnly:
		return problem.New(api.ReasonPaused, "The operator runs with --read-only.")
	case plan.OrphansOnDelete(pool):
		return nil
	}
	if _, visible := p.view.clusterOf(pool, m); !visible {
		return problem.New(api.ReasonClusterNotVisible,
			"Its cluster cannot be seen, or is no longer granted. Restore access, or delete it.")
	}
	return p.whyNotEmpty(ctx, providers.ID(pool.Status.ID))
}

func (p *chooser) whyNotEmpty(ctx context.Context, id providers.ID) *problem.Problem {
	if id == "" {
		return nil
	}
	// The inventory is enough to know that the pool must stay. That it is empty is asked of vCenter.
	live, _ := p.view.Inventory().Pool(id)
	var err error
	if live.Empty() {
		live, err = p.view.Read(ctx, id)
	}
	above := access.Lineage(p.view.Inventory(), live.Parent)
	paused := live.Paused || slices.ContainsFunc(above, func(pool providers.Pool) bool { return pool.Paused })
	switch {
	case providers.FaultOf(err) == providers.NotFound:
		return nil
	case err != nil:
		return cmp.Or(problem.From(err), problem.New(api.ReasonUnreachable, "Its pool cannot be read: %v.", err))
	case live.Unreadable != "":
		return problem.New(api.ReasonUnreachable, "Its pool cannot be read: %s. This is retried.", live.Unreadable)
	case paused:
		return problem.New(api.ReasonPaused, "Its pool, or one above it, has the attribute %s. Clear that to let it go.",
			providers.PausedAttribute)
	case !live.Empty():
		return problem.New(api.ReasonNotEmpty,
			"Its pool has VMs or pools in it. Move them out, choose its cluster again, or set terminationPolicy: Orphan on it.")
	}
	return nil
}
