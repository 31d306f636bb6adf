// Package scheduler feeds the placement engine: it turns vCenter's readings and the Pools in
// Kubernetes into targets, and keeps the ledger that stops one room being promised twice.
// The controller and the plugin share it, so that both reach the same choice.
package scheduler

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers"
)

// tallyAge is how long a run of decisions may go on without looking at the inventory and the Pools again.
const tallyAge = time.Second

// Survey is one session's view of its vCenter, for a run of decisions. It reads only what they
// need, and each thing once: a later reading could give a less important Pool what was denied
// to one before it. It is not safe for concurrent use; several can share a Ledger.
type Survey struct {
	session   providers.Session
	inventory providers.Inventory
	uuid      string
	ledger    *Ledger

	asked    map[providers.ID]bool
	readings map[providers.ID]reading
	loads    map[providers.ID]sample
	tally    *tally
	// A reading that failed is not tried again for each Pool.
	failure, loadFailure error
}

// NewSurvey asks vCenter nothing yet.
func NewSurvey(session providers.Session, ledger *Ledger) *Survey {
	return &Survey{
		session: session, inventory: session.Inventory(), uuid: session.Server().UUID, ledger: ledger,
		asked: map[providers.ID]bool{}, readings: map[providers.ID]reading{}, loads: map[providers.ID]sample{},
	}
}

// prepare makes sure of readings for those pools and for all that promises draw on, and of a tally without that Pool.
func (s *Survey) prepare(ctx context.Context, ids []providers.ID, without types.UID) error {
	if err := s.session.Health(); err != nil {
		return err
	}
	if s.failure != nil {
		return s.failure
	}
	if s.tally == nil || time.Since(s.tally.taken) > tallyAge {
		s.tally = nil
		pools, err := s.Pools(ctx)
		if err != nil {
			return err
		}
		ids = slices.Clone(ids)
		for _, pool := range pools {
			ids = append(ids, promisedParent(pool, s.uuid))
		}
	}
	fresh, err := s.read(ctx, ids)
	if err != nil {
		s.failure = err
		return err
	}
	if fresh {
		s.tally = nil
	}
	s.ledger.mu.Lock()
	defer s.ledger.mu.Unlock()
	return s.retally(ctx, without)
}

// Pools lists all Pools as the ledger knows them. They are shared with the cache: never change them.
func (s *Survey) Pools(ctx context.Context) ([]*api.Pool, error) {
	s.ledger.mu.Lock()
	defer s.ledger.mu.Unlock()
	if s.tally != nil {
		return s.tally.pools, nil
	}
	return s.ledger.pools(ctx)
}

// retally counts again if someone else has promised room, or the wrong Pool is left out. It needs the ledger's lock.
func (s *Survey) retally(ctx context.Context, without types.UID) error {
	version := s.ledger.versions[s.uuid]
	if t := s.tally; t != nil && t.version == version && (t.without == without || (t.without == "" && !t.counted[without])) {
		return nil
	}
	pools, err := s.ledger.pools(ctx)
	if err != nil {
		return err
	}
	s.tally = newTally(s.inventory, s.uuid, s.readings, pools, without)
	s.tally.version = version
	if !slices.ContainsFunc(pools, func(p *api.Pool) bool {
		return p.UID == without && (p.Status.Binding != nil || promisedParent(p, s.uuid) != "")
	}) {
		s.tally.without = "" // it would not have counted anyway, so this tally serves the next Pool too
	}
	return nil
}
