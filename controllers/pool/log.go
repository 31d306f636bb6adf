package pool

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/log"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/plan"
)

// logPass logs the errors that status does not show and, at --log-level=debug, one line about the whole pass.
func (p *pass) logPass(ctx context.Context, err error) {
	logger := log.FromContext(ctx)
	for _, failure := range p.loop.OtherErrors {
		logger.Info("A step failed", "error", failure.Error())
	}
	debug := logger.V(1)
	if !debug.Enabled() {
		return
	}
	done := []plan.Action{}
	for _, write := range p.loop.Writes {
		done = append(done, write.Action)
	}
	outcome := string(api.ReasonSynced)
	if err != nil {
		outcome = err.Error()
	} else if notReady := p.loop.Problem(); notReady != nil {
		outcome = fmt.Sprintf("%s: %s", notReady.Reason, notReady.Message)
	}
	debug.Info("Pass", "seen", p.seen(), "planned", append([]plan.Action{}, p.loop.Actions...), "done", done, "outcome", outcome)
}

// seen words what the pass found before it changed anything.
func (p *pass) seen() string {
	first := &p.loop.FirstPlan
	switch {
	case p.loop.Unavailable != nil:
		return "nothing: " + p.loop.Unavailable.Message
	case !p.loop.Planned:
		return "nothing yet"
	case first.Live == nil:
		return "no pool of its own"
	case len(first.Diffs) == 0:
		return fmt.Sprintf("%s (%s), as written", first.Live.Path, first.Live.ID)
	}
	return fmt.Sprintf("%s (%s), which differs: %s", first.Live.Path, first.Live.ID, plan.Summarize(first.Diffs))
}
