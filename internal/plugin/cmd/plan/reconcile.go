package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/plugin/cmd/plan/rehearsal"
	"github.com/poolwright/poolwright/internal/pool/observe"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// settle is the operator's default. It only words the wait for a create whose outcome is unknown.
const settle = 2 * time.Minute

// maxPlans is far more than any Pool needs, replacement and extras included.
const maxPlans = 32

// subject is one Pool in a preview.
type subject struct {
	// pool changes as the rehearsal goes on, and before does not.
	pool, before *api.Pool
	item         *Item
	session      *rehearsal.Session
	// did holds the actions that were rehearsed, and last the plan that had no step left.
	did  []plan.Action
	last plan.Result
	// blind says that the user may not read what the plan needs.
	blind bool
}

// reconcile is the controller's loop for one Pool. It says whether other Pools may now get further.
func (p *preview) reconcile(ctx context.Context, observer observe.Observer, s *subject) (bool, error) {
	if s.blind || slices.Contains(s.did, plan.Release) {
		return false, nil
	}
	id, done := s.pool.Status.ID, len(s.did)
	err := p.converge(ctx, observer, s)
	failure := problem.From(err)
	switch {
	case apierrors.IsForbidden(err):
		s.blind = true
	case failure != nil:
		s.refuse(failure)
	case err != nil:
		return false, err
	}
	return s.pool.Status.ID != id || len(s.did) > done, nil
}

func (p *preview) converge(ctx context.Context, observer observe.Observer, s *subject) error {
	for range maxPlans {
		in, err := p.observe(ctx, observer, s)
		if err != nil {
			return err
		}
		result := plan.Plan(in)
		s.pool.Status.Record = result.Record
		s.note(in, result)
		for _, step := range result.Steps {
			if err := s.act(ctx, step, &observer.Pass); err != nil {
				return err
			}
		}
		s.tell(result.Events)
		if len(result.Steps) == 0 || slices.Contains(s.did, plan.Release) {
			s.refuse(result.Refusal)
			return nil
		}
	}
	return errors.New("the plan does not come to an end")
}

func (p *preview) observe(ctx context.Context, observer observe.Observer, s *subject) (plan.Input, error) {
	granted, err := access.ForPool(ctx, p.env.Objects, p.env.OperatorNamespace, s.pool)
	if err == nil {
		s.session, err = p.connect(ctx, granted)
	}
	if unavailable := problem.From(err); unavailable != nil {
		return observer.Blind(s.pool, unavailable), nil
	} else if err != nil {
		return plan.Input{}, err
	}
	if err := p.place(ctx, s, granted, observer.Instance); err != nil {
		return plan.Input{}, err
	}
	return observer.Observe(ctx, s.pool, granted, s.session)
}

func (p *preview) connect(ctx context.Context, granted access.Access) (*rehearsal.Session, error) {
	conn, err := p.env.Session(ctx, granted.Secret)
	if err != nil {
		return nil, err
	}
	if p.sessions[conn] == nil {
		uuid := conn.Server().UUID
		if p.changes[uuid] == nil {
			p.changes[uuid] = rehearsal.NewChanges()
		}
		p.sessions[conn] = rehearsal.New(conn, p.changes[uuid])
	}
	return p.sessions[conn], nil
}

