package scheduler

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kmapi "kmodules.xyz/client-go/api/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/scheduler/framework"
	"github.com/poolwright/poolwright/providers"
)

// snapshot is the room in each parent: vCenter's reading, less what has been made or promised since.
type snapshot struct {
	inventory providers.Inventory
	readings  map[providers.ID]reading
	// version is that of the AssumeCache.
	version int
	// leftOut is the Pool that is being placed, if it would otherwise have been counted.
	leftOut types.UID

	taken   time.Time
	pools   []*api.Pool
	parents map[providers.ID]*parentInfo
	counted map[types.UID]bool
	// hasAffinityTerms says that some placed Pool draws or repels others, so that every decision needs the tags.
	hasAffinityTerms bool
}

// parentInfo is one resource pool, as a parent.
type parentInfo struct {
	// children is taken once, so that a pool made meanwhile counts either as a child or as a promise, and not as both.
	children
	room  framework.Budgets
	pools []*framework.Pool
	// promisedNames and assumed are the names and the reservations of the pools that are yet to be made here.
	promisedNames map[string]bool
	assumed       compute.Amount
	// releasing is what lenders here have agreed to give up, and still reserve.
	releasing compute.Amount
	// unsettled says that some reservation may be counted twice until the next reading.
	unsettled bool
}

func newSnapshot(
	inventory providers.Inventory, uuid string, readings map[providers.ID]reading, pools []*api.Pool, leftOut types.UID,
) *snapshot {
	s := &snapshot{
		inventory: inventory, readings: readings, leftOut: leftOut, taken: time.Now(), pools: pools,
		parents: map[providers.ID]*parentInfo{}, counted: map[types.UID]bool{},
	}
	for id := range readings {
		s.parent(id)
	}
	for _, pool := range pools {
		if leftOut == "" || pool.UID != leftOut {
			s.count(pool, uuid)
		}
	}
	return s
}

// leavesOutOnly says that the snapshot counts every Pool but this one.
func (s *snapshot) leavesOutOnly(uid types.UID) bool {
	if s.leftOut == "" {
		return !s.counted[uid]
	}
	return s.leftOut == uid
}

func (s *snapshot) parent(id providers.ID) *parentInfo {
	if info := s.parents[id]; info != nil {
		return info
	}
	r, wasRead := s.readings[id]
	info := &parentInfo{children: childrenOf(s.inventory, id), promisedNames: map[string]bool{}}
	info.room = framework.Budgets{
		CPU:    &framework.Budget{Reserved: r.CPU.Reserved, Unreserved: r.CPU.Unreserved},
		Memory: &framework.Budget{Reserved: r.Memory.Reserved, Unreserved: r.Memory.Unreserved},
	}
	s.parents[id] = info

	reserved := compute.Reserved(r.Usage)
	pool, _ := s.inventory.Pool(id)
	if _, hasParent := s.inventory.Pool(pool.Parent); hasParent {
		above := s.parent(pool.Parent).room
		if wasRead {
			own := compute.Reservation(pool.Settings).Over(reserved)
			info.room.CPU.Own, info.room.Memory.Own = own.CPU, own.Memory
		}
		if pool.Settings.CPU.Expandable {
			info.room.CPU.Parent = above.CPU
		}
		if pool.Settings.Memory.Expandable {
			info.room.Memory.Parent = above.Memory
		}
	}
	if wasRead {
		// vCenter's figure can lag behind the children that it has, and children can come or grow after the reading.
		// Both take room. Room that was freed after the reading is not counted: it waits for the next cycle, in which
		// the most important Pool has first pick.
		lag := r.childrenTotal.Over(reserved)
		var grown compute.Amount
		for id, child := range info.byID {
			grown = grown.Plus(compute.Reservation(child.Settings).Over(r.children[id]))
		}
		info.room.Promise(lag.Plus(grown))
		info.unsettled = r.changedMeanwhile || !grown.IsZero() || info.reserved != r.childrenTotal
	}
	return info
}

// count puts a Pool under the parent where its pool is, or is promised to be.
func (s *snapshot) count(obj *api.Pool, uuid string) {
	parentID := promisedParent(obj, uuid)
	bound := obj.Status.Binding != nil && obj.Status.VCenterUUID == uuid
	live, exists := s.inventory.Pool(providers.ID(obj.Status.ID))
	if bound && exists {
		parentID = live.Parent
	}
	if _, ok := s.inventory.Pool(parentID); !ok {
		return
	}
	parent, pool, name := s.parent(parentID), framework.NewPool(obj), obj.Spec.Resource.PoolName()
	pool.Parent = parentID
	parent.pools = append(parent.pools, pool)
	s.counted[obj.UID] = true
	s.hasAffinityTerms = s.hasAffinityTerms || pool.HasAffinityTerms()

	id := parent.byName[name]
	if bound {
		id = providers.ID(obj.Status.ID)
	}
	live, exists = parent.byID[id]
	reserves := compute.Reservation(live.Settings)
	// Only what the scheduler granted is promised. An edit may ask for more, but that might never fit, and counting it
	// would keep every other Pool out.
	promised := pool.Request.AtMost(amountOf(placementOf(obj).Held))
	// The scheduler sets the applied generation to 0 when it changes a loan, and the Pool controller restores it.
	loanChanging := bound && obj.Status.Binding.AppliedGeneration == 0
	switch {
	case !exists:
		parent.assume(name, promised)
		parent.unsettled = parent.unsettled || obj.Status.Intent != nil
	case loanChanging:
		parent.room.Promise(promised.Over(reserves))
	}
	if exists && obj.Status.Loan != nil && CanResize(obj) {
		parent.releasing = parent.releasing.Plus(reserves.Over(pool.Request))
	}
}

func (p *parentInfo) assume(name string, request compute.Amount) {
	p.room.Promise(request)
	p.assumed = p.assumed.Plus(request)
	p.promisedNames[name] = true
}

func amountOf(r api.Reservation) compute.Amount {
	return compute.Amount{CPU: r.CpuReservation, Memory: r.MemoryReservation}
}

func asReservation(a compute.Amount) api.Reservation {
	return api.Reservation{CpuReservation: a.CPU, MemoryReservation: a.Memory}
}

// placementOf gives an empty status for a Pool that has none.
func placementOf(pool *api.Pool) *api.PlacementStatus {
	return cmp.Or(pool.Status.Placement, &api.PlacementStatus{})
}

// promisedParent is where room is promised to a Pool, if anywhere on that vCenter.
func promisedParent(obj *api.Pool, uuid string) providers.ID {
	placed := obj.Status.Placement
	if obj.Spec.Placement == nil || placed == nil || placed.VCenterUUID != uuid {
		return ""
	}
	willNotCreate := obj.DeletionTimestamp != nil && obj.Status.Intent == nil
	if placed.Refusal != "" || willNotCreate {
		return ""
	}
	return providers.ID(cmp.Or(placed.ParentID, placed.NominatedParentID))
}

// CanResize says that the Pool controller would carry out a change of the Pool's loan now.
func CanResize(obj *api.Pool) bool {
	isTrue := func(kind kmapi.ConditionType) bool {
		condition := api.FindCondition(obj.Status.Conditions, kind)
		return condition != nil && condition.Status == metav1.ConditionTrue
	}
	manages := obj.Status.Binding != nil && obj.Spec.ManagementPolicy != api.ManagementPolicyObserve
	return manages && obj.DeletionTimestamp == nil && isTrue(api.ConditionReady) && !isTrue(api.ConditionPaused)
}
