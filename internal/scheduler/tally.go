package scheduler

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/scheduler/framework"
	"github.com/poolwright/poolwright/providers"
)

// tally is the readings, brought up to date with the inventory and with the ledger's promises.
type tally struct {
	inventory providers.Inventory
	readings  map[providers.ID]reading
	// version is the ledger's, and without is a Pool that is left out, as it is the one being placed.
	version int
	without types.UID

	taken    time.Time
	pools    []*api.Pool
	sites    map[providers.ID]*site
	counted  map[types.UID]bool
	hasTerms bool
}

// site is one resource pool, as a parent.
type site struct {
	// family is taken once, so that a pool made meanwhile counts either as a child or as a promise.
	family
	room  framework.Budgets
	pools []*framework.Pool
	// promisedNames are those of pools that are yet to be made here.
	promisedNames      map[string]bool
	assumed, releasing compute.Amount
	// unsettled says that some reservation may be counted twice until the next reading.
	unsettled bool
}

func newTally(inventory providers.Inventory, uuid string, readings map[providers.ID]reading, pools []*api.Pool, without types.UID) *tally {
	t := &tally{inventory: inventory, readings: readings, without: without, taken: time.Now(), pools: pools, sites: map[providers.ID]*site{}, counted: map[types.UID]bool{}}
	for id := range readings {
		t.site(id)
	}
	for _, pool := range pools {
		if pool.UID != without || without == "" {
			t.count(pool, uuid)
		}
	}
	return t
}

func (t *tally) site(id providers.ID) *site {
	if s := t.sites[id]; s != nil {
		return s
	}
	r, wasRead := t.readings[id]
	s := &site{family: familyOf(t.inventory, id), promisedNames: map[string]bool{}}
	s.room = framework.Budgets{
		CPU:    &framework.Budget{Reserved: r.CPU.Reserved, Unreserved: r.CPU.Unreserved},
		Memory: &framework.Budget{Reserved: r.Memory.Reserved, Unreserved: r.Memory.Unreserved},
	}
	t.sites[id] = s

	reserved := compute.Reserved(r.Usage)
	pool, _ := t.inventory.Pool(id)
	if _, ok := t.inventory.Pool(pool.Parent); ok {
		above := t.site(pool.Parent).room
		if wasRead {
			own := compute.Reservation(pool.Settings).Over(reserved)
			s.room.CPU.Own, s.room.Memory.Own = own.CPU, own.Memory
		}
		if pool.Settings.CPU.Expandable {
			s.room.CPU.Lender = above.CPU
		}
		if pool.Settings.Memory.Expandable {
			s.room.Memory.Lender = above.Memory
		}
	}
	if wasRead {
		// Children that vCenter's figure lags behind, or that came after it, are owed room too. What
		// has gone since is not free before the next reading, when the most important Pool has first pick.
		var grown compute.Amount
		for id, child := range s.byID {
			grown = grown.Plus(compute.Reservation(child.Settings).Over(r.children[id]))
		}
		s.room.Promise(r.counted.Over(reserved).Plus(grown))
		s.unsettled = r.moved || !grown.IsZero() || s.reserved != r.counted
	}
	return s
}

// count puts a Pool where its pool is, or is promised to be.
func (t *tally) count(obj *api.Pool, uuid string) {
	parent := promisedParent(obj, uuid)
	bound := obj.Status.Binding != nil && obj.Status.VCenterUUID == uuid
	if live, ok := t.inventory.Pool(providers.ID(obj.Status.ID)); ok && bound {
		parent = live.Parent
	}
	if _, ok := t.inventory.Pool(parent); !ok {
		return
	}
	s, pool, name := t.site(parent), framework.NewPool(obj), obj.Spec.Resource.PoolName()
	pool.Parent = parent
	s.pools = append(s.pools, pool)
	t.counted[obj.UID], t.hasTerms = true, t.hasTerms || pool.HasTerms()

	id := s.byName[name]
	if bound {
		id = providers.ID(obj.Status.ID)
	}
	live, exists := s.byID[id]
	// Growth that an edit asks for holds no room: it may never fit, and would keep everyone else out.
	held := pool.Request.AtMost(amountOf(cmp.Or(obj.Status.Placement, &api.PlacementStatus{}).Held))
	switch {
	case !exists:
		s.assume(name, held)
		s.unsettled = s.unsettled || obj.Status.Intent != nil
	case bound && obj.Status.Binding.AppliedGeneration == 0: // a loan may be on its way back
		s.room.Promise(held.Over(compute.Reservation(live.Settings)))
	}
	if exists && obj.Status.Loan != nil && Obeys(obj) {
		s.releasing = s.releasing.Plus(compute.Reservation(live.Settings).Over(pool.Request))
	}
}

func amountOf(r api.Reservation) compute.Amount {
	return compute.Amount{CPU: r.CpuReservation, Memory: r.MemoryReservation}
}

func asReservation(a compute.Amount) api.Reservation {
	return api.Reservation{CpuReservation: a.CPU, MemoryReservation: a.Memory}
}

func (s *site) assume(name string, request compute.Amount) {
	s.room.Promise(request)
	s.assumed, s.promisedNames[name] = s.assumed.Plus(request), true
}

// promisedParent is where room is held for a Pool, if anywhere on that vCenter.
func promisedParent(obj *api.Pool, uuid string) providers.ID {
	placed := obj.Status.Placement
	if placed == nil || placed.VCenterUUID != uuid || placed.Refusal != "" || obj.Spec.Placement == nil ||
		(obj.DeletionTimestamp != nil && obj.Status.Intent == nil) {
		return ""
	}
	return providers.ID(cmp.Or(placed.ParentID, placed.NominatedParentID))
}

// Obeys says that a change of the Pool's loan can be expected to reach vCenter.
func Obeys(obj *api.Pool) bool {
	ready, paused := api.FindCondition(obj.Status.Conditions, api.ConditionReady), api.FindCondition(obj.Status.Conditions,
		api.ConditionPaused)
	return obj.Status.Binding != nil && obj.DeletionTimestamp == nil && obj.Spec.ManagementPolicy != api.ManagementPolicyObserve &&
		ready != nil && ready.Status == metav1.ConditionTrue && (paused == nil || paused.Status != metav1.ConditionTrue)
}