// act carries out a step on the rehearsal, and on the copy of the Pool.
func (s *subject) act(ctx context.Context, step plan.Step, pass *plan.Pass) (err error) {
	switch step.Action {
	case plan.Save:
		return nil
	case plan.AddFinalizer:
		s.pool.Finalizers = []string{api.Finalizer}
		return nil
	case plan.ReadFresh:
		pass.Fresh = append(pass.Fresh, plan.Place{ID: step.ID, Name: step.Name})
		if pass.Read, err = s.session.Read(ctx, step.ID); providers.FaultOf(err) != providers.NotFound {
			return err
		}
		return nil
	case plan.Release:
	case plan.Create:
		if pass.Created, err = s.session.Create(ctx, step.Parent, step.Name, step.Settings); err != nil {
			plan.DropIntent(&s.pool.Status.Record)
		}
	case plan.Mark, plan.Unmark:
		err = s.session.Mark(ctx, step.ID, step.Owner)
		if providers.FaultOf(err) == providers.PermissionDenied && (step.Optional || step.Action == plan.Unmark) {
			pass.Unmarkable = problem.From(err).Message
			return nil
		}
	case plan.Destroy:
		err = s.session.Destroy(ctx, step.ID)
	case plan.Configure:
		err = s.session.Configure(ctx, step.ID, step.Name, step.Settings, step.Version)
	case plan.Move:
		err = s.session.Move(ctx, step.ID, step.Parent)
	case plan.SetAttribute:
		err = s.session.SetAttribute(ctx, step.ID, step.Attribute.Key, step.Attribute.Value)
	case plan.AttachTag:
		err = s.session.AttachTag(ctx, step.ID, step.Tag.ID)
	case plan.DetachTag:
		err = s.session.DetachTag(ctx, step.ID, step.Tag.ID)
	case plan.SetPermission:
		err = s.session.SetPermission(ctx, step.ID, step.Permission)
	case plan.RemovePermission:
		err = s.session.RemovePermission(ctx, step.ID, step.Permission.Principal, step.Permission.Group)
	default:
		err = fmt.Errorf("the step %s cannot be previewed", step.Action)
	}
	if err == nil {
		s.did = append(s.did, step.Action)
	}
	return err
}

// note keeps what a plan shows, whether or not its steps then succeed.
func (s *subject) note(in plan.Input, result plan.Result) {
	s.last = result
	switch {
	case result.Live != nil:
		s.item.Path = result.Live.Path
	case in.Seen.Named != nil && !in.Seen.Named.Hidden:
		s.item.Path = in.Seen.Named.Path
	case in.Parent.Path != "":
		s.item.Path = in.Parent.Path + "/" + providers.EscapeName(s.pool.Spec.Resource.PoolName())
	}
	if result.Live == nil || !rehearsal.Planned(result.Live.ID) {
		s.item.addDiffs(result.Diffs)
	}
	if result.Drift && len(result.Steps) > 0 && len(result.Diffs) > 0 && !slices.Contains(s.did, plan.Create) {
		addOnce(&s.item.Notes, "This undoes an edit made in vCenter.")
	}
}

func (s *subject) tell(events []plan.Event) {
	for _, event := range events {
		if event.Warning {
			addOnce(&s.item.Warnings, event.Message)
		} else if event.Reason == api.ReasonOrphaned {
			addOnce(&s.item.Notes, event.Message)
		}
	}
}

func (s *subject) refuse(refusal *problem.Problem) {
	s.item.Refusal = nil
	s.pool.Status.ObservedGeneration = s.pool.Generation
	if refusal != nil {
		s.item.Refusal = &Refusal{refusal.Reason, refusal.Message}
	}
}

// conclude names what the steps come to.
func (s *subject) conclude() {
	if s.blind {
		return
	}
	did := func(action plan.Action) bool { return slices.Contains(s.did, action) }
	item, was := s.item, s.before.Status
	switch {
	case did(plan.Create) && did(plan.Destroy):
		item.Action = Replace
	case did(plan.Destroy):
		item.Action = Destroy
	case did(plan.Release):
		item.Action = Release
	case did(plan.Create):
		item.Action = Create
		if was.Binding != nil {
			item.Notes = append(item.Notes, fmt.Sprintf("Its pool %s was removed in vCenter.", was.ID))
		}
	case s.pool.Status.Binding != nil && (was.Binding == nil || did(plan.Mark)):
		item.Action = TakeOver
	case len(s.did) > 0:
		item.Action = Update
	}
	if s.pool.Spec.ManagementPolicy == api.ManagementPolicyObserve && len(item.Diffs) > 0 {
		item.Notes = append(item.Notes, "managementPolicy is Observe, so vCenter keeps its values.")
	}
	addOnce(&item.Warnings, s.last.Displaced)
	if item.Action != None {
		addOnce(&item.Warnings, s.last.Unmarked)
	}
	if id := providers.ID(s.pool.Status.ID); s.session != nil && s.last.Live != nil && id != "" && !did(plan.Destroy) {
		item.Path = s.session.Inventory().Path(id)
	}
}
