package pool

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/log"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/plan"
)

// changes is what a pass has done in vCenter.
type changes struct {
	events  []plan.Event
	diffs   []plan.Diff
	created bool
	drift   bool
}

func (c *changes) note(step plan.Step, drift bool) {
	if step.Action == plan.Create || len(step.Diffs) > 0 {
		c.created = c.created || step.Action == plan.Create
		c.drift = c.drift || drift
		c.diffs = append(c.diffs, step.Diffs...)
	}
}

// announce tells of the pass's changes, with one event for all that was updated.
func (p *pass) announce(ctx context.Context) {
	c := &p.changes
	switch {
	case len(c.diffs) == 0 || c.created:
	case c.drift:
		c.events = append(c.events,
			plan.Event{Reason: api.ReasonDriftCorrected, Message: fmt.Sprintf("Put back what was changed in vCenter: %s. %s",
				plan.Summarize(c.diffs), plan.HowToPause)})
	default:
		c.events = append(c.events, plan.Event{Reason: api.ReasonUpdated, Message: fmt.Sprintf("Changed %s.", plan.Summarize(c.diffs))})
	}
	if c.drift {
		driftCorrections.WithLabelValues(p.name.Namespace).Inc()
	}
	// The first write for a generation is the edit itself.
	if wrote := c.created || len(c.diffs) > 0; wrote && (c.drift || p.memo.applied) {
		p.memo.corrected()
	} else if wrote {
		p.memo.applied = true
	}
	for _, event := range slices.Compact(c.events) {
		p.tell(ctx, event)
	}
}

func (p *pass) tell(ctx context.Context, event plan.Event) {
	log.FromContext(ctx).Info("Pool event", "reason", event.Reason, "message", event.Message)
	if event.Warning {
		p.Events.Warning(p.pool, event.Reason, event.Message)
	} else {
		p.Events.Normal(p.pool, event.Reason, event.Message)
	}
}
