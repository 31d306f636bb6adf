// Package vmsync gathers the facts for package vms, and carries out its decisions. It runs after the loop of package
// converge, whatever came of that, so that a VM never holds up the pool's own settings, nor they a VM.
// The controller runs it on vCenter, and the plugin on a rehearsal.
package vmsync

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/vms"
	"github.com/poolwright/poolwright/providers"
)

// Host is what a Sync needs beyond its session. An error from any method ends the Sync, and Run returns it.
type Host interface {
	// Save and Reread are those of converge.Host.
	Save(ctx context.Context) error
	Reread(ctx context.Context) error
	// Pools lists the Pools of every namespace. They are only read.
	Pools(ctx context.Context) ([]*api.Pool, error)
	// Watch gives the connection's view of its VMs, or nil while that is still being loaded.
	Watch() providers.VMWatch
	// Prove gives a read of a pool that began after due, or the zero Proof.
	Prove(ctx context.Context, pool providers.ID, due time.Time) vms.Proof
	// LockLimit keeps other Pools from moving VMs in under one memory limit at the same time. It says false if one is.
	LockLimit(pool providers.ID) bool
}

// Memory is what one process keeps of a Pool between passes. Losing it costs time, never safety.
type Memory struct {
	Roster vms.Roster
	// backoff starts afresh with each generation of the Pool.
	backoff    vms.Backoff
	generation int64
	// displaced is the last read of each displaced VM.
	displaced map[providers.ID]providers.VM
	// bound has the pools that the Pool has been bound to since its record was last saved.
	bound []providers.ID
}

// NoteBinding is for the caller to call before each round of the loop. One pass can make a pool and lose it again, and
// neither the record nor the roster then knows that the VMs which were last seen in it are this Pool's.
func (m *Memory) NoteBinding(pool *api.Pool) {
	if id := providers.ID(pool.Status.ID); pool.Status.Binding != nil && !slices.Contains(m.bound, id) {
		m.bound = append(m.bound, id)
	}
}

// Sync is one pass over one Pool's VMs. It changes the Pool's status in place.
type Sync struct {
	Pool    *api.Pool
	Host    Host
	Memory  *Memory
	Access  access.Access
	Session providers.Session
	// Reader gets the accounts, namespaces and Pools that grants depend on.
	Reader                      client.Reader
	Instance, OperatorNamespace string
	// ForgetAfter is how long a member must be out of the pool before it is forgotten.
	ForgetAfter time.Duration
	// Removed is the last that the watch showed of the Pool's pool, if it saw that go.
	Removed providers.Pool
	// Explain is for the plugin. It finds every VM's obstacle, whether or not a move is asked for, and has no limit on a batch.
	Explain bool

	Result
	api    providers.VMs
	tree   providers.Inventory
	target Target
	facts  vms.Facts
	record *api.VMRecord
	// roster replaces that of Memory once the record is saved.
	roster *vms.Roster
	// me and world are built when they are first needed.
	me    vms.Claimant
	world *vms.World
	tags  tagIndex
	batch batch
}

// Result is what a Sync saw and did. It holds even if Run fails halfway.
type Result struct {
	// Recorded says that the record was brought up to date, and Lost that a loss of the pool was found in doing so.
	Recorded, Lost bool
	// Selected says that the selectors were applied, and Unresolved what was wrong with them.
	Selected   bool
	Unresolved []string
	// HasTag answers for the tags that the selectors name, as the Sync saw them. It is nil if it saw none.
	HasTag vms.HasTag
	// Displaced and Strays include those that were moved.
	Displaced, Strays []vms.Outcome
	// Refused counts the moves that vCenter refused.
	Refused int
	Events  []plan.Event
	// Recheck is when to look again if no news comes. It is zero if there is no need.
	Recheck time.Duration
	// NeedsOthers says that what other Pools select or have lost bears on the outcome.
	NeedsOthers bool
}

const (
	// atOnce is the Recheck of a Sync that has more to do.
	atOnce = time.Millisecond
	// retryRead and retryObstacle are the Rechecks after a failed read, and for what no watch announces, such as room.
	retryRead     = 5 * time.Second
	retryObstacle = time.Minute
)

// Run updates the record, and makes one batch of moves. A failure in vCenter is a cause of staying, and any other is returned.
func (s *Sync) Run(ctx context.Context, target Target) error {
	var offered bool
	if s.api, offered = providers.As[providers.VMs](s.Session); !offered {
		return nil
	}
	s.tree, s.target, s.batch = s.Session.Inventory(), target, batch{began: time.Now()}
	if s.Memory.backoff == nil || s.Memory.generation != s.Pool.Generation {
		s.Memory.backoff, s.Memory.generation = vms.Backoff{}, s.Pool.Generation
	}
	s.Memory.backoff.Expire(time.Now())

	if err := s.remember(ctx); err != nil || !s.Recorded {
		return err
	}
	defer s.finish()
	if err := s.restore(ctx); err != nil {
		return err
	}
	return s.assign(ctx)
}

// finish takes the batch's moves into the record, and tells of them.
func (s *Sync) finish() {
	restored, assigned := moved(s.Displaced), moved(s.Strays)
	if len(restored)+len(assigned) == 0 {
		return
	}
	// If the pool has gone meanwhile, the next pass must be the one to find that out.
	if _, exists := s.tree.Pool(s.target.Pool); exists {
		s.facts = s.facts.Since(*s.roster)
		record, roster := vms.Remember(&s.Pool.Status.Record, s.facts)
		if record.PoolID != "" {
			vms.Locate(record, s.facts, nil, nil)
			s.store(record, roster)
		}
	}
	s.RecheckIn(atOnce)
	path := s.tree.Path(s.target.Pool)
	if len(restored) > 0 {
		s.tell(false, api.ReasonVMsRestored, "Moved %s back into %s: %s.", vms.Count(len(restored)), path, vms.List(restored))
	}
	if len(assigned) > 0 {
		s.tell(false, api.ReasonVMsAssigned, "Moved %s into %s, as a selector matches: %s.", vms.Count(len(assigned)), path,
			vms.List(assigned))
	}
}

// Saved is for the caller to call once it has saved the Pool's status, or put off a write that changes only the members.
// Until then a loss is known from the old roster alone, which must therefore stay.
func (s *Sync) Saved() {
	if s.roster != nil {
		s.Memory.Roster, s.Memory.bound = *s.roster, nil
	}
}

// RecheckIn brings Recheck forward.
func (r *Result) RecheckIn(after time.Duration) {
	if r.Recheck == 0 || after < r.Recheck {
		r.Recheck = max(after, atOnce)
	}
}

// Moves counts the VMs that were moved.
func (r *Result) Moves() int { return len(moved(r.Displaced)) + len(moved(r.Strays)) }

func moved(outcomes []vms.Outcome) (list []providers.VM) {
	for _, o := range outcomes {
		if o.Moved {
			list = append(list, o.VM)
		}
	}
	return list
}
