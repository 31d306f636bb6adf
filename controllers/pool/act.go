package pool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

// unmarkTimeout is all the time that an orphaning gives vCenter.
const unmarkTimeout = 3 * time.Second

// errReplan ends a round whose plan no longer fits the facts.
var errReplan = errors.New("plan again")

// independent steps are still tried after another was refused.
var independent = []plan.Action{plan.SetAttribute, plan.DetachTag, plan.AttachTag, plan.RemovePermission, plan.SetPermission}

// act carries out the plan. A failure in vCenter ends up in p.failure, and any other is returned.
func (p *pass) act(ctx context.Context) error {
	if slices.ContainsFunc(p.plan.Steps, func(s plan.Step) bool { return s.Action == plan.Create }) {
		p.memo.intended(p.plan.Record.Intent)
	}
	for _, step := range p.plan.Steps {
		if p.failure != nil && !slices.Contains(independent, step.Action) {
			continue
		}
		err := p.take(ctx, step)
		switch {
		case errors.Is(err, errReplan), providers.FaultOf(err) == providers.Conflict:
			return nil
		case errors.Is(err, errGone):
			p.changes.events = append(p.changes.events, p.plan.Events...)
			return err
		case err == nil:
			p.changes.note(step, p.plan.Drift)
		case providers.FaultOf(err) == "":
			return fmt.Errorf("%s: %w", step.Action, err)
		case p.failure == nil:
			p.failure = p.explain(ctx, step, err)
			if step.Action == plan.Create && p.pool.Spec.Placement != nil && p.pool.Status.Placement != nil {
				p.pool.Status.Placement.Refusal = p.failure.Message
			}
			p.fallBack(ctx, step)
		}
		if providers.FaultOf(err) == providers.Unreachable {
			break
		}
	}
	if p.failure == nil {
		p.changes.events = append(p.changes.events, p.plan.Events...)
	}
	return nil
}

// fallBack keeps a wait for room, which can last days, from holding up the other settings.
func (p *pass) fallBack(ctx context.Context, refused plan.Step) {
	stuck := refused.Action == plan.Move && p.failure.Reason != api.ReasonUnreachable ||
		refused.Action == plan.Configure && p.failure.Reason == api.ReasonInsufficientResources
	// After a Configure that went through, the fallback's version is stale and it has little to add.
	configured := refused.Action == plan.Move &&
		slices.ContainsFunc(p.plan.Steps, func(s plan.Step) bool { return s.Action == plan.Configure })
	if step := p.plan.Fallback; stuck && !configured && step != nil && p.take(ctx, *step) == nil {
		p.changes.note(*step, p.plan.Drift)
	}
}

func (p *pass) take(ctx context.Context, step plan.Step) error {
	switch step.Action {
	case plan.AddFinalizer:
		return p.setFinalizer(ctx, true)
	case plan.Release:
		return p.setFinalizer(ctx, false)
	case plan.Save:
		p.withdrawReady()
		return p.save(ctx)
	case plan.ReadFresh:
		return p.readFresh(ctx, plan.Place{ID: step.ID, Name: step.Name})
	case plan.Create:
		return p.create(ctx, step)
	case plan.Mark:
		return p.mark(ctx, step)
	case plan.Unmark:
		p.unmark(ctx, step.ID)
		return nil
	case plan.Destroy:
		// It was seen empty a moment ago, so its going displaces nothing.
		p.pool.Status.VMs = new(int32(0))
		return p.conn.Destroy(ctx, step.ID)
	case plan.Configure:
		return p.conn.Configure(ctx, step.ID, step.Name, step.Settings, step.Version)
	case plan.Move:
		return p.conn.Move(ctx, step.ID, step.Parent)
	case plan.SetAttribute:
		return p.conn.SetAttribute(ctx, step.ID, step.Attribute.Key, step.Attribute.Value)
	case plan.DetachTag:
		return p.conn.DetachTag(ctx, step.ID, step.Tag.ID)
	case plan.AttachTag:
		return p.conn.AttachTag(ctx, step.ID, step.Tag.ID)
	case plan.RemovePermission:
		return p.conn.RemovePermission(ctx, step.ID, step.Permission.Principal, step.Permission.Group)
	case plan.SetPermission:
		return p.conn.SetPermission(ctx, step.ID, step.Permission)
	}
	return fmt.Errorf("unknown action %q", step.Action)
}

// readFresh reads vCenter last, so that as little time as possible lies between that read and what follows from it.
func (p *pass) readFresh(ctx context.Context, place plan.Place) error {
	current := &api.Pool{}
	if err := p.api.Get(ctx, p.name, current); err != nil {
		return err
	}
	if current.ResourceVersion != p.pool.ResourceVersion {
		p.memo.saw(current.ResourceVersion)
		return later(soon)
	}
	var err error
	if place.Name == "" {
		p.known.Read, err = p.conn.Read(ctx, place.ID)
	} else {
		_, _, err = p.conn.Find(ctx, place.ID, place.Name)
	}
	if err != nil && providers.FaultOf(err) != providers.NotFound {
		return err
	}
	p.known.Fresh = append(p.known.Fresh, place)
	return nil
}

func (p *pass) create(ctx context.Context, step plan.Step) error {
	id, err := p.conn.Create(ctx, step.Parent, step.Name, step.Settings)
	if failure, ok := errors.AsType[*providers.Error](err); ok && !failure.OutcomeUnknown {
		plan.DropIntent(&p.pool.Status.Record)
		return err
	}
	p.memo.sent(id)
	// No read from before the create says anything about it.
	p.known.Fresh = nil
	if err != nil {
		return errReplan
	}
	return nil
}

func (p *pass) mark(ctx context.Context, step plan.Step) error {
	err := p.conn.Mark(ctx, step.ID, step.Owner)
	if fault := providers.FaultOf(err); step.Optional && (fault == providers.PermissionDenied || fault == providers.NotSupported) {
		p.known.Unmarkable = p.explain(ctx, step, err).Message
		return nil
	}
	return err
}

func (p *pass) unmark(ctx context.Context, id providers.ID) {
	ctx, cancel := context.WithTimeout(ctx, unmarkTimeout)
	defer cancel()
	if p.conn.Mark(ctx, id, "") != nil {
		p.plan.Events = append(p.plan.Events, plan.Event{Warning: true, Reason: api.ReasonMarkLeft, Message: plan.MarkLeft})
	}
}
