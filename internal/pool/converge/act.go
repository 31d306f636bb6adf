package converge

import (
	"context"
	"errors"
	"fmt"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

// errReplan ends a round whose plan no longer fits the facts.
var errReplan = errors.New("plan again")

// task is how one step is carried out, and what its failure means. Only do is required.
type task struct {
	do func(context.Context) error
	// writes says that the step changes vCenter.
	writes bool
	// what words the step, to follow "Cannot".
	what string
	// independent says that the step is still tried after another was refused.
	independent bool
	// tolerate, if set, sees each error of do first. True means that it has dealt with it, and the pass goes on.
	tolerate func(context.Context, error) bool
	// missing is the reason to report if vCenter lacks what the step names, other than the pool itself.
	missing api.Reason
}

// taskFor is the one switch over steps. A new kind of step needs a case here, and a method in a file of its subject.
func (l *Loop) taskFor(step plan.Step) task {
	switch step.Action {
	case plan.AddFinalizer, plan.Release:
		return task{do: func(ctx context.Context) error { return l.Host.SetFinalizer(ctx, step.Action == plan.AddFinalizer) }}
	case plan.Save:
		return task{do: l.Host.Save}
	case plan.ReadFresh:
		return l.readFresh(step)

	case plan.Create:
		return l.create(step)
	case plan.Mark:
		return l.mark(step)
	case plan.Unmark:
		return l.unmark(step)
	case plan.Configure:
		return l.configure(step)
	case plan.Move:
		return l.move(step)
	case plan.Destroy:
		return l.destroy(step)

	case plan.SetAttribute:
		return l.setAttribute(step)
	case plan.AttachTag:
		return l.attachTag(step)
	case plan.DetachTag:
		return l.detachTag(step)
	case plan.SetPermission:
		return l.setPermission(step)
	case plan.RemovePermission:
		return l.removePermission(step)

	case plan.RereadFolder:
		return l.rereadFolder(step)
	case plan.CreateFolder:
		return l.createFolder(step)
	case plan.SetFolderPermission:
		return l.setFolderPermission(step)
	case plan.RemoveFolderPermission:
		return l.removeFolderPermission(step)
	}
	return task{do: func(context.Context) error { return errors.New("unknown action") }}
}

// act carries out the plan. After vCenter has refused a step, only the independent ones are still tried.
func (l *Loop) act(ctx context.Context) error {
	hopeless := l.hopeless(ctx)
	if hopeless != nil && hopeless.Action == plan.Create {
		// The steps before a create only prepare for it.
		plan.DropIntent(&l.Pool.Status.Record)
		l.fail(ctx, *hopeless, l.taskFor(*hopeless), l.Room.refusal)
		return nil
	}
	if l.plans(plan.Create) {
		l.Attempt.intend(l.Pool, l.Plan.Record.Intent)
	}
	for _, step := range l.Plan.Steps {
		t := l.taskFor(step)
		if l.Failure != nil && !t.independent {
			continue
		}
		if hopeless != nil && requestOf(step) == requestOf(*hopeless) {
			t.do = func(context.Context) error { return l.Room.refusal }
		}
		err := l.take(ctx, step, t)
		fault := providers.FaultOf(err)
		switch {
		case err == nil:
		case errors.Is(err, errReplan):
			return nil
		case fault == providers.Conflict:
			l.noteError(t.what, err)
			return nil
		case errors.Is(err, ErrGone):
			l.Events = append(l.Events, l.Plan.Events...)
			return err
		case fault == "":
			return fmt.Errorf("%s: %w", step.Action, err)
		case l.Failure == nil:
			l.fail(ctx, step, t, err)
		default:
			l.noteError(t.what, err)
		}
		if fault == providers.Unreachable {
			break
		}
	}
	if l.Failure == nil {
		l.Events = append(l.Events, l.Plan.Events...)
	}
	return nil
}

func (l *Loop) take(ctx context.Context, step plan.Step, t task) error {
	// Any write, to vCenter or to Kubernetes, takes a round trip, and a read from before it is no longer fresh.
	if step.Action != plan.ReadFresh {
		l.known.Fresh = nil
	}
	err := t.do(ctx)
	if err == nil && t.writes {
		l.Writes = append(l.Writes, Write{Step: step, Drift: l.Plan.Drift})
	}
	if err != nil && t.tolerate != nil && t.tolerate(ctx, err) {
		return nil
	}
	return err
}

// fail records the first step that vCenter refused, and does what can be done in its place.
func (l *Loop) fail(ctx context.Context, refused plan.Step, t task, err error) {
	l.Failure = l.explain(ctx, refused, t, err)
	placed := l.Pool.Spec.Placement != nil && l.Pool.Status.Placement != nil
	if refused.Action == plan.Create && placed && !l.Pool.AwaitsVMs() {
		// This tells the scheduler to choose another parent.
		l.Pool.Status.Placement.Refusal = l.Failure.Message
	}
	l.fallBack(ctx, refused)
}

// fallBack applies the settings that need no extra room, so that a wait for room, which can last days, does not hold them up.
func (l *Loop) fallBack(ctx context.Context, refused plan.Step) {
	moveRefused := refused.Action == plan.Move && l.Failure.Reason != api.ReasonUnreachable
	noRoom := refused.Action == plan.Configure && l.Failure.Reason == api.ReasonInsufficientResources
	// A Configure comes before the Move, so this plan has already applied those settings.
	alreadyApplied := moveRefused && l.plans(plan.Configure)
	fallback := l.Plan.Fallback
	if fallback != nil && (moveRefused || noRoom) && !alreadyApplied {
		// The Pool reports the first refusal, and the next pass tries both again.
		t := l.taskFor(*fallback)
		if err := l.take(ctx, *fallback, t); err != nil {
			l.noteError(t.what, err)
		}
	}
}

func (l *Loop) plans(action plan.Action) bool {
	return slices.ContainsFunc(l.Plan.Steps, func(s plan.Step) bool { return s.Action == action })
}
