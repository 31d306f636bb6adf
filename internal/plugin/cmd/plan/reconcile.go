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
	"github.com/poolwright/poolwright/internal/pool/converge"
	"github.com/poolwright/poolwright/internal/pool/observe"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// settle is the operator's default. It only words the wait for a create whose outcome is unknown.
const settle = 2 * time.Minute

// subject is one Pool in a preview. It is that Pool's converge.Host, and keeps it in memory.
type subject struct {
	// pool changes as the rehearsal goes on, and before does not.
	pool, before *api.Pool
	item         *Item
	session      *rehearsal.Session
	attempt      converge.CreateAttempt
	// writes are those of all its passes, and last is the latest plan.
	writes []converge.Write
	last   plan.Result
	// loop is its latest pass.
	loop *converge.Loop
	// oldPath is the path that the pool has now, if it is to be renamed or moved.
	oldPath string
	// released says that the Pool is deleted and has been let go.
	released bool
	// offline says that the user may not read what the plan needs.
	offline bool
	// beforeRound stands in for the other controllers.
	beforeRound func(context.Context) error
}

func (s *subject) did(action plan.Action) bool {
	return slices.ContainsFunc(s.writes, func(w converge.Write) bool { return w.Action == action })
}

// reconcile rehearses one pass of the controller. It says whether other Pools may now get further.
func (p *preview) reconcile(ctx context.Context, observer observe.Observer, s *subject) (bool, error) {
	if s.offline || s.released {
		return false, nil
	}
	id := s.pool.Status.ID
	loop, err := p.newLoop(ctx, observer, s)
	if err == nil {
		err = loop.Run(ctx)
	}
	if apierrors.IsForbidden(err) {
		s.offline = true
		return false, nil
	}
	if err != nil && !errors.Is(err, converge.ErrGone) {
		return false, err
	}
	s.writes = append(s.writes, loop.Writes...)
	s.tell(loop.Events)
	wasShort := s.shortOfRoom()
	s.refuse(loop.Problem())
	// Pools can tell that they wait for each other's room only once each has been refused.
	newlyShort := s.shortOfRoom() && !wasShort
	return s.pool.Status.ID != id || len(loop.Writes) > 0 || s.released || newlyShort, nil
}

func (p *preview) newLoop(ctx context.Context, observer observe.Observer, s *subject) (*converge.Loop, error) {
	granted, err := access.ForPool(ctx, p.env.Objects, p.env.OperatorNamespace, s.pool)
	if err == nil {
		s.session, err = p.connect(ctx, granted)
	}
	if !s.awaitsCreate() {
		observer.Settle = 0
	}
	loop := &converge.Loop{Pool: s.pool, Host: s, Observer: observer, Access: granted, Attempt: &s.attempt, Unavailable: problem.From(err)}
	switch {
	case loop.Unavailable != nil:
		s.beforeRound = func(context.Context) error { return nil }
	case err != nil:
		return nil, err
	default:
		loop.Session, s.loop = s.session, loop
		loop.VMsOutside = func(ctx context.Context, path string) (bool, error) { return p.vmSync(ctx, s).VMsOutside(ctx, path) }
		s.beforeRound = func(ctx context.Context) error { return p.place(ctx, s, granted, observer.Instance) }
	}
	return loop, nil
}

// awaitsCreate says that the plan must wait, as the operator does, for what became of an intent. The operator records one
// before every create, and a Pool that waits for room tries again and again. Unless it has said that it waits for an
// outcome, the intent is that of a create which is on its way just now, and the plan shows that create.
// A deleted Pool always waits, because whether it has a pool to destroy depends on the outcome.
func (s *subject) awaitsCreate() bool {
	ready := api.FindCondition(s.before.Status.Conditions, api.ConditionReady)
	unanswered := ready != nil && ready.Reason == string(api.ReasonCreatePending) && ready.Message != plan.BeingCreated
	return unanswered || s.pool.DeletionTimestamp != nil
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
		p.sessions[conn] = rehearsal.New(conn.Session, p.changes[uuid])
	}
	return p.sessions[conn], nil
}

// BeforeRound implements converge.Host.
func (s *subject) BeforeRound(ctx context.Context, _ *plan.Pass) error { return s.beforeRound(ctx) }

// MayAct implements converge.Host. Pools are rehearsed one at a time, so they need no locks.
func (s *subject) MayAct(in plan.Input, result plan.Result) (bool, error) {
	s.note(in, result)
	return true, nil
}

// Save implements converge.Host. The Pool in memory is the only copy.
func (s *subject) Save(context.Context) error { return nil }

// Reread implements converge.Host.
func (s *subject) Reread(context.Context) error { return nil }

// SetFinalizer implements converge.Host. The finalizers of other controllers are taken to come off in their turn.
func (s *subject) SetFinalizer(_ context.Context, on bool) error {
	s.pool.Finalizers = converge.Finalizers(s.pool, on)
	if on {
		return nil
	}
	s.released = true
	return converge.ErrGone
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
		s.item.Diffs = withDiffs(s.item.Diffs, result.Diffs)
	}
	repairs := result.Drift && len(result.Steps) > 0 && len(result.Diffs) > 0
	if repairs && result.Live != nil && !rehearsal.Planned(result.Live.ID) {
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

func (s *subject) shortOfRoom() bool {
	return s.item.Refusal != nil && s.item.Refusal.Reason == api.ReasonInsufficientResources
}

// refuse records how a pass ended, for the report and, as the controller does in status, for the other Pools.
func (s *subject) refuse(refusal *problem.Problem) {
	s.item.Refusal = nil
	if refusal == nil {
		s.pool.SetReady(api.ReasonSynced, "")
		return
	}
	s.item.Refusal = &Refusal{refusal.Reason, refusal.Message}
	s.pool.SetReady(refusal.Reason, refusal.Message)
}

// conclude names what the steps come to.
func (s *subject) conclude() {
	if s.offline {
		return
	}
	item, was := s.item, s.before.Status
	switch {
	case s.did(plan.Create) && s.did(plan.Destroy):
		item.Action = Replace
	case s.did(plan.Destroy):
		item.Action = Destroy
	case s.released:
		item.Action = Release
	case s.did(plan.Create):
		item.Action = Create
		if was.Binding != nil {
			item.Notes = append(item.Notes, fmt.Sprintf("Its pool %s was removed in vCenter.", was.ID))
		}
	case s.pool.Status.Binding != nil && (was.Binding == nil || s.did(plan.Mark)):
		item.Action = TakeOver
	case len(s.writes) > 0, item.movesVMs():
		item.Action = Update
	}
	if s.pool.Spec.ManagementPolicy == api.ManagementPolicyObserve && len(item.Diffs) > 0 {
		item.Notes = append(item.Notes, "managementPolicy is Observe, so vCenter keeps its values.")
	}
	s.noteFolder()
	if item.Refusal != nil {
		for _, write := range s.writes {
			if !rehearsal.Planned(write.ID) {
				item.Applied = withDiffs(item.Applied, write.Diffs)
			}
		}
	}
	addOnce(&item.Warnings, s.last.Displaced)
	if item.Action != None {
		addOnce(&item.Warnings, s.last.Unmarked)
	}
	if id := providers.ID(s.pool.Status.ID); s.session != nil && s.last.Live != nil && id != "" && !s.did(plan.Destroy) {
		item.Path = s.session.Inventory().Path(id)
	}
}
