package pool

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/log"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/plan"
)

// announce tells of what the pass has done in vCenter, with one event for all that was updated.
func (p *pass) announce(ctx context.Context) {
	var diffs []plan.Diff
	var created, drift bool
	for _, write := range p.loop.Writes {
		if write.Action == plan.Create || len(write.Diffs) > 0 {
			created = created || write.Action == plan.Create
			drift = drift || write.Drift
			diffs = append(diffs, write.Diffs...)
		}
	}
	events := p.loop.Events
	switch {
	case len(diffs) == 0 || created:
	case drift:
		message := fmt.Sprintf("Put back what was changed in vCenter: %s. %s", plan.Summarize(diffs), plan.HowToPause)
		events = append(events, plan.Event{Reason: api.ReasonDriftCorrected, Message: message})
	default:
		events = append(events, plan.Event{Reason: api.ReasonUpdated, Message: fmt.Sprintf("Changed %s.", plan.Summarize(diffs))})
	}
	if drift {
		driftCorrections.WithLabelValues(p.name.Namespace).Inc()
	}
	if slices.ContainsFunc(p.loop.Writes, mayRepair) {
		p.memory.backoff.wrote(drift)
	}
	for _, event := range slices.Compact(events) {
		if !p.tellWithAuthor(ctx, event) {
			p.tell(ctx, event)
		}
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
